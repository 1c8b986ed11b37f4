//! Replicas, Sentinels and clusters, from any address.

use crate::support::deployments::{
    send_signal, start_replicated, start_sentinel, wait_until_ready,
};
use crate::support::proxy::start_proxy;
use crate::support::stores::{SAFE_CONFIG, generate_day, set_config, start_server, start_store};
use crate::support::{
    SHOPIFY, assert_finding, assert_verdict, check_stored, list_ids, run_command, run_json,
};
use harness::{TestServer, first_server_binary, reserve_port, wait_until};
use serde_json::Value;
use std::process::{Command, Stdio};

#[test]
fn check_passes_healthy_replicas_and_reports_failover_loss() {
    let (primary, replicas) = start_replicated(["", ""]);
    let sentinel = start_sentinel(&[("payments", &primary)], 2);
    for seed in [&primary, &replicas[1], &sentinel] {
        let report = check_stored(seed, SHOPIFY);
        assert_verdict(&report, "safe", &[]);
        assert_eq!(
            (&report["keys"], &report["replicas"]),
            (&1000.into(), &2.into())
        );
        assert!(
            report["summary"]
                .as_str()
                .unwrap()
                .ends_with("A failover can lose the keys that had not reached a replica.")
        );
    }
    set_config(&primary, "min-replicas-to-write", 1);
    assert_eq!(
        check_stored(&sentinel, SHOPIFY)["findings"],
        Value::Array(vec![])
    );
    set_config(&primary, "min-replicas-to-write", 0);
    primary.query::<u8>(&["WAIT", "2", "1000"]).unwrap();
    assert_eq!(
        check_stored(&sentinel, SHOPIFY)["findings"],
        Value::Array(vec![])
    );
}

#[test]
fn check_applies_primary_rules_to_replicas() {
    let (primary, [_healthy, small]) = start_replicated([
        "",
        "maxmemory 1mb\nmaxmemory-policy allkeys-lru\nappendonly no",
    ]);
    let report = check_stored(&primary, SHOPIFY);
    assert_verdict(
        &report,
        "unsafe",
        &["eviction-policy", "no-persistence", "will-fill"],
    );
    for id in list_ids(&report, "error") {
        assert_finding(&report, id, &format!("the replica {}", small.address()));
    }
    assert_finding(&report, "will-fill", "CONFIG SET maxmemory 1024mb");
}

#[test]
fn check_follows_replica_to_primary() {
    let (mut primary, [replica]) = start_replicated([""]);
    set_config(&primary, "maxmemory-policy", "volatile-lru");
    let report = check_stored(&replica, SHOPIFY);
    assert_verdict(&report, "unsafe", &["eviction-policy"]);
    assert_finding(&report, "eviction-policy", &primary.address());
    assert!(list_ids(&report, "warning").contains(&"replica"));

    primary.kill();
    let report = check_stored(&replica, SHOPIFY);
    assert_eq!(
        (&report["verdict"], &report["keys"]),
        (&"unknown".into(), &1000.into())
    );
    assert_finding(&report, "primary-unreached", &primary.address());
}

#[test]
fn check_detects_down_replica_from_each_address() {
    let (primary, [mut replica]) = start_replicated([""]);
    let sentinel = start_sentinel(&[("payments", &primary)], 1);
    replica.kill();
    wait_until("the Sentinel notices", || {
        Ok(format!(
            "{:?}",
            sentinel.query::<redis::Value>(&["SENTINEL", "REPLICAS", "payments"])?
        )
        .contains("s_down"))
    })
    .unwrap();
    assert_verdict(
        &check_stored(&sentinel, SHOPIFY),
        "unsafe",
        &["replica-down"],
    );
    assert_verdict(
        &check_stored(&primary, SHOPIFY),
        "unknown",
        &["replica-missing"],
    );
    assert_eq!(
        list_ids(
            &check_stored(&primary, &["--plan", "?v=2&retries=shopify"]),
            "error"
        ),
        ["replica-down"]
    );

    set_config(&primary, "min-replicas-to-write", 1);
    let report = check_stored(&primary, SHOPIFY);
    assert_eq!(report["verdict"], "unsafe");
    assert_finding(&report, "writes-blocked", "refuses every write");
}

#[test]
fn check_reports_frozen_replica_as_lagging_and_unreachable() {
    let (primary, [replica]) = start_replicated([""]);
    send_signal(&replica, "-STOP");
    let report = check_stored(&primary, &["--retries", "shopify", "--timeout", "4"]);
    assert_verdict(&report, "unsafe", &["replica-lagging", "replica-unreached"]);
    assert_finding(&report, "replica-unreached", &replica.address());
}

#[test]
fn check_requires_master_name_for_sentinel_with_two_primaries() {
    let (good, bad) = (
        start_server(generate_day("idem:", 1000)),
        TestServer::start(&first_server_binary(), "").unwrap(),
    );
    let sentinel = start_sentinel(&[("payments", &good), ("cache", &bad)], 0);
    let output = run_command(&["check", &sentinel.url(), "--watch=0"]);
    assert!(
        output.status == 2
            && output.stderr.contains("--master")
            && output.stderr.contains("payments"),
        "{}",
        output.stderr
    );
    assert_verdict(
        &check_stored(&sentinel, &["--master", "payments", "--retries", "shopify"]),
        "safe",
        &[],
    );
    assert_eq!(
        check_stored(&sentinel, &["--master", "cache"])["verdict"],
        "unsafe"
    );
    assert!(
        run_command(&["check", &good.url(), "--master", "payments"])
            .stderr
            .contains("not a Sentinel")
    );
}

#[test]
fn check_reads_cluster_replicas_and_reports_frozen_primary() {
    let (primaries, _) = start_store(&first_server_binary(), Some(3), generate_day("idem:", 6000));
    let bus = reserve_port().unwrap().to_string();
    let replica = TestServer::start(
        &first_server_binary(),
        &format!(
            "{SAFE_CONFIG}\ncluster-enabled yes\ncluster-port {bus}\nmaxmemory-policy allkeys-lru"
        ),
    )
    .unwrap();
    set_config(&primaries.0[1], "repl-diskless-sync-delay", 0);
    primaries.0[1]
        .query::<()>(&[
            "CLUSTER",
            "MEET",
            "127.0.0.1",
            &replica.port.to_string(),
            &bus,
        ])
        .unwrap();
    let id: String = primaries.0[1].query(&["CLUSTER", "MYID"]).unwrap();
    wait_until("the replica joins", || {
        Ok(replica.query::<()>(&["CLUSTER", "REPLICATE", &id]).is_ok())
    })
    .unwrap();
    wait_until_ready(&replica);
    wait_until("the replica knows every slot", || {
        Ok(replica
            .query::<String>(&["CLUSTER", "INFO"])?
            .contains("cluster_state:ok"))
    })
    .unwrap();
    for seed in [&primaries.0[0], &replica] {
        let report = check_stored(seed, SHOPIFY);
        assert_verdict(&report, "unsafe", &["eviction-policy"]);
        assert_finding(
            &report,
            "eviction-policy",
            &format!("the replica {}", replica.address()),
        );
        assert_eq!(
            [&report["keys"], &report["primaries"], &report["replicas"]],
            [6000, 3, 1]
        );
    }

    set_config(&replica, "maxmemory-policy", "noeviction");
    send_signal(&primaries.0[2], "-STOP");
    let report = check_stored(&primaries.0[0], &["--retries", "shopify", "--timeout", "3"]);
    assert_verdict(&report, "unknown", &["primary-unreached"]);
    assert_finding(&report, "primary-unreached", &primaries.0[2].address());
}

#[test]
fn check_fails_on_unsaved_settings() {
    let (directory, port) = (
        tempfile::tempdir().unwrap(),
        reserve_port().unwrap().to_string(),
    );
    let flags = [
        "--bind",
        "127.0.0.1",
        "--port",
        &port,
        "--maxmemory",
        "1gb",
        "--appendonly",
        "yes",
        "--appendfsync",
        "always",
    ];
    let mut server = Command::new(first_server_binary())
        .args(flags)
        .current_dir(&directory)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let (url, mut statuses) = (format!("redis://127.0.0.1:{port}"), Vec::new());
    let execute = |arguments: &[&str]| {
        redis::Cmd::new()
            .arg(arguments)
            .exec(&mut redis::Client::open(&*url)?.get_connection()?)
    };
    wait_until("the server answers", || Ok(execute(&["DBSIZE"]).is_ok())).unwrap();
    for arguments in [
        &["PING"][..],
        &["CONFIG", "SET", "maxmemory", "2gb"],
        &["CONFIG", "REWRITE"],
        &["CONFIG", "RESETSTAT"],
    ] {
        _ = execute(arguments);
        statuses.push(run_json(&["check", &url, "--watch=0"]).0["checks"][1]["status"].clone());
    }
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(statuses, ["pass", "fail", "fail", "unknown"]);
}

#[test]
fn check_is_unknown_during_failover() {
    let (primary, [replica]) = start_replicated([""]);
    let sentinel = start_sentinel(&[("payments", &primary)], 1);
    // The state between a promotion and the Sentinel's switch to the new primary.
    replica.query::<()>(&["REPLICAOF", "NO", "ONE"]).unwrap();
    primary
        .query::<()>(&["REPLICAOF", "127.0.0.1", &replica.port.to_string()])
        .unwrap();
    assert_verdict(
        &check_stored(&sentinel, SHOPIFY),
        "unknown",
        &["failover-in-progress"],
    );
}

#[test]
fn check_reads_replication_state_last() {
    let (primary, [mut replica]) = start_replicated([""]);
    // The proxy holds the first `SCAN` until the replica has died.
    let (scan_started, scan_is_held) = std::sync::mpsc::sync_channel(0);
    let first_scan = std::sync::Mutex::new(Some(scan_started));
    let address = start_proxy(&primary, move |name, reply| {
        if let Some(sender) = first_scan.lock().unwrap().take_if(|_| name == "SCAN") {
            (0..2).for_each(|_| sender.send(()).unwrap());
        }
        Some(reply)
    });
    std::thread::scope(|scope| {
        let check = scope.spawn(|| {
            run_json(&[
                "check",
                &address,
                "--retries=shopify",
                "--full",
                "--watch=0",
                "--timeout=120",
            ])
            .0
        });
        scan_is_held.recv().unwrap();
        replica.kill();
        wait_until("the primary has lost its replica", || {
            Ok(primary.info::<u8>("connected_slaves")? == 0)
        })
        .unwrap();
        scan_is_held.recv().unwrap();
        assert_verdict(&check.join().unwrap(), "unsafe", &["replica-down"]);
    });
}
