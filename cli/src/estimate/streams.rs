//! Divides a pattern's keys into streams: the traffic of one TTL on one primary.

use super::clusters::{get_quantile, sort_values};
use super::history::History;
use super::lifetimes::{AgedKey, Lifetimes, may_be_claim};
use super::sizes::Sizes;
use super::tally::{MIN_SIGNIFICANT_KEYS, Tally};
use crate::observation::Observation;
use crate::policy::{MATCHING_TTL_FRACTION, TtlPolicy};
use crate::time::{DAY_SECONDS, MINUTE_SECONDS, to_seconds};
use idempotency_plan::plan::Ttl;
use std::collections::BTreeMap;

pub struct Stream {
    pub shard_index: usize,
    pub is_selected: bool,
    /// Whether each key is a request, and not a lock, an ignored key or a companion key.
    pub counts_requests: bool,
    /// Infinite for no TTL.
    pub ttl_seconds: f64,
    pub keys: History,
    pub bytes: History,
    /// The result of [`History::compute_bound`] for `bytes`.
    pub bound_bytes: Tally,
    /// The result of [`History::detect_surge`] for `bytes`.
    pub surge_bytes_per_second: Option<Tally>,
}

impl Stream {
    /// The TTL, or the longest TTL of a plan for keys that have none.
    pub fn retention_seconds(&self) -> f64 {
        limit_retention(self.ttl_seconds)
    }

    pub fn covers_a_day(&self) -> bool {
        self.bytes.span_seconds() >= DAY_SECONDS * MATCHING_TTL_FRACTION
    }

    pub fn mean_key_bytes(&self) -> f64 {
        (self.bytes.total().sum / self.keys.total().sum).max(1.0)
    }

    /// The keys a second in the last day. A shorter TTL has already removed the older keys.
    pub fn compute_key_rate(&self) -> Tally {
        self.keys.compute_rate(self.ttl_seconds.min(DAY_SECONDS))
    }

    /// The bytes a second. Keys that span under a minute can be one burst, so they count as steady.
    pub fn compute_average_rate(&self) -> Tally {
        match self.bytes.span_seconds() {
            ..MINUTE_SECONDS => self.bytes.total() * self.retention_seconds().recip(),
            span_seconds => self.bytes.compute_rate(span_seconds),
        }
    }

    pub fn compute_current_rate(&self) -> Tally {
        self.surge_bytes_per_second
            .unwrap_or_else(|| self.compute_average_rate())
    }

    /// The bytes of the bound, or of the surge if that continues for one TTL.
    pub fn compute_peak_bytes(&self) -> f64 {
        let surge = self.surge_bytes_per_second.unwrap_or_default();
        self.bound_bytes
            .sum
            .max(surge.sum * self.retention_seconds())
    }
}

fn limit_retention(ttl_seconds: f64) -> f64 {
    if ttl_seconds.is_finite() {
        ttl_seconds
    } else {
        to_seconds(Ttl::MAX.millis())
    }
}

/// The time that `keys` cover. A stray key with a shorter TTL seems old, so the oldest ages count
/// only as far as an idle time or the bulk of the keys confirms them.
fn measure_span_seconds(keys: &[&AgedKey]) -> f64 {
    let ages = sort_values(keys.iter().map(|aged| aged.age_seconds));
    let longest_idle = keys
        .iter()
        .filter_map(|aged| aged.key.idle_seconds)
        .fold(0.0, f64::max);
    let bulk = get_quantile(&ages, MATCHING_TTL_FRACTION) / MATCHING_TTL_FRACTION;
    (longest_idle + 1.0)
        .max(bulk)
        .min(get_quantile(&ages, 1.0))
        .max(1.0)
}

/// Whether `keys` arrived within a minute, or stopped longer ago than they took, as after a repair.
fn is_single_batch(keys: &[&AgedKey]) -> bool {
    let ages = keys.iter().map(|aged| aged.age_seconds);
    let newest_seconds = ages.clone().fold(f64::INFINITY, f64::min);
    ages.fold(0.0, f64::max) - newest_seconds < newest_seconds.max(MINUTE_SECONDS)
}

pub fn build_streams(
    observation: &Observation,
    sizes: &[Sizes],
    pattern_index: usize,
    lifetimes: &Lifetimes,
    policy: TtlPolicy,
) -> Vec<Stream> {
    let pattern = &observation.patterns[pattern_index];
    // The keys of a superseded TTL are the earlier history of the longest current TTL.
    let successor = (lifetimes.groups.iter())
        .rposition(|group| group.is_current && group.ttl_seconds.is_finite());
    let mut members: BTreeMap<(usize, usize), Vec<&AgedKey>> = BTreeMap::new();
    for aged in &lifetimes.keys {
        if let Some(index) = aged.group_index {
            let target = successor
                .filter(|_| !lifetimes.groups[index].is_current)
                .unwrap_or(index);
            members
                .entry((aged.key.shard_index, target))
                .or_default()
                .push(aged);
        }
    }
    let build_stream = |((shard_index, group_index), mut keys): ((usize, usize), Vec<&AgedKey>)| {
        let ttl_seconds = lifetimes.groups[group_index].ttl_seconds;
        // A key with no TTL shows only its last use, so other data's growth cannot be measured.
        if ttl_seconds.is_infinite()
            && !(pattern.is_selected && keys.iter().any(|aged| aged.shows_lifetime()))
        {
            return None;
        }
        // Too few keys give no usable rate, so their number is taken to be steady.
        let has_rate = keys.len() >= MIN_SIGNIFICANT_KEYS;
        // A batch of the largest pattern is a new store's only evidence, so it counts as a rate.
        let is_batch = pattern_index > 0 && is_single_batch(&keys);
        let span_seconds = match (has_rate, is_batch) {
            (false, _) => limit_retention(ttl_seconds),
            (true, false) => measure_span_seconds(&keys),
            (true, true) => measure_span_seconds(&keys).max(ttl_seconds.min(DAY_SECONDS)),
        };
        keys.retain(|aged| !has_rate || aged.age_seconds <= span_seconds);
        let build_history = |get_amount: &dyn Fn(&AgedKey) -> f64| {
            let arrivals = keys
                .iter()
                .map(|aged| (aged.age_seconds, aged.key.weight * get_amount(aged)));
            History::new(arrivals.collect(), span_seconds)
        };
        let bytes =
            build_history(&|aged| sizes[shard_index].compute_key_bytes(observation, aged.key));
        // The largest pattern holds the records, however new its keys are.
        let holds_locks = pattern_index > 0 && keys.iter().all(|aged| may_be_claim(aged.key));
        Some(Stream {
            shard_index,
            is_selected: pattern.is_selected,
            counts_requests: pattern.is_selected
                && !pattern.is_companion
                && !holds_locks
                && !policy.ignores(ttl_seconds),
            ttl_seconds,
            keys: build_history(&|_| 1.0),
            bound_bytes: if has_rate {
                bytes.compute_bound(limit_retention(ttl_seconds))
            } else {
                bytes.total()
            },
            surge_bytes_per_second: (has_rate && !is_batch)
                .then(|| bytes.detect_surge())
                .flatten(),
            bytes,
        })
    };
    members.into_iter().filter_map(build_stream).collect()
}
