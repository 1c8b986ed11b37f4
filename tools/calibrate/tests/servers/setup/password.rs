//! `password.sh`.

use super::script::Script;
use super::{KEY_COUNT, PASSWORD, add_keys, list_addresses, read_all_settings};
use harness::{TestServer, list_server_binaries, wait_until};

#[test]
fn password_locks_running_nodes_and_refuses_no_prepared_client() {
    for (binary, _) in list_server_binaries() {
        let primary = TestServer::start(&binary, "appendonly yes\nappendfsync always").unwrap();
        add_keys(&primary);
        let replica = primary.start_replica(&binary, "");
        replica.wait_for_sync();
        let mut nodes = [primary, replica];
        let (settings, addresses) = (read_all_settings(&nodes), list_addresses(&nodes));
        Script::new(&binary, "", "join")
            .assert_fails(&addresses, "has no password. Run password.sh");

        let script = Script::new(&binary, "", "password-script");
        let _client = nodes[0].connect().unwrap();
        script.assert_fails(&addresses, "has clients");
        assert_eq!(read_all_settings(&nodes), settings);

        // From here on, every connection logs in as the script's message says.
        nodes
            .iter_mut()
            .for_each(|node| node.use_password(PASSWORD));
        let arguments = [vec!["--clients-have-password".into()], addresses].concat();
        for redis_command in ["masterauth", "requirepass"] {
            script.run_interrupted(&arguments, redis_command);
            add_keys(&nodes[0]);
        }
        script.assert_succeeds(&arguments);
        script.assert_succeeds(&arguments[1..]);

        for node in &mut nodes {
            node.crash_and_restart().unwrap();
            let mut anonymous = redis::Client::open(node.url()).unwrap();
            let refusal = redis::cmd("DBSIZE").exec(&mut anonymous).unwrap_err();
            assert_eq!(refusal.code(), Some("NOAUTH"));
        }
        nodes[1].wait_for_sync();
        wait_until("both nodes have every key", || {
            Ok(nodes.iter().all(|node| node.count_keys() == 3 * KEY_COUNT))
        })
        .unwrap();
    }
}
