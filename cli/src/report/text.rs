//! A check's report as text.

use super::metrics::{Metrics, PatternMetrics};
use super::summary::{choose_rate_unit, format_summary};
use super::verdict::{CheckReport, CheckResult, Status, Verdict};
use crate::finding::{Effect, Finding};
use crate::repair::RepairSummary;
use crate::terminal::{
    BOLD, align_columns, format_verdict, get_style, wrap_command, wrap_labelled, wrap_text,
};
use crate::time::{format_estimate, format_ttl};
use idempotency_calculator::format::{format_bytes, format_count, format_with_separators};
use idempotency_plan::report::{self, Severity};

const MAX_PATTERN_ROWS: usize = 20;

/// Formats `report` for `width` columns. It ends with `link`, or else with the `plan` command.
pub fn format_text(report: &CheckReport, link: Option<&str>, width: usize) -> String {
    let (severity, headline) = match report.verdict() {
        Verdict::Safe => (Severity::Good, "Safe."),
        Verdict::Unsafe => (Severity::Bad, "Unsafe."),
        Verdict::Unknown => (Severity::Caution, "Unknown."),
    };
    let verdict = report::Verdict {
        severity,
        headline,
        reason: format_summary(report),
    };
    let checks: Vec<_> = report
        .checks
        .iter()
        .map(|check| format_check(check, width))
        .collect();
    let mut paragraphs = vec![
        wrap_text(&format_verdict(&verdict), "", width),
        checks.join("\n"),
    ];
    paragraphs.extend(
        report
            .findings
            .iter()
            .map(|(finding, is_allowed)| format_finding(finding, *is_allowed, width)),
    );
    paragraphs.extend(format_patterns(&report.metrics, width));
    let figures = list_figures(&report.metrics)
        .map(|(label, value)| wrap_labelled(&format!("{label:<22}"), &value, width));
    paragraphs.push(figures.join("\n"));
    paragraphs.extend(
        report
            .repair
            .map(|repair| wrap_text(&describe_repair(repair), "", width)),
    );
    let is_command_shown = report
        .findings
        .iter()
        .any(|(finding, _)| finding.command.is_some());
    let command = (!is_command_shown && report.metrics.request_bytes.is_some())
        .then(|| wrap_command(&report.suggestion.command, width));
    paragraphs.extend(
        link.map(String::from)
            .or(command)
            .map(|plan| format!("A plan for this store:\n{plan}")),
    );
    paragraphs.join("\n\n") + "\n"
}

fn format_check(check: &CheckResult, width: usize) -> String {
    let (word, style) = match check.status {
        Status::Pass => ("pass", get_style(Severity::Good)),
        Status::Fail => ("fail", get_style(Severity::Bad)),
        Status::Unknown => ("unknown", get_style(Severity::Caution)),
        Status::Allowed => ("allowed", BOLD),
    };
    // A finding follows in full, so its first sentence is enough here.
    let evidence = match check.evidence.split_once(". ") {
        Some((first, _)) if check.status != Status::Pass => format!("{first}."),
        _ => check.evidence.clone(),
    };
    let label = format!(
        "{:<13}{style}{word}{style:#}{}",
        check.id.label(),
        " ".repeat(9 - word.len())
    );
    wrap_labelled(&label, &evidence, width)
}

fn format_finding(finding: &Finding, is_allowed: bool, width: usize) -> String {
    let (word, style, fix_label) = match finding.effect {
        _ if is_allowed => ("allowed", BOLD, "Fix"),
        Effect::Fail => ("error", get_style(Severity::Bad), "Fix"),
        Effect::Unknown => ("unknown", get_style(Severity::Caution), "To settle this"),
        Effect::Warn => ("warning", get_style(Severity::Caution), "Fix"),
    };
    let mut lines = vec![
        wrap_text(
            &format!(
                "{style}{word}{style:#} ({}): {}",
                finding.rule.id, finding.message
            ),
            "",
            width,
        ),
        wrap_text(&format!("{fix_label}: {}", finding.fix), "  ", width),
    ];
    lines.extend(
        finding
            .command
            .iter()
            .map(|command| wrap_command(command, width)),
    );
    lines.join("\n")
}

fn format_known<T>(figure: Option<T>, format: impl Fn(T) -> String) -> String {
    figure.map_or("unknown".into(), format)
}

fn format_rate(per_minute: f64) -> String {
    let (factor, unit) = choose_rate_unit(per_minute);
    format!(
        "{} {unit}",
        format_with_separators((per_minute * factor).round() as u64)
    )
}

fn list_pattern_cells(prefix: &PatternMetrics) -> Vec<String> {
    // Only the watch saw such a pattern.
    let is_sampled = prefix.keys > 0;
    let mut ttls: Vec<_> = prefix
        .ttls_seconds
        .iter()
        .rev()
        .map(|&seconds| format_ttl(seconds as f64))
        .collect();
    if prefix.keys_without_ttl > 0 {
        ttls.push(format!(
            "none on {}",
            format_count(prefix.keys_without_ttl, "key", "keys")
        ));
    }
    vec![
        prefix.pattern.clone(),
        format_known(is_sampled.then_some(prefix.keys), format_with_separators),
        format_known(prefix.used_bytes.filter(|_| is_sampled), format_bytes),
        format_known(prefix.rate_per_minute.filter(|_| is_sampled), format_rate),
        ttls.join(", "),
    ]
}

/// A table, or a paragraph for each pattern if the table is wider than `width`.
fn format_patterns(metrics: &Metrics, width: usize) -> Option<String> {
    metrics.prefixes.first()?;
    let mut rows = vec![
        ["Pattern", "Keys", "Memory", "Writes", "TTL"]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend(
        metrics
            .prefixes
            .iter()
            .take(MAX_PATTERN_ROWS)
            .map(list_pattern_cells),
    );
    let mut lines = align_columns(&rows);
    if lines.iter().any(|line| line.chars().count() > width) {
        let format_row = |row: &Vec<String>| {
            let cells: Vec<_> = rows[0]
                .iter()
                .zip(row)
                .skip(1)
                .map(|(heading, cell)| format!("{heading}: {cell}."))
                .collect();
            format!(
                "{}\n{}",
                wrap_text(&row[0], "", width),
                wrap_text(&cells.join(" "), "  ", width)
            )
        };
        lines = rows[1..].iter().map(format_row).collect();
    }
    if let hidden_count @ 1.. = metrics.prefixes.len().saturating_sub(MAX_PATTERN_ROWS) {
        let patterns = format_count(hidden_count as u64, "smaller pattern", "smaller patterns");
        lines.push(wrap_text(
            &format!("--json lists {patterns} too."),
            "",
            width,
        ));
    }
    if metrics.names_masked {
        lines.push(wrap_text(
            "<name> masks a word that could be a customer’s name. --show-names prints those words.",
            "",
            width,
        ));
    }
    Some(lines.join("\n"))
}

fn add_margin(figure: String, margin_percent: f64) -> String {
    if margin_percent == 0.0 {
        figure
    } else {
        format!("{figure} ± {margin_percent}%")
    }
}

fn list_figures(metrics: &Metrics) -> [(&'static str, String); 10] {
    let service = metrics
        .service
        .map_or(String::new(), |name| format!(" on {name}"));
    let primaries = format_count(metrics.primaries, "primary", "primaries");
    let replicas = format_count(metrics.replicas, "replica", "replicas");
    let [keys, keys_without_ttl] =
        [metrics.keys, metrics.keys_without_ttl].map(format_with_separators);
    let ttl = match metrics.ttl_seconds {
        None if metrics.prefixes.len() > 1 => "differs by pattern".into(),
        seconds => format_known(seconds, |seconds| format_ttl(seconds as f64)),
    };
    let rate = metrics.rate_per_minute.zip(metrics.rate_margin_percent);
    let time_to_full = match (metrics.full_in_seconds, metrics.spare_traffic_percent) {
        (Some(0), _) => "now".into(),
        (Some(seconds), _) => format!("in about {}", format_estimate(seconds as f64)),
        (None, Some(0.0..)) => "not at this traffic".into(),
        (None, _) => "unknown".into(),
    };
    let sample = match metrics.rarest_kind_percent {
        0.0 => "every key".into(),
        percent => format!(
            "{}. A pattern with under {percent:.2}% of the keys may have been missed. --full reads every key.",
            format_count(metrics.sampled_keys, "key", "keys")
        ),
    };
    [
        (
            "Server",
            format!(
                "{}{service}, with {primaries} and {replicas}",
                metrics.server
            ),
        ),
        (
            "Keys",
            format!("{keys}, of which {keys_without_ttl} have no TTL"),
        ),
        ("TTL", ttl),
        (
            "Rate",
            format_known(rate, |(rate, margin)| add_margin(format_rate(rate), margin)),
        ),
        (
            "Memory per request",
            format_known(metrics.request_bytes, |bytes| {
                format_count(bytes, "byte", "bytes")
            }),
        ),
        (
            "Memory now",
            format_known(metrics.used_bytes, |bytes| {
                add_margin(format_bytes(bytes), metrics.margin_percent)
            }),
        ),
        (
            "Steady-state memory",
            format_known(metrics.settled_bytes, format_bytes),
        ),
        ("Full", time_to_full),
        (
            "Room for",
            format_known(metrics.spare_traffic_percent, |percent| {
                describe_room(metrics, percent)
            }),
        ),
        ("Read", sample),
    ]
}

fn describe_room(metrics: &Metrics, spare_percent: f64) -> String {
    let room = match spare_percent {
        _ if metrics.full_in_seconds.is_some() => "no more traffic".into(),
        ..1.0 => "no more traffic".into(),
        ..200.0 => format!("{spare_percent}% more traffic"),
        _ => format!(
            "{} times the traffic",
            format_with_separators(1 + spare_percent as u64 / 100)
        ),
    };
    match &metrics.fullest_node {
        Some(node) if metrics.primaries > 1 => format!("{room}; {node} fills first"),
        _ => room,
    }
}

fn describe_repair(repair: RepairSummary) -> String {
    let mut text = format!(
        "The repair commands give a TTL of {} to {} with no TTL and {} with a short TTL. They add up to {} of memory. No command was run: give the file to redis-cli.",
        format_ttl(repair.ttl_seconds as f64),
        format_count(repair.keys_without_ttl, "key", "keys"),
        format_count(repair.extended_keys, "key", "keys"),
        format_bytes(repair.added_bytes),
    );
    if repair.skipped_keys > 0 {
        text += &format!(
            " The file leaves out {} that may be claims, locks or other data. If those are idempotency keys, select them with --match.",
            format_count(repair.skipped_keys, "key", "keys")
        );
    }
    text
}
