//! The five checks. Each is a pure function of a [`CheckContext`].

mod capacity;
mod context;
mod coverage;
mod drift;
mod eviction;
mod memory;
mod persistence;
mod replication;
mod table;
mod ttl;
mod ttl_advice;

pub use context::CheckContext;
pub use table::RULES;

use crate::finding::Finding;
use crate::suggestion::Suggestion;

/// Returns each check's evidence for a pass, in the order of a report, and all findings.
pub fn run_checks(context: CheckContext, suggestion: &Suggestion) -> ([String; 5], Vec<Finding>) {
    let mut findings = coverage::find_gaps(context);
    let assessments = [
        eviction::check_eviction(context),
        persistence::check_persistence(context),
        replication::check_replication(context),
        ttl::check_ttl(context),
        capacity::check_capacity(context, suggestion),
    ];
    let evidence = assessments.map(|assessment| {
        findings.extend(assessment.findings);
        assessment.evidence
    });
    findings.extend(drift::find_drift(context, suggestion));
    (evidence, findings)
}
