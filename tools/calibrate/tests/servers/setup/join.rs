//! `join.sh`, for a primary and its replicas.

use super::script::Script;
use super::{KEY_COUNT, add_keys, get_setting, list_addresses, read_all_settings, start_node};
use harness::{TestServer, first_server_binary, list_server_binaries, wait_until};
use std::path::Path;

const QUERY: &str = "replicas=2";

/// A primary with keys, and two empty nodes.
fn start_nodes(binary: &Path) -> [TestServer; 3] {
    let nodes = [(); 3].map(|()| start_node(binary, QUERY));
    add_keys(&nodes[0]);
    nodes
}

/// A primary with keys, and its two replicas.
pub fn start_joined_nodes(binary: &Path) -> [TestServer; 3] {
    let nodes = start_nodes(binary);
    Script::new(binary, QUERY, "join").assert_succeeds(&list_addresses(&nodes));
    nodes
}

fn count_keys(nodes: &[TestServer; 3]) -> [u64; 3] {
    nodes.each_ref().map(TestServer::count_keys)
}

#[test]
fn join_copies_the_keys_and_its_settings_survive_a_restart() {
    for (binary, _) in list_server_binaries() {
        let mut nodes = start_joined_nodes(&binary);
        Script::new(&binary, QUERY, "join").assert_succeeds(&list_addresses(&nodes));
        assert_eq!(count_keys(&nodes), [KEY_COUNT; 3]);

        nodes.iter_mut().for_each(TestServer::kill);
        nodes[0].crash_and_restart().unwrap();
        let refusal = nodes[0].query::<()>(&["SET", "key", "1"]).unwrap_err();
        assert!(refusal.to_string().contains("NOREPLICAS"), "{refusal}");
        nodes[1].crash_and_restart().unwrap();
        wait_until("writes resume", || {
            Ok(nodes[0].query::<()>(&["SET", "key", "1"]).is_ok())
        })
        .unwrap();
        assert_eq!(nodes[0].count_keys(), KEY_COUNT + 1);
    }
}

#[test]
fn join_refuses_wrong_addresses_before_any_change() {
    let binary = first_server_binary();
    let nodes = start_nodes(&binary);
    let settings = read_all_settings(&nodes);
    let [a, b, c] = nodes.each_ref().map(TestServer::address);
    let alias = format!("localhost:{}", nodes[0].port);
    let cluster_node = start_node(&binary, "shards=3");
    let volatile_node = start_node(&binary, QUERY);
    volatile_node
        .query::<()>(&["CONFIG", "SET", "appendonly", "no"])
        .unwrap();
    let script = Script::new(&binary, QUERY, "join");
    for (addresses, cause) in [
        (vec![&a, &b], "every node: 3 in all".into()),
        (
            vec![&a, &alias, &b],
            format!("{a} and {alias} are the same server"),
        ),
        (vec![&a, &b, &b], format!("{b} and {b} are the same server")),
        (vec![&b, &a, &c], format!("would erase the keys on {a}")),
        (
            vec![&a, &b, &cluster_node.address()],
            "is in cluster mode".into(),
        ),
        (
            vec![&a, &b, &volatile_node.address()],
            "Run apply.sh first".into(),
        ),
    ] {
        script.assert_fails(&addresses, &cause);
    }
    assert_eq!(read_all_settings(&nodes), settings);
    assert_eq!(count_keys(&nodes), [KEY_COUNT, 0, 0]);

    script.assert_succeeds(&[&a, &b, &c]);
    script.assert_fails(&[&b, &a, &c], "is not a primary");
}

#[test]
fn interrupted_join_leaves_writes_flowing_and_can_be_run_again() {
    let binary = first_server_binary();
    let nodes = start_nodes(&binary);
    let (script, addresses) = (Script::new(&binary, QUERY, "join"), list_addresses(&nodes));
    for redis_command in ["masterauth", "REPLICAOF", "min-replicas-to-write"] {
        script.run_interrupted(&addresses, redis_command);
        add_keys(&nodes[0]);
    }
    script.assert_succeeds(&addresses);
    wait_until("every node has every key", || {
        Ok(count_keys(&nodes) == [4 * KEY_COUNT; 3])
    })
    .unwrap();
}

#[test]
fn join_times_out_on_a_replica_that_cannot_sync_and_sets_no_guard() {
    let binary = first_server_binary();
    for (command, timeout_name, cause) in [
        (
            "ACL SETUSER default -psync -sync",
            "CONNECT_TIMEOUT_S",
            "No connection to the primary",
        ),
        (
            "CONFIG SET rdb-key-save-delay 1000000",
            "SYNC_TIMEOUT_S",
            "No complete sync",
        ),
    ] {
        let nodes = start_nodes(&binary);
        nodes[0]
            .query::<()>(&command.split(' ').collect::<Vec<_>>())
            .unwrap();
        let script = Script::new(&binary, QUERY, "join").with_variable(timeout_name, "0");
        let message = script.assert_fails(&list_addresses(&nodes), cause);
        assert!(message.contains(&nodes[1].address()), "{message}");
        assert_eq!(
            get_setting(&mut nodes[0].connect().unwrap(), "min-replicas-to-write"),
            "0"
        );
        assert_eq!(nodes[0].count_keys(), KEY_COUNT);
        // Unlike a kill, this also stops the process that sends the snapshot.
        _ = nodes[0].query::<()>(&["SHUTDOWN", "NOSAVE", "FORCE"]);
    }
}
