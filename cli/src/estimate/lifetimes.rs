//! The TTLs of one pattern, and the age of each of its keys.

use super::clusters::{find_clusters, get_quantile, sort_values};
use super::tally::MIN_SIGNIFICANT_KEYS;
use crate::observation::{Observation, SampledKey, WatchedKey};
use crate::policy::{
    CLAIM_TIMEOUT_SECONDS, MAX_CLAIM_TTL_SECONDS, TTL_TOLERANCE_SECONDS, TtlPolicy, is_same_ttl,
    round_ttl,
};
use crate::time::{MINUTE_SECONDS, to_seconds};

/// The rule of three: an event that is expected this often is seen with 95% probability.
pub const RULE_OF_THREE: f64 = 3.0;
/// The fraction of a pattern's writes or keys that a pass can leave unproven.
pub const MAX_UNPROVEN_FRACTION: f64 = 0.05;
/// A slow load from disk. Keys that a restart loads get their idle times at about this rate.
const LOADED_KEYS_PER_SECOND: f64 = 100_000.0;
/// The time that a busy machine can add to that load.
const MAX_STARTUP_SECONDS: f64 = 15.0;

/// The keys of one pattern that were written with one TTL, or with one range of jitter.
#[derive(Clone, Debug, Default)]
pub struct TtlGroup {
    /// Infinite for no TTL.
    pub ttl_seconds: f64,
    /// Whether stored keys agree on the TTL. Otherwise it is a watched TTL or a median.
    pub is_agreed: bool,
    /// False if later writes have other TTLs, and would have shown this one.
    pub is_current: bool,
    /// The sampled keys that show the TTL themselves.
    pub witness_count: usize,
    pub newest_age_seconds: f64,
    /// The keys a second between the oldest and the newest witness.
    pub keys_per_second: f64,
}

pub struct AgedKey<'a> {
    pub key: &'a SampledKey,
    /// Index into [`Lifetimes::groups`]; `None` for a claim or an ignored TTL among longer TTLs.
    pub group_index: Option<usize>,
    pub age_seconds: f64,
    /// Whether a restart reset the idle time.
    pub is_loaded: bool,
}

pub struct Lifetimes<'a> {
    pub groups: Vec<TtlGroup>,
    pub keys: Vec<AgedKey<'a>>,
}

/// Whether `key` is so new and so short-lived that its payment can still extend or delete it.
pub fn may_be_claim(key: &SampledKey) -> bool {
    key.min_lifetime_seconds() <= MAX_CLAIM_TTL_SECONDS
        && key
            .idle_seconds
            .is_some_and(|idle| idle < CLAIM_TIMEOUT_SECONDS)
}

fn is_loaded(observation: &Observation, key: &SampledKey) -> bool {
    let shard = &observation.shards[key.shard_index];
    let uptime_seconds = shard.primary.uptime_seconds + key.read_at_seconds;
    let key_count = (shard.scan.database_keys + shard.scan.other_database_keys) as f64;
    let startup_seconds = if shard.primary.has_loaded_keys {
        MAX_STARTUP_SECONDS
    } else {
        0.0
    };
    let load_seconds = startup_seconds + key_count / LOADED_KEYS_PER_SECOND;
    key.idle_seconds.is_some_and(|idle| {
        (-TTL_TOLERANCE_SECONDS..=load_seconds + TTL_TOLERANCE_SECONDS)
            .contains(&(uptime_seconds - idle))
    })
}

/// Whether a retry of the schedule makes a key with `ttl_seconds` show `lifetime_seconds`.
fn is_scheduled_retry(policy: TtlPolicy, ttl_seconds: f64, lifetime_seconds: f64) -> bool {
    let schedules = policy
        .retries
        .iter()
        .flat_map(|retries| retries.schedules());
    let mut retry_times_ms = schedules.flat_map(|schedule| schedule.retry_times_ms());
    let age_seconds = ttl_seconds - lifetime_seconds;
    age_seconds > 0.0
        && retry_times_ms.any(|&time| (age_seconds - to_seconds(time)).abs() <= MINUTE_SECONDS)
}

/// The TTLs that `keys` agree on or that several of `writes` have, in ascending order.
fn find_exact_ttls(
    keys: &[&SampledKey],
    writes: &[&WatchedKey],
    policy: TtlPolicy,
) -> Vec<TtlGroup> {
    let clusters = find_clusters(keys, SampledKey::min_lifetime_seconds);
    let ttls: Vec<_> = clusters
        .iter()
        .map(|cluster| round_ttl(cluster.value_seconds))
        .collect();
    let mut groups: Vec<_> = (ttls.iter())
        .filter(|&&ttl| {
            !ttls
                .iter()
                .any(|&longer| is_scheduled_retry(policy, longer, ttl))
        })
        .map(|&ttl_seconds| TtlGroup {
            ttl_seconds,
            is_agreed: true,
            ..TtlGroup::default()
        })
        .collect();
    let watched_ttls = sort_values(
        writes
            .iter()
            .map(|write| write.ttl_seconds)
            .filter(|ttl| ttl.is_finite()),
    );
    for run in watched_ttls.chunk_by(|a, b| a == b) {
        let is_common =
            run.len() > 1 && run.len() as f64 >= MAX_UNPROVEN_FRACTION * writes.len() as f64;
        if is_common
            && !groups
                .iter()
                .any(|group| is_same_ttl(group.ttl_seconds, run[0]))
        {
            groups.push(TtlGroup {
                ttl_seconds: run[0],
                ..TtlGroup::default()
            });
        }
    }
    groups.sort_by(|a, b| a.ttl_seconds.total_cmp(&b.ttl_seconds));
    groups
}

impl<'a> Lifetimes<'a> {
    /// `keys` and `writes` are those of one pattern.
    pub fn new(
        observation: &Observation,
        keys: &[&'a SampledKey],
        writes: &[&WatchedKey],
        policy: TtlPolicy,
    ) -> Self {
        let witnesses: Vec<_> = (keys.iter().copied())
            .filter(|key| key.has_ttl() && !is_loaded(observation, key) && !may_be_claim(key))
            .collect();
        let groups = find_exact_ttls(&witnesses, writes, policy);
        let mut lifetimes = Self {
            groups,
            keys: Vec::with_capacity(keys.len()),
        };
        let (mut unmatched, mut persistent) = (Vec::new(), Vec::new());
        for &key in keys {
            let mut aged = AgedKey {
                key,
                group_index: None,
                age_seconds: key.idle_seconds.unwrap_or(0.0),
                is_loaded: is_loaded(observation, key),
            };
            let lifetime = key.min_lifetime_seconds();
            // Reads only lower the lifetime that a key shows, so its TTL is the next one up.
            let index = lifetimes.groups.partition_point(|group| {
                group.ttl_seconds + 2.0 * TTL_TOLERANCE_SECONDS < lifetime
            });
            let Some(group) = lifetimes.groups.get(index) else {
                if key.has_ttl() {
                    &mut unmatched
                } else {
                    &mut persistent
                }
                .push(aged);
                continue;
            };
            if is_same_ttl(group.ttl_seconds, lifetime)
                || !(may_be_claim(key) || policy.ignores(lifetime))
            {
                aged.group_index = Some(index);
                aged.age_seconds = (group.ttl_seconds - key.remaining_seconds).max(0.0);
            }
            lifetimes.keys.push(aged);
        }
        let exact_count = lifetimes.groups.len();
        lifetimes.add_inexact_group(unmatched);
        lifetimes.add_group(f64::INFINITY, persistent);
        for index in 0..lifetimes.groups.len() {
            lifetimes.measure_activity(index, index < exact_count, writes);
        }
        lifetimes
    }

    /// Adds the `keys` that match no exact TTL: they have jitter, are few, or show no idle time.
    fn add_inexact_group(&mut self, mut keys: Vec<AgedKey<'a>>) {
        let lifetimes = sort_values(
            keys.iter()
                .filter(|aged| aged.shows_lifetime())
                .map(|aged| aged.key.min_lifetime_seconds()),
        );
        let longest = keys
            .iter()
            .map(|aged| aged.key.min_lifetime_seconds())
            .fold(0.0, f64::max);
        let has_enough_witnesses = lifetimes.len() >= MIN_SIGNIFICANT_KEYS.min(keys.len()).max(1);
        let [low_ttl, median_ttl] = [0.1, 0.5].map(|fraction| {
            if has_enough_witnesses {
                get_quantile(&lifetimes, fraction)
            } else {
                longest
            }
        });
        for aged in &mut keys {
            aged.age_seconds = aged.age_seconds.max(low_ttl - aged.key.remaining_seconds);
        }
        self.add_group(round_ttl(median_ttl), keys);
    }

    fn add_group(&mut self, ttl_seconds: f64, keys: Vec<AgedKey<'a>>) {
        if !keys.is_empty() {
            let group_index = Some(self.groups.len());
            self.keys.extend(keys.into_iter().map(|aged| AgedKey {
                group_index,
                ..aged
            }));
            self.groups.push(TtlGroup {
                ttl_seconds,
                ..TtlGroup::default()
            });
        }
    }

    fn measure_activity(&mut self, group_index: usize, is_exact: bool, writes: &[&WatchedKey]) {
        let group = &mut self.groups[group_index];
        let members = self.keys.iter().filter(|aged| {
            aged.group_index == Some(group_index)
                && (!is_exact || is_same_ttl(aged.key.min_lifetime_seconds(), group.ttl_seconds))
        });
        let ages = members.clone().map(|aged| aged.age_seconds);
        let (newest, oldest) = (
            ages.clone().fold(f64::INFINITY, f64::min),
            ages.fold(0.0, f64::max),
        );
        let weight: f64 = members.clone().map(|aged| aged.key.weight).sum();
        let witness_count = members.filter(|aged| aged.shows_lifetime()).count();

        let records = self.keys.iter().filter(|aged| aged.group_index.is_some());
        let contemporaries = records
            .clone()
            .filter(|aged| (newest..=oldest).contains(&aged.age_seconds));
        let share = weight
            / contemporaries
                .map(|aged| aged.key.weight)
                .sum::<f64>()
                .max(1.0);
        let newer_count = records.filter(|aged| aged.age_seconds < newest).count();
        let is_watched = writes
            .iter()
            .any(|write| is_same_ttl(write.ttl_seconds, group.ttl_seconds));
        let is_superseded = share * newer_count as f64 >= MIN_SIGNIFICANT_KEYS as f64
            || is_exact && share * writes.len() as f64 >= RULE_OF_THREE;
        group.is_current = is_watched || !is_superseded;
        group.witness_count = witness_count;
        group.newest_age_seconds = newest;
        group.keys_per_second = weight / (oldest - newest).max(MINUTE_SECONDS);
    }

    /// The finite TTL that most new keys have.
    pub fn find_main_group(&self) -> Option<&TtlGroup> {
        let finite = self
            .groups
            .iter()
            .filter(|group| group.ttl_seconds.is_finite());
        finite.max_by_key(|group| {
            (
                group.is_current,
                group.is_agreed,
                group.keys_per_second.to_bits(),
            )
        })
    }
}

impl AgedKey<'_> {
    pub fn shows_lifetime(&self) -> bool {
        !self.is_loaded && self.key.idle_seconds.is_some()
    }
}
