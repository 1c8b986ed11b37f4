//! `sentinel.sh`.

use super::join::start_joined_nodes;
use super::script::Script;
use super::{KEY_COUNT, PASSWORD, start_and_connect, start_node};
use harness::{Process, TestServer, first_server_binary, reserve_port, wait_until};

/// A Sentinel that `sentinel.sh` started.
pub struct Sentinel {
    pub process: Process,
    pub address: String,
    connection: redis::Connection,
}

impl Sentinel {
    pub fn start(script: &Script, primary: &TestServer) -> Self {
        let port = reserve_port().unwrap();
        let arguments = [
            &primary.address(),
            "--bind",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ];
        let (process, connection) = start_and_connect(
            &mut script.build_command(&arguments),
            port,
            Some(PASSWORD),
            "PING",
        );
        Self {
            process,
            address: format!("127.0.0.1:{port}"),
            connection,
        }
    }

    pub fn get_primary_port(&mut self) -> u16 {
        let mut command = redis::cmd("SENTINEL");
        command.arg(&["GET-MASTER-ADDR-BY-NAME", "idempotency"]);
        let (_host, port): (String, u16) = command.query(&mut self.connection).unwrap();
        port
    }

    /// Waits until the Sentinel could promote either of two replicas.
    pub fn wait_for_replicas(&mut self) {
        wait_until("the Sentinel knows both replicas", || {
            let replicas: Vec<std::collections::BTreeMap<String, String>> = redis::cmd("SENTINEL")
                .arg(&["REPLICAS", "idempotency"])
                .query(&mut self.connection)?;
            let ready = replicas.iter().filter(|replica| {
                replica["flags"] == "slave" && replica["master-link-status"] == "ok"
            });
            Ok(ready.count() == 2)
        })
        .unwrap();
    }
}

#[test]
fn sentinel_takes_a_corrected_address_and_then_keeps_its_state() {
    let binary = first_server_binary();
    let mut nodes = start_joined_nodes(&binary);
    let script = Script::new(&binary, "replicas=2", "sentinel");
    script.assert_fails(&[nodes[1].address()], "is not a primary");
    let wrong_server = start_node(&binary, "");
    assert_eq!(
        Sentinel::start(&script, &wrong_server).get_primary_port(),
        wrong_server.port
    );

    let mut sentinel = Sentinel::start(&script, &nodes[0]);
    sentinel.wait_for_replicas();
    assert_eq!(sentinel.get_primary_port(), nodes[0].port);
    drop(sentinel);

    // A Sentinel must start again even while its primary is down.
    nodes[0].kill();
    let mut sentinel = Sentinel::start(&script, &wrong_server);
    assert_eq!(sentinel.get_primary_port(), nodes[0].port);
    let output = std::fs::read_to_string(sentinel.process.log_path()).unwrap();
    assert!(
        output.contains(&format!("whose primary is {}", nodes[0].address())),
        "{output}"
    );
    nodes[0].crash_and_restart().unwrap();
    assert_eq!(nodes.each_ref().map(TestServer::count_keys), [KEY_COUNT; 3]);
}

#[test]
fn sentinel_refuses_a_password_that_it_would_save_wrongly() {
    for password in ["two words", "a\"quote", "it's"] {
        let script = Script::new(&first_server_binary(), "", "sentinel");
        let script = script.with_variable("REDISCLI_AUTH", password);
        script.assert_fails(&["127.0.0.1:1"], "space or a quote");
        assert!(!script.directory().join("sentinel.conf").exists());
    }
}
