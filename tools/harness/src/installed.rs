//! The server programs in `SERVER_BINARIES`.

use crate::TestServer;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, thread};

static BINARIES: LazyLock<Vec<(PathBuf, &str)>> = LazyLock::new(|| {
    let binaries = env::var("SERVER_BINARIES").expect("set SERVER_BINARIES, as ./dev test does");
    let identify = |binary: PathBuf| {
        let id = TestServer::identify(&binary).unwrap().server.id;
        (binary, id)
    };
    env::split_paths(&binaries).map(identify).collect()
});

/// Each server program, with its id in the planner.
pub fn list_server_binaries() -> Vec<(PathBuf, &'static str)> {
    BINARIES.clone()
}

/// Runs `test` for each server program and its id, side by side, since such tests mostly wait.
pub fn for_each_server(test: impl Fn(&Path, &'static str) + Sync) {
    thread::scope(|scope| {
        for (binary, id) in BINARIES.iter() {
            scope.spawn(|| test(binary, id));
        }
    });
}

/// A server program for a test that does not depend on the version.
pub fn first_server_binary() -> PathBuf {
    BINARIES[0].0.clone()
}
