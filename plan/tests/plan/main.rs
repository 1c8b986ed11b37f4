//! The tests of the plan and its report. One program, so that it is linked once.

mod advice;
mod article;
mod edits;
mod existing_server;
mod input;
mod links;
mod plan;
mod report;
mod retries;
mod setup;
mod sizing;
mod support;
