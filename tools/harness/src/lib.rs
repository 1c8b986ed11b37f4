//! Starts real servers, polls for conditions, and prints each process's log when a test fails.
//! `../js/` does the same for JavaScript.

mod installed;
mod port;
mod primaries;
mod process;
mod server;
pub mod traffic;

pub use installed::{first_server_binary, for_each_server, list_server_binaries};
pub use port::reserve_port;
pub use primaries::Primaries;
pub use process::Process;
pub use server::TestServer;

use std::time::{Duration, Instant};

/// The result of an operation on a server or a process.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Polls `condition` until it is true. `description` completes "timed out waiting until".
pub fn wait_until(description: &str, mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    while !condition()? {
        if Instant::now() > deadline {
            return Err(format!("timed out waiting until {description}").into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
