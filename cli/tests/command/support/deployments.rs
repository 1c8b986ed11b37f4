//! Replicas and Sentinels.

use super::stores::{SAFE_CONFIG, generate_day, restore_keys, start_server};
use harness::{TestServer, first_server_binary, wait_until};
use std::process::Command;

/// A primary with a day of keys, and replicas with these further settings.
pub fn start_replicated<const N: usize>(settings: [&str; N]) -> (TestServer, [TestServer; N]) {
    let primary = start_server([]);
    let replicas = settings.map(|extra| {
        primary.start_replica(&first_server_binary(), &format!("{SAFE_CONFIG}\n{extra}"))
    });
    primary.query::<()>(&["CONFIG", "REWRITE"]).unwrap();
    replicas.iter().for_each(wait_until_ready);
    restore_keys(&primary, 0, generate_day("idem:", 1000));
    (primary, replicas)
}

pub fn wait_until_ready(replica: &TestServer) {
    replica.wait_for_sync();
    wait_until("the replica has its append-only file", || {
        Ok(replica.info::<u8>("aof_rewrite_in_progress")?
            + replica.info::<u8>("aof_rewrite_scheduled")?
            == 0)
    })
    .unwrap();
}

/// A Sentinel that watches each of `primaries` under its name, and knows of `replicas` of the first.
pub fn start_sentinel(primaries: &[(&str, &TestServer)], replicas: usize) -> TestServer {
    let format_monitor = |(name, primary): &(&str, &TestServer)| {
        format!(
            "sentinel monitor {name} 127.0.0.1 {} 2\nsentinel down-after-milliseconds {name} 3000\n",
            primary.port
        )
    };
    let sentinel = TestServer::start_with_flags(
        &first_server_binary(),
        &primaries.iter().map(format_monitor).collect::<String>(),
        vec!["--sentinel".into()],
    )
    .unwrap();
    wait_until("the Sentinel knows the replicas", || {
        Ok(sentinel
            .query::<Vec<redis::Value>>(&["SENTINEL", "REPLICAS", primaries[0].0])?
            .len()
            == replicas)
    })
    .unwrap();
    sentinel
}

pub fn send_signal(server: &TestServer, signal: &str) {
    assert!(
        Command::new("bash")
            .args(["-c", &format!("kill {signal} {}", server.process_id())])
            .status()
            .unwrap()
            .success()
    );
}
