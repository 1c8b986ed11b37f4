//! The bytes that the sampled keys represent, reconciled with each primary's own total.

use super::tally::Tally;
use crate::observation::{Observation, SampledKey};
use idempotency_calculator::units::MB;

/// Latency histograms and similar structures, which are neither keys nor in a buffer of `INFO`.
const UNREPORTED_BYTES: f64 = (2 * MB) as f64;
/// The measured error of the sizing model.
const MODEL_ERROR: f64 = 0.01;

/// The memory of one primary's keys.
#[derive(Clone, Debug, Default)]
pub struct Sizes {
    /// The selected keys, including expired keys that are not removed yet.
    pub selected_keys: f64,
    pub selected_bytes: Tally,
    pub unselected_bytes: f64,
    /// Data that is in large keys, or that the sample does not explain.
    pub unexplained_bytes: f64,
    /// Each key's share of the hash tables.
    pub table_bytes_per_key: f64,
    /// The factor that scales the sample to the server's own total, where that total is closer.
    correction: f64,
    /// For each pattern, the size of a key that expired before it was sized.
    typical_usage_bytes: Vec<Option<u64>>,
}

/// The hash tables of one primary that holds `key_count` keys.
pub fn compute_table_bytes(observation: &Observation, key_count: f64) -> f64 {
    let shard_count = observation.shards.len() as u64;
    let cluster_shards = observation.is_cluster.then_some(shard_count);
    let server = observation.identity.server;
    (server.tables(key_count as u64 * shard_count, cluster_shards) / shard_count) as f64
}

impl Sizes {
    pub fn new(observation: &Observation, shard_index: usize) -> Self {
        let scan = &observation.shards[shard_index].scan;
        let stored_keys = (scan.database_keys + scan.other_database_keys) as f64;
        let mut sizes = Self {
            table_bytes_per_key: compute_table_bytes(observation, stored_keys)
                / stored_keys.max(1.0),
            correction: 1.0,
            typical_usage_bytes: vec![None; observation.patterns.len()],
            ..Self::default()
        };
        let keys = observation
            .keys
            .iter()
            .filter(|key| key.shard_index == shard_index);
        for key in keys.clone() {
            let typical = &mut sizes.typical_usage_bytes[key.pattern_index];
            *typical = typical.or(key.usage_bytes);
        }
        let (mut all_bytes, mut weights, mut squared_weights) = (Tally::default(), 0.0, 0.0);
        for key in keys {
            let weight = key.weight / (1.0 - scan.expired_fraction);
            let bytes = Tally::from_sample(weight * sizes.compute_key_bytes(observation, key));
            all_bytes = all_bytes + bytes;
            weights += weight;
            squared_weights += weight * weight;
            if observation.is_selected(key) {
                sizes.selected_keys += weight;
                sizes.selected_bytes = sizes.selected_bytes + bytes;
            }
        }
        // The number of keys is known, so only their sizes and patterns vary, and only if unread.
        let unread_fraction = 1.0 - weights / f64::max(squared_weights, weights.max(1.0));
        for tally in [&mut all_bytes, &mut sizes.selected_bytes] {
            let count_variance =
                tally.sum * tally.sum * squared_weights / (weights * weights).max(1.0);
            tally.variance = (tally.variance - count_variance).max(0.0) * unread_fraction;
        }
        sizes.unselected_bytes = (all_bytes.sum - sizes.selected_bytes.sum).max(0.0).floor();
        sizes.reconcile(observation, shard_index, all_bytes);
        sizes
    }

    /// Compares `sampled_bytes`, the estimate for all keys, with the server's own total.
    fn reconcile(&mut self, observation: &Observation, shard_index: usize, sampled_bytes: Tally) {
        let shard = &observation.shards[shard_index];
        let memory = &shard.primary.memory;
        let excess_bytes = memory.data_bytes as f64 - sampled_bytes.sum;
        let rehash_bytes = observation
            .identity
            .server
            .rehash_table_bytes(shard.scan.database_keys);
        // Four standard errors, since a false report of other data would need ten times its room.
        let noise_bytes = MODEL_ERROR * sampled_bytes.sum
            + 4.0 * sampled_bytes.standard_error()
            + rehash_bytes as f64
            + UNREPORTED_BYTES;
        let large_keys = observation
            .large_keys
            .iter()
            .filter(|key| key.shard_index == shard_index);
        let large_bytes: f64 = large_keys.map(|key| key.usage_bytes as f64).sum();
        // `MEMORY USAGE` only estimates a large collection, so the server's total limits it.
        self.unexplained_bytes = if excess_bytes > noise_bytes {
            excess_bytes
        } else {
            large_bytes.min(excess_bytes).max(0.0)
        };
        let tolerance_bytes = UNREPORTED_BYTES / 4.0;
        let varies_widely =
            self.unexplained_bytes == 0.0 && 2.0 * sampled_bytes.standard_error() > tolerance_bytes;
        let is_total_closer = varies_widely || -excess_bytes > tolerance_bytes;
        if memory.used_bytes.is_some() && sampled_bytes.sum > 0.0 && is_total_closer {
            self.correction = memory.data_bytes as f64 / sampled_bytes.sum;
            self.selected_bytes = self.selected_bytes * self.correction;
            if self.unselected_bytes == 0.0 {
                self.selected_bytes.variance = 0.0;
            }
        } else if !observation.has_match {
            self.selected_bytes.sum += memory.rehash_bytes as f64;
        }
    }

    /// The memory of one key like `key`, including its share of the hash tables.
    pub fn compute_key_bytes(&self, observation: &Observation, key: &SampledKey) -> f64 {
        let server = observation.identity.server;
        let usage_bytes = key
            .usage_bytes
            .or(self.typical_usage_bytes[key.pattern_index]);
        let own_bytes = usage_bytes.map_or(0, |usage| {
            server.key_bytes_from_usage(usage, key.has_ttl(), observation.is_cluster)
        });
        // A key with no TTL is in only one of the two tables.
        let table_fraction = if key.has_ttl() { 1.0 } else { 0.5 };
        (own_bytes as f64 + table_fraction * self.table_bytes_per_key) * self.correction
    }
}
