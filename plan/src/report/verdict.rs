//! The one verdict on a whole plan.

use super::{Block, Severity, Verdict};
use crate::plan::Form;

/// The verdict on `form`, from its sections' summaries. It names each problem, the most severe first.
pub fn build_overall_verdict(form: &Form, summaries: &[Block]) -> Verdict {
    let join_headlines = |severity| {
        let mut text = String::new();
        for block in summaries {
            if let Block::Verdict(verdict) = block
                && verdict.severity == severity
            {
                text = text + " " + verdict.headline;
            }
        }
        text
    };
    let (failures, cautions) = (
        join_headlines(Severity::Bad),
        join_headlines(Severity::Caution),
    );
    let invalid: Vec<_> = form
        .invalid_parameters()
        .map(|parameter| parameter.label)
        .collect();
    let missing = match invalid.is_empty() {
        true => String::new(),
        false => format!(
            " Some results are missing, because these fields are invalid: {}.",
            invalid.join(", ")
        ),
    };
    let (severity, headline, reason) = if !failures.is_empty() {
        (
            Severity::Bad,
            "This plan is not safe.",
            failures + &cautions + &missing,
        )
    } else if !missing.is_empty() {
        (Severity::Caution, "This plan is incomplete.", missing)
    } else if !cautions.is_empty() {
        (Severity::Caution, "This plan needs attention.", cautions)
    } else {
        (Severity::Good, "This plan passes.", "The TTL covers the retries, and the memory holds every key. See below for what a failure can lose.".into())
    };
    Verdict {
        severity,
        headline,
        reason: reason.trim_start().into(),
    }
}
