//! Scales an [`Observation`] to the whole store. Every function here is pure.

mod capacity;
mod clusters;
mod history;
mod lifetimes;
mod memory_model;
mod sizes;
mod streams;
mod tally;
mod ttl_evidence;

pub use capacity::{
    Capacity, CapacityStatus, PLAN_TOLERANCE, UNSEEN_PEAK_FACTOR, compute_plan_allowance,
    find_limit_bytes,
};
pub use history::History;
pub use lifetimes::{RULE_OF_THREE, may_be_claim};
pub use streams::Stream;
pub use tally::{MIN_SIGNIFICANT_KEYS, Tally};
pub use ttl_evidence::{CONCLUSIVE_WRITES, TtlEvidence};

use crate::observation::{Observation, WriteStatus};
use crate::policy::TtlPolicy;
use lifetimes::Lifetimes;
use memory_model::MemoryModel;
use sizes::Sizes;

/// Fewer sampled keys give no rate for the store, and can miss a common pattern.
pub const MIN_SAMPLED_KEYS: u64 = 100;

/// The figures of one pattern of selected keys.
pub struct PatternEstimate {
    /// Index into [`Observation::patterns`].
    pub index: usize,
    pub key_count: f64,
    pub keys_without_ttl: f64,
    pub used_bytes: f64,
    pub keys_per_second: f64,
    /// The finite TTL that most new keys have.
    pub main_ttl_seconds: Option<f64>,
    /// Every finite TTL that was seen, in ascending order.
    pub ttls_seconds: Vec<f64>,
    pub evidence: TtlEvidence,
    pub are_keys_arriving: bool,
}

pub struct Estimate {
    /// The largest in memory first.
    pub patterns: Vec<PatternEstimate>,
    /// One for each primary.
    pub sizes: Vec<Sizes>,
    pub streams: Vec<Stream>,
    /// One for each primary that shows its memory, the most critical first.
    pub capacities: Vec<Capacity>,
}

impl Estimate {
    pub fn new(observation: &Observation, policy: TtlPolicy) -> Self {
        let sizes: Vec<_> = (0..observation.shards.len())
            .map(|index| Sizes::new(observation, index))
            .collect();
        let mut by_pattern = vec![(Vec::new(), Vec::new()); observation.patterns.len()];
        observation
            .keys
            .iter()
            .for_each(|key| by_pattern[key.pattern_index].0.push(key));
        observation
            .watch
            .keys
            .iter()
            .for_each(|key| by_pattern[key.pattern_index].1.push(key));

        let (mut patterns, mut streams) = (Vec::new(), Vec::new());
        for (index, (keys, watched)) in by_pattern.into_iter().enumerate() {
            let writes: Vec<_> = (watched.iter().copied())
                .filter(|key| {
                    key.is_write
                        && !matches!(key.status, WriteStatus::Pending | WriteStatus::Deleted)
                })
                .collect();
            let lifetimes = Lifetimes::new(observation, &keys, &writes, policy);
            let own_streams =
                streams::build_streams(observation, &sizes, index, &lifetimes, policy);
            if observation.patterns[index].is_selected {
                let has_accepted_write = writes
                    .iter()
                    .any(|write| write.status == WriteStatus::Accepted);
                patterns.push(PatternEstimate {
                    index,
                    key_count: keys.iter().map(|key| key.weight).sum(),
                    keys_without_ttl: keys
                        .iter()
                        .filter(|key| !key.has_ttl())
                        .map(|key| key.weight)
                        .sum(),
                    used_bytes: (keys.iter())
                        .map(|key| {
                            key.weight * sizes[key.shard_index].compute_key_bytes(observation, key)
                        })
                        .sum(),
                    keys_per_second: own_streams
                        .iter()
                        .map(|stream| stream.compute_key_rate().sum)
                        .sum(),
                    main_ttl_seconds: lifetimes.find_main_group().map(|group| group.ttl_seconds),
                    ttls_seconds: lifetimes
                        .groups
                        .iter()
                        .map(|group| group.ttl_seconds)
                        .filter(|ttl| ttl.is_finite())
                        .collect(),
                    evidence: ttl_evidence::weigh_evidence(&lifetimes, &watched, policy),
                    are_keys_arriving: has_accepted_write
                        || ttl_evidence::are_keys_arriving(&lifetimes, policy),
                });
            }
            streams.extend(own_streams);
        }
        patterns.sort_by(|a, b| b.used_bytes.total_cmp(&a.used_bytes));

        let mut capacities: Vec<_> = (observation.shards.iter().enumerate())
            .filter_map(|(index, shard)| {
                let model = MemoryModel::new(observation, index, &sizes[index], &streams)?;
                Some(Capacity::new(index, shard, &model, policy.plan))
            })
            .collect();
        capacities.sort_by(|a, b| {
            let get_rank = |capacity: &Capacity| capacity.status.min(CapacityStatus::FitsWithRoom);
            let get_spare = |capacity: &Capacity| capacity.spare_fraction.unwrap_or(f64::INFINITY);
            get_rank(a)
                .cmp(&get_rank(b))
                .then(get_spare(a).total_cmp(&get_spare(b)))
        });
        Self {
            patterns,
            sizes,
            streams,
            capacities,
        }
    }

    /// The streams of selected keys that expire.
    pub fn selected_streams(&self) -> impl Iterator<Item = &Stream> + Clone {
        self.streams
            .iter()
            .filter(|stream| stream.is_selected && stream.ttl_seconds.is_finite())
    }

    /// The requests a second in the last day.
    pub fn compute_request_rate(&self) -> Tally {
        self.streams
            .iter()
            .filter(|stream| stream.counts_requests)
            .map(Stream::compute_key_rate)
            .sum()
    }

    /// The memory of the selected keys at the bound, or at the current rate during a surge.
    pub fn compute_peak_bytes(&self) -> f64 {
        self.selected_streams()
            .map(Stream::compute_peak_bytes)
            .sum()
    }

    /// The live requests at that peak, and their rate a second.
    pub fn compute_peak_requests(&self) -> (f64, f64) {
        let streams = self
            .selected_streams()
            .filter(|stream| stream.counts_requests);
        streams.fold((0.0, 0.0), |(count, rate), stream| {
            let live_keys = stream.compute_peak_bytes() / stream.mean_key_bytes();
            (count + live_keys, rate + live_keys / stream.ttl_seconds)
        })
    }

    /// Whether the newest keys came faster than the store can hold, even if they are too few to prove it.
    pub fn may_have_surge(&self) -> bool {
        let sum_rates = |get_rate: &dyn Fn(&History) -> Tally| -> f64 {
            self.selected_streams()
                .map(|stream| get_rate(&stream.bytes).sum)
                .sum()
        };
        let recent_rate =
            sum_rates(&|history| history.compute_rate(history::SURGE_WINDOWS_SECONDS[1]));
        let mut spare_fractions = self
            .capacities
            .iter()
            .filter_map(|capacity| capacity.spare_fraction);
        spare_fractions
            .any(|spare| recent_rate > (1.0 + spare) * sum_rates(&History::compute_busiest_rate))
    }

    pub fn is_within_plan(&self) -> bool {
        self.capacities
            .iter()
            .all(|capacity| capacity.status == CapacityStatus::FitsWithPlan)
    }

    /// Whether some pattern shows today's TTL.
    pub fn are_keys_arriving(&self) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.are_keys_arriving)
    }
}
