//! One node's memory over time, from an empty store through a TTL and a day.

use super::Plan;
use idempotency_calculator::units::DAY_MS;
use std::iter::successors;

/// Evenly spaced samples, which show where the hash tables double.
const STEPS: u64 = 24;
/// Before this many last days, a day's rise and fall is too small to draw.
const DETAILED_DAYS: u64 = 8;

/// What the chart draws. Times are milliseconds from the first key, at the start of a peak.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// Times in order, each with the bytes that one node's live keys use then.
    pub points: Vec<(u64, u128)>,
    /// When the first key expires.
    pub ttl_ms: u64,
    /// A day after that.
    pub end_ms: u64,
    /// The recommended `maxmemory`.
    pub maxmemory: u128,
}

impl Plan {
    /// The plan's memory over time.
    pub fn curve(&self) -> Curve {
        let (traffic, footprint, deployment) =
            (self.traffic, self.footprint(), self.effective_deployment());
        let (ttl_ms, peak_ms) = (traffic.ttl.millis(), traffic.peak_length.millis());
        let end_ms = ttl_ms + DAY_MS;
        let mut times_ms: Vec<u64> = (0..=STEPS).map(|step| end_ms * step / STEPS).collect();
        times_ms.extend([ttl_ms, ttl_ms + peak_ms]);
        let last_day = end_ms / DAY_MS;
        for day in last_day.saturating_sub(DETAILED_DAYS)..=last_day {
            times_ms.extend([day * DAY_MS, day * DAY_MS + peak_ms]);
        }
        let find_next = |&now: &u64| {
            times_ms
                .iter()
                .copied()
                .filter(|&time_ms| time_ms > now)
                .min()
        };
        let in_order = successors(Some(0), find_next).take_while(|&time_ms| time_ms <= end_ms);
        let compute_point = |time_ms: u64| {
            let expired = traffic.keys_after(time_ms.saturating_sub(ttl_ms));
            let live =
                footprint.compute_used_bytes(&deployment, traffic.keys_after(time_ms) - expired);
            let non_expiring_bytes = u128::from(expired) * u128::from(footprint.non_expiring_bytes);
            (
                time_ms,
                live / u128::from(deployment.primaries()) + non_expiring_bytes,
            )
        };
        Curve {
            points: in_order.map(compute_point).collect(),
            ttl_ms,
            end_ms,
            maxmemory: self.provision().maxmemory(),
        }
    }
}
