//! A check's report in Prometheus's text format, for node_exporter's textfile collector.

use super::verdict::{CheckReport, Status};
use crate::finding::Check;
use crate::time::MINUTE_SECONDS;
use std::time::UNIX_EPOCH;

fn format_header(name: &str, help: &str) -> String {
    format!("# HELP idempotency_{name} {help}\n# TYPE idempotency_{name} gauge\n")
}

/// A figure that is not known has no series.
fn format_gauge((name, help, value): (&str, &str, Option<f64>)) -> String {
    value.map_or(String::new(), |value| {
        format!("{}idempotency_{name} {value}\n", format_header(name, help))
    })
}

fn format_statuses(statuses: impl Iterator<Item = (Check, Status)>) -> String {
    let mut text = format_header(
        "check_status",
        "The result of one check: 0 pass, 1 fail, 2 unknown.",
    );
    for (check, status) in statuses {
        let value = match status {
            Status::Pass | Status::Allowed => 0,
            Status::Fail => 1,
            Status::Unknown => 2,
        };
        text += &format!(
            "idempotency_check_status{{check=\"{}\"}} {value}\n",
            check.label().to_lowercase()
        );
    }
    let now_seconds = UNIX_EPOCH
        .elapsed()
        .ok()
        .map(|elapsed| elapsed.as_secs() as f64);
    text + &format_gauge((
        "check_timestamp_seconds",
        "When the check ended.",
        now_seconds,
    ))
}

/// Formats `report`. No label holds a key pattern.
pub fn format_prometheus(report: &CheckReport) -> String {
    let metrics = &report.metrics;
    let to_value = |count: Option<u64>| count.map(|count| count as f64);
    let to_per_second = |per_minute: Option<f64>| per_minute.map(|rate| rate / MINUTE_SECONDS);
    let shortest_ttl_seconds = metrics
        .prefixes
        .iter()
        .filter_map(|prefix| prefix.ttl_seconds)
        .min();
    let gauges = [
        (
            "stored_keys",
            "The idempotency keys.",
            Some(metrics.keys as f64),
        ),
        (
            "without_ttl_keys",
            "The idempotency keys that never expire.",
            Some(metrics.keys_without_ttl as f64),
        ),
        (
            "used_bytes",
            "The memory of the idempotency keys.",
            to_value(metrics.used_bytes),
        ),
        (
            "settled_bytes",
            "Their memory at the bound.",
            to_value(metrics.settled_bytes),
        ),
        (
            "shortest_ttl_seconds",
            "The shortest of the patterns' main TTLs.",
            to_value(shortest_ttl_seconds),
        ),
        (
            "requests_per_second",
            "New requests in the last day.",
            to_per_second(metrics.rate_per_minute),
        ),
        (
            "max_requests_per_second",
            "The traffic that the store holds.",
            to_per_second(metrics.max_rate_per_minute),
        ),
        (
            "full_in_seconds",
            "The time until a node is full.",
            to_value(metrics.full_in_seconds),
        ),
        (
            "watched_writes",
            "The writes whose TTL was read.",
            to_value(metrics.watched_writes),
        ),
    ];
    format_statuses(report.checks.iter().map(|check| (check.id, check.status)))
        + &gauges.map(format_gauge).concat()
}

/// The metrics of a check that could not run, so that an earlier pass does not stay on show.
pub fn format_error_prometheus() -> String {
    format_statuses(Check::ALL.into_iter().map(|check| (check, Status::Unknown)))
}
