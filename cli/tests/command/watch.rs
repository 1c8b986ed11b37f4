//! The TTL check under live traffic, and the watch's effect on the server.

use crate::support::stores::{
    SAFE_CONFIG, StoredKey, generate_history, generate_traffic, restart_server, restore_keys,
    set_config, start_binary, start_server, start_store,
};
use crate::support::traffic::{Request, run_with_traffic};
use crate::support::{
    DAY_SECONDS, HOUR_SECONDS, LONG_TTL_SECONDS, MINUTE_SECONDS, STRIPE, assert_finding,
    assert_near, assert_verdict, build_command, build_shell, capture_output, check_live,
    check_stored, run_on_each_product,
};
use harness::{TestServer, first_server_binary, wait_until};
use redis::Cmd;
use serde_json::Value;
use std::path::Path;
use std::process::Stdio;
use std::slice;

#[test]
fn check_judges_live_traffic() {
    run_on_each_product(&[
        fails_on_ttl_cut_a_second_ago,
        fails_on_short_ttl_in_a_tenth_of_writes,
        does_not_pass_jittered_short_ttl_among_hourly_retries,
        reports_rolled_back_cut_as_past,
        passes_after_replay_of_old_requests,
        passes_after_resharding,
        passes_an_hour_after_restart,
        passes_claims_that_are_extended,
        passes_locks_that_are_deleted,
        fails_on_stored_errors,
        passes_stored_errors_with_ignore_ttl,
        passes_quiet_store_without_tracking,
        fails_on_second_set_without_ttl,
    ]);
}

fn check_during(
    server: &TestServer,
    per_minute: f64,
    build_commands: impl Fn(Request) -> Vec<Cmd>,
    flags: &[&str],
) -> Value {
    run_with_traffic(slice::from_ref(server), per_minute, build_commands, || {
        check_live(server, &[STRIPE, flags].concat())
    })
}

fn write_healthy(request: Request) -> Vec<Cmd> {
    vec![request.build_write(LONG_TTL_SECONDS)]
}

fn get_ttl_evidence(report: &Value) -> &str {
    report["checks"][3]["evidence"].as_str().unwrap()
}

fn fails_on_ttl_cut_a_second_ago(binary: &Path) {
    let server = start_binary(binary, generate_history(2.0, 0.0));
    let report = check_during(
        &server,
        60.0,
        |request| vec![request.build_write(DAY_SECONDS)],
        &[],
    );
    assert_verdict(&report, "unsafe", &["ttl-too-short"]);
    assert_finding(
        &report,
        "ttl-too-short",
        "idem:* are written with a TTL of 2",
    );
    assert_finding(&report, "ttl-too-short", "watched write");
}

fn fails_on_short_ttl_in_a_tenth_of_writes(binary: &Path) {
    let server = start_binary(binary, generate_history(2.0, 0.0));
    let short_seconds = 71.0 * HOUR_SECONDS + 13.0 * MINUTE_SECONDS;
    let write = |request: Request| {
        vec![request.build_write(if request.index % 10 == 9 {
            short_seconds
        } else {
            LONG_TTL_SECONDS
        })]
    };
    let report = check_during(&server, 600.0, write, &[]);
    assert_verdict(&report, "unsafe", &["ttl-too-short"]);
    assert_finding(&report, "ttl-too-short", "2 days 23 h 1");
}

fn does_not_pass_jittered_short_ttl_among_hourly_retries(binary: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = generate_history(4.0, 0.0).zip(0..).map(|(mut key, index)| {
        if key.idle_seconds < HOUR_SECONDS && index % 2 == 0 {
            key.remaining_seconds = Some((20.0 + 50.0 * random.f64()) * HOUR_SECONDS);
        } else if index % 20 == 1 {
            let retry_hours =
                (random.f64() * key.idle_seconds.min(3.0 * DAY_SECONDS) / HOUR_SECONDS).floor();
            key.idle_seconds -= retry_hours * HOUR_SECONDS
                + random.f64() * key.idle_seconds.min(600.0) * retry_hours.min(1.0);
            key.idle_seconds = key.idle_seconds.max(0.0);
        }
        key
    });
    let server = start_binary(binary, keys);
    let write = |request: Request| {
        let hours = if request.index.is_multiple_of(2) {
            90
        } else {
            20 + request.index * 7 % 50
        };
        vec![request.build_write(hours as f64 * HOUR_SECONDS)]
    };
    assert_verdict(&check_stored(&server, STRIPE), "unknown", &["ttl-in-doubt"]);
    let report = check_during(&server, 4.0, write, &[]);
    assert!(
        ["fail", "unknown"].contains(&report["checks"][3]["status"].as_str().unwrap()),
        "{report:#}"
    );
}

fn reports_rolled_back_cut_as_past(binary: &Path) {
    let (rollback_seconds, cut_seconds) = (11.0 * MINUTE_SECONDS, 31.0 * MINUTE_SECONDS);
    let keys = generate_history(2.0, cut_seconds)
        .chain(generate_traffic(
            150.0,
            DAY_SECONDS,
            (rollback_seconds, cut_seconds),
        ))
        .chain(generate_traffic(
            150.0,
            LONG_TTL_SECONDS,
            (0.0, rollback_seconds),
        ));
    let report = check_during(&start_binary(binary, keys), 150.0, write_healthy, &[]);
    assert_verdict(&report, "unsafe", &["ttl-was-short"]);
    assert_finding(&report, "ttl-was-short", "a TTL of 24 hours until about 1");
}

fn passes_after_replay_of_old_requests(binary: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = generate_history(2.0, 0.0).map(|key| match key.idle_seconds / HOUR_SECONDS {
        20.0..26.0 => StoredKey {
            idle_seconds: 300.0 * random.f64(),
            ..key
        },
        _ => key,
    });
    let server = start_binary(binary, keys);
    let stored = check_stored(&server, STRIPE);
    assert_verdict(&stored, "unknown", &["ttl-in-doubt"]);
    assert_finding(&stored, "ttl-in-doubt", "Run the check with --watch ");
    let report = check_during(&server, 600.0, write_healthy, &[]);
    assert_verdict(&report, "safe", &[]);
    assert!(report["watched_writes"].as_u64() >= Some(60), "{report:#}");
    assert!(
        get_ttl_evidence(&report).contains("% of writes could be missed."),
        "{report:#}"
    );
}

fn passes_after_resharding(binary: &Path) {
    let (primaries, _) = start_store(binary, Some(2), generate_history(2.0, 0.0));
    let nodes = &primaries.0;
    let [source, target] =
        [0, 1].map(|index| nodes[index].query::<String>(&["CLUSTER", "MYID"]).unwrap());
    let keys_before = nodes[1].count_keys();
    let address = nodes[0].address();
    let reshard = format!(
        "redis-cli --cluster reshard {address} --cluster-from {source} --cluster-to {target} --cluster-slots 1000 --cluster-yes"
    );
    let output = capture_output(&mut build_shell(nodes[0].directory(), &reshard));
    assert!(
        output.status == 0 && nodes[1].count_keys() > keys_before + 500,
        "{}",
        output.stderr
    );
    let report = run_with_traffic(nodes, 600.0, write_healthy, || {
        check_live(&nodes[0], STRIPE)
    });
    assert_verdict(&report, "safe", &[]);
    assert_near(&report["rate_per_minute"], 2.0, 10.0);
}

fn passes_an_hour_after_restart(binary: &Path) {
    let mut server = start_binary(binary, generate_history(2.0, HOUR_SECONDS));
    restart_server(&mut server);
    assert_verdict(
        &check_stored(&server, STRIPE),
        "unknown",
        &["no-recent-writes"],
    );
    restore_keys(
        &server,
        0,
        generate_traffic(20.0, LONG_TTL_SECONDS, (0.0, HOUR_SECONDS)),
    );
    assert_verdict(
        &check_during(&server, 20.0, write_healthy, &[]),
        "safe",
        &[],
    );
}

fn passes_claims_that_are_extended(binary: &Path) {
    let server = start_binary(binary, generate_history(2.0, 0.0));
    let write = |request: Request| {
        // At two requests a second, the payment takes 8 s.
        let response = request
            .find_earlier(16)
            .map(|earlier| earlier.build_write(LONG_TTL_SECONDS));
        response
            .into_iter()
            .chain([request.build_write(60.0)])
            .collect()
    };
    let report = check_during(&server, 120.0, write, &[]);
    assert_verdict(&report, "safe", &[]);
    assert!(report["watched_writes"].as_u64() > Some(0), "{report:#}");
}

fn passes_locks_that_are_deleted(binary: &Path) {
    let server = start_binary(binary, generate_history(2.0, 0.0));
    let write = |request: Request| {
        let mut commands = vec![Cmd::set_ex(request.build_name("lock:"), "token", 60)];
        if let Some(earlier) = request.find_earlier(4) {
            commands.extend([
                earlier.build_write(LONG_TTL_SECONDS),
                Cmd::del(earlier.build_name("lock:")),
            ]);
        }
        commands
    };
    assert_verdict(&check_during(&server, 120.0, write, &[]), "safe", &[]);
}

fn check_stored_errors(binary: &Path, flags: &[&str]) -> Value {
    let server = start_binary(binary, generate_history(2.0, 0.0));
    restore_keys(&server, 0, generate_traffic(30.0, 60.0, (0.0, 60.0)));
    let write = |request: Request| {
        vec![request.build_write(if request.index % 4 == 3 {
            60.0
        } else {
            LONG_TTL_SECONDS
        })]
    };
    check_during(&server, 120.0, write, flags)
}

fn fails_on_stored_errors(binary: &Path) {
    let report = check_stored_errors(binary, &[]);
    assert_verdict(&report, "unsafe", &["ttl-too-short"]);
    assert_finding(&report, "ttl-too-short", "pass --ignore-ttl ");
}

fn passes_stored_errors_with_ignore_ttl(binary: &Path) {
    assert_verdict(
        &check_stored_errors(binary, &["--ignore-ttl", "60s"]),
        "safe",
        &[],
    );
}

fn passes_quiet_store_without_tracking(binary: &Path) {
    let server = start_binary(binary, generate_history(1.0, 0.0));
    server
        .query::<()>(&["ACL", "SETUSER", "default", "-client|tracking"])
        .unwrap();
    let report = check_live(&server, &["--retries", "stripe", "--strict"]);
    assert_verdict(&report, "safe", &[]);
    assert!(report["watched_writes"].is_null() && report["watch_seconds"].is_null());
    let evidence = get_ttl_evidence(&report);
    assert!(
        evidence.starts_with("No writes were watched") && evidence.contains("+client|tracking"),
        "{evidence}"
    );
}

fn fails_on_second_set_without_ttl(binary: &Path) {
    let persistent = generate_traffic(20.0, LONG_TTL_SECONDS, (0.0, 6.0 * HOUR_SECONDS));
    let keys = generate_history(1.0, 6.0 * HOUR_SECONDS).chain(persistent.map(|key| StoredKey {
        remaining_seconds: None,
        ..key
    }));
    let server = start_binary(binary, keys);
    set_config(&server, "maxmemory", "64mb");
    let write = |request: Request| {
        vec![
            request.build_write(LONG_TTL_SECONDS),
            Cmd::set(request.build_name("idem:"), "response"),
        ]
    };
    let report = check_during(&server, 20.0, write, &[]);
    assert_verdict(&report, "unsafe", &["keys-without-ttl", "will-fill"]);
    assert_eq!(report["checks"][3]["status"], "fail");
    assert_finding(&report, "keys-without-ttl", "KEEPTTL");
    // 64 MB holds about 200,000 of these keys, at 28,800 a day.
    assert_near(&report["full_in_seconds"], 6.5 * DAY_SECONDS, 15.0);
}

#[test]
fn full_scan_passes_million_keys_with_replays() {
    run_on_each_product(&[|binary| {
        let mut random = fastrand::Rng::with_seed(1);
        let keys = generate_history(186.0, 0.0).map(|key| {
            let idle_seconds = key.idle_seconds
                * if random.f64() < 0.03 {
                    random.f64()
                } else {
                    1.0
                };
            StoredKey {
                idle_seconds,
                value_bytes: 8,
                ..key
            }
        });
        let report = check_during(
            &start_binary(binary, keys),
            186.0,
            write_healthy,
            &["--full"],
        );
        assert_verdict(&report, "safe", &[]);
        assert!(
            report["sampled_keys"].as_u64() > Some(1_000_000),
            "{report:#}"
        );
    }]);
}

fn count_tracking_clients(server: &TestServer) -> harness::Result<u64> {
    server.info("tracking_clients")
}

#[test]
fn server_disconnects_suspended_check() {
    run_on_each_product(&[|binary| {
        let server = TestServer::start(binary, "maxmemory 1gb").unwrap();
        let mut command = build_command(&["check", &server.url(), "--watch", "1h"]);
        let mut check = harness::Process::spawn(command.stdin(Stdio::null())).unwrap();
        wait_until("the check has subscribed", || {
            Ok(server.info::<u64>("pubsub_channels")? == 1)
        })
        .unwrap();
        assert_eq!(count_tracking_clients(&server).unwrap(), 1);
        assert!(
            server
                .run_shell(&format!("kill -STOP {}", check.id()), "")
                .is_empty()
        );
        let name = "k".repeat(100_000);
        wait_until("the server has closed the subscription", || {
            (0..20).try_for_each(|_| server.query::<()>(&["SET", &name, "r"]))?;
            Ok(count_tracking_clients(&server)? == 0)
        })
        .unwrap();
        assert!(server.info::<u64>("used_memory_peak").unwrap() < 48 << 20);
        check.kill();
    }]);
}

#[test]
fn check_skips_watch_if_buffer_could_fill_server() {
    for setting in ["maxmemory 7mb", "client-output-buffer-limit pubsub 0 0 0"] {
        let server =
            TestServer::start(&first_server_binary(), &format!("{SAFE_CONFIG}\n{setting}"))
                .unwrap();
        restore_keys(&server, 0, generate_history(0.2, 0.0));
        let report = check_live(&server, STRIPE);
        assert!(
            report["watched_writes"].is_null()
                && get_ttl_evidence(&report).contains("could fill the server"),
            "{report:#}"
        );
        assert!(
            !server
                .query::<String>(&["INFO", "commandstats"])
                .unwrap()
                .contains("tracking")
        );
    }
}

#[test]
fn watch_applies_match() {
    let server = start_server(generate_history(2.0, 0.0));
    let write = |request: Request| {
        vec![
            request.build_write(LONG_TTL_SECONDS),
            Cmd::set_ex(request.build_name("cache:"), "page", 7200),
        ]
    };
    let report = check_during(
        &server,
        1200.0,
        write,
        &["--match", "*dem:*", "--watch", "2"],
    );
    assert_eq!(report["checks"][3]["status"], "pass", "{report:#}");
    assert_eq!(report["prefixes"].as_array().unwrap().len(), 1);
    assert!(report["watched_writes"].as_u64() > Some(0), "{report:#}");
}
