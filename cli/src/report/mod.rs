//! The result of a check as data, and its three formats.

mod json;
mod metrics;
mod prometheus;
mod summary;
mod text;
mod verdict;

pub use json::{format_error_json, format_json};
pub use prometheus::{format_error_prometheus, format_prometheus};
pub use text::format_text;
pub use verdict::{CheckReport, Verdict};
