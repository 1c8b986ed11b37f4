//! The setup files, run as they are printed, on real servers that hold keys.

mod apply;
mod cluster;
mod failover;
mod join;
mod new_server;
mod password;
mod script;
mod sentinel;

use crate::support::{get_result, parse_form, parse_plan};
use harness::traffic::generate_requests;
use harness::{Process, TestServer, wait_until};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// Large enough to set every limit that a plan can, and small enough for a test machine.
const LARGE: &str = "rate=5000/s&hours=4m&response-bytes=2KB&connections=9001";
/// With characters that a shell or a config file treats specially.
const PASSWORD: &str = r"p\a$s`w#rd*";
const KEY_COUNT: u64 = 3000;

fn get_listing(query: &str, id: &str) -> String {
    get_result(&parse_form(query), id).unwrap()
}

/// Starts an empty node from the plan's `redis.conf`, with [`PASSWORD`].
fn start_node(binary: &Path, query: &str) -> TestServer {
    let server_id = TestServer::identify(binary).unwrap().server.id;
    let config = get_listing(&format!("server={server_id}&{query}"), "config")
        .replace(
            "# requirepass PASSWORD_WITHOUT_SPACES_OR_QUOTES",
            &format!("requirepass {PASSWORD}"),
        )
        .replace(
            "# cluster-bus-port-protected-mode",
            "cluster-bus-port-protected-mode",
        );
    let config = config + "repl-diskless-sync-delay 0";
    let mut node = TestServer::start(binary, &config).unwrap();
    node.use_password(PASSWORD);
    node
}

fn add_keys(server: &TestServer) {
    let first_index = server.count_keys();
    let writes = generate_requests(first_index..first_index + KEY_COUNT, 36, 164);
    server.write_keys(writes).unwrap();
}

fn list_addresses(nodes: &[TestServer]) -> Vec<String> {
    nodes.iter().map(TestServer::address).collect()
}

/// Every setting of each server, to show that a script changed nothing.
fn read_all_settings(servers: &[TestServer]) -> Vec<BTreeMap<String, String>> {
    let read = |server: &TestServer| server.query(&["CONFIG", "GET", "*"]).unwrap();
    servers.iter().map(read).collect()
}

fn get_setting(connection: &mut redis::Connection, name: &str) -> String {
    let reply = redis::cmd("CONFIG").arg(&["GET", name]).query(connection);
    reply.map(|(_, value): (String, String)| value).unwrap()
}

fn assert_has_plan_settings(connection: &mut redis::Connection, query: &str) {
    let maxmemory = parse_plan(query).provision().maxmemory().to_string();
    for (name, value) in [
        ("maxmemory", &*maxmemory),
        ("maxmemory-policy", "noeviction"),
        ("active-expire-effort", "10"),
        ("appendonly", "yes"),
        ("appendfsync", "always"),
    ] {
        assert_eq!(get_setting(connection, name), value, "{query}");
    }
}

/// Runs `command`, and connects to `port` once the server there answers `probe`.
fn start_and_connect(
    command: &mut Command,
    port: u16,
    password: Option<&str>,
    probe: &str,
) -> (Process, redis::Connection) {
    let mut process = Process::spawn(command).unwrap();
    let client = redis::Client::open(("127.0.0.1", port)).unwrap();
    let connect = || {
        let mut connection = client.get_connection()?;
        if let Some(password) = password {
            redis::cmd("AUTH").arg(password).exec(&mut connection)?;
        }
        redis::cmd(probe).exec(&mut connection)?;
        redis::RedisResult::Ok(connection)
    };
    wait_until("the server answers", || {
        process.ensure_running()?;
        Ok(connect().is_ok())
    })
    .unwrap();
    (process, connect().unwrap())
}
