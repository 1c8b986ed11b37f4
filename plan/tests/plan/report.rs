//! A report as a whole: its verdict, its table of hosts, and that its parts agree.
//!
//! The snapshots are what users read. After a change of wording, run this file with
//! `INSTA_UPDATE=always`, and read the difference.

use crate::support::{get_result, parse_form};
use idempotency_calculator::format::format_bytes_rounded_up;
use idempotency_plan::hosts::HOSTS;
use idempotency_plan::plan::{Form, Parameter};
use idempotency_plan::report::{Block, HostRow, Report, Severity};
use proptest::prelude::*;
use proptest::sample::select;

const VALID_QUERY: &str = "retries=stripe&hours=90&library=article&response-bytes=1214";

fn get_host_rows(form: &Form) -> Vec<HostRow> {
    let report = Report::new(form);
    let rows = report.blocks().find_map(|block| match block {
        Block::Hosts(rows) => Some(rows.clone()),
        _ => None,
    });
    rows.unwrap()
}

#[test]
fn typical_reports_match_snapshots() {
    for (name, query) in [
        ("default", ""),
        ("self_hosted", VALID_QUERY),
        (
            "managed_cluster",
            "retries=stripe&hours=90&rate=400/s&peak-rate=2500/s&peak-hours=4&library=powertools-python&response-bytes=1214&host=elasticache&shards=4",
        ),
        (
            "existing_server_too_small",
            "retries=5s, 5m, 2h, 1d&rate=1000&library=unknown&response-bytes=1214&replicas=0&budget-mb=512 MB",
        ),
    ] {
        let form = parse_form(query);
        let markdown =
            Report::new(&form).markdown(&form.to_link("https://example.com/planner.html"));
        insta::assert_snapshot!(name, markdown, query);
    }
}

#[test]
fn valid_plan_passes_on_every_host_with_safe_node() {
    for host in HOSTS {
        let report = Report::new(&parse_form(&format!("{VALID_QUERY}&host={}", host.id)));
        let is_unsafe = host.service.is_some() && host.catalog().is_none();
        let expected = if is_unsafe {
            Severity::Bad
        } else {
            Severity::Good
        };
        assert_eq!(
            report.verdict().severity,
            expected,
            "{:?}",
            report.verdict()
        );
    }
}

#[test]
fn overall_verdict_reports_worst_severity() {
    for (change, headline) in [
        ("budget-mb=64", "This plan is not safe."),
        ("hours=24", "This plan is not safe."),
        ("library=asgi-idempotency-header", "This plan is not safe."),
        ("retries=", "This plan needs attention."),
        ("rate=x", "This plan is incomplete."),
        ("rate=x&hours=24", "This plan is not safe."),
    ] {
        let report = Report::new(&parse_form(&format!("{change}&{VALID_QUERY}")));
        assert_eq!(report.verdict().headline, headline, "{change}");
    }
}

#[test]
fn a_row_of_the_table_says_how_many_shards_its_host_needs() {
    let query = "rate=2500/s&hours=90&response-bytes=1214&host=elasticache";
    let row = get_host_rows(&parse_form(query))
        .into_iter()
        .find(|row| row.is_chosen)
        .unwrap();
    let [_, node_type, nodes, ..] = row.cells();
    let (node, shards) = node_type.split_once(", if you use ").unwrap();
    let sharded = parse_form(&format!("{query}&shards={shards}"));
    assert_eq!(get_result(&sharded, "node").as_deref(), Some(node));
    assert_eq!(
        sharded.draft().effective_deployment().nodes().to_string(),
        nodes
    );
}

#[test]
fn invalid_value_omits_only_dependent_results() {
    let ids = [
        "live-keys",
        "maxmemory-bytes",
        "safe-hours",
        "longest-hours",
        "highest-rate",
    ];
    for (query, present) in [
        ("hours=x", "safe-hours longest-hours"),
        ("rate=x", "safe-hours highest-rate"),
        ("peak-rate=1", "safe-hours"),
        ("server=x", "live-keys safe-hours"),
        ("budget-mb=x", "live-keys maxmemory-bytes safe-hours"),
        (
            "retries=x",
            "live-keys maxmemory-bytes longest-hours highest-rate",
        ),
    ] {
        let form = parse_form(&format!("{query}&budget-mb=64&retries=svix"));
        let found = ids.into_iter().filter(|id| get_result(&form, id).is_some());
        assert_eq!(found.collect::<Vec<_>>().join(" "), present, "{query}");
    }
}

/// A form after some edits, each of which a reader might make.
fn generate_edited_form() -> impl Strategy<Value = Form> {
    let texts: std::collections::BTreeMap<String, Vec<String>> =
        serde_json::from_str(include_str!("../../../tests/support/edits.json")).unwrap();
    let edits: Vec<_> = (texts.into_iter())
        .flat_map(|(name, texts)| {
            let parameter = Parameter::from_name(&name).unwrap();
            texts.into_iter().map(move |text| (parameter, text))
        })
        .collect();
    prop::collection::vec(select(edits), 0..14).prop_map(|edits| {
        let mut form = Form::default();
        for (parameter, text) in edits {
            form.edit(parameter, &text);
        }
        form
    })
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn the_verdict_is_first_and_names_every_problem(form in generate_edited_form()) {
        let report = Report::new(&form);
        let overall = report.verdict();
        prop_assert_eq!(report.blocks().next(), Some(&Block::Verdict(overall.clone())));
        for block in report.blocks().skip(1) {
            if let Block::Verdict(verdict) = block && verdict.severity != Severity::Good && form.plan().is_ok() {
                prop_assert!(verdict.severity <= overall.severity && overall.reason.contains(verdict.headline), "{verdict:?}");
            }
        }
    }

    #[test]
    fn report_depends_only_on_link(form in generate_edited_form()) {
        let reopened = Form::from_link(&form.to_link("")).unwrap();
        prop_assert_eq!(Report::new(&form).markdown(""), Report::new(&reopened).markdown(""));
    }

    #[test]
    fn the_table_of_hosts_and_the_commands_agree_with_the_answer(form in generate_edited_form()) {
        if form.plan().is_err() {
            return Ok(());
        }
        let rows = get_host_rows(&form);
        for row in &rows {
            let mut chosen = form.clone();
            chosen.edit(Parameter::Host, row.id);
            let same = get_host_rows(&chosen).into_iter().find(|it| it.is_chosen).unwrap();
            prop_assert_eq!(same.cells(), row.cells());
        }
        let chosen_row = rows.iter().find(|row| row.is_chosen).unwrap();
        let [_, node_type, nodes, ..] = chosen_row.cells();
        let node_type = node_type.split(", if you use").next().unwrap();
        let mut form = form.clone();
        for (parameter, text) in &chosen_row.edits {
            form.edit(*parameter, text);
        }
        let plan = form.plan().unwrap();
        let number = |id| get_result(&form, id).map(|value| value.parse::<u128>().unwrap());
        if let Some(machine) = number("machine-bytes") {
            prop_assert!(node_type.contains(&format_bytes_rounded_up(machine)));
            let needed_bytes = number("maxmemory-bytes").unwrap();
            let assignment = format!("planned_maxmemory='{needed_bytes}'");
            prop_assert!(get_result(&form, "script").unwrap().contains(&assignment));
            let existing_bytes = plan.budget.map_or(0, |budget| budget.maxmemory(plan.deployment.host));
            let megabytes = format!("{}mb", needed_bytes.max(existing_bytes.into()).div_ceil(1 << 20));
            for id in ["config", "compose"] {
                let text = get_result(&form, id).unwrap();
                prop_assert!(text.contains(&format!("maxmemory {megabytes}")), "{text}");
            }
        } else if plan.budget.is_some() && plan.deployment.host.catalog().is_some() {
            prop_assert!(get_result(&form, "settings").is_some());
        } else if let Some(node) = get_result(&form, "node") {
            prop_assert_eq!(node_type, &node);
            prop_assert_eq!(nodes.replace(',', ""), plan.effective_deployment().nodes().to_string());
            let (settings, size) = (get_result(&form, "settings").unwrap(), node.trim_end_matches(" GB"));
            prop_assert!(settings.split([' ', '=', '\n']).any(|word| word == size), "{node}\n{settings}");
        } else {
            prop_assert_eq!(get_result(&form, "settings"), None);
        }
    }
}

#[test]
fn the_largest_plans_bytes_are_exact_past_64_bits() {
    let form = parse_form("hours=400 days&rate=6000000&response-bytes=8 MB&library=unknown");
    let used = form.plan().unwrap().provision().used;
    assert!(used > u64::MAX.into());
    assert_eq!(get_result(&form, "used-bytes"), Some(used.to_string()));
}
