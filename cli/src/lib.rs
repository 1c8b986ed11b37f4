//! Checks a live deployment, in four steps. Only the first talks to a server.
//!
//! `live` reads an `observation`, `estimate` scales that to the whole store, `rules` raise findings,
//! and `report` formats the verdict. [`examine_store`] runs the steps, and reads more while in doubt.

mod escape;
mod estimate;
mod examine;
mod finding;
mod live;
mod observation;
mod pattern;
mod policy;
mod progress;
mod repair;
pub mod report;
mod rules;
mod service;
mod suggestion;
pub mod terminal;
mod time;
mod watch_schedule;

pub use escape::escape_controls;
pub use estimate::History;
pub use examine::{CheckError, CheckOptions, examine_store};
pub use finding::Rule;
pub use live::Address;
pub use pattern::Glob;
pub use progress::Progress;
pub use report::Verdict;
pub use rules::RULES;
