//! The TTL that keys must have, and the short TTLs that are legitimate.

use crate::time::{HOUR_SECONDS, MINUTE_SECONDS, to_seconds};
use idempotency_plan::plan::Plan;
use idempotency_plan::retries::Retries;

/// Two readings of one TTL differ by up to this much, because idle times are whole seconds.
pub const TTL_TOLERANCE_SECONDS: f64 = 2.0;
/// A longer TTL is not taken for a claim's or a lock's, since a crash would block retries that long.
pub const MAX_CLAIM_TTL_SECONDS: f64 = HOUR_SECONDS;
/// The time that a payment is given to extend its claim or delete its lock.
pub const CLAIM_TIMEOUT_SECONDS: f64 = 20.0;
/// A TTL matches the plan's from this fraction of it, which allows for a late reading.
pub const MATCHING_TTL_FRACTION: f64 = 0.98;

/// What the user requires of a TTL. An infinite TTL stands for a key that never expires.
#[derive(Clone, Copy, Debug)]
pub struct TtlPolicy<'a> {
    pub retries: Option<&'a Retries>,
    pub plan: Option<&'a Plan>,
    /// The values of `--ignore-ttl`.
    pub ignored_ttls_seconds: &'a [f64],
}

impl TtlPolicy<'_> {
    pub fn last_retry_seconds(self) -> Option<f64> {
        Some(to_seconds(self.retries?.last_retry_ms()))
    }

    pub fn planned_ttl_seconds(self) -> Option<f64> {
        Some(to_seconds(self.plan?.traffic.ttl.millis()))
    }

    /// The age until which a key is needed: the last retry, or else the plan's TTL.
    pub fn required_age_seconds(self) -> Option<f64> {
        let planned = self.planned_ttl_seconds();
        self.last_retry_seconds()
            .or(planned.map(|ttl| ttl * MATCHING_TTL_FRACTION))
    }

    /// Whether a key that lives for `lifetime_seconds` outlasts [`Self::required_age_seconds`].
    pub fn covers_retries(self, lifetime_seconds: f64) -> bool {
        self.required_age_seconds()
            .is_none_or(|age| lifetime_seconds > age)
    }

    /// Whether `ttl_seconds` is finite, outlasts the retries and matches the plan.
    pub fn accepts(self, ttl_seconds: f64) -> bool {
        let matches_plan = self
            .planned_ttl_seconds()
            .is_none_or(|planned| ttl_seconds >= planned * MATCHING_TTL_FRACTION);
        ttl_seconds.is_finite() && self.covers_retries(ttl_seconds) && matches_plan
    }

    /// Whether `--ignore-ttl` names `ttl_seconds`, which a late reading or a quick retry can have lowered.
    pub fn ignores(self, ttl_seconds: f64) -> bool {
        let tolerance = -CLAIM_TIMEOUT_SECONDS..=TTL_TOLERANCE_SECONDS;
        (self.ignored_ttls_seconds.iter())
            .any(|ignored| tolerance.contains(&(ttl_seconds - ignored)))
    }

    /// The TTL to write: the plan's if it covers the retries, or else the one that they suggest.
    pub fn recommended_ttl_seconds(self) -> Option<f64> {
        let planned = self.planned_ttl_seconds();
        let suggested = self.retries.map(Retries::suggested_hours);
        planned
            .filter(|&ttl| self.covers_retries(ttl))
            .or(suggested.map(|hours| hours as f64 * HOUR_SECONDS))
    }
}

pub fn is_same_ttl(first_seconds: f64, second_seconds: f64) -> bool {
    first_seconds == second_seconds
        || (first_seconds - second_seconds).abs() <= TTL_TOLERANCE_SECONDS
}

/// Rounds a reading to the whole minute that it matches, or else to a whole second.
pub fn round_ttl(seconds: f64) -> f64 {
    let whole_minutes = (seconds / MINUTE_SECONDS).round() * MINUTE_SECONDS;
    if whole_minutes > 0.0 && is_same_ttl(whole_minutes, seconds) {
        whole_minutes
    } else {
        seconds.round().max(1.0)
    }
}
