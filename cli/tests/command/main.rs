//! The command, on real servers. One program, so that it is linked once.

mod capacity;
mod deployment;
mod gate;
mod measurements;
mod operations;
mod patterns;
mod plan;
mod plan_files;
mod plan_output;
mod read_only;
mod reports;
mod services;
mod stored_ttl;
mod support;
mod watch;
