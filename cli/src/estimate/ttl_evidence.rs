//! What the watched writes and the stored keys prove about one pattern's TTL.

use super::clusters::{Cluster, find_clusters, get_quantile, sort_values};
use super::lifetimes::{AgedKey, Lifetimes, MAX_UNPROVEN_FRACTION, RULE_OF_THREE, may_be_claim};
use crate::observation::{SampledKey, WatchedKey, WriteStatus};
use crate::policy::{TtlPolicy, is_same_ttl, round_ttl};
use crate::time::{DAY_SECONDS, MINUTE_SECONDS};

/// The number of good writes after which a short TTL on [`MAX_UNPROVEN_FRACTION`] is ruled out.
pub const CONCLUSIVE_WRITES: usize = (RULE_OF_THREE / MAX_UNPROVEN_FRACTION) as usize;
/// The newest keys show a new TTL long before the last day's keys do. 5% of them is 15 keys.
const NEWEST_KEYS: usize = 300;
/// Keys are arriving unless the latest gap is over 5 minutes plus this many of the usual gaps.
const MAX_USUAL_GAPS: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TtlEvidence {
    /// Watched writes had a short TTL, or none if `ttl_seconds` is infinite.
    ShortWrites {
        ttl_seconds: f64,
        short_count: usize,
        write_count: usize,
    },
    /// Stored keys have a short TTL, of which `ttl_seconds` is the median.
    ShortKeys {
        ttl_seconds: f64,
        newest_age_seconds: f64,
        is_current: bool,
    },
    /// Keys of every age expire at one moment, such as midnight.
    SharedExpiry,
    InDoubt {
        fraction: f64,
    },
    /// The keys show no idle time, and too few writes were watched.
    IdleTimeHidden,
    /// A restart loaded every recent key, and none of them is proven.
    HiddenByRestart,
    Sufficient {
        doubt_fraction: f64,
    },
}

impl TtlEvidence {
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::ShortWrites { .. } | Self::ShortKeys { .. } | Self::SharedExpiry
        )
    }

    pub fn is_inconclusive(self) -> bool {
        matches!(
            self,
            Self::InDoubt { .. } | Self::IdleTimeHidden | Self::HiddenByRestart
        )
    }
}

fn get_idle_seconds(key: &SampledKey) -> f64 {
    key.idle_seconds.unwrap_or(0.0)
}

/// `watched` has every watched key of the pattern, including claims.
pub fn weigh_evidence(
    lifetimes: &Lifetimes,
    watched: &[&WatchedKey],
    policy: TtlPolicy,
) -> TtlEvidence {
    let has_claims = watched.iter().any(|key| key.claim_ttl_seconds.is_some());
    let accepted_count = watched
        .iter()
        .filter(|key| key.is_write && key.status == WriteStatus::Accepted)
        .count();
    let records = (lifetimes.keys.iter())
        .filter(|aged| aged.key.has_ttl() && !(has_claims && may_be_claim(aged.key)));
    let mut witnesses: Vec<_> = records
        .clone()
        .filter(|aged| aged.shows_lifetime())
        .map(|aged| aged.key)
        .collect();
    witnesses.sort_unstable_by(|a, b| get_idle_seconds(a).total_cmp(&get_idle_seconds(b)));
    let recent =
        &witnesses[..witnesses.partition_point(|key| get_idle_seconds(key) <= DAY_SECONDS)];

    let failure = find_short_writes(watched, accepted_count)
        .or_else(|| find_short_group(lifetimes, policy))
        .or_else(|| has_shared_expiry(recent).then_some(TtlEvidence::SharedExpiry))
        .or_else(|| find_unproven_pattern(recent, accepted_count, policy));
    if let Some(failure) = failure {
        return failure;
    }
    let newest = &witnesses[..witnesses.len().min(NEWEST_KEYS)];
    let fraction = match recent {
        [] => 0.0,
        _ => compute_doubt_fraction(recent, policy).max(compute_doubt_fraction(newest, policy)),
    };
    let is_unproven = |aged: &AgedKey| is_in_doubt(aged.key, policy);
    let is_recent = |aged: &AgedKey| get_idle_seconds(aged.key) <= DAY_SECONDS;
    if accepted_count >= CONCLUSIVE_WRITES {
        TtlEvidence::Sufficient {
            doubt_fraction: fraction,
        }
    } else if records
        .clone()
        .any(|aged| aged.key.idle_seconds.is_none() && is_unproven(aged))
    {
        TtlEvidence::IdleTimeHidden
    } else if fraction > MAX_UNPROVEN_FRACTION {
        TtlEvidence::InDoubt { fraction }
    } else if records.clone().any(is_recent) && records.clone().all(is_unproven) {
        TtlEvidence::HiddenByRestart
    } else {
        TtlEvidence::Sufficient {
            doubt_fraction: fraction,
        }
    }
}

fn is_in_doubt(key: &SampledKey, policy: TtlPolicy) -> bool {
    let lifetime_seconds = round_ttl(key.min_lifetime_seconds());
    !policy.covers_retries(lifetime_seconds) && !policy.ignores(lifetime_seconds)
}

fn compute_doubt_fraction(keys: &[&SampledKey], policy: TtlPolicy) -> f64 {
    let doubted = keys.iter().filter(|key| is_in_doubt(key, policy));
    doubted.map(|key| key.weight).sum::<f64>() / keys.iter().map(|key| key.weight).sum::<f64>()
}

fn find_short_writes(watched: &[&WatchedKey], accepted_count: usize) -> Option<TtlEvidence> {
    let rejected = watched
        .iter()
        .filter(|key| key.is_write && key.status == WriteStatus::Rejected);
    let mut ttls = sort_values(rejected.map(|key| key.ttl_seconds));
    let claim_ttls = sort_values(watched.iter().filter_map(|key| key.claim_ttl_seconds));
    // Among many claims that were extended or deleted, a few are of payments that are still running.
    if !ttls.is_empty() && ttls.len() as f64 <= MAX_UNPROVEN_FRACTION * claim_ttls.len() as f64 {
        ttls.retain(|&ttl| !is_same_ttl(ttl, get_quantile(&claim_ttls, 0.5)));
    }
    Some(TtlEvidence::ShortWrites {
        ttl_seconds: *ttls.first()?,
        short_count: ttls.len(),
        write_count: ttls.len() + accepted_count,
    })
}

fn find_short_group(lifetimes: &Lifetimes, policy: TtlPolicy) -> Option<TtlEvidence> {
    let agreed = (lifetimes.groups.iter())
        .filter(|group| group.is_agreed && !policy.covers_retries(group.ttl_seconds));
    // Early retries also agree on a lifetime under the plan's TTL, so only the main TTL must match.
    let main = lifetimes.find_main_group().filter(|group| {
        group.witness_count as f64 >= RULE_OF_THREE
            && policy.covers_retries(group.ttl_seconds)
            && !policy.accepts(group.ttl_seconds)
    });
    let group = (agreed.chain(main))
        .filter(|group| !policy.ignores(group.ttl_seconds))
        .max_by_key(|group| (group.is_current, group.witness_count))?;
    Some(TtlEvidence::ShortKeys {
        ttl_seconds: group.ttl_seconds,
        newest_age_seconds: group.newest_age_seconds,
        is_current: group.is_current,
    })
}

/// Whether most keys expire at fixed moments, none of which was replaced by a later one in time.
fn has_shared_expiry(recent: &[&SampledKey]) -> bool {
    let moments = find_clusters(recent, |key| key.read_at_seconds + key.remaining_seconds);
    // The keys of a burst also expire together, but their ages are close.
    let is_deadline = |moment: &&Cluster| moment.idle_spread_seconds() > MINUTE_SECONDS;
    let member_count: usize = moments
        .iter()
        .filter(is_deadline)
        .map(|moment| moment.idle_seconds.len())
        .sum();
    let has_moved_on = moments.array_windows().any(|[earlier, later]| {
        get_quantile(&earlier.idle_seconds, 0.1) >= get_quantile(&later.idle_seconds, 0.9)
    });
    2 * member_count > recent.len() && !has_moved_on
}

fn find_unproven_pattern(
    recent: &[&SampledKey],
    accepted_count: usize,
    policy: TtlPolicy,
) -> Option<TtlEvidence> {
    let settled = recent.iter().filter(|key| !may_be_claim(key));
    let lifetimes = sort_values(settled.map(|key| key.min_lifetime_seconds()));
    // One or two keys can be retried keys by chance.
    let is_unproven = lifetimes.len() as f64 >= RULE_OF_THREE
        && recent.iter().all(|key| is_in_doubt(key, policy));
    is_unproven.then(|| TtlEvidence::ShortKeys {
        ttl_seconds: round_ttl(get_quantile(&lifetimes, 0.5)),
        newest_age_seconds: get_idle_seconds(recent[0]),
        is_current: (accepted_count as f64) < RULE_OF_THREE,
    })
}

/// Whether enough proven keys were written lately to show today's TTL without a watch.
pub fn are_keys_arriving(lifetimes: &Lifetimes, policy: TtlPolicy) -> bool {
    let proven = (lifetimes.keys.iter())
        .filter(|aged| !aged.is_loaded && policy.covers_retries(aged.key.min_lifetime_seconds()));
    let ages = sort_values(proven.map(|aged| aged.age_seconds));
    ages.len() >= CONCLUSIVE_WRITES && {
        let usual_gap_seconds = (ages[ages.len() - 1] - ages[0]) / ages.len() as f64;
        ages[0] <= 5.0 * MINUTE_SECONDS + MAX_USUAL_GAPS * usual_gap_seconds
    }
}
