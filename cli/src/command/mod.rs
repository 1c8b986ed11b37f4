//! The subcommands: their flags, and what they print.

pub mod check;
pub mod plan;
mod plan_directory;
mod plan_file;
mod plan_flags;
mod plan_source;
mod plan_text;

use idempotency_calculator_cli::Verdict;

/// What to print, and the verdict that is the exit status.
pub struct Output {
    pub text: String,
    pub verdict: Verdict,
}
