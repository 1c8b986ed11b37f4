//! Managed services, each played by a proxy that answers for a real server as the vendor's docs describe.

use crate::support::deployments::start_replicated;
use crate::support::proxy::start_proxy;
use crate::support::stores::{StoredKey, generate_day, generate_keys, set_config, start_server};
use crate::support::{
    HOUR_SECONDS, assert_finding, assert_verdict, check_stored, list_ids, run_command, run_json,
};
use harness::TestServer;
use serde_json::Value;

/// How a service differs from the server behind it.
#[derive(Clone, Copy)]
struct Vendor {
    /// The commands that it does not have.
    missing_commands: &'static [&'static str],
    /// The starts of the lines of `INFO` that it leaves out, and the lines that it adds.
    hidden_fields: &'static [&'static str],
    added_fields: &'static str,
}

const ELASTICACHE: Vendor = Vendor {
    missing_commands: &["CONFIG"],
    hidden_fields: &["os:", "aof_enabled", "config_file"],
    added_fields: "os:Amazon ElastiCache\r\naof_enabled:0\r\n",
};
const SERVERLESS: Vendor = Vendor {
    missing_commands: &["CONFIG", "MEMORY"],
    hidden_fields: &["os:", "maxmemory", "aof_", "config_file"],
    added_fields: "os:Amazon ElastiCache\r\n",
};
const MEMORYSTORE: Vendor = Vendor {
    missing_commands: &["CONFIG", "OBJECT"],
    hidden_fields: &["aof_enabled"],
    added_fields: "aof_enabled:0\r\n",
};
const ENTERPRISE: Vendor = Vendor {
    missing_commands: &[],
    hidden_fields: &["maxmemory", "config_file"],
    added_fields: "",
};
const AZURE_CACHE: Vendor = Vendor {
    missing_commands: &["CONFIG"],
    hidden_fields: &["os:", "aof_", "rdb_"],
    added_fields: "os:Windows\r\ntotal_oom_messages:7\r\n",
};
const UPSTASH: Vendor = Vendor {
    missing_commands: &["CONFIG"],
    hidden_fields: &["used_memory:", "maxmemory:"],
    added_fields: "used_memory:0\r\nmax_data_size:268435456\r\n",
};
const DRAGONFLY: Vendor = Vendor {
    missing_commands: &[],
    hidden_fields: &["aof_"],
    added_fields: "dragonfly_version:df-v1.30.0\r\n",
};

/// Returns the address at which `server` answers as `vendor` does.
fn start_service(vendor: Vendor, server: &TestServer) -> String {
    start_proxy(server, move |name, reply| {
        if vendor.missing_commands.contains(&name) {
            return Some(format!("-ERR unknown command '{name}'\r\n").into());
        }
        if name != "INFO" {
            return Some(reply);
        }
        let info: String = redis::from_redis_value(redis::parse_redis_value(&reply).ok()?).ok()?;
        let lines = info.split_inclusive('\n');
        let shown = lines.filter(|line| {
            !vendor
                .hidden_fields
                .iter()
                .any(|prefix| line.starts_with(prefix))
        });
        let text = shown.collect::<String>() + vendor.added_fields;
        Some(format!("${}\r\n{text}\r\n", text.len()).into())
    })
}

fn check_service(vendor: Vendor, server: &TestServer, flags: &[&str]) -> Value {
    let (report, _) = run_json(
        &[
            &[
                "check",
                &start_service(vendor, server),
                "--retries",
                "shopify",
                "--watch=0",
            ],
            flags,
        ]
        .concat(),
    );
    assert!(
        !report.to_string().contains("CONFIG SET") && !report.to_string().contains("CONFIG RE"),
        "{report:#}"
    );
    report
}

#[test]
fn replicated_service_without_aof_passes_and_reports_loss() {
    let (primary, _replicas) = start_replicated([""]);
    let report = check_service(ELASTICACHE, &primary, &[]);
    assert_verdict(&report, "safe", &[]);
    assert_eq!(report["service"], "Amazon ElastiCache");
    assert!(
        report["summary"]
            .as_str()
            .unwrap()
            .contains("Losing a primary and its replicas together")
    );

    assert_verdict(
        &check_service(MEMORYSTORE, &primary, &[]),
        "unknown",
        &["idle-time-hidden"],
    );
    assert_eq!(
        check_service(MEMORYSTORE, &primary, &["--allow", "idle-time-hidden"])["verdict"],
        "safe"
    );
}

#[test]
fn each_service_gets_provider_fixes() {
    let server = start_server(generate_day("idem:", 500));
    set_config(&server, "maxmemory-policy", "volatile-lru");
    for (vendor, text) in [
        (ELASTICACHE, "custom parameter group"),
        (MEMORYSTORE, "gcloud redis instances update"),
        (AZURE_CACHE, "Azure portal"),
        (UPSTASH, "Upstash console"),
        (DRAGONFLY, "--cache_mode"),
    ] {
        assert_finding(
            &check_service(vendor, &server, &[]),
            "eviction-policy",
            text,
        );
    }
    assert_finding(
        &check_service(ELASTICACHE, &server, &[]),
        "no-persistence",
        "Add a replica",
    );
    assert_finding(
        &check_service(AZURE_CACHE, &server, &[]),
        "writes-refused",
        "7 writes",
    );
}

#[test]
fn hidden_metric_is_unknown_and_plan_supplies_limit() {
    let server = start_server(generate_day("idem:", 500));
    let text = run_command(&[
        "check",
        &start_service(SERVERLESS, &server),
        "--retries",
        "shopify",
        "--watch=0",
    ])
    .stdout;
    for label in ["Memory now", "Steady-state memory", "Full", "Room for"] {
        assert!(
            text.lines()
                .any(|line| line.starts_with(label) && line.ends_with(" unknown")),
            "{text}"
        );
    }
    let report = check_service(UPSTASH, &server, &[]);
    assert!(
        list_ids(&report, "error").contains(&"memory-hidden")
            && report["spare_traffic_percent"].is_null(),
        "{report:#}"
    );

    let report = check_service(ENTERPRISE, &server, &[]);
    assert_verdict(&report, "unknown", &["policy-hidden", "memory-hidden"]);
    assert!(report["spare_traffic_percent"].is_null());
    let report = check_service(
        ENTERPRISE,
        &server,
        &[
            "--plan",
            "?v=2&host=azure-managed",
            "--allow",
            "policy-hidden",
        ],
    );
    assert_eq!(report["verdict"], "safe", "{report:#}");
    assert_finding(&report, "limit-from-plan", "was not seen");
}

#[test]
fn past_peak_replaces_tenfold_room_after_a_day_of_uptime() {
    let server = start_server(
        generate_keys("idem:", 500, 5.0 * HOUR_SECONDS, (0.0, 4.9 * HOUR_SECONDS)).map(|key| {
            StoredKey {
                value_bytes: 10_000,
                ..key
            }
        }),
    );
    set_config(&server, "maxmemory", "32mb");
    assert_verdict(
        &check_stored(&server, &["--retries=celery"]),
        "unknown",
        &["peak-not-seen"],
    );
    let check_with_history = |added_fields| {
        let vendor = Vendor {
            missing_commands: &[],
            hidden_fields: &["uptime_in_seconds", "expired_keys", "used_memory_peak:"],
            added_fields,
        };
        run_json(&[
            "check",
            &start_service(vendor, &server),
            "--retries=celery",
            "--watch=0",
        ])
        .0
    };
    let report = check_with_history(
        "uptime_in_seconds:200000\r\nexpired_keys:150000\r\nused_memory_peak:16000000\r\n",
    );
    assert_verdict(&report, "safe", &[]);
    let report = check_with_history(
        "uptime_in_seconds:200000\r\nexpired_keys:150000\r\nused_memory_peak:34000000\r\n",
    );
    assert_verdict(&report, "unknown", &["may-fill"]);
}
