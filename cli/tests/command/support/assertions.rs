//! Assertions on a check's output.

use super::command::Output;
use serde_json::Value;

fn list_findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"]
        .as_array()
        .unwrap_or_else(|| panic!("{report:#}"))
        .iter()
}

/// The ids of the findings with `severity`.
pub fn list_ids<'a>(report: &'a Value, severity: &str) -> Vec<&'a str> {
    let findings = list_findings(report).filter(|finding| finding["severity"] == severity);
    findings
        .map(|finding| finding["id"].as_str().unwrap())
        .collect()
}

/// Asserts the verdict, and the ids of the findings that keep it from being safe.
#[track_caller]
pub fn assert_verdict(report: &Value, verdict: &str, error_ids: &[&str]) {
    let actual = (
        report["verdict"].as_str().unwrap(),
        &list_ids(report, "error")[..],
    );
    assert_eq!(actual, (verdict, error_ids), "{report:#}");
}

/// Asserts that a finding with `id` has `text` in its message or its fix.
#[track_caller]
pub fn assert_finding(report: &Value, id: &str, text: &str) {
    let has_text = |finding: &Value| {
        ["message", "fix"]
            .iter()
            .any(|field| finding[field].as_str().unwrap().contains(text))
    };
    assert!(
        list_findings(report).any(|finding| finding["id"] == id && has_text(finding)),
        "{text}: {report:#}"
    );
}

#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, tolerance_percent: f64) {
    let error_percent = 100.0 * (actual.as_f64().expect("a number") / expected - 1.0);
    assert!(
        error_percent.abs() <= tolerance_percent,
        "{actual} is {error_percent:+.1}% from {expected}"
    );
}

/// Asserts that the command printed only one line of error, with `text` and with no password.
#[track_caller]
pub fn assert_single_error(output: Output, text: &str) {
    assert_eq!(
        (
            output.status,
            &*output.stdout,
            output.stderr.lines().count()
        ),
        (2, "", 1),
        "{output:?}"
    );
    assert!(
        output.stderr.contains(text) && !output.stderr.contains("choose-a-password"),
        "{output:?}"
    );
}
