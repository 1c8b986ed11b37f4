//! One primary's memory, as a function of the bytes that each stream holds.

use super::sizes::{Sizes, compute_table_bytes};
use super::streams::Stream;
use crate::observation::Observation;
use crate::time::{MINUTE_SECONDS, to_seconds};
use idempotency_plan::plan::{DEFAULT_EFFORT, Ttl, estimate_expired_keys};

/// The resolution of the time to full.
const TIME_STEP_RATIO: f64 = 1.01;

pub struct MemoryModel<'a> {
    observation: &'a Observation,
    shard_index: usize,
    sizes: &'a Sizes,
    pub streams: Vec<&'a Stream>,
    pub used_bytes: f64,
}

impl<'a> MemoryModel<'a> {
    /// `None` if the server hides its memory or the sizes of its keys.
    pub fn new(
        observation: &'a Observation,
        shard_index: usize,
        sizes: &'a Sizes,
        streams: &'a [Stream],
    ) -> Option<Self> {
        let used_bytes = observation.shards[shard_index].primary.memory.used_bytes? as f64;
        let streams = streams
            .iter()
            .filter(|stream| stream.shard_index == shard_index)
            .collect();
        (!observation.are_sizes_hidden()).then_some(Self {
            observation,
            shard_index,
            sizes,
            streams,
            used_bytes,
        })
    }

    /// The data whose growth no stream shows: large keys, and other keys that never expire.
    pub fn compute_unobserved_bytes(&self) -> f64 {
        let persistent = self.observation.keys.iter().filter(|key| {
            key.shard_index == self.shard_index
                && !key.has_ttl()
                && !self.observation.is_selected(key)
        });
        let persistent_bytes: f64 = persistent
            .map(|key| key.weight * self.sizes.compute_key_bytes(self.observation, key))
            .sum();
        self.sizes.unexplained_bytes + persistent_bytes
    }

    /// The memory in use when each stream holds `get_bytes`, with its expired keys and a rehash.
    pub fn compute_memory(&self, get_bytes: impl Fn(&Stream) -> f64) -> f64 {
        let shard = &self.observation.shards[self.shard_index];
        let (mut current_bytes, mut live_bytes, mut live_keys, mut keys_per_minute) =
            (0.0, 0.0, 0.0, 0.0);
        for stream in &self.streams {
            let bytes = get_bytes(stream);
            current_bytes += stream.bytes.total().sum / (1.0 - shard.scan.expired_fraction);
            live_bytes += bytes;
            live_keys += bytes / stream.mean_key_bytes();
            keys_per_minute +=
                bytes / stream.mean_key_bytes() / stream.ttl_seconds * MINUTE_SECONDS;
        }
        let effort = shard.primary.expire_effort.unwrap_or(DEFAULT_EFFORT);
        let key_count = live_keys
            + estimate_expired_keys(live_keys as u64, keys_per_minute as u64, effort) as f64;
        let rehash_bytes = self
            .observation
            .identity
            .server
            .rehash_table_bytes(key_count as u64) as f64;
        let table_growth_bytes = compute_table_bytes(self.observation, key_count)
            - self.sizes.table_bytes_per_key * key_count;
        let fixed_bytes = (self.used_bytes - current_bytes).max(0.0);
        fixed_bytes
            + live_bytes * key_count / live_keys.max(1.0)
            + table_growth_bytes
            + rehash_bytes
    }

    /// The seconds until memory reaches `limit_bytes`, if each stream gains `get_bytes_per_second`.
    pub fn find_time_to_full(
        &self,
        limit_bytes: f64,
        get_bytes_per_second: impl Fn(&Stream) -> f64,
    ) -> Option<f64> {
        let keys = self
            .observation
            .keys
            .iter()
            .filter(|key| key.shard_index == self.shard_index);
        let mut expiries: Vec<_> = keys
            .map(|key| {
                (
                    key.remaining_seconds,
                    key.weight * self.sizes.compute_key_bytes(self.observation, key),
                )
            })
            .collect();
        expiries.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let rates: Vec<_> = self
            .streams
            .iter()
            .map(|stream| (get_bytes_per_second(stream), stream.ttl_seconds))
            .collect();
        let longest_ttl = rates
            .iter()
            .map(|rate| rate.1)
            .filter(|ttl| ttl.is_finite())
            .fold(0.0, f64::max);
        let horizon_seconds = longest_ttl.max(to_seconds(Ttl::MAX.millis()));
        let (mut elapsed_seconds, mut stored_bytes) = (1.0, self.used_bytes);
        while elapsed_seconds <= horizon_seconds {
            while let Some((_, bytes)) = expiries.pop_if(|expiry| expiry.0 <= elapsed_seconds) {
                stored_bytes -= bytes;
            }
            let new_bytes: f64 = rates
                .iter()
                .map(|(rate, ttl)| rate * ttl.min(elapsed_seconds))
                .sum();
            if stored_bytes + new_bytes >= limit_bytes {
                return Some(elapsed_seconds);
            }
            elapsed_seconds *= TIME_STEP_RATIO;
        }
        None
    }
}
