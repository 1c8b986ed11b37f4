//! The capacity check on real servers whose traffic is known, and the bound as a property.

use crate::support::stores::{
    StoredKey, generate_day, generate_history, generate_keys, generate_traffic, restart_server,
    restore_keys, set_config, set_used_fraction, start_binary, start_server, start_store,
};
use crate::support::{
    DAY_SECONDS, HOUR_SECONDS, LONG_TTL_SECONDS, MINUTE_SECONDS, STRIPE, assert_finding,
    assert_near, assert_verdict, check_stored, get_planned_bytes, list_ids, run_json,
    run_on_each_product,
};
use harness::{TestServer, first_server_binary};
use idempotency_calculator_cli::History;
use serde_json::Value;

const CELERY: &[&str] = &["--retries", "celery"];
/// A server's sample cannot be seeded, so a figure that chance moves far is tested on every key.
const CELERY_FULL: &[&str] = &["--retries", "celery", "--full"];
const PEAK_PLAN: &str =
    "?v=2&retries=stripe&hours=90&rate=20&peak-rate=200&peak-hours=1&request-bytes=400&replicas=0";

/// The largest total of `amounts` in any `length` consecutive hours.
fn find_busiest(amounts: &[f64], length: usize) -> f64 {
    (0..amounts.len())
        .map(|start| amounts[start..].iter().take(length).sum())
        .fold(0.0, f64::max)
}

#[test]
fn traffic_no_busier_than_history_never_exceeds_bound() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (span_hours, ttl_hours, skew) = (
            random.usize(24..200),
            random.usize(1..250),
            random.i32(0..12),
        );
        let past: Vec<f64> = (0..span_hours)
            .map(|_| (1000.0 * random.f64().powi(skew)).floor())
            .collect();
        let arrivals = past
            .iter()
            .enumerate()
            .map(|(hour, &amount)| (hour as f64 * HOUR_SECONDS, amount));
        let history = History::new(arrivals.collect(), span_hours as f64 * HOUR_SECONDS);
        let bound = history.compute_bound(ttl_hours as f64 * HOUR_SECONDS).sum;

        // Each future hour takes all or part of what the history's busiest windows leave.
        let limits = [24, ttl_hours % 24].map(|length| (length, find_busiest(&past, length)));
        let mut future: Vec<f64> = Vec::new();
        for _ in 0..2 * ttl_hours + 48 {
            let rooms = (limits.iter().filter(|(length, _)| *length > 0))
                .map(|(length, limit)| limit - future.iter().rev().take(length - 1).sum::<f64>());
            let fraction = if seed % 2 == 0 { 1.0 } else { random.f64() };
            future.push((fraction * rooms.fold(f64::INFINITY, f64::min)).floor());
        }
        let peak = find_busiest(&future, ttl_hours);
        assert!(peak <= bound + 1e-6, "seed {seed}: {peak} exceeds {bound}");
        assert!(
            seed % 2 == 1 || bound <= peak + 1e-6,
            "seed {seed}: the busiest future reaches only {peak} of {bound}"
        );
    }
}

/// Sets a `maxmemory` that leaves room for `key_count` more keys of the usual size.
fn set_room(server: &TestServer, key_count: f64) {
    let key_bytes = check_stored(server, &[])["request_bytes"].as_f64().unwrap();
    set_config(
        server,
        "maxmemory",
        server.info::<u64>("used_memory").unwrap() + (key_count * key_bytes) as u64,
    );
}

/// Applies the `CONFIG SET maxmemory` of the fix for the first finding.
fn apply_memory_fix(server: &TestServer, report: &Value) {
    let fix = report["findings"][0]["fix"].as_str().unwrap();
    set_config(
        server,
        "maxmemory",
        fix.strip_prefix("Run CONFIG SET maxmemory ")
            .expect(fix)
            .split(' ')
            .next()
            .unwrap(),
    );
}

#[test]
fn young_store_is_judged_by_its_plan() {
    run_on_each_product(&[|binary| {
        let link = format!(
            "{PEAK_PLAN}&server={}",
            TestServer::identify(binary).unwrap().server.id
        );
        let plan = run_json(&["plan", &link]).0;
        for peak_hours in [(0.0, 0.5), (3.0, 4.0)] {
            let (start, end) = (peak_hours.0 * HOUR_SECONDS, peak_hours.1 * HOUR_SECONDS);
            let base = generate_traffic(20.0, LONG_TTL_SECONDS, (0.0, end + 3.5 * HOUR_SECONDS));
            let server = start_binary(
                binary,
                base.chain(generate_traffic(180.0, LONG_TTL_SECONDS, (start, end))),
            );
            set_config(&server, "maxmemory", &plan["maxmemory_bytes"]);
            let report = check_stored(&server, &["--plan", &link, "--strict"]);
            assert_verdict(&report, "safe", &[]);
            assert_eq!(
                (&report["settled_bytes"], &report["full_in_seconds"]),
                (&plan["used_bytes"], &Value::Null)
            );
            assert!(
                report["spare_traffic_percent"].as_f64() >= Some(30.0),
                "{report:#}"
            );

            let lower_plan = link.replace("&peak-rate=200", "");
            assert_eq!(
                check_stored(&server, &["--plan", &lower_plan])["checks"][4]["status"],
                "fail"
            );
        }
    }]);
}

#[test]
fn rate_is_steady_across_ttl_change() {
    run_on_each_product(&[|binary| {
        for (old_hours, new_hours) in [(6.0, 90.0), (90.0, 6.0)] {
            let older = generate_traffic(
                150.0,
                old_hours * HOUR_SECONDS,
                (HOUR_SECONDS, 5.9 * HOUR_SECONDS),
            );
            let newer = generate_traffic(150.0, new_hours * HOUR_SECONDS, (0.0, HOUR_SECONDS));
            let report = check_stored(&start_binary(binary, older.chain(newer)), CELERY);
            assert_near(&report["rate_per_minute"], 150.0, 3.0);
            assert_eq!(report["ttl_seconds"], (new_hours * HOUR_SECONDS) as u64);
        }
    }]);
}

#[test]
fn burst_after_restart_is_no_failure() {
    run_on_each_product(&[|binary| {
        let mut server = start_binary(binary, generate_history(4.0, MINUTE_SECONDS));
        set_used_fraction(&server, 0.6);
        restart_server(&mut server);
        restore_keys(
            &server,
            0,
            generate_keys("idem:", 400, LONG_TTL_SECONDS, (0.0, 4.0)),
        );
        let report = check_stored(&server, STRIPE);
        assert_eq!(
            (&report["checks"][4]["status"], &report["full_in_seconds"]),
            (&"pass".into(), &Value::Null),
            "{report:#}"
        );
        assert_ne!(report["verdict"], "unsafe", "{report:#}");
    }]);
}

#[test]
fn check_fails_on_surge_that_fills_server_within_a_day() {
    let surge = generate_traffic(90.0, DAY_SECONDS, (0.0, 20.0 * MINUTE_SECONDS));
    let server = start_server(generate_day("idem:", 14_400).chain(surge));
    set_room(&server, 9000.0);
    let report = check_stored(&server, CELERY_FULL);
    assert_verdict(&report, "unsafe", &["will-fill"]);
    assert_finding(&report, "will-fill", "above any earlier rate");
    assert_near(&report["full_in_seconds"], 100.0 * MINUTE_SECONDS, 20.0);
    apply_memory_fix(&server, &report);
    assert_verdict(&check_stored(&server, CELERY_FULL), "safe", &[]);
}

#[test]
fn check_is_unknown_on_surge_that_fills_server_later() {
    let surge = generate_traffic(8.0, LONG_TTL_SECONDS, (0.0, 3.0 * HOUR_SECONDS));
    let server = start_server(generate_history(2.0, 0.0).chain(surge));
    set_room(&server, 25_000.0);
    assert_verdict(&check_stored(&server, STRIPE), "unknown", &["may-fill"]);
}

#[test]
fn default_sample_grows_to_prove_recent_surge() {
    let surge_seconds = 8.0 * MINUTE_SECONDS;
    let server = start_server(generate_history(40.0, surge_seconds));
    set_used_fraction(&server, 0.77);
    restore_keys(
        &server,
        0,
        generate_traffic(120.0, LONG_TTL_SECONDS, (0.0, surge_seconds)),
    );
    let report = check_stored(&server, STRIPE);
    assert_verdict(&report, "unsafe", &["will-fill"]);
    assert!(
        report["sampled_keys"].as_u64() > Some(100_000),
        "{report:#}"
    );
}

#[test]
fn daily_batch_is_no_surge() {
    let batches = [0.0, DAY_SECONDS, 2.0 * DAY_SECONDS, 3.0 * DAY_SECONDS]
        .map(|age| generate_traffic(50.0, LONG_TTL_SECONDS, (age, age + 30.0 * MINUTE_SECONDS)));
    let server = start_server(generate_history(1.0, 0.0).chain(batches.into_iter().flatten()));
    set_used_fraction(&server, 0.7);
    assert_verdict(&check_stored(&server, STRIPE), "safe", &[]);
}

#[test]
fn verdict_states_traffic_limit_beside_busiest_day() {
    let week_seconds = 7.0 * DAY_SECONDS;
    let weekdays = generate_traffic(2.0, week_seconds, (0.0, 5.0 * DAY_SECONDS));
    let server = start_server(weekdays.chain(generate_traffic(
        0.25,
        week_seconds,
        (5.0 * DAY_SECONDS, week_seconds - 600.0),
    )));
    set_room(&server, 3000.0);
    let report = check_stored(&server, STRIPE);
    assert_verdict(&report, "unknown", &["may-fill"]);
    apply_memory_fix(&server, &report);
    let report = check_stored(&server, STRIPE);
    assert_verdict(&report, "safe", &[]);
    assert!(
        report["summary"]
            .as_str()
            .unwrap()
            .contains(" keys a day. The busiest day had 2,88"),
        "{report:#}"
    );

    // The stated traffic fits, held for a whole TTL.
    let limit_per_minute = report["max_rate_per_minute"].as_f64().unwrap();
    let full = start_server(generate_traffic(
        limit_per_minute,
        week_seconds,
        (0.0, week_seconds),
    ));
    let used_fraction =
        full.info::<f64>("used_memory").unwrap() / server.info::<f64>("maxmemory").unwrap();
    assert!((0.85..1.0).contains(&used_fraction), "{used_fraction}");
}

#[test]
fn young_store_needs_tenfold_room_or_plan() {
    let server = start_server(generate_traffic(
        10.0,
        DAY_SECONDS,
        (0.0, 6.0 * HOUR_SECONDS),
    ));
    let report = check_stored(&server, CELERY);
    assert_verdict(&report, "safe", &[]);
    assert_near(&report["rate_per_minute"], 10.0, 2.0);
    assert_near(
        &get_planned_bytes(&report),
        4.0 * report["used_bytes"].as_f64().unwrap(),
        5.0,
    );

    set_room(&server, 3600.0);
    let report = check_stored(&server, CELERY);
    assert_verdict(&report, "unsafe", &["will-fill"]);
    assert_near(&report["full_in_seconds"], 6.0 * HOUR_SECONDS, 10.0);

    set_config(&server, "maxmemory", "32mb");
    let report = check_stored(&server, CELERY);
    assert_verdict(&report, "unknown", &["peak-not-seen"]);
    let plan = "?v=2&retries=celery&hours=24&rate=10&peak-rate=20&peak-hours=4&request-bytes=400&replicas=0&connections=5";
    assert_verdict(&check_stored(&server, &["--plan", plan]), "safe", &[]);
    apply_memory_fix(&server, &report);
    assert_verdict(&check_stored(&server, CELERY), "safe", &[]);
}

#[test]
fn check_counts_growth_outside_match_and_in_other_databases() {
    for (database, flags) in [
        (
            0,
            &["--retries", "celery", "--match", "idem:*", "--full"][..],
        ),
        (3, CELERY_FULL),
    ] {
        for expires in [true, false] {
            let server = start_server(generate_day("idem:", 2000));
            let cache = generate_keys("cache:", 6000, DAY_SECONDS, (0.0, HOUR_SECONDS));
            restore_keys(
                &server,
                database,
                cache.map(|key| StoredKey {
                    remaining_seconds: key.remaining_seconds.filter(|_| expires),
                    ..key
                }),
            );
            set_room(&server, 18_000.0);
            let report = check_stored(&server, flags);
            if expires {
                assert_verdict(&report, "unsafe", &["will-fill"]);
                assert_finding(
                    &report,
                    "will-fill",
                    "keys that do not match, or in other databases",
                );
                assert_near(&report["full_in_seconds"], 3.0 * HOUR_SECONDS, 20.0);
            } else {
                assert_verdict(&report, "unknown", &["may-fill"]);
                assert_finding(&report, "may-fill", "whose growth cannot be seen");
            }
        }
    }
}

#[test]
fn check_reports_untrimmed_index_apart_from_requests() {
    let server = start_server(generate_day("idem:", 100_000));
    let request_bytes = check_stored(&server, CELERY)["request_bytes"]
        .as_f64()
        .unwrap();
    let script = "for n = 1, 200000 do redis.call('ZADD', KEYS[1], n, redis.sha1hex(n)) end";
    server
        .query::<()>(&["EVAL", script, "1", "index:payments"])
        .unwrap();
    set_used_fraction(&server, 0.8);
    for (pattern, error_ids) in [
        ("i*", &["keys-without-ttl", "may-fill"][..]),
        ("idem:*", &["may-fill"]),
    ] {
        let report = check_stored(&server, &["--retries", "celery", "--match", pattern]);
        assert_eq!(list_ids(&report, "error"), error_ids, "{report:#}");
        assert_eq!(report["keys_without_ttl"], error_ids.len() - 1);
        assert_finding(
            &report,
            "unexplained-memory",
            "one sorted set like index:payments",
        );
        assert_near(&report["request_bytes"], request_bytes, 2.0);
    }
}

#[test]
fn check_fails_on_limit_over_machine_memory() {
    let server = start_server(generate_day("idem:", 2000));
    set_config(
        &server,
        "maxmemory",
        2 * server.info::<u64>("total_system_memory").unwrap(),
    );
    assert_verdict(
        &check_stored(&server, CELERY),
        "unsafe",
        &["maxmemory-over-ram"],
    );
}

#[test]
fn expired_keys_in_memory_are_not_traffic() {
    let server = start_server(generate_day("idem:", 72_000));
    server
        .query::<()>(&["DEBUG", "SET-ACTIVE-EXPIRE", "0"])
        .unwrap();
    let script =
        "for n = 1, 18000 do redis.call('SET', 'idem:' .. redis.sha1hex(n), 'r', 'PX', 1) end";
    server.query::<()>(&["EVAL", script, "0"]).unwrap();
    server.wait_for_rehash().unwrap();
    assert_near(&check_stored(&server, &[])["rate_per_minute"], 50.0, 3.0);
}

#[test]
fn check_names_fullest_cluster_node() {
    let keys = generate_day("idem:", 9000).chain(generate_day("idem:{m1}:", 6000));
    let (primaries, _) = start_store(&first_server_binary(), Some(3), keys);
    let report = check_stored(&primaries.0[0], CELERY);
    assert_verdict(&report, "safe", &[]);
    assert_eq!(
        report["fullest_node"],
        primaries.0[primaries.find_owner(b"{m1}")].address()
    );
}
