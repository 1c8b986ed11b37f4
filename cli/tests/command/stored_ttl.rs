//! The TTL check on stored keys alone, and the check for a flush.

use crate::support::stores::{
    StoredKey, generate_day, generate_history, generate_keys, generate_traffic, restart_server,
    restore_keys, start_binary, start_server, start_store,
};
use crate::support::{
    DAY_SECONDS, HOUR_SECONDS, LONG_TTL_SECONDS, SHOPIFY, STRIPE, assert_finding, assert_near,
    assert_verdict, check_stored, get_planned_bytes, list_ids, run_on_each_product,
};
use serde_json::Value;

fn check_keys(keys: impl IntoIterator<Item = StoredKey>, flags: &[&str]) -> Value {
    check_stored(&start_server(keys), flags)
}

#[track_caller]
fn assert_too_short(report: &Value, text: &str) {
    assert_verdict(report, "unsafe", &["ttl-too-short"]);
    assert_finding(report, "ttl-too-short", text);
}

/// Gives every `step`th key the idle time of a retry `age_seconds` after its write.
fn add_retries(
    keys: impl Iterator<Item = StoredKey>,
    step: usize,
    age_seconds: f64,
) -> impl Iterator<Item = StoredKey> {
    keys.enumerate()
        .map(move |(index, key)| match key.idle_seconds - age_seconds {
            idle_seconds @ 0.0.. if index % step == 0 => StoredKey {
                idle_seconds,
                ..key
            },
            _ => key,
        })
}

#[test]
fn check_needs_retries_or_plan() {
    let server = start_server(generate_history(2.0, 0.0));
    let report = check_stored(&server, STRIPE);
    assert_eq!(
        (&report["findings"], &report["ttl_seconds"]),
        (&Value::Array(vec![]), &324_000.into()),
        "{report:#}"
    );
    assert_verdict(&check_stored(&server, &[]), "unknown", &["ttl-not-checked"]);
    assert_too_short(
        &check_stored(&server, &["--retries", "stripe", "--retries", "4 days"]),
        "90 hours",
    );
}

#[test]
fn check_uses_new_ttl_after_change() {
    let server = start_server(generate_history(2.0, 6.0 * HOUR_SECONDS));
    restore_keys(&server, 0, generate_traffic(20.0, 900.0, (0.0, 900.0)));
    let report = check_stored(&server, STRIPE);
    assert_too_short(&report, "idem:* are written with a TTL of 15 min");
    assert_eq!(report["ttl_seconds"], 900);

    let older = generate_traffic(10.0, DAY_SECONDS, (2.0 * HOUR_SECONDS, DAY_SECONDS));
    let report = check_keys(
        older.chain(generate_traffic(
            10.0,
            4.0 * DAY_SECONDS,
            (0.0, 2.0 * HOUR_SECONDS),
        )),
        STRIPE,
    );
    assert_verdict(&report, "unsafe", &["ttl-was-short"]);
    assert_eq!(report["ttl_seconds"], 345_600);
}

#[test]
fn check_sizes_two_concurrent_ttls() {
    let report = check_keys(
        generate_history(2.0, 0.0).chain(generate_day("idem:", 2880)),
        STRIPE,
    );
    assert_too_short(&report, "a TTL of 24 hours.");
    assert_eq!(
        report["prefixes"][0]["ttls_seconds"],
        serde_json::json!([86_400, 324_000])
    );
    assert_near(&report["rate_per_minute"], 4.0, 3.0);
    assert_near(
        &get_planned_bytes(&report),
        report["used_bytes"].as_f64().unwrap(),
        3.0,
    );
}

#[test]
fn check_fails_on_cut_after_restart() {
    let mut server = start_server(generate_history(2.0, 3.0 * HOUR_SECONDS));
    restart_server(&mut server);
    restore_keys(
        &server,
        0,
        generate_traffic(10.0, HOUR_SECONDS, (0.0, HOUR_SECONDS)),
    );
    assert_too_short(
        &check_stored(&server, STRIPE),
        "expires_after_seconds=324000",
    );
}

#[test]
fn check_never_passes_keys_without_idle_time() {
    run_on_each_product(&[|binary| {
        let keys = generate_history(2.0, DAY_SECONDS).chain(generate_day("idem:", 2880));
        let report = check_stored(
            &start_binary(
                binary,
                keys.map(|key| StoredKey {
                    value_bytes: 0,
                    ..key
                }),
            ),
            STRIPE,
        );
        // Newer servers give each key its own idle time, and so show the cut.
        assert!(
            matches!(
                list_ids(&report, "error")[..],
                ["idle-time-hidden" | "ttl-too-short"]
            ),
            "{report:#}"
        );
    }]);
}

#[test]
fn check_fails_on_rare_prefix() {
    assert_too_short(
        &check_keys(
            generate_history(10.0, 0.0).chain(generate_day("refund:", 540)),
            STRIPE,
        ),
        "refund:*",
    );
}

#[test]
fn full_scan_finds_pattern_too_rare_for_sample() {
    let rare = generate_keys(
        "payout:",
        4,
        DAY_SECONDS,
        (HOUR_SECONDS, 20.0 * HOUR_SECONDS),
    );
    let server = start_server(
        generate_keys(
            "idem:",
            200_000,
            LONG_TTL_SECONDS,
            (0.0, 89.0 * HOUR_SECONDS),
        )
        .chain(rare),
    );
    let sampled = check_stored(&server, STRIPE);
    assert!(sampled["rarest_kind_percent"].as_f64().unwrap() > 100.0 * 4.0 / 200_000.0);
    let report = check_stored(&server, &["--retries", "stripe", "--full"]);
    assert_too_short(&report, "payout:*");
    assert_eq!(report["rarest_kind_percent"], 0.0);
    assert_near(&report["sampled_keys"], 200_004.0, 0.1);
    assert_near(
        &report["used_bytes"],
        sampled["used_bytes"].as_f64().unwrap(),
        1.0,
    );
}

/// Keys that all expire after `remaining_hours`, and were written over `age_hours`.
fn generate_deadline(
    remaining_hours: f64,
    age_hours: (f64, f64),
) -> impl Iterator<Item = StoredKey> {
    let ages_seconds = (age_hours.0 * HOUR_SECONDS, age_hours.1 * HOUR_SECONDS);
    let keys = generate_traffic(1.0, remaining_hours, ages_seconds);
    keys.map(move |key| StoredKey {
        remaining_seconds: Some(remaining_hours * HOUR_SECONDS),
        ..key
    })
}

#[test]
fn check_fails_on_expiry_at_midnight_at_any_hour() {
    for hours in [1.0, 12.0, 22.0] {
        assert_too_short(
            &check_keys(generate_deadline(hours, (0.0, 24.0 - hours)), SHOPIFY),
            "all expire at one moment",
        );
    }
    let two_time_zones =
        generate_deadline(12.0, (0.0, 12.0)).chain(generate_deadline(20.0, (0.0, 4.0)));
    assert_too_short(&check_keys(two_time_zones, SHOPIFY), "has no protection");
}

#[test]
fn check_passes_deadline_that_moves_in_time() {
    let server = start_server(
        generate_deadline(12.0, (12.0, 36.0)).chain(generate_deadline(36.0, (0.0, 12.0))),
    );
    assert_verdict(&check_stored(&server, SHOPIFY), "safe", &[]);
    assert_too_short(&check_stored(&server, STRIPE), "idem:*");
}

#[test]
fn scheduled_retry_is_not_reported_as_short_ttl() {
    let server = start_server(add_retries(
        generate_history(2.0, 0.0),
        40,
        20.0 * HOUR_SECONDS + 17.0,
    ));
    assert_verdict(
        &check_stored(&server, &["--retries", "2h, 18h, 52h"]),
        "safe",
        &[],
    );
    assert_too_short(
        &check_stored(&server, &["--retries", "2h, 70h"]),
        "2 days 21 h 59 min",
    );
}

#[test]
fn check_separates_two_close_ttls() {
    let check_beside = |hours: f64| {
        let keys = [72.5, hours]
            .map(|hours| generate_traffic(1.0, hours * HOUR_SECONDS, (0.0, 71.0 * HOUR_SECONDS)));
        check_keys(keys.into_iter().flatten(), STRIPE)
    };
    assert_too_short(&check_beside(71.9), "2 days 23 h 54 min");
    assert_verdict(&check_beside(72.1), "safe", &[]);
}

#[test]
fn check_does_not_pass_jitter_under_last_retry() {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = generate_traffic(10.0, DAY_SECONDS, (0.0, 25.5 * HOUR_SECONDS)).filter_map(|key| {
        let remaining_seconds = (22.5 + 3.0 * random.f64()) * HOUR_SECONDS - key.idle_seconds;
        (remaining_seconds > 0.0).then_some(StoredKey {
            remaining_seconds: Some(remaining_seconds),
            ..key
        })
    });
    let server = start_server(keys);
    assert_verdict(
        &check_stored(&server, &["--retries", "23h"]),
        "unknown",
        &["ttl-in-doubt"],
    );
    let report = check_stored(&server, &["--retries", "22h"]);
    assert_verdict(&report, "safe", &[]);
    assert_near(&report["ttl_seconds"], DAY_SECONDS, 1.0);
    assert_near(&report["rate_per_minute"], 10.0, 5.0);
}

#[test]
fn check_fails_on_one_hash_tag_in_cluster() {
    run_on_each_product(&[|binary| {
        let prefixes: Vec<_> = (0..12)
            .map(|merchant| format!("idem:{{m{merchant}}}:"))
            .collect();
        let keys = prefixes
            .iter()
            .enumerate()
            .flat_map(|(merchant, prefix)| match merchant {
                7 => generate_keys(prefix, 2700, DAY_SECONDS, (0.0, DAY_SECONDS)),
                _ => generate_keys(prefix, 10_000, LONG_TTL_SECONDS, (0.0, LONG_TTL_SECONDS)),
            });
        let (primaries, _) = start_store(binary, Some(3), keys);
        let report = check_stored(&primaries.0[0], STRIPE);
        assert_too_short(
            &report,
            "Keys like idem:{<name>}:* are written with a TTL of 24 hours.",
        );
        assert!(
            report["sampled_keys"].as_u64().unwrap() < 60_000,
            "{report:#}"
        );
        assert_too_short(
            &check_stored(&primaries.0[0], &["--retries", "stripe", "--show-names"]),
            "idem:{m7}:*",
        );
    }]);
}

#[test]
fn check_is_unknown_without_recent_writes() {
    assert_verdict(
        &check_keys(generate_history(2.0, 6.0 * HOUR_SECONDS), STRIPE),
        "unknown",
        &["no-recent-writes"],
    );
}

#[test]
fn check_names_both_unit_mistakes() {
    let server = start_server(generate_traffic(
        5.0,
        86_400_000.0,
        (0.0, 2.0 * DAY_SECONDS),
    ));
    let report = check_stored(&server, STRIPE);
    assert_verdict(&report, "unsafe", &["will-fill"]);
    assert_finding(&report, "will-fill", "Check the TTL before you add memory.");
    assert_finding(&report, "ttl-suspect", "24 hours in milliseconds");

    let report = check_keys(generate_traffic(150.0, 324.0, (0.0, 200.0)), STRIPE);
    assert_finding(
        &report,
        "ttl-too-short",
        "90 hours in seconds, given as milliseconds",
    );
}

#[test]
fn check_fails_after_flush_until_oldest_key_outlives_retries() {
    run_on_each_product(&[|binary| {
        let server = start_binary(binary, generate_history(0.1, 0.0));
        server.query::<()>(&["FLUSHDB"]).unwrap();
        assert_verdict(
            &check_stored(&server, STRIPE),
            "unsafe",
            &["keys-flushed", "cannot-tell"],
        );
        for (age_hours, verdict, error_ids) in [
            ((0.0, 2.0), "unsafe", &["keys-flushed"][..]),
            ((2.0, 71.0), "unsafe", &["keys-flushed"]),
            ((71.0, 73.0), "safe", &[]),
        ] {
            restore_keys(
                &server,
                0,
                generate_traffic(
                    2.0,
                    LONG_TTL_SECONDS,
                    (age_hours.0 * HOUR_SECONDS, age_hours.1 * HOUR_SECONDS),
                ),
            );
            assert_verdict(&check_stored(&server, STRIPE), verdict, error_ids);
        }
    }]);
}
