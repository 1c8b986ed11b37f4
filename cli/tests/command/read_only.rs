//! `check` on a production server: what it sends, what it prints, and how it fails.

use crate::support::deployments::send_signal;
use crate::support::proxy::start_proxy;
use crate::support::stores::{
    SAFE_CONFIG, StoredKey, distribute_keys, generate_keys, restore_keys, set_config, start_server,
    start_store,
};
use crate::support::{
    DAY_SECONDS, Output, assert_single_error, assert_verdict, build_command, build_shell,
    capture_output, get_documented, list_ids, run_command, run_json, run_on_each_product,
};
use harness::{TestServer, first_server_binary, reserve_port, wait_until};
use idempotency_calculator::sizing::Server;
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::Stdio;

const PASSWORD: &str = "choose-a-password";

fn generate_records(count: u64) -> impl Iterator<Item = StoredKey> + Clone {
    generate_keys("idem:", count, DAY_SECONDS, (0.0, DAY_SECONDS))
}

fn check_address(address: &str, flags: &[&str]) -> Output {
    run_command(
        &[
            &["check", address, "--retries", "shopify", "--watch=0"],
            flags,
        ]
        .concat(),
    )
}

/// The commands that the server has run since its statistics were reset, and how many in all.
fn read_command_counts(server: &TestServer) -> (BTreeSet<String>, u64) {
    let statistics: String = server.query(&["INFO", "commandstats"]).unwrap();
    let calls = statistics.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("cmdstat_")?.split_once(":calls=")?;
        Some((
            name.to_owned(),
            rest.split_once(',')?.0.parse::<u64>().ok()?,
        ))
    });
    let (names, counts): (_, Vec<_>) = calls
        .filter(|(name, _)| !["config|resetstat", "client|setinfo"].contains(&name.as_str()))
        .unzip();
    (names, counts.iter().sum())
}

#[test]
fn check_sends_only_metadata_commands_in_bounded_number() {
    let commands = [30_000, 150_000].map(|keys| {
        let (primaries, _) = start_store(&first_server_binary(), None, generate_records(keys));
        primaries.0[0]
            .query::<()>(&["CONFIG", "RESETSTAT"])
            .unwrap();
        assert_eq!(check_address(&primaries.0[0].url(), &[]).status, 0);
        read_command_counts(&primaries.0[0])
    });
    let sent = [
        "config|get",
        "info",
        "memory|malloc-stats",
        "memory|usage",
        "object|idletime",
        "pttl",
        "scan",
    ];
    assert!(commands[1].0.iter().eq(sent), "{commands:?}");
    assert!(commands[1].1 < commands[0].1 * 11 / 10, "{commands:?}");
}

#[test]
fn documented_user_is_sufficient_and_missing_permissions_are_reported() {
    run_on_each_product(&[
        |binary| check_documented_user(binary, None),
        |binary| check_documented_user(binary, Some(2)),
    ]);
}

fn check_documented_user(binary: &std::path::Path, shards: Option<u64>) {
    let (mut primaries, _) = start_store(binary, shards, []);
    for node in &mut primaries.0 {
        assert_eq!(
            node.run_shell("redis-cli", get_documented("+pttl")),
            "OK\nOK"
        );
        node.crash_and_restart().unwrap();
    }
    let is_up = |node: &TestServer| {
        shards.is_none()
            || node
                .query::<String>(&["CLUSTER", "INFO"])
                .is_ok_and(|item| item.contains("state:ok"))
    };
    wait_until("the cluster is up", || Ok(primaries.0.iter().all(is_up))).unwrap();
    let flags = generate_keys("seen:", 20, DAY_SECONDS, (0.0, DAY_SECONDS)).map(|key| StoredKey {
        value_bytes: 3,
        ..key
    });
    distribute_keys(&primaries, generate_records(1000).chain(flags));
    let run_on_all_nodes = |line: &str| {
        primaries
            .0
            .iter()
            .for_each(|node| assert_eq!(node.run_shell("redis-cli", line), "OK"))
    };
    let url = primaries.0[0]
        .url()
        .replace("//", &format!("//checker:{PASSWORD}@"));
    let check = || run_json(&["check", &url, "--retries", "shopify", "--watch=1s"]).0;
    let report = check();
    assert_eq!(
        (&report["findings"], &report["watched_writes"]),
        (&Value::Array(vec![]), &0.into()),
        "{report:#}"
    );
    assert!(
        primaries.0[0]
            .query::<Vec<redis::Value>>(&["ACL", "LOG"])
            .unwrap()
            .is_empty()
    );

    run_on_all_nodes("ACL SETUSER checker -config -client");
    assert_verdict(&check(), "unknown", &["persistence-hidden"]);
    run_on_all_nodes("ACL SETUSER checker +config|get -object|idletime resetkeys ~idem:[0-7]*");
    assert_verdict(&check(), "unknown", &["not-seen", "idle-time-hidden"]);
    run_on_all_nodes("ACL SETUSER checker -memory");
    assert!(list_ids(&check(), "error").contains(&"memory-hidden"));
    run_on_all_nodes("ACL SETUSER checker -scan");
    assert_single_error(run_command(&["check", &url]), "scan");
}

#[test]
fn check_parses_address_forms_and_prints_no_password() {
    let server = start_server([]);
    restore_keys(&server, 3, generate_records(1000));
    let (host, socket) = (
        format!("127.0.0.1:{}", server.port),
        server.directory().join("socket"),
    );
    let socket = socket.display();
    assert_eq!(check_address(&format!("{host}/3"), &[]).status, 0);
    assert!(
        check_address(&host, &[])
            .stdout
            .contains("other databases hold 1,000 keys")
    );
    server.run_shell(
        "redis-cli",
        &format!("ACL SETUSER default >{PASSWORD} >a/b@c"),
    );
    for address in [
        format!("redis://:{PASSWORD}@{host}/3"),
        format!("redis://{PASSWORD}@{host}?db=3"),
        format!(" valkey://default:a%2Fb%40c@{host}/3/ "),
        format!("redis://{host}?password={PASSWORD}&db=3&socket_timeout=5"),
        format!("default:{PASSWORD}@{host}/3"),
        format!("unix://default:{PASSWORD}@{socket}?db=3"),
        format!("redis+unix://{socket}?db=3&pass={PASSWORD}"),
    ] {
        let passed = check_address(&address, &[]);
        assert!(
            passed.status == 0 && !passed.stdout.contains(PASSWORD),
            "{address}: {}",
            passed.stderr
        );
        assert_eq!(
            passed.stderr.contains("?socket_timeout="),
            address.contains("socket_timeout")
        );
    }
    for address in [
        format!("redis://default@{host}/3"),
        format!("{socket}?db=3"),
    ] {
        assert_eq!(
            capture_output(
                build_command(&["check", &address, "--retries", "1s", "--watch=0"])
                    .env("REDISCLI_AUTH", PASSWORD)
            )
            .status,
            0,
            "{address}"
        );
    }
    let url = format!("redis://:{PASSWORD}@{host}");
    for (address, text) in [
        (host.clone(), "it needs a password"),
        (format!("redis://:wrong@{host}"), "the password is wrong"),
        (url.replace("redis:", "http:"), "not a host:port or a URL"),
        (format!("{url}/3?db=4"), "?db="),
        (format!("{url}/three"), "not a number"),
        (format!("{url}?database=3"), "?database="),
        (
            format!("{host},abortConnect=False"),
            "Drop the comma and what follows it",
        ),
        (
            format!("{host},password={PASSWORD}@1,ssl=True"),
            "Drop the comma and what follows it",
        ),
        (format!("{url}#3"), "not a host:port or a URL"),
        (
            format!("redis://{host}?{PASSWORD}@{host}"),
            "not a host:port or a URL",
        ),
    ] {
        assert_single_error(run_command(&["check", &address]), text);
    }
    assert_single_error(run_command(&["check", &host, &url]), "out of place");
    assert_single_error(run_command(&["plan", &url]), "not a planner link");
    assert_single_error(
        run_command(&["plan", &format!("redis://{host}?password={PASSWORD}")]),
        "not a planner link",
    );
}

#[test]
fn check_verifies_tls_and_sends_client_certificate() {
    let directory = tempfile::tempdir().unwrap();
    let [authority, certificate, key] = generate_certificates(directory.path(), "IP:127.0.0.1");
    let port = reserve_port().unwrap();
    let tls = format!(
        "tls-port {port}\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {authority}\ntls-auth-clients optional"
    );
    let server =
        TestServer::start(&first_server_binary(), &format!("{SAFE_CONFIG}\n{tls}")).unwrap();
    restore_keys(&server, 0, generate_records(1000));

    let (url, trusting) = (
        format!("rediss://127.0.0.1:{port}"),
        ["--cacert", &authority],
    );
    assert_eq!(check_address(&url, &trusting).status, 0);
    assert_single_error(
        check_address(&url, &[]),
        "give that authority with --cacert",
    );
    assert_single_error(
        check_address(&url.replace("127.0.0.1", "localhost"), &trusting),
        "certificate",
    );
    assert_single_error(
        check_address(&url.replace("rediss", "redis"), &[]),
        "rediss://",
    );
    assert_single_error(
        check_address(
            &server.url().replace("redis", "rediss"),
            &["--timeout", "1"],
        ),
        "Cannot check",
    );

    set_config(&server, "tls-auth-clients", "yes");
    assert_single_error(check_address(&url, &trusting), "client certificate");
    assert_eq!(
        check_address(
            &url,
            &[
                "--cacert",
                &authority,
                "--cert",
                &certificate,
                "--key",
                &key
            ]
        )
        .status,
        0
    );
    assert_eq!(
        check_address(
            &format!("{url}?ssl_ca_certs={authority}&ssl_certfile={certificate}&ssl_keyfile={key}"),
            &[]
        )
        .status,
        0
    );
    assert_single_error(
        check_address(&url, &["--cert", &certificate]),
        "both --cert and --key",
    );
}

#[test]
fn check_reports_absent_loading_frozen_or_killed_server() {
    assert_single_error(
        run_command(&[
            "check",
            &format!("redis://127.0.0.1:{}", reserve_port().unwrap()),
        ]),
        "refused",
    );

    let config =
        "key-load-delay 1000\nloading-process-events-interval-bytes 1024\nrdbcompression no";
    let server = TestServer::start(&first_server_binary(), config).unwrap();
    server
        .query::<()>(&["DEBUG", "POPULATE", "2000", "key", "200"])
        .unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| server.query::<()>(&["DEBUG", "RELOAD"]).unwrap());
        wait_until("it loads", || Ok(server.info::<u8>("loading")? == 1)).unwrap();
        assert_single_error(run_command(&["check", &server.url()]), "loading");
    });

    // A pattern that matches nothing keeps the scan going for long enough to be cut short.
    for (stop, text) in [
        ("-STOP", "no answer within 1 s"),
        ("-KILL", "the connection was closed"),
    ] {
        let server = TestServer::start(&first_server_binary(), "").unwrap();
        server
            .query::<()>(&["DEBUG", "POPULATE", "1000000"])
            .unwrap();

        let mut check = build_command(&[
            "check",
            &server.url(),
            "--match",
            "nothing",
            "--timeout",
            "1",
        ]);
        std::thread::scope(|scope| {
            let running = scope.spawn(|| capture_output(check.stdin(Stdio::null())));
            wait_until("the scan begins", || {
                Ok(read_command_counts(&server).0.contains("scan"))
            })
            .unwrap();
            send_signal(&server, stop);
            assert_single_error(running.join().unwrap(), text);
        });
    }
}

#[test]
fn unmeasured_version_uses_nearest_model() {
    for (product, version, quantum, id, is_listed) in [
        ("redis", "7.4.1", 8, "redis-7.4", true),
        ("redis", "7.4.1", 16, "redis-7.4", false),
        ("redis", "6.2.6", 8, "redis-7.0", false),
        ("redis", "7.1.0", 8, "redis-7.0", false),
        ("redis", "8.2.3", 8, "redis-8.6", false),
        ("redis", "10.0.0", 8, "redis-8.12", false),
        ("valkey", "8.1.1", 16, "valkey-8.1-debian", true),
        ("valkey", "8.2.0", 8, "valkey-8.1", false),
    ] {
        let (server, listed) = Server::find_nearest(product, version, quantum);
        assert_eq!((server.id, listed), (id, is_listed), "{version}");
    }
}

#[test]
fn check_reports_server_error_at_maxclients() {
    let server = TestServer::start(&first_server_binary(), "").unwrap();
    let mut connection = server.connect().unwrap();
    redis::cmd("CONFIG")
        .arg(("SET", "maxclients", 1, "requirepass", PASSWORD))
        .exec(&mut connection)
        .unwrap();
    let url = server.url().replace("//", &format!("//:{PASSWORD}@"));
    assert_single_error(
        run_command(&["check", &url]),
        "max number of clients reached",
    );
}

#[test]
fn check_suggests_backends_behind_proxy() {
    let server = start_server([]);
    // twemproxy closes the connection on a command that it does not support.
    let address = start_proxy(&server, |name, reply| (name != "INFO").then_some(reply));
    assert_single_error(run_command(&["check", &address]), "Check each backend");
}

#[test]
fn check_uses_announced_hostnames_with_tls() {
    let directory = tempfile::tempdir().unwrap();
    let [authority, certificate, key] = generate_certificates(directory.path(), "DNS:localhost");
    let port = reserve_port().unwrap();
    let config = format!(
        "{SAFE_CONFIG}\ntls-port {port}\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {authority}\ntls-auth-clients no\ncluster-announce-ip 127.0.0.1\ncluster-port {}\ntls-cluster yes",
        reserve_port().unwrap()
    );
    let primaries = harness::Primaries::start(&first_server_binary(), &config, Some(1)).unwrap();
    distribute_keys(&primaries, generate_records(1000));
    let check = || {
        check_address(
            &format!("rediss://localhost:{port}"),
            &["--cacert", &authority],
        )
    };
    assert_single_error(check(), "cluster-announce-hostname");
    set_config(&primaries.0[0], "cluster-announce-hostname", "localhost");
    let output = check();
    assert_eq!(output.status, 0, "{output:?}");
}

/// Returns the paths of an authority, a certificate for `subject_name`, and its key.
fn generate_certificates(directory: &std::path::Path, subject_name: &str) -> [String; 3] {
    let script = format!(
        "key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem &&
        openssl req -x509 $key -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \\
          -addext subjectAltName={subject_name} -addext basicConstraints=CA:false"
    );
    assert_eq!(
        capture_output(&mut build_shell(directory, &script)).status,
        0
    );
    ["ca", "cert", "key"].map(|name| format!("{}/{name}.pem", directory.display()))
}
