//! `apply.sh`.

use super::script::Script;
use super::{
    KEY_COUNT, LARGE, add_keys, assert_has_plan_settings, get_setting, read_all_settings,
    start_and_connect, start_node,
};
use harness::traffic::generate_requests;
use harness::{TestServer, first_server_binary, list_server_binaries, reserve_port, wait_until};
use idempotency_calculator::units::{GB, MB};
use std::path::Path;
use std::process::Command;
use std::{fs, slice, thread};

const EVICTING: &str = "maxmemory-policy volatile-lru";

fn create_script(binary: &Path, query: &str) -> Script {
    Script::new(binary, query, "script").with_variable("REDISCLI_AUTH", "")
}

/// A server with keys, whose first append-only file takes a while to write.
fn start_with_slow_disk(binary: &Path, key_count: u64) -> TestServer {
    let server = TestServer::start(binary, &format!("{EVICTING}\nrdb-key-save-delay 200")).unwrap();
    server
        .write_keys(generate_requests(0..key_count, 36, 164))
        .unwrap();
    server
}

/// Returns the message of the refusal.
#[track_caller]
fn assert_refuses(server: &TestServer, query: &str, cause: &str) -> String {
    let read_state = || {
        (
            read_all_settings(slice::from_ref(server)),
            server.count_keys(),
        )
    };
    let state = read_state();
    let message =
        create_script(&first_server_binary(), query).assert_fails(&[server.address()], cause);
    assert_eq!(read_state(), state);
    message
}

#[test]
fn apply_keeps_a_running_servers_keys_through_a_crash() {
    for (binary, id) in list_server_binaries() {
        for (key_count, query) in [(0, ""), (KEY_COUNT, LARGE)] {
            let query = format!("server={id}&{query}");
            let mut server = start_with_slow_disk(&binary, key_count);
            let script = create_script(&binary, &query);
            script.assert_succeeds(&[server.address()]);
            script.assert_succeeds(&["-u", &server.url()]);
            // The plan has a replica and this server has none, yet it must go on taking writes.
            add_keys(&server);
            server.crash_and_restart().unwrap();
            assert_eq!(server.count_keys(), key_count + KEY_COUNT, "{id}");
            assert_has_plan_settings(&mut server.connect().unwrap(), &query);
        }
    }
}

#[test]
fn apply_waits_for_a_replicas_file_and_guards_both_nodes() {
    for (binary, _) in list_server_binaries() {
        let mut primary = TestServer::start(&binary, "").unwrap();
        add_keys(&primary);
        let mut replica = primary.start_replica(&binary, "rdb-key-save-delay 200");
        replica.wait_for_sync();
        wait_until("the primary counts its replica", || {
            Ok(primary.info::<String>("slave0")?.contains("online"))
        })
        .unwrap();
        for node in [&primary, &replica] {
            create_script(&binary, "").assert_succeeds(&[node.address()]);
            let guard = get_setting(&mut node.connect().unwrap(), "min-replicas-to-write");
            assert_eq!(guard, "1");
        }
        primary.kill();
        replica.crash_and_restart().unwrap();
        assert_eq!(replica.count_keys(), KEY_COUNT);
    }
}

#[test]
fn apply_sets_up_a_cluster_node_and_refuses_a_standalone_server() {
    let (binary, query) = (
        first_server_binary(),
        "rate=100/s&response-bytes=1214&shards=30",
    );
    let mut node = start_node(&binary, "shards=3");
    Script::new(&binary, query, "script").assert_succeeds(&[node.address()]);
    node.crash_and_restart().unwrap();
    assert_has_plan_settings(&mut node.connect().unwrap(), query);

    assert_refuses(
        &start_with_slow_disk(&binary, KEY_COUNT),
        query,
        "not in cluster mode",
    );
}

#[test]
fn interrupted_apply_loses_no_key_and_can_be_run_again() {
    let binary = first_server_binary();
    let mut server = start_with_slow_disk(&binary, KEY_COUNT);
    server.query::<()>(&["SAVE"]).unwrap();
    // So slow that the append-only file is still incomplete at the restart.
    server
        .query::<()>(&["CONFIG", "SET", "rdb-key-save-delay", "1000000"])
        .unwrap();
    let script = create_script(&binary, "");
    script.run_interrupted(&[server.address()], "CONFIG SET");
    let script = script.with_variable("REWRITE_TIMEOUT_S", "0");
    script.assert_fails(&[server.address()], "The append-only file is not complete");
    // Unlike a kill, this also stops the process that writes the file.
    _ = server.query::<()>(&["SHUTDOWN", "NOSAVE", "FORCE"]);
    server.crash_and_restart().unwrap();
    assert_eq!(server.count_keys(), KEY_COUNT);

    create_script(&binary, "").assert_succeeds(&[server.address()]);
    server.crash_and_restart().unwrap();
    assert_eq!(server.count_keys(), KEY_COUNT);
    assert_has_plan_settings(&mut server.connect().unwrap(), "");
}

#[test]
fn apply_refuses_a_limit_that_would_stop_writes() {
    // The default plan has 89 MB. The second server is at its own limit, and evicts.
    for (config, query, megabytes) in [("", "", 100), ("maxmemory 100mb", "budget-mb=100", 200)] {
        let server =
            TestServer::start(&first_server_binary(), &format!("{EVICTING}\n{config}")).unwrap();
        server
            .write_keys(generate_requests(0..megabytes * 16, 36, 65_000))
            .unwrap();
        assert_refuses(&server, query, "over 90% of the plan's maxmemory");
    }
}

#[test]
fn apply_refuses_a_limit_that_the_machine_cannot_hold() {
    let server = start_with_slow_disk(&first_server_binary(), KEY_COUNT);
    let machine_bytes: u64 = server.info("total_system_memory").unwrap();
    let query = format!("rate={}/day&request-bytes=1000", machine_bytes / 1000);
    let planned_bytes = crate::support::parse_plan(&query).provision().maxmemory() as u64;
    let message = assert_refuses(&server, &query, "cannot hold");
    for bytes in [machine_bytes, planned_bytes] {
        assert!(
            message.contains(&format!(" {} MB", bytes / MB)),
            "{message}"
        );
    }
}

#[test]
fn apply_never_lowers_the_limit_of_an_existing_server() {
    let binary = first_server_binary();
    for (current_bytes, query, expected_bytes) in [
        (64 * GB, "budget-mb=64GB", 64 * GB),
        (600 * MB, "budget-mb=200", 600 * MB),
        (0, "budget-mb=200", 200 * MB),
        (50 * MB, "budget-mb=50", 89 * MB),
    ] {
        let server = TestServer::start(&binary, &format!("maxmemory {current_bytes}")).unwrap();
        add_keys(&server);
        create_script(&binary, query).assert_succeeds(&[server.address()]);
        assert_eq!(
            server.info::<u64>("maxmemory").unwrap(),
            expected_bytes,
            "{query}"
        );
        assert_eq!(server.count_keys(), KEY_COUNT);
    }
}

#[test]
fn apply_takes_a_password_from_the_environment_or_from_its_options() {
    let binary = first_server_binary();
    Script::new(&binary, "", "script").assert_succeeds(&[start_node(&binary, "").address()]);

    let server = TestServer::start(&binary, "requirepass \"two words\"").unwrap();
    let script = create_script(&binary, "");
    script.assert_succeeds(&[&server.address(), "-a", "two words"]);
    script.assert_succeeds(&["-u", &server.url().replace("//", "//default:two%20words@")]);
    let wrong_url = server.url().replace("//", "//default:mistyped@");
    let message = script.assert_fails(&["-u", &wrong_url], "refused the user or the password");
    assert!(!message.contains("mistyped"), "{message}");
}

#[test]
fn apply_names_a_server_error() {
    let binary = first_server_binary();
    let script = create_script(&binary, "");
    let without_config = TestServer::start(&binary, "rename-command CONFIG \"\"").unwrap();
    script.assert_fails(&[without_config.address()], "unknown command");

    // A file where the append-only directory belongs, before the rewrite and then during it.
    let blocked = TestServer::start(&binary, "").unwrap();
    fs::write(blocked.directory().join("appendonlydir"), "").unwrap();
    script.assert_fails(&[blocked.address()], "Unable to turn on AOF");

    let failing = start_with_slow_disk(&binary, 10_000);
    thread::scope(|scope| {
        scope.spawn(|| script.assert_fails(&[failing.address()], "was not written"));
        wait_until("the rewrite starts", || {
            failing.info("aof_rewrite_in_progress")
        })
        .unwrap();
        fs::remove_dir_all(failing.directory().join("appendonlydir")).unwrap();
        fs::write(failing.directory().join("appendonlydir"), "").unwrap();
    });
    let saved_config = fs::read_to_string(failing.directory().join("conf")).unwrap();
    assert!(!saved_config.contains("appendonly yes"));
}

#[test]
fn apply_without_a_config_file_fails_and_gives_flags_that_keep_the_keys() {
    for (binary, _) in list_server_binaries() {
        let (directory, port) = (tempfile::tempdir().unwrap(), reserve_port().unwrap());
        let mut command = Command::new(&binary);
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string()]);
        let (server, mut connection) =
            start_and_connect(command.current_dir(&directory), port, None, "DBSIZE");
        redis::cmd("SET")
            .arg(&["key", "1"])
            .exec(&mut connection)
            .unwrap();

        let message = create_script(&binary, LARGE)
            .assert_fails(&["-p", &port.to_string()], "without a config file");
        drop(server);
        command.args(message[message.find("--maxmemory").unwrap()..].split_whitespace());
        let (_server, mut connection) = start_and_connect(&mut command, port, None, "DBSIZE");
        assert_eq!(redis::cmd("DBSIZE").query(&mut connection), Ok(1));
        assert_has_plan_settings(&mut connection, LARGE);
    }
}
