//! `failover.sh`, with Sentinel.

use super::join::start_joined_nodes;
use super::script::Script;
use super::sentinel::Sentinel;
use super::{KEY_COUNT, add_keys};
use harness::{TestServer, first_server_binary, for_each_server, list_server_binaries, wait_until};
use std::path::Path;
use std::thread;

/// One Sentinel is no majority, so it cannot take a slow machine for a reason to fail over.
fn start_store(binary: &Path, server_id: &str) -> ([TestServer; 3], Sentinel, [Script; 2]) {
    let nodes = start_joined_nodes(binary);
    let query = format!("server={server_id}&replicas=2");
    let scripts = ["sentinel", "failover"].map(|id| Script::new(binary, &query, id));
    let mut sentinel = Sentinel::start(&scripts[0], &nodes[0]);
    sentinel.wait_for_replicas();
    (nodes, sentinel, scripts)
}

/// Writes keys until `primary` refuses one, and returns how many it acknowledged.
fn write_until_refused(primary: &TestServer, prefix: &str) -> u64 {
    let mut connection = primary.connect().unwrap();
    let write = |index: &u64| {
        thread::sleep(std::time::Duration::from_millis(2));
        let key = format!("{prefix}:{index}");
        redis::cmd("SET")
            .arg((key, index))
            .exec(&mut connection)
            .is_ok()
    };
    (0..30_000).take_while(write).count() as u64
}

#[test]
fn failover_loses_no_acknowledged_write_even_when_interrupted() {
    for_each_server(|binary, id| {
        let (nodes, mut sentinel, [_sentinel_script, script]) = start_store(binary, id);
        let (mut expected_count, address) = (KEY_COUNT, sentinel.address.clone());
        let find_node = |port| nodes.iter().find(|node| node.port == port).unwrap();
        for is_interrupted in [false, true] {
            let old_primary = find_node(sentinel.get_primary_port());
            expected_count += thread::scope(|scope| {
                let writer =
                    scope.spawn(|| write_until_refused(old_primary, &old_primary.address()));
                if is_interrupted {
                    let output = script.run_interrupted(&[&address], "SENTINEL FAILOVER");
                    assert!(output.status.success(), "{output:?}");
                } else {
                    script.assert_succeeds(&[&address]);
                }
                writer.join().unwrap()
            });
            let new_primary = find_node(sentinel.get_primary_port());
            assert_ne!(new_primary.port, old_primary.port);
            assert_eq!(new_primary.count_keys(), expected_count, "{id}");
            sentinel.wait_for_replicas();
        }
    });
}

#[test]
fn failover_that_cannot_start_leaves_writes_flowing() {
    let (_, server_id) = list_server_binaries()[0];
    let (mut nodes, mut sentinel, [_sentinel_script, script]) =
        start_store(&first_server_binary(), server_id);
    let address = [sentinel.address.clone()];
    let count_unpause_calls = |primary: &TestServer| {
        let statistics: String = primary.query(&["INFO", "commandstats"]).unwrap();
        let (_, rest) = statistics.split_once("unpause:calls=").unwrap();
        rest.split(',').next().unwrap().to_owned()
    };
    script.assert_fails(&[nodes[0].address()], "is not a Sentinel");
    script.run_interrupted(&address, "CLIENT PAUSE");
    assert_eq!(count_unpause_calls(&nodes[0]), "1");

    nodes[1].send_signal("STOP");
    add_keys(&nodes[0]);
    script.assert_fails(
        &address,
        "A replica is behind the primary.\nNo failover was started.",
    );
    assert_eq!(count_unpause_calls(&nodes[0]), "2");

    nodes[1].kill();
    wait_until("the primary misses the replica", || {
        Ok(nodes[0].info::<u64>("connected_slaves")? == 1)
    })
    .unwrap();
    script.assert_fails(&address, "is missing a replica");
    assert_eq!(sentinel.get_primary_port(), nodes[0].port);

    sentinel.process.kill();
    script.assert_fails(&address, &format!("{} cannot be reached", address[0]));
    add_keys(&nodes[0]);
    assert_eq!(nodes[0].count_keys(), 3 * KEY_COUNT);
}
