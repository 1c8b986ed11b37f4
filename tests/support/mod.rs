//! What the Rust tests share.

#![allow(dead_code, reason = "each test program uses its own part of this")]

use idempotency_calculator::formula::{Estimate, Hours, Rate};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn load(hours: u64, rate: u64) -> Estimate {
    Estimate::new(Hours::new(hours).unwrap(), Rate::new(rate).unwrap())
}
