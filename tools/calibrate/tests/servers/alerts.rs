//! The plan's rules in a real Prometheus, which scrapes real exporters while each fault is caused.

use crate::support::{get_result, parse_form};
use harness::traffic::generate_requests;
use harness::{Process, TestServer, list_server_binaries, reserve_port, wait_until};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

/// A program that listens on `address`, and is killed when this is dropped.
struct Listener {
    _process: Process,
    address: String,
}

impl Listener {
    fn start(command: &mut Command) -> Self {
        let address = format!("127.0.0.1:{}", reserve_port().unwrap());
        command.args(["--web.listen-address", &address]);
        Self {
            _process: Process::spawn(command).unwrap(),
            address,
        }
    }

    /// The results of a query that needs no escaping; none while Prometheus is starting.
    fn query(&self, query: &str) -> Vec<Value> {
        let get = || {
            let (mut stream, mut page) = (TcpStream::connect(&self.address).ok()?, String::new());
            write!(stream, "GET /api/v1/query?query={query} HTTP/1.0\r\n\r\n").ok()?;
            stream.read_to_string(&mut page).ok()?;
            let body: Value = serde_json::from_str(page.split_once("\r\n\r\n")?.1).ok()?;
            body["data"]["result"].as_array().cloned()
        };
        get().unwrap_or_default()
    }
}

/// A primary that is set up as its plan says, with its replica and its exporter.
struct Store {
    primary: TestServer,
    replica: Option<TestServer>,
    exporter: Option<Listener>,
    instance: String,
}

impl Store {
    fn run_command(&self, command: &str) {
        let arguments: Vec<_> = command.split(' ').collect();
        self.primary.query::<()>(&arguments).unwrap();
    }

    /// Adds keys that have a TTL.
    fn add_keys(&self, megabytes: u64) {
        self.primary
            .write_keys(generate_requests(0..megabytes * 16, 36, 65_000))
            .unwrap();
    }

    /// Asserts that the article's claim is refused with `error`.
    fn assert_claim_refused(&self, error: &str) {
        let claim = calibrate::printed::CLAIM_SCRIPT;
        let arguments = ["EVAL", claim, "1", "key", "hash", "token", "999", "30"];
        let refusal = self
            .primary
            .query::<()>(&arguments)
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(error), "{refusal}");
    }
}

type Fault = fn(&mut Store);

/// Each fault, and exactly the alerts that it raises.
const FAULTS: &[(Fault, &[&str])] = &[
    (|_| (), &[]),
    (|store| store.primary.kill(), &["Down"]),
    (|store| store.exporter = None, &["Down"]),
    (|store| store.replica = None, &["ReplicaMissing"]),
    (
        |store| {
            store.run_command("CONFIG SET min-replicas-to-write 2");
            store.assert_claim_refused("NOREPLICAS");
        },
        &["WritesRefused"],
    ),
    (
        |store| {
            store.add_keys(3);
            store.run_command("CONFIG SET maxmemory 3mb");
            store.assert_claim_refused("OOM");
        },
        &["LimitTooLow", "NearlyFull", "WritesRefused"],
    ),
    (
        |store| store.run_command("CONFIG SET maxmemory 16mb"),
        &["LimitTooLow"],
    ),
    (
        |store| {
            store.run_command("CONFIG SET maxmemory 0");
            store.add_keys(48);
        },
        &["NearlyFull"],
    ),
    (
        |store| store.run_command("CONFIG SET maxmemory-policy volatile-lru"),
        &["EvictionPolicy"],
    ),
    (
        |store| {
            store.add_keys(3);
            store.run_command("CONFIG SET maxmemory-policy volatile-lru maxmemory 1");
            store.run_command("CONFIG SET maxmemory-policy noeviction maxmemory 0");
        },
        &["Evicted"],
    ),
    (
        |store| store.run_command("SET forever 1"),
        &["KeysWithoutTtl"],
    ),
    (
        |store| store.run_command("CONFIG SET appendonly no"),
        &["PersistenceFailing"],
    ),
    (
        |store| {
            fs::create_dir(store.primary.directory().join("dump.rdb")).unwrap();
            store.run_command("CONFIG SET stop-writes-on-bgsave-error no");
            store.run_command("BGSAVE SCHEDULE");
        },
        &["PersistenceFailing"],
    ),
    (
        |store| {
            let directory = store.primary.directory().join("appendonlydir");
            fs::remove_dir_all(&directory).unwrap();
            fs::write(directory, "").unwrap();
            assert!(store.primary.query::<()>(&["BGREWRITEAOF"]).is_err());
        },
        &["PersistenceFailing"],
    ),
];

/// Small, so that it is quick to fill.
const PLAN: &str = "rate=1";

fn start_store(binary: &std::path::Path) -> Store {
    let config = get_result(&parse_form(PLAN), "config").unwrap();
    let primary = TestServer::start(binary, &config).unwrap();
    let replica = primary.start_replica(binary, &config);
    replica.wait_for_sync();
    let program = env::var("REDIS_EXPORTER").expect("set REDIS_EXPORTER, as ./dev test does");
    let exporter = Listener::start(Command::new(program).args(["--redis.addr", &primary.url()]));
    Store {
        primary,
        replica: Some(replica),
        instance: exporter.address.clone(),
        exporter: Some(exporter),
    }
}

/// Each alert whose condition holds, as its name and its instance.
fn list_alerts(prometheus: &Listener) -> BTreeSet<(String, String)> {
    let label = |alert: &Value, name| alert["metric"][name].as_str().unwrap_or("").to_owned();
    (prometheus.query("ALERTS").iter())
        .map(|alert| (label(alert, "alertname"), label(alert, "instance")))
        .collect()
}

fn wait_for_alerts(prometheus: &Listener, expected: &BTreeSet<(String, String)>) {
    _ = wait_until("the alerts settle", || {
        thread::sleep(Duration::from_millis(200));
        Ok(list_alerts(prometheus) == *expected)
    })
    .inspect_err(|_| assert_eq!(list_alerts(prometheus), *expected));
}

#[test]
fn each_fault_raises_only_its_own_alerts() {
    let servers = list_server_binaries();
    let mut binaries = servers.iter().map(|(binary, _)| binary).cycle();
    let mut stores: Vec<_> = (binaries.by_ref().take(FAULTS.len()))
        .map(|binary| start_store(binary))
        .collect();
    let mut cache = start_store(binaries.next().unwrap());
    cache.replica = None;
    cache.run_command("CONFIG SET maxmemory-policy allkeys-lru maxmemory 0 appendonly no");
    cache.run_command("SET forever 1");
    cache.add_keys(48);

    let directory = tempfile::tempdir().unwrap();
    let build_job = |name, stores: &[Store]| {
        let targets: Vec<_> = stores.iter().map(|store| &store.instance).collect();
        json!({ "job_name": name, "static_configs": [{ "targets": targets }] })
    };
    let config = json!({
        "global": { "scrape_interval": "2s", "evaluation_interval": "1s" },
        "rule_files": ["rules.yml"],
        "scrape_configs": [build_job("idempotency", &stores), build_job("cache", std::slice::from_ref(&cache))],
    });
    fs::write(directory.path().join("prometheus.yml"), config.to_string()).unwrap();
    fs::write(
        directory.path().join("rules.yml"),
        get_result(&parse_form(PLAN), "alerts").unwrap(),
    )
    .unwrap();
    let prometheus = Listener::start(
        Command::new("prometheus")
            .current_dir(&directory)
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]),
    );

    wait_until("every server is scraped", || {
        thread::sleep(Duration::from_millis(200));
        Ok(prometheus.query("redis_up==1").len() == stores.len() + 1)
    })
    .unwrap();
    wait_for_alerts(&prometheus, &BTreeSet::new());

    let mut expected = BTreeSet::new();
    for (store, (fault, alerts)) in stores.iter_mut().zip(FAULTS) {
        fault(store);
        let alert = |name| (format!("Idempotency{name}"), store.instance.clone());
        expected.extend(alerts.iter().map(alert));
    }
    wait_for_alerts(&prometheus, &expected);
}

#[test]
fn trend_and_check_alerts_pass_promtool() {
    let form = parse_form("rate=1000&hours=90");
    let provision = form.plan().unwrap().provision();
    let (limit_bytes, planned_bytes) = (
        provision.maxmemory(),
        provision.maxmemory() - provision.headroom,
    );
    // A sample every 5 minutes. The new store fills for one TTL, and then stays at its plan.
    let new_store = format!("0+{}x1080 {planned_bytes}+0x600", planned_bytes / 1080);
    let growing = format!(
        "{planned_bytes}+0x1080 {planned_bytes}+{}x600",
        provision.headroom / 720
    );
    let build_series = |name: &str, instance: &str, values: String| json!({ "series": format!("{name}{{job=\"idempotency\", instance=\"{instance}\"}}"), "values": values });
    let mut input_series = vec![
        json!({ "series": "idempotency_check_status{check=\"ttl\"}", "values": "0x1100 1x600" }),
        json!({ "series": "idempotency_check_status{check=\"capacity\"}", "values": "2x1700" }),
    ];
    for (instance, used) in [("new", new_store), ("growing", growing)] {
        input_series.push(build_series("redis_memory_used_bytes", instance, used));
        input_series.push(build_series(
            "redis_memory_max_bytes",
            instance,
            format!("{limit_bytes}+0x1700"),
        ));
    }
    let build_test = |time: &str, labels: &[&str]| {
        let samples: Vec<_> = labels
            .iter()
            .map(|labels| json!({ "labels": labels, "value": 1 }))
            .collect();
        let firing =
            "ALERTS{alertname=~\".*(FillingUp|CheckFailed|NearlyFull)\", alertstate=\"firing\"}";
        json!({ "expr": format!("count by (alertname, instance, check) ({firing})"), "eval_time": time, "exp_samples": samples })
    };
    let firing = [
        "{alertname=\"IdempotencyFillingUp\", instance=\"growing\"}",
        "{alertname=\"IdempotencyCheckFailed\", check=\"ttl\"}",
    ];
    let cases = [
        build_test("60h", &[]),
        build_test("89h", &[]),
        build_test("97h", &firing),
    ];
    let tests = json!({
        "rule_files": ["rules.yml"],
        "evaluation_interval": "5m",
        "tests": [{ "interval": "5m", "input_series": input_series, "promql_expr_test": cases }],
    });
    let directory = tempfile::tempdir().unwrap();
    fs::write(
        directory.path().join("rules.yml"),
        get_result(&form, "alerts").unwrap(),
    )
    .unwrap();
    fs::write(directory.path().join("tests.yml"), tests.to_string()).unwrap();
    let output = Command::new("promtool")
        .args(["test", "rules", "tests.yml"])
        .current_dir(&directory)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}
