//! The sentences that follow the verdict on a report's first line.

use super::metrics::TrafficBasis;
use super::verdict::{CheckReport, CheckResult, Status, Verdict};
use crate::time::{DAY_SECONDS, MINUTE_SECONDS};
use idempotency_calculator::format::{format_count, format_with_separators};

/// The factor from a rate a minute to the unit that shows `per_minute` best, and that unit.
pub fn choose_rate_unit(per_minute: f64) -> (f64, &'static str) {
    match per_minute {
        10.0.. => (1.0, "a minute"),
        _ => (DAY_SECONDS / MINUTE_SECONDS, "a day"),
    }
}

pub fn format_summary(report: &CheckReport) -> String {
    let list_checks = |heading: &str, predicate: fn(&CheckResult) -> bool| {
        let labels: Vec<_> = report
            .checks
            .iter()
            .filter(|check| predicate(check))
            .map(|check| check.id.label())
            .collect();
        (!labels.is_empty()).then(|| format!("{heading}: {}.", labels.join(", ")))
    };
    let exceptions = [
        list_checks("Failed", |check| {
            check.status == Status::Fail && !check.fails_only_if_strict
        }),
        list_checks("Failed only because --strict counts warnings", |check| {
            check.fails_only_if_strict
        }),
        list_checks("Not settled", |check| check.status == Status::Unknown),
        list_checks("Passed only with --allow", |check| {
            check.status == Status::Allowed
        }),
    ];
    let mut sentences: Vec<_> = exceptions.into_iter().flatten().collect();
    if sentences.is_empty() {
        sentences.push(match report.findings.len() as u64 {
            0 => "All five checks pass.".into(),
            count => format!(
                "All five checks pass, with {}.",
                format_count(count, "warning", "warnings")
            ),
        });
    }
    sentences.extend(describe_traffic_limit(report).filter(|_| report.verdict() == Verdict::Safe));
    for data_loss in report
        .findings
        .iter()
        .filter_map(|(finding, _)| finding.data_loss)
    {
        if !sentences.iter().any(|sentence| sentence == data_loss) {
            sentences.push(data_loss.into());
        }
    }
    sentences.join(" ")
}

fn describe_traffic_limit(report: &CheckReport) -> Option<String> {
    let metrics = &report.metrics;
    let basis_rate = metrics.basis_rate_per_minute?;
    let (factor, unit) = choose_rate_unit(basis_rate);
    let limit = format_with_separators((metrics.max_rate_per_minute? * factor) as u64);
    let basis = format_with_separators((basis_rate * factor).round() as u64);
    let comparison = match metrics.traffic_basis {
        TrafficBasis::BusiestDay => format!("The busiest day had {basis}."),
        TrafficBasis::Average => format!("The keys cover less than a day, at {basis}."),
        TrafficBasis::Plan => format!("The plan’s day averages {basis}."),
    };
    Some(format!(
        "The store holds up to {limit} keys {unit}. {comparison}"
    ))
}
