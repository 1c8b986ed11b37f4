//! Advice for a reader who already has a server, and the shard counts that a report suggests.

use crate::support::{get_result, parse_form, parse_plan};
use idempotency_plan::plan::{Form, Parameter};
use idempotency_plan::report::{Block, HostRow, Report, Severity};
use proptest::prelude::*;
use proptest::sample::select;

const BASE: &str = "retries=stripe&hours=90&response-bytes=1214&library=node-idempotency";

fn create_form(query: &str) -> Form {
    parse_form(&format!("{query}&{BASE}"))
}

fn get_severity(form: &Form) -> Severity {
    Report::new(form).verdict().severity
}

/// Each suggested edit that changes the servers, in order.
fn list_suggestions(form: &Form) -> Vec<(Parameter, String)> {
    let get_edit = |block: &Block| match block {
        Block::Suggestion {
            parameter, text, ..
        } if ![Parameter::Replicas, Parameter::Retries].contains(parameter) => {
            Some((*parameter, text.clone()))
        }
        _ => None,
    };
    Report::new(form).blocks().filter_map(get_edit).collect()
}

fn apply_edits(form: &Form, edits: &[(Parameter, String)]) -> Form {
    let mut edited = form.clone();
    for (parameter, text) in edits {
        edited.edit(*parameter, text);
    }
    edited
}

fn list_host_rows(form: &Form) -> Vec<HostRow> {
    let rows = Report::new(form).blocks().find_map(|block| match block {
        Block::Hosts(rows) => Some(rows.clone()),
        _ => None,
    });
    rows.unwrap()
}

#[test]
fn small_server_is_offered_a_larger_one_before_shards() {
    for query in [
        "rate=1200&budget-mb=6GB",
        "rate=1200&budget-mb=cache.m7g.large&host=elasticache",
        "rate=1200&budget-mb=standard-small&host=memorystore-valkey",
    ] {
        let form = create_form(query);
        let suggestions = list_suggestions(&form);
        let parameters: Vec<_> = suggestions
            .iter()
            .map(|(parameter, _)| *parameter)
            .collect();
        assert_eq!(
            parameters,
            [Parameter::BudgetMb, Parameter::Shards],
            "{query}"
        );
        for edit in suggestions {
            assert_eq!(
                get_severity(&apply_edits(&form, &[edit])),
                Severity::Good,
                "{query}"
            );
        }
    }
}

#[test]
fn self_hosted_cluster_of_under_three_shards_fails() {
    for (query, expected) in [
        ("shards=1", Severity::Bad),
        ("shards=2", Severity::Bad),
        ("shards=3", Severity::Good),
        ("shards=2&host=elasticache", Severity::Good),
    ] {
        assert_eq!(get_severity(&create_form(query)), expected, "{query}");
    }
    assert_eq!(
        list_suggestions(&create_form("shards=2")),
        [(Parameter::Shards, "3".into())]
    );
}

#[test]
fn every_suggested_shard_count_is_the_same_and_solves_every_limit() {
    for query in [
        "rate=6000/s&host=elasticache",
        "rate=6000/s",
        "rate=6000/s&host=memorystore-valkey",
    ] {
        let form = create_form(query);
        let mut suggestions = list_suggestions(&form);
        suggestions.dedup();
        assert_eq!(suggestions.len(), 1, "{query}: {suggestions:?}");
        assert!(
            Report::new(&apply_edits(&form, &suggestions)).is_safe(),
            "{query}"
        );
    }
}

#[test]
fn host_row_gives_the_plan_that_it_describes() {
    for query in [
        "rate=2500/s",
        "rate=6000/s&hours=73",
        "shards=2&host=elasticache",
        "budget-mb=1",
    ] {
        let form = create_form(query);
        let rows = list_host_rows(&form);
        for row in rows
            .iter()
            .filter(|row| !row.is_chosen && !row.cells()[2].is_empty())
        {
            let chosen = apply_edits(&form, &row.edits);
            assert!(Report::new(&chosen).is_safe(), "{query}: {}", row.id);
            assert_eq!(get_result(&chosen, "nodes").unwrap(), row.cells()[2]);
        }
    }
}

#[test]
fn host_rows_differ_in_what_an_outage_loses() {
    let rows = list_host_rows(&create_form(""));
    let losses: Vec<_> = rows[3..].iter().map(|row| row.cells()[6]).collect();
    assert_eq!(
        losses,
        [
            "Nothing, if disks survive",
            "Up to an hour of keys",
            "The last seconds of keys"
        ]
    );
}

#[test]
fn node_has_one_limit_however_its_size_is_typed() {
    for (host, spellings) in [
        (
            "memorystore-valkey",
            ["standard-large", "26GB", "26000 MB", "24.2 GiB"],
        ),
        (
            "elasticache",
            ["cache.r7g.large", "13.07 GiB", "14037181030", "14 GB"],
        ),
        ("azure-managed", ["Balanced_B0", "0.5GB", "500 MB", "B0"]),
    ] {
        let limits = spellings
            .map(|size| parse_plan(&format!("host={host}&budget-mb={size}")).memory_limit());
        assert_eq!(limits, [limits[0]; 4], "{host}");
    }
}

#[test]
fn node_type_of_another_host_fails() {
    for host in ["azure-managed", "self-hosted"] {
        let form = create_form(&format!("host={host}&budget-mb=cache.r7g.large"));
        let reason = Report::new(&form).verdict().reason.clone();
        assert_eq!(reason, "The node type belongs to another host.");
        assert_eq!(
            get_severity(&apply_edits(&form, &list_suggestions(&form))),
            Severity::Good
        );
    }
}

#[test]
fn alert_threshold_is_for_the_existing_server() {
    for (query, limit_bytes) in [
        (
            "host=elasticache&budget-mb=cache.t4g.medium",
            3_317_862_236_u64 * 3 / 4,
        ),
        ("budget-mb=64GB", 64 << 30),
    ] {
        let alerts = get_result(&create_form(query), "alerts").unwrap();
        assert!(
            alerts.contains(&format!("> {} ", limit_bytes * 9 / 10)),
            "{query}: {alerts}"
        );
    }
}

#[test]
fn existing_managed_store_is_updated_and_not_created() {
    for host in [
        "elasticache",
        "memorystore-valkey",
        "memorystore-redis",
        "azure-managed",
    ] {
        let commands = get_result(
            &create_form(&format!("host={host}&budget-mb=6GB")),
            "settings",
        )
        .unwrap();
        assert!(
            commands.to_lowercase().contains("noeviction") && !commands.contains("create"),
            "{commands}"
        );
    }
}

#[test]
fn headroom_that_raises_the_plans_own_alert_needs_attention() {
    for (query, expected) in [
        ("rate=1200&headroom=0", Severity::Caution),
        ("rate=1200&headroom=12", Severity::Good),
        ("rate=1200&headroom=0&budget-mb=64GB", Severity::Good),
    ] {
        assert_eq!(get_severity(&create_form(query)), expected, "{query}");
    }
}

/// The text of a figure, as the reader sees it.
fn get_figure_text(form: &Form, id: &str) -> String {
    let text = Report::new(form).blocks().find_map(|block| match block {
        Block::Figure(figure) if figure.id == id => Some(figure.text.clone()),
        _ => None,
    });
    text.unwrap()
}

#[track_caller]
fn assert_limits_cover_the_plan(query: &str) {
    let (form, traffic) = (parse_form(query), parse_plan(query).traffic);
    assert!(
        traffic.ttl <= get_figure_text(&form, "longest-hours").parse().unwrap(),
        "{query}"
    );
    assert!(
        traffic.rate <= get_figure_text(&form, "highest-rate").parse().unwrap(),
        "{query}"
    );
}

#[test]
fn limits_are_not_rounded_below_a_plan_that_fits() {
    const RECORD: &str = "peak-hours=2&library=django-idempotency-key-drf&response-bytes=1214";
    let query = format!(
        "{RECORD}&retries=5m,20m,45m&hours=90m&rate=40000 a day&peak-rate=20/s&budget-mb=600"
    );
    assert_limits_cover_the_plan(&query);
    assert!(
        !Report::new(&parse_form(&query))
            .markdown("")
            .contains("too short")
    );
    assert_limits_cover_the_plan(&format!(
        "{RECORD}&retries=adyen&hours=900&rate=2800 a day&peak-rate=5&budget-mb=512"
    ));
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn what_fits_is_never_less_than_a_plan_that_passes(
        ttl_seconds in prop_oneof![1..20_000u64, 1..5_000_000u64],
        daily_requests in prop_oneof![1..5000u64, 1..50_000_000u64],
        peak_factor in 1..10u64,
        response_bytes in 0..5000u64,
        spare_percent in 0..100u128,
        layout in select(&["", "shards=3", "server=valkey-9.1", "server=redis-8.8&shards=5"]),
    ) {
        let peak = daily_requests * peak_factor;
        let query = format!("hours={ttl_seconds}s&rate={daily_requests}/day&peak-rate={peak}/day&response-bytes={response_bytes}&{layout}");
        let limit_bytes = parse_plan(&query).provision().maxmemory() * (100 + spare_percent) / 100;
        prop_assume!(limit_bytes <= 10_000_000 << 20);
        assert_limits_cover_the_plan(&format!("{query}&budget-mb={limit_bytes} bytes"));
    }
}
