//! How many expired keys a server still holds, since it finds them by sampling.

use super::EffectiveDeployment;
use idempotency_calculator::units::{MINUTE_MS, SECOND_MS};

/// A server's default `active-expire-effort`.
pub const DEFAULT_EFFORT: u64 = 1;
/// The highest `active-expire-effort`, which the plan sets where it can.
pub const HIGHEST_EFFORT: u64 = 10;

impl EffectiveDeployment {
    /// The `active-expire-effort` that the plan is sized for.
    pub fn expire_effort(&self) -> u64 {
        match self.host.service.is_none()
            || self
                .host
                .catalog()
                .is_some_and(|catalog| catalog.has_expire_effort)
        {
            true => HIGHEST_EFFORT,
            false => DEFAULT_EFFORT,
        }
    }
}

/// The most expired keys that a server holds at once, beside `live` ones that come at `per_minute`.
/// Any `effort` but the highest gets the allowance of the default.
///
/// A server samples a fixed number of keys a minute, so the expired share is linear in a low rate.
/// Sampling then continues while a batch has many expired keys, so the share is logarithmic in a
/// high rate. The cycle runs ten times a second, which matters to TTLs of seconds.
pub fn estimate_expired_keys(live: u64, per_minute: u64, effort: u64) -> u64 {
    let (linear_limit, share_per_doubling) = match effort {
        HIGHEST_EFFORT => (500, 150.0),
        _ => (2000, 600.0),
    };
    let doublings = (per_minute as f64 / 10_000.0).max(1.0).log2();
    let basis_points =
        (50 + per_minute / 2).min(linear_limit) + (share_per_doubling * doublings) as u64;
    (live * basis_points).div_ceil(10_000) + per_minute.div_ceil(MINUTE_MS / SECOND_MS)
}
