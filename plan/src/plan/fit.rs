//! How much of a plan a given `maxmemory` holds.

use super::provision::EMPTY_SERVER_BYTES;
use super::{Plan, Provision, RequestRate, Traffic, Ttl};
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};

impl Plan {
    /// The longest TTL whose `maxmemory` is at most `limit_bytes`. The result is in whole hours,
    /// unless that would round below a TTL that matters: the plan's own, or `last_retry_ms`.
    pub(crate) fn find_longest_ttl(
        &self,
        limit_bytes: u64,
        last_retry_ms: Option<u64>,
    ) -> Option<Ttl> {
        let fits_traffic = self.create_fit_test(limit_bytes);
        let fits = |ttl| {
            fits_traffic(Traffic {
                ttl,
                ..self.traffic
            })
        };
        let find_in_steps = |step_ms| {
            let to_ttl = |count| Ttl::from_millis(count * step_ms);
            let max_count = Ttl::MAX.millis() / step_ms;
            to_ttl(find_largest(max_count, |count| {
                to_ttl(count).is_some_and(fits)
            }))
        };
        let covering_ttl = last_retry_ms.and_then(|time_ms| Ttl::from_millis(time_ms + 1));
        let lower_bound = [Some(self.traffic.ttl), covering_ttl]
            .into_iter()
            .flatten()
            .filter(|&ttl| fits(ttl))
            .max();
        let steps_ms: &[u64] = match Ttl::from_millis(HOUR_MS).is_some_and(fits) {
            true => &[HOUR_MS, MINUTE_MS, SECOND_MS],
            false => &[SECOND_MS],
        };
        let mut candidates = steps_ms
            .iter()
            .filter_map(|&step_ms| find_in_steps(step_ms));
        candidates
            .find(|&ttl| Some(ttl) >= lower_bound)
            .or(lower_bound)
    }

    /// The highest rate outside the peak whose `maxmemory` is at most `limit_bytes`. The result is
    /// in whole keys a minute, unless that would round below the plan's own rate.
    pub fn highest_rate(&self, limit_bytes: u64) -> Option<RequestRate> {
        let fits_traffic = self.create_fit_test(limit_bytes);
        let max_rate = self.traffic.peak_rate.unwrap_or(RequestRate::MAX);
        let fits = |rate| {
            rate <= max_rate
                && fits_traffic(Traffic {
                    rate,
                    ..self.traffic
                })
        };
        if fits(max_rate) {
            return Some(max_rate);
        }
        let find_per_period = |period_ms| {
            let to_rate = |keys| RequestRate::new(keys, period_ms);
            let max_keys = max_rate.keys_in(period_ms);
            to_rate(find_largest(max_keys, |keys| {
                to_rate(keys).is_some_and(fits)
            }))
        };
        let lower_bound = Some(self.traffic.rate).filter(|&rate| fits(rate));
        let mut candidates = [MINUTE_MS, DAY_MS].into_iter().filter_map(find_per_period);
        candidates
            .find(|&rate| Some(rate) >= lower_bound)
            .or(lower_bound)
    }

    fn create_fit_test(&self, limit_bytes: u64) -> impl Fn(Traffic) -> bool {
        let (footprint, deployment) = (self.footprint(), self.effective_deployment());
        move |traffic| {
            Provision::new(&traffic, &footprint, &deployment).maxmemory() <= limit_bytes.into()
        }
    }

    /// How many of the live keys would remain on evicting nodes with a `maxmemory` of `limit_bytes`.
    pub fn count_keys_held(&self, limit_bytes: u64) -> u64 {
        let (footprint, deployment) = (self.footprint(), self.effective_deployment());
        // Eviction leaves no margin, so none is subtracted.
        let free_bytes = limit_bytes.saturating_sub(EMPTY_SERVER_BYTES) * deployment.primaries();
        find_largest(self.traffic.live_keys(), |keys| {
            footprint.compute_used_bytes(&deployment, keys) <= free_bytes.into()
        })
    }
}

impl Traffic {
    /// The shortest time in which `keys` arrive, up to the TTL.
    pub(crate) fn find_arrival_time_ms(&self, keys: u64) -> u64 {
        let seconds = find_largest(self.ttl.millis() / SECOND_MS, |seconds| {
            self.keys_after(seconds * SECOND_MS) <= keys
        });
        seconds * SECOND_MS
    }
}

/// Binary search for the largest number up to `max` that satisfies a monotonic `predicate`, or 0.
pub(super) fn find_largest(max: u64, predicate: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, max);
    while low < high {
        let middle = (low + high).div_ceil(2);
        if predicate(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
