//! Times in seconds, the unit in which keys are observed. The plan's unit is milliseconds.

use idempotency_calculator::format::format_approximate_duration;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
use idempotency_plan::plan::Ttl;

pub const MINUTE_SECONDS: f64 = to_seconds(MINUTE_MS);
pub const HOUR_SECONDS: f64 = to_seconds(HOUR_MS);
pub const DAY_SECONDS: f64 = to_seconds(DAY_MS);

pub const fn to_seconds(millis: u64) -> f64 {
    millis as f64 / SECOND_MS as f64
}

pub fn to_millis(seconds: f64) -> u64 {
    (seconds * SECOND_MS as f64).round() as u64
}

/// Formats a TTL exactly, to the second.
pub fn format_ttl(seconds: f64) -> String {
    Ttl::format_duration(to_millis(seconds.round()))
}

/// Formats an estimated time in its largest unit.
pub fn format_estimate(seconds: f64) -> String {
    format_approximate_duration(to_millis(seconds.round()))
}
