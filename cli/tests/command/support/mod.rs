//! Runs the command, and builds stores and traffic for it to read.

mod assertions;
mod command;
pub mod deployments;
pub mod proxy;
pub mod stores;
pub mod traffic;

pub use assertions::{assert_finding, assert_near, assert_single_error, assert_verdict, list_ids};
pub use command::{
    Output, build_command, build_shell, capture_output, check_live, check_stored, get_documented,
    get_planned_bytes, run_command, run_json,
};

use harness::list_server_binaries;
use std::path::Path;
use std::thread;

pub const MINUTE_SECONDS: f64 = 60.0;
pub const HOUR_SECONDS: f64 = 60.0 * MINUTE_SECONDS;
pub const DAY_SECONDS: f64 = 24.0 * HOUR_SECONDS;
/// The TTL that `--retries stripe` suggests.
pub const LONG_TTL_SECONDS: f64 = 90.0 * HOUR_SECONDS;
pub const STRIPE: &[&str] = &["--retries", "stripe"];
/// A schedule of 4 hours, which a TTL of a day covers.
pub const SHOPIFY: &[&str] = &["--retries", "shopify"];

/// A test that takes a server's binary.
pub type Case = fn(&Path);

/// Runs each of `cases` on one Redis and one Valkey, all at once, since they mostly wait.
pub fn run_on_each_product(cases: &[Case]) {
    let mut servers = list_server_binaries();
    servers.dedup_by_key(|(_, id)| id.split('-').next());
    thread::scope(|scope| {
        for (index, case) in cases.iter().enumerate() {
            for (binary, id) in &servers {
                let builder = thread::Builder::new().name(format!("case {index} on {id}"));
                builder.spawn_scoped(scope, || case(binary)).unwrap();
            }
        }
    });
}
