//! A check's report as one JSON document.

use super::metrics::Metrics;
use super::summary::format_summary;
use super::verdict::{CheckReport, CheckResult, Verdict};
use crate::finding::{Effect, Finding};
use crate::repair::RepairSummary;
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    verdict: Verdict,
    safe: bool,
    summary: String,
    checks: &'a [CheckResult],
    findings: Vec<FindingEntry<'a>>,
    #[serde(flatten)]
    metrics: &'a Metrics,
    repair: Option<RepairSummary>,
    plan_command: &'a str,
    link: &'a str,
}

#[derive(Serialize)]
struct FindingEntry<'a> {
    id: &'static str,
    severity: &'static str,
    effect: Effect,
    allowed: bool,
    message: &'a str,
    fix: String,
}

fn build_entry((finding, is_allowed): &(Finding, bool)) -> FindingEntry<'_> {
    FindingEntry {
        id: finding.rule.id,
        severity: if finding.effect == Effect::Warn {
            "warning"
        } else {
            "error"
        },
        effect: finding.effect,
        allowed: *is_allowed,
        message: &finding.message,
        fix: (finding.command.iter()).fold(finding.fix.clone(), |fix, command| fix + " " + command),
    }
}

/// Formats `report`, with the `link` to its suggested plan.
pub fn format_json(report: &CheckReport, link: &str) -> String {
    let document = Document {
        verdict: report.verdict(),
        safe: report.verdict() == Verdict::Safe,
        summary: format_summary(report),
        checks: &report.checks,
        findings: report.findings.iter().map(build_entry).collect(),
        metrics: &report.metrics,
        repair: report.repair,
        plan_command: &report.suggestion.command,
        link,
    };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

/// The document of a command that could not run.
pub fn format_error_json(message: &str) -> String {
    let document =
        serde_json::json!({ "safe": false, "verdict": Verdict::Unknown, "error": message });
    format!("{document:#}\n")
}
