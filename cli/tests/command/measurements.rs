//! What `check` measures and finds, on real servers whose contents are known.

use crate::support::stores::{
    SAFE_CONFIG, StoredKey, distribute_keys, generate_day, generate_keys, generate_name,
    restore_keys, set_config, start_server, start_store,
};
use crate::support::{
    DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, SHOPIFY, assert_finding, assert_near,
    assert_verdict, check_stored, get_planned_bytes, list_ids, run_command, run_json,
};
use harness::traffic;
use harness::{TestServer, first_server_binary, list_server_binaries, wait_until};
use idempotency_calculator::units::MB;
use serde_json::Value;

#[test]
fn check_measures_steady_store_within_two_percent() {
    // Each size is 10 to 2,000 bytes.
    let varied = |key: StoredKey| StoredKey {
        value_bytes: 10 + ((key.idle_seconds * 1000.0) as u64).pow(2) % 199 * 10,
        ..key
    };
    for (binary, id) in list_server_binaries() {
        for shards in [None, Some(3)] {
            let (primaries, used) =
                start_store(&binary, shards, generate_day("idem:", 72_000).map(varied));
            let report = check_stored(primaries.0.last().unwrap(), SHOPIFY);
            assert_eq!(report["findings"], Value::Array(vec![]), "{id}");
            assert_eq!(
                [
                    &report["keys"],
                    &report["keys_without_ttl"],
                    &report["ttl_seconds"]
                ],
                [72_000, 0, 86_400]
            );
            assert_eq!(
                (
                    &report["full_in_seconds"],
                    &report["prefixes"][0]["pattern"]
                ),
                (&Value::Null, &"idem:*".into())
            );
            assert_near(&report["used_bytes"], used, 2.0);
            assert_near(&report["rate_per_minute"], 50.0, 2.0);
            assert_near(&get_planned_bytes(&report), used, 3.0);
        }
    }
}

#[test]
fn check_measures_small_keys_within_one_percent() {
    for (binary, _) in list_server_binaries() {
        let (primaries, used) = start_store(
            &binary,
            None,
            generate_day("payments:", 50_000).map(|key| StoredKey {
                value_bytes: 3,
                ..key
            }),
        );
        assert_near(&check_stored(&primaries.0[0], &[])["used_bytes"], used, 1.0);
    }
}

#[test]
fn check_measures_keys_with_shared_values() {
    for (binary, _) in list_server_binaries() {
        let (primaries, _) = start_store(&binary, None, []);
        let empty = primaries.measure_used_memory().unwrap();
        // Such keys can share one object, whose idle time runs from the server's start.
        wait_until("the server has run for 4 s", || {
            Ok(primaries.0[0].info::<u64>("uptime_in_seconds")? >= 4)
        })
        .unwrap();
        let mut flags = redis::pipe();
        for number in 0..30_000 {
            flags.set_ex(format!("seen:{number}"), 1, 7200);
        }
        flags.exec(&mut primaries.0[0].connect().unwrap()).unwrap();
        let counted = || {
            primaries.measure_used_memory().unwrap()
                - primaries.0[0].info::<u64>("mem_aof_buffer").unwrap()
        };
        let (used, report) = (counted() - empty, check_stored(&primaries.0[0], &[]));
        assert_near(&report["used_bytes"], used as f64, 2.0);
        assert!(
            (7000..=7201).contains(&report["ttl_seconds"].as_u64().unwrap()),
            "{report:#}"
        );
    }
}

#[test]
fn check_reports_each_bad_setting_with_fix() {
    for (binary, _) in list_server_binaries() {
        let server =
            TestServer::start(&binary, "maxmemory 4mb\nmaxmemory-policy volatile-random").unwrap();
        restore_keys(&server, 0, generate_day("idem:", 20_000));
        set_config(&server, "maxmemory", 0);
        server
            .query::<()>(&["MSET", "idem:a1", "1", "idem:a2", "2"])
            .unwrap();
        let report = check_stored(&server, &["--retries", "stripe"]);
        let errors = [
            "eviction-policy",
            "keys-evicted",
            "no-persistence",
            "keys-without-ttl",
            "ttl-too-short",
            "no-maxmemory",
        ];
        assert_verdict(&report, "unsafe", &errors);
        assert_eq!(report["keys_without_ttl"], 2);
        let text = run_command(&["check", &server.url(), "--watch=0"]).stdout;
        assert!(
            text.starts_with("Unsafe. Failed: Eviction, Persistence, TTL, Capacity.")
                && text.matches("\n  Fix: ").count() >= 5,
            "{text}"
        );
    }
}

#[test]
fn check_reports_refused_writes_and_failed_save() {
    let server = TestServer::start(
        &first_server_binary(),
        &format!("{SAFE_CONFIG}\nmaxmemory 4mb"),
    )
    .unwrap();
    server
        .write_keys(traffic::generate_requests(0..20_000, 36, 200))
        .unwrap_err();
    std::fs::create_dir(server.directory().join("dump.rdb")).unwrap();
    server.query::<()>(&["BGSAVE"]).unwrap();
    wait_until("the save fails", || {
        Ok(server.info::<String>("rdb_last_bgsave_status")? == "err")
    })
    .unwrap();
    assert_eq!(
        list_ids(&check_stored(&server, &[]), "error")[..2],
        ["no-persistence", "writes-refused"]
    );
}

#[test]
fn check_warns_on_everysec_and_reports_crash_loss() {
    let server = start_server(generate_day("idem:", 2000));
    set_config(&server, "appendfsync", "everysec");
    let output = run_command(&["check", &server.url(), "--retries", "shopify", "--watch=0"]);
    let verdict = output.stdout.lines().next().unwrap();
    assert!(
        verdict.starts_with("Safe. All five checks pass, with 1 warning. The store holds up to "),
        "{verdict}"
    );
    assert!(
        verdict.ends_with(" A crash can lose the last second or two of keys.")
            && output.status == 0,
        "{verdict}"
    );
    set_config(&server, "appendfsync", "no");
    assert_verdict(&check_stored(&server, SHOPIFY), "unsafe", &["no-fsync"]);
}

#[test]
fn check_pairs_companion_keys_and_reports_non_expiring_set() {
    const REQUESTS: u64 = 36_000;
    let uuid = |number: u64| format!("{number:08x}-58cc-4372-a567-0e02b2c3d479");
    let pair = move |(number, key): (u64, StoredKey)| {
        let build_name = |tail: &str| format!("idempotency-key-responses{}{tail}", uuid(number));
        [
            StoredKey {
                name: build_name(""),
                ..key
            },
            StoredKey {
                name: build_name("status-code"),
                value_bytes: 3,
                ..key
            },
        ]
    };
    let (primaries, used) = start_store(
        &first_server_binary(),
        None,
        (0..).zip(generate_day("", REQUESTS)).flat_map(pair),
    );
    let (server, members) = (&primaries.0[0], (0..REQUESTS).map(uuid).collect::<Vec<_>>());
    redis::cmd("SADD")
        .arg("idempotency-key-keys")
        .arg(members)
        .exec(&mut server.connect().unwrap())
        .unwrap();

    for flags in [&[][..], &["--match", "idempotency-key-responses*"]] {
        let report = check_stored(server, &[SHOPIFY, flags].concat());
        assert_verdict(&report, "unsafe", &["keys-without-ttl"]);
        assert!(list_ids(&report, "warning").contains(&"unexplained-memory"));
        assert_near(&report["rate_per_minute"], 25.0, 4.0);
        assert_near(&get_planned_bytes(&report), used, 2.0);
        assert_finding(&report, "keys-without-ttl", "grows by");
    }
}

#[test]
fn check_measures_request_bytes_from_three_payments() {
    let server = TestServer::start(&first_server_binary(), "").unwrap();
    for payment in 0..3 {
        let key = generate_name("idem:", payment);
        server
            .query::<()>(&["SET", &key, &"r".repeat(1214), "EX", "86400"])
            .unwrap();
        server
            .query::<()>(&[
                "SET",
                &format!("{key}:status"),
                "201 Created",
                "EX",
                "86400",
            ])
            .unwrap();
    }
    let report = check_stored(&server, &[]);
    let exact = |key: &str, value: &str| {
        run_json(&[
            "plan",
            "--library",
            "none",
            "--key-bytes",
            key,
            "--response-bytes",
            value,
        ])
        .0["used_bytes"]
            .as_f64()
            .unwrap()
    };
    assert_near(
        &get_planned_bytes(&report),
        exact("44", "1214") + exact("51", "11"),
        3.0,
    );
}

#[test]
fn match_selects_keys_on_shared_server() {
    let (primaries, used) = start_store(
        &first_server_binary(),
        None,
        generate_day("idem:{a}:", 40_000),
    );
    distribute_keys(
        &primaries,
        generate_keys(
            "cache:",
            60_000,
            HOUR_SECONDS,
            (0.0, HOUR_SECONDS - 5.0 * MINUTE_SECONDS),
        ),
    );
    let server = &primaries.0[0];
    server.wait_for_rehash().unwrap();
    let all = check_stored(server, &[]);
    assert_eq!(
        [0, 1].map(|index| &all["prefixes"][index]["pattern"]),
        ["cache:*", "idem:{<name>}:*"]
    );

    let selected = check_stored(server, &["--match", "idem:{a}:*", "--retries", "shopify"]);
    assert_verdict(&selected, "safe", &[]);
    assert_eq!(
        (list_ids(&selected, "warning"), &selected["ttl_seconds"]),
        (vec!["unexplained-memory"], &86_400.into())
    );
    assert_near(&selected["keys"], 40_000.0, 2.0);
    assert_near(&selected["used_bytes"], used, 3.0);
}

#[test]
fn printed_fixes_refuse_no_write_and_lose_no_key() {
    let mut server = TestServer::start(&first_server_binary(), "").unwrap();
    restore_keys(
        &server,
        0,
        generate_day("idem:", 2000).chain(generate_day("cache:", 50_000).map(|key| StoredKey {
            value_bytes: 2000,
            ..key
        })),
    );
    let flags = ["--match", "idem:*", "--retries", "shopify"];
    let report = check_stored(&server, &flags);
    assert_verdict(&report, "unsafe", &["no-persistence", "no-maxmemory"]);
    let extract_command = |index: usize, until: &str| {
        let fix = report["findings"][index]["fix"].as_str().unwrap();
        fix.strip_prefix("Run ")
            .unwrap()
            .split_once(until)
            .unwrap()
            .0
            .to_owned()
    };
    assert_eq!(
        server.run_shell("redis-cli", &extract_command(1, " and then")),
        "OK"
    );
    assert_eq!(
        server.run_shell("redis-cli", &extract_command(0, ",")),
        "OK"
    );
    wait_until("the file is written", || {
        Ok(server.info::<u8>("aof_rewrite_in_progress")? == 0)
    })
    .unwrap();
    assert_verdict(
        &check_stored(&server, &flags),
        "unsafe",
        &["settings-not-saved"],
    );
    server.query::<()>(&["CONFIG", "REWRITE"]).unwrap();
    assert_verdict(&check_stored(&server, &flags), "safe", &[]);
    restore_keys(&server, 0, generate_day("new:", 2000));
    server.crash_and_restart().unwrap();
    assert_eq!(server.query::<u64>(&["DBSIZE"]).unwrap(), 54_000);
}

#[test]
fn check_reports_rare_key_without_ttl_under_match() {
    let server = start_server(generate_day("idem:", 60_000));
    server.query::<()>(&["SET", "idem:1", "x"]).unwrap();
    let flags = ["--match", "idem:*", "--retries", "shopify"];
    // Whether it is an error or a warning depends on whether the sample meets the key.
    assert_finding(&check_stored(&server, &flags), "keys-without-ttl", "no TTL");
    assert_verdict(
        &check_stored(&server, &[&flags[..], &["--full"]].concat()),
        "unsafe",
        &["keys-without-ttl"],
    );
}

#[test]
fn check_reports_large_string_as_unexplained_memory() {
    let server = start_server(generate_day("idem:", 100_000));
    server
        .query::<()>(&["SETRANGE", "seen", &(20 * MB).to_string(), "x"])
        .unwrap();
    let report = check_stored(&server, SHOPIFY);
    assert_eq!(
        (list_ids(&report, "error"), list_ids(&report, "warning")),
        (vec!["keys-without-ttl"], vec!["unexplained-memory"])
    );
    assert_finding(
        &check_stored(&server, &["--full"]),
        "unexplained-memory",
        "one string like seen takes",
    );
}

#[test]
fn check_reports_drift_from_plan() {
    let server = start_server(generate_day("idem:", 72_000));
    let link = check_stored(&server, &[])["link"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        check_stored(&server, &["--plan", &link])["findings"],
        Value::Array(vec![])
    );
    let replace_parameter = |name: &str, text: &str| {
        let others = link
            .split('&')
            .filter(|pair| !pair.starts_with(&format!("{name}=")));
        format!("{}&{name}={text}", others.collect::<Vec<_>>().join("&"))
    };
    for (name, value, severity, text) in [
        ("hours", "48", "error", "The plan’s TTL is 48 hours."),
        ("rate", "20", "error", "past the plan’s"),
        (
            "rate",
            "42",
            "warning",
            "a day, and the plan has 60,480 a day",
        ),
        (
            "connections",
            "60000",
            "error",
            "maxmemory is 1 GB, and the plan needs",
        ),
        (
            "replicas",
            "2",
            "warning",
            "Replicas: the store has 0, and the plan has 2.",
        ),
        (
            "host",
            "azure-managed",
            "warning",
            "Replicas: the store has 0, and the plan has 1.",
        ),
    ] {
        let report = check_stored(&server, &["--plan", &replace_parameter(name, value)]);
        let is_expected = |item: &Value| {
            item["severity"] == severity && item["message"].as_str().unwrap().contains(text)
        };
        assert!(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .any(is_expected),
            "{name}: {report:#}"
        );
    }
    set_config(&server, "active-expire-effort", 1);
    assert_finding(
        &check_stored(&server, &["--plan", &link]),
        "plan-drift",
        "active-expire-effort is 1",
    );
}

#[test]
fn check_is_unknown_with_too_few_keys() {
    let server = start_server([]);
    let assert_unknown = |flags: &[&str], text: &str| {
        let output =
            run_command(&[&["check", &server.url(), "--watch=0"], SHOPIFY, flags].concat());
        assert!(
            output.status == 2
                && output.stdout.starts_with("Unknown.")
                && output.stdout.contains(text),
            "{}",
            output.stdout
        );
    };
    assert_unknown(&[], "The database is empty");
    restore_keys(
        &server,
        0,
        generate_keys("idem:", 20, DAY_SECONDS, (0.0, DAY_SECONDS)),
    );
    assert_unknown(&[], "A sample of 20 keys is too small");
    server
        .query::<()>(&["DEBUG", "POPULATE", "1100000"])
        .unwrap();
    assert_unknown(&["--match", "nothing:*"], "the scan stopped at its limit");
}
