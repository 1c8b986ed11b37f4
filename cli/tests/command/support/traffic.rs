//! Live writes during a check.

use super::stores::generate_name;
use harness::TestServer;
use redis::Cmd;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// Gives each period of traffic its own names.
static NEXT_RUN: AtomicU64 = AtomicU64::new(1);

/// One request of the live traffic.
#[derive(Clone, Copy)]
pub struct Request {
    pub index: u64,
    run: u64,
}

impl Request {
    pub fn build_name(self, prefix: &str) -> String {
        generate_name(prefix, (self.run << 32) + self.index)
    }

    /// The request that came `count` requests before this one.
    pub fn find_earlier(self, count: u64) -> Option<Self> {
        Some(Self {
            index: self.index.checked_sub(count)?,
            ..self
        })
    }

    /// Stores a response under `idem:`.
    pub fn build_write(self, ttl_seconds: f64) -> Cmd {
        Cmd::set_ex(
            self.build_name("idem:"),
            "r".repeat(200),
            ttl_seconds as u64,
        )
    }
}

/// Runs `task` while `per_minute` requests arrive. Asserts that some node accepts every command.
pub fn run_with_traffic<Output: Send>(
    nodes: &[TestServer],
    per_minute: f64,
    build_commands: impl Fn(Request) -> Vec<Cmd>,
    task: impl FnOnce() -> Output + Send,
) -> Output {
    let mut connections: Vec<_> = nodes.iter().map(|node| node.connect().unwrap()).collect();
    let (run, start) = (NEXT_RUN.fetch_add(1, Ordering::Relaxed), Instant::now());
    thread::scope(|scope| {
        let task = scope.spawn(task);
        for index in (0..).take_while(|_| !task.is_finished()) {
            for command in build_commands(Request { index, run }) {
                let is_accepted = connections
                    .iter_mut()
                    .any(|connection| command.exec(connection).is_ok());
                assert!(is_accepted, "request {index} was refused");
            }
            let next = start + Duration::from_secs_f64((index + 1) as f64 * 60.0 / per_minute);
            while Instant::now() < next && !task.is_finished() {
                thread::sleep(Duration::from_millis(10));
            }
        }
        task.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
