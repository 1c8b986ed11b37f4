//! `plan`: prints the planner's answer, and writes its files.

use super::plan_directory::{self, DirectoryError};
use super::plan_flags::{Flags, TtlUnitError};
use super::plan_source::{self, SourceError};
use super::{Output, plan_text};
use clap::Args;
use idempotency_calculator_cli::Verdict;
use idempotency_plan::export::{PlanDocument, list_files};
use idempotency_plan::plan::ParameterError;
use idempotency_plan::report::{Report, Severity};
use std::path::PathBuf;

const OUTPUT_HEADING: &str = "Output and exit status";
const EXAMPLES: &str = "\
Examples:
  idempotency-calculator plan --retries stripe --retries '1s, 5s' --ttl 90h --out store
  idempotency-calculator plan 'planner.html?v=2&hours=90&retries=stripe' --json > plan.json
  idempotency-calculator plan plan.json --replicas 2 --all

The exit status is 0 for a safe plan, 1 for an unsafe plan, and 2 for invalid input or a failed write.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A plan file, - for standard input, or a planner link in quotes. Flags replace its values
    #[arg(value_name = "FILE|LINK")]
    source: Option<String>,
    #[command(flatten)]
    flags: Flags,
    /// Write plan.json, a README.md of the steps, and every file of the plan. A file that you have
    /// changed is never replaced
    #[arg(long, value_name = "DIRECTORY", help_heading = OUTPUT_HEADING)]
    out: Option<PathBuf>,
    /// Print the whole report, with every step and file, in place of the summary
    #[arg(long, help_heading = OUTPUT_HEADING)]
    all: bool,
    /// Print one JSON document, which is also a plan file
    #[arg(long, help_heading = OUTPUT_HEADING)]
    json: bool,
    /// Fail on a warning too
    #[arg(long, help_heading = OUTPUT_HEADING)]
    strict: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    TtlUnit(#[from] TtlUnitError),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    #[error(transparent)]
    Directory(#[from] DirectoryError),
}

pub fn run(arguments: &Arguments) -> Result<Output, PlanError> {
    let (mut form, page) = plan_source::open(arguments.source.as_deref())?;
    arguments.flags.apply_to(&mut form)?;
    let plan = form.plan()?;
    let (report, link) = (&Report::new(&form), &form.to_link(page));
    let is_safe = match report.verdict().severity {
        Severity::Good => true,
        Severity::Caution => !arguments.strict,
        Severity::Bad => false,
    };
    let written = match &arguments.out {
        Some(directory) => Some(plan_directory::write_files(
            directory,
            &list_files(&form, link)?,
        )?),
        None => None,
    };
    let text = if arguments.json {
        PlanDocument {
            plan,
            report,
            link,
            is_safe,
        }
        .to_json()
    } else if arguments.all {
        plan_text::format_report(report, link, written.as_ref())
    } else {
        plan_text::format_summary(report, written.as_ref())
    };
    let verdict = if is_safe {
        Verdict::Safe
    } else {
        Verdict::Unsafe
    };
    Ok(Output { text, verdict })
}
