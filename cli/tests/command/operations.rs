//! The repair commands, and the procedures of docs/operations.md as printed.

use crate::support::stores::{
    StoredKey, generate_history, generate_keys, generate_traffic, restore_keys, set_used_fraction,
    start_binary, start_server,
};
use crate::support::traffic::run_with_traffic;
use crate::support::{
    DAY_SECONDS, HOUR_SECONDS, LONG_TTL_SECONDS, MINUTE_SECONDS, Output, STRIPE, assert_finding,
    assert_near, assert_single_error, assert_verdict, build_shell, capture_output, check_live,
    check_stored, get_documented, run_command, run_json, run_on_each_product,
};
use harness::TestServer;
use redis::Cmd;
use std::collections::BTreeMap;
use std::{fs, slice};

/// Each key's `PEXPIRETIME`.
fn read_expiries(server: &TestServer, database: u32) -> BTreeMap<Vec<u8>, i64> {
    let mut connection = server.connect().unwrap();
    redis::cmd("SELECT")
        .arg(database)
        .exec(&mut connection)
        .unwrap();
    let names: Vec<Vec<u8>> = redis::cmd("KEYS").arg("*").query(&mut connection).unwrap();
    let mut commands = redis::pipe();
    names
        .iter()
        .for_each(|name| _ = commands.cmd("PEXPIRETIME").arg(name));
    let expiries: Vec<i64> = commands.query(&mut connection).unwrap();
    names.into_iter().zip(expiries).collect()
}

#[test]
fn repair_commands_extend_only_records_at_fault_and_are_idempotent() {
    run_on_each_product(&[|binary| {
        let server = start_binary(binary, []);
        let short = generate_keys(
            "idem:",
            300,
            DAY_SECONDS,
            (HOUR_SECONDS, 3.0 * HOUR_SECONDS),
        );
        let persistent =
            generate_keys("idem:", 41, DAY_SECONDS, (HOUR_SECONDS, 2.0 * HOUR_SECONDS));
        let persistent = persistent.map(|key| StoredKey {
            remaining_seconds: None,
            ..key
        });
        let claims = generate_keys("idem:", 2, 600.0, (0.0, 60.0));
        let sessions = generate_keys("session:", 50, DAY_SECONDS, (0.0, HOUR_SECONDS));
        restore_keys(
            &server,
            2,
            generate_history(0.5, 0.0)
                .chain(short)
                .chain(persistent)
                .chain(claims)
                .chain(sessions),
        );
        let mut connection = server.connect().unwrap();
        redis::cmd("SELECT").arg(2).exec(&mut connection).unwrap();
        let awkward: [&[u8]; 3] = [
            b"idem:12345\"\r\nFLUSHALL\r\n",
            b"idem:12345 'a' \\x41 $(b)",
            b"idem:12345:\xff\x00\t",
        ];
        for name in awkward
            .into_iter()
            .chain([&b"idem:settings"[..], b"user:12345"])
        {
            Cmd::set(name, "value").exec(&mut connection).unwrap();
        }

        let (before, path) = (
            read_expiries(&server, 2),
            server.directory().join("repair.txt"),
        );
        let url = format!("{}/2", server.url());
        let (report, _) = run_json(&[
            "check",
            &url,
            "--retries=stripe",
            "--watch=0",
            "--repair-commands",
            path.to_str().unwrap(),
        ]);
        let repair = &report["repair"];
        assert_eq!(
            [
                &repair["keys_without_ttl"],
                &repair["extended_keys"],
                &repair["skipped_keys"]
            ],
            [44, 300, 54],
            "{report:#}"
        );
        assert_near(
            &repair["added_bytes"],
            300.0 * report["request_bytes"].as_f64().unwrap(),
            10.0,
        );
        assert_eq!(read_expiries(&server, 2), before);

        let commands = fs::read_to_string(path).unwrap();
        assert_eq!(server.run_shell("redis-cli | grep -cx 1", &commands), "344");
        let after = read_expiries(&server, 2);
        let changed: Vec<_> = after
            .iter()
            .filter(|(name, expiry)| before[*name] != **expiry)
            .collect();
        let min_expiry_ms =
            (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() + 86.0 * HOUR_SECONDS) * 1000.0;
        assert!(
            changed.len() == 344
                && changed
                    .iter()
                    .all(|(_, expiry)| **expiry as f64 > min_expiry_ms)
        );
        assert_eq!(server.run_shell("redis-cli | grep -cx 0", &commands), "344");
        assert_eq!(read_expiries(&server, 2), after);
    }]);
}

#[test]
fn repair_commands_need_required_ttl() {
    let server = start_server([]);
    assert_single_error(
        run_command(&["check", &server.url(), "--repair-commands", "unused.txt"]),
        "needs --retries or --plan",
    );
}

#[test]
fn documented_procedures_restore_safety_under_traffic() {
    run_on_each_product(&[repairs_dropped_ttls, resizes_for_tripled_traffic]);
}

/// Runs the documented block that contains `needle`, for `server`.
fn run_procedure(server: &TestServer, needle: &str, variables: &[(&str, &str)]) -> Output {
    let mut shell = build_shell(server.directory(), get_documented(needle));
    capture_output(
        shell
            .env("REDIS_URL", server.url())
            .envs(variables.iter().copied()),
    )
}

fn repairs_dropped_ttls(binary: &std::path::Path) {
    let dropped = generate_keys(
        "idem:refund:",
        200,
        LONG_TTL_SECONDS,
        (MINUTE_SECONDS, 48.0 * HOUR_SECONDS),
    );
    let server = start_binary(
        binary,
        generate_history(2.0, 0.0).chain(dropped.map(|key| StoredKey {
            remaining_seconds: None,
            ..key
        })),
    );
    run_with_traffic(
        slice::from_ref(&server),
        150.0,
        |request| vec![request.build_write(LONG_TTL_SECONDS)],
        || {
            assert_finding(
                &check_stored(&server, STRIPE),
                "keys-without-ttl",
                "idem:refund:*",
            );
            let output = run_procedure(&server, "--repair-commands", &[]);
            assert!(
                output.stdout.contains("to 200 keys with no TTL"),
                "{output:?}"
            );
            run_procedure(&server, "< repair.txt", &[]);
            assert_verdict(&check_live(&server, STRIPE), "safe", &[]);
        },
    );
}

fn resizes_for_tripled_traffic(binary: &std::path::Path) {
    let extra = generate_traffic(20.0, LONG_TTL_SECONDS, (0.0, 2.0 * HOUR_SECONDS));
    let server = start_binary(binary, generate_history(10.0, 0.0).chain(extra));
    set_used_fraction(&server, 0.77);
    run_with_traffic(
        slice::from_ref(&server),
        30.0,
        |request| vec![request.build_write(LONG_TTL_SECONDS)],
        || {
            let report = check_stored(&server, &["--retries=stripe", "--full"]);
            assert_verdict(&report, "unsafe", &["will-fill"]);
            let fix = report["findings"][0]["fix"].as_str().unwrap();
            let amount = fix.split(' ').find(|word| word.ends_with("mb")).expect(fix);
            assert_eq!(
                run_procedure(&server, "CONFIG SET maxmemory", &[("MAXMEMORY", amount)]).stdout,
                "OK\nOK\n"
            );
            assert_verdict(&check_stored(&server, STRIPE), "safe", &[]);

            let save_plan = format!(
                "{} --json > plan.json",
                report["plan_command"].as_str().unwrap()
            );
            assert_eq!(
                capture_output(&mut build_shell(server.directory(), &save_plan)).status,
                0
            );
            let plan_path = server.directory().join("plan.json");
            assert_verdict(
                &check_stored(&server, &["--plan", plan_path.to_str().unwrap()]),
                "safe",
                &[],
            );
        },
    );
}
