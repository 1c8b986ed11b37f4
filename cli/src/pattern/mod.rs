//! Key patterns: the templates that remain when the ids in key names are replaced with `*`.

mod glob;
mod grouping;
mod template;
mod words;

pub use glob::Glob;
pub use grouping::{KeyPattern, PatternTable};
pub use template::{build_template, fill_template};
pub use words::{Masking, Purpose, infer_purpose};
