//! `join.sh` and `failover.sh`, for a cluster.

use super::script::Script;
use super::{KEY_COUNT, add_keys, list_addresses, read_all_settings, start_node};
use harness::{TestServer, first_server_binary, for_each_server, list_server_binaries, wait_until};
use std::path::Path;

fn start_nodes(binary: &Path, query: &str, count: usize) -> Vec<TestServer> {
    (0..count).map(|_| start_node(binary, query)).collect()
}

fn is_primary(node: &TestServer) -> bool {
    node.info::<String>("role").unwrap() == "master"
}

fn count_keys(nodes: &[TestServer]) -> u64 {
    let primaries = nodes.iter().filter(|node| is_primary(node));
    primaries.map(TestServer::count_keys).sum()
}

/// Offers each key to every node, so that exactly its slot's primary takes it.
fn add_cluster_keys(nodes: &[TestServer], prefix: &str) {
    let mut pipeline = redis::pipe();
    for index in 0..KEY_COUNT {
        pipeline.set(format!("{prefix}:{index}"), index);
    }
    for node in nodes {
        _ = pipeline.exec(&mut node.connect().unwrap());
    }
}

#[test]
fn cluster_keeps_its_keys_through_repeated_joins_and_failovers() {
    for_each_server(|binary, id| {
        let query = format!("server={id}&shards=3");
        let mut nodes = start_nodes(binary, &query, 6);
        let addresses = list_addresses(&nodes);
        let [join, failover] = ["join", "failover"].map(|id| Script::new(binary, &query, id));
        join.assert_succeeds(&addresses);
        add_cluster_keys(&nodes, "first");
        join.assert_succeeds(&addresses);
        assert_eq!(count_keys(&nodes), KEY_COUNT, "{id}");

        let replicas: Vec<_> = (0..6).filter(|&index| !is_primary(&nodes[index])).collect();
        assert_eq!(replicas.len(), 3);
        failover.assert_succeeds(&[&addresses[replicas[0]]]);
        let output = failover.assert_succeeds(&[&addresses[replicas[0]]]);
        assert!(output.contains("already a primary"), "{output}");
        failover.run_interrupted(&[&addresses[replicas[1]]], "CLUSTER FAILOVER");
        wait_until("the replica is promoted", || {
            Ok(is_primary(&nodes[replicas[1]]))
        })
        .unwrap();
        wait_until("the old primary steps down", || {
            Ok(nodes.iter().filter(|node| is_primary(node)).count() == 3)
        })
        .unwrap();
        join.assert_succeeds(&addresses);
        add_cluster_keys(&nodes, "second");
        assert_eq!(count_keys(&nodes), 2 * KEY_COUNT, "{id}");

        // With two primaries down, the cluster cannot promote the last replica by itself.
        let primary_port: u16 = nodes[replicas[2]].info("master_port").unwrap();
        let primary_index = nodes
            .iter()
            .position(|node| node.port == primary_port)
            .unwrap();
        for index in [replicas[0], primary_index] {
            nodes[index].kill();
        }
        failover.assert_fails(&[&addresses[replicas[2]]], "has no link to its primary");
        join.assert_fails(&addresses, "cannot be reached");
    });
}

#[test]
fn cluster_join_names_the_node_that_has_keys_and_changes_nothing() {
    const QUERY: &str = "shards=3&replicas=0";
    for (binary, id) in list_server_binaries() {
        let query = format!("server={id}&{QUERY}");
        let mut nodes = start_nodes(&binary, &query, 2);
        nodes.insert(0, start_node(&binary, "replicas=0"));
        add_keys(&nodes[0]);
        let (script, addresses) = (Script::new(&binary, &query, "join"), list_addresses(&nodes));
        script.assert_fails(
            &addresses,
            &format!("{} is not in cluster mode", addresses[0]),
        );

        let config = std::fs::read_to_string(nodes[1].directory().join("conf")).unwrap();
        let cluster_lines: Vec<_> = config
            .lines()
            .filter(|line| line.starts_with("cluster-"))
            .collect();
        nodes[0].append_config(&cluster_lines.join("\n"));
        nodes[0].crash_and_restart().unwrap();
        let settings = read_all_settings(&nodes);
        script.assert_fails(&addresses, &format!("{} has keys", addresses[0]));
        assert_eq!(read_all_settings(&nodes), settings);
        assert_eq!(nodes[0].count_keys(), KEY_COUNT);
    }
}

#[test]
fn interrupted_cluster_join_can_be_run_again_and_takes_no_node_of_another_cluster() {
    const QUERY: &str = "shards=3&replicas=0";
    let binary = first_server_binary();
    let nodes = start_nodes(&binary, QUERY, 4);
    let (script, addresses) = (Script::new(&binary, QUERY, "join"), list_addresses(&nodes));
    script.run_interrupted(&addresses[..3], "CLUSTER RESET");
    // As `redis-cli --cluster create` leaves a node when it is stopped halfway.
    nodes[0]
        .query::<()>(&["CLUSTER", "ADDSLOTSRANGE", "0", "5460"])
        .unwrap();
    script.assert_succeeds(&addresses[..3]);

    script.assert_fails(&addresses[1..], "belongs to a cluster with other nodes");
    add_cluster_keys(&nodes, "key");
    assert_eq!(count_keys(&nodes), KEY_COUNT);
}
