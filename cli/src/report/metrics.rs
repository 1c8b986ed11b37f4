//! The figures of a check. docs/command.md defines each field. `None` is a figure that is not known.

use crate::escape::escape_controls;
use crate::estimate::{MIN_SIGNIFICANT_KEYS, PatternEstimate, Tally};
use crate::pattern::Masking;
use crate::policy::MATCHING_TTL_FRACTION;
use crate::rules::CheckContext;
use crate::suggestion::Suggestion;
use crate::time::{DAY_SECONDS, MINUTE_SECONDS};
use idempotency_calculator::units::DAY_MS;
use idempotency_plan::plan::RequestBytes;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct PatternMetrics {
    pub pattern: String,
    pub percent: u64,
    pub keys: u64,
    pub keys_without_ttl: u64,
    pub used_bytes: Option<u64>,
    pub rate_per_minute: Option<f64>,
    pub ttl_seconds: Option<u64>,
    pub ttls_seconds: Vec<u64>,
}

/// The traffic for which the capacity check holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrafficBasis {
    BusiestDay,
    /// The keys cover less than a day.
    Average,
    Plan,
}

#[derive(Clone, Debug, Serialize)]
pub struct Metrics {
    pub server: String,
    pub service: Option<&'static str>,
    pub primaries: u64,
    pub replicas: u64,
    pub keys: u64,
    pub keys_without_ttl: u64,
    pub used_bytes: Option<u64>,
    pub settled_bytes: Option<u64>,
    pub request_bytes: Option<u64>,
    pub ttl_seconds: Option<u64>,
    pub rate_per_minute: Option<f64>,
    pub busiest_rate_per_minute: Option<f64>,
    pub max_rate_per_minute: Option<f64>,
    pub full_in_seconds: Option<u64>,
    pub spare_traffic_percent: Option<f64>,
    pub fullest_node: Option<String>,
    pub watched_writes: Option<u64>,
    pub watch_seconds: Option<f64>,
    pub scanned_keys: u64,
    pub sampled_keys: u64,
    pub rarest_kind_percent: f64,
    pub margin_percent: f64,
    pub rate_margin_percent: Option<f64>,
    pub prefixes: Vec<PatternMetrics>,
    pub names_masked: bool,
    #[serde(skip)]
    pub traffic_basis: TrafficBasis,
    /// The rate of `traffic_basis`.
    #[serde(skip)]
    pub basis_rate_per_minute: Option<f64>,
}

fn round_to_decimals(value: f64, decimals: i32) -> f64 {
    (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}

fn to_rate_per_minute(per_second: f64) -> f64 {
    round_to_decimals(per_second * MINUTE_SECONDS, 4)
}

/// Twice the relative standard error, as a percentage.
fn to_margin_percent(tally: Tally) -> f64 {
    round_to_decimals(200.0 * tally.relative_error(), 1)
}

impl Metrics {
    pub fn new(context: CheckContext, suggestion: &Suggestion) -> Self {
        let CheckContext {
            observation,
            estimate,
            ..
        } = context;
        let is_sized = !observation.are_sizes_hidden() && !context.has_field_layout();
        let used_bytes: Tally = estimate
            .sizes
            .iter()
            .map(|sizes| sizes.selected_bytes)
            .sum();
        let rate = context
            .has_enough_keys()
            .then(|| estimate.compute_request_rate());
        let capacity =
            (estimate.capacities.first()).filter(|capacity| capacity.limit_bytes.is_finite());
        let spare_fraction = capacity
            .and_then(|capacity| capacity.spare_fraction)
            .filter(|_| context.has_enough_keys());

        let requests = estimate
            .selected_streams()
            .filter(|stream| stream.counts_requests);
        let busiest_per_second: f64 = requests
            .clone()
            .map(|stream| stream.keys.compute_busiest_rate().sum)
            .sum();
        let plan = context
            .policy
            .plan
            .filter(|_| capacity.is_some() && estimate.is_within_plan());
        let (traffic_basis, basis_per_second) = match plan {
            Some(plan) => (
                TrafficBasis::Plan,
                plan.traffic.keys_after(DAY_MS) as f64 / DAY_SECONDS,
            ),
            None if requests.clone().any(|stream| stream.covers_a_day()) => {
                (TrafficBasis::BusiestDay, busiest_per_second)
            }
            None => (TrafficBasis::Average, busiest_per_second),
        };
        let bound_bytes: f64 = estimate
            .selected_streams()
            .map(|stream| stream.bound_bytes.sum)
            .sum();
        let sampled_keys = observation.count_sampled_keys();
        let watch = Some(&observation.watch).filter(|watch| watch.obstacle.is_none());
        let pattern_keys: f64 = estimate
            .patterns
            .iter()
            .map(|pattern| pattern.key_count)
            .sum();
        let prefixes: Vec<_> = estimate
            .patterns
            .iter()
            .map(|pattern| measure_pattern(context, pattern, pattern_keys, is_sized))
            .collect();
        Self {
            server: escape_controls(&observation.identity.release),
            service: observation.service.map(|service| service.name),
            primaries: observation.shards.len() as u64,
            replicas: observation
                .shards
                .iter()
                .map(|shard| shard.links.len() as u64)
                .sum(),
            keys: count_selected_keys(context),
            keys_without_ttl: context.count_keys_without_ttl(),
            used_bytes: is_sized.then_some(used_bytes.sum as u64),
            settled_bytes: (is_sized && context.has_enough_keys())
                .then(|| plan.map_or(bound_bytes as u64, |plan| plan.provision().used as u64)),
            request_bytes: suggestion.observed.record.measured.map(RequestBytes::get),
            ttl_seconds: find_common_ttl(context).map(|seconds| seconds as u64),
            rate_per_minute: rate.map(|rate| to_rate_per_minute(rate.sum)),
            busiest_rate_per_minute: context
                .has_enough_keys()
                .then(|| to_rate_per_minute(busiest_per_second)),
            max_rate_per_minute: spare_fraction
                .map(|spare| to_rate_per_minute(basis_per_second * (1.0 + spare).max(0.0))),
            full_in_seconds: (capacity.and_then(|capacity| capacity.full_in_seconds))
                .filter(|&seconds| seconds == 0.0 || context.has_enough_keys())
                .map(|seconds| seconds as u64),
            spare_traffic_percent: spare_fraction.map(|spare| (100.0 * spare).floor()),
            fullest_node: capacity.map(|capacity| escape_controls(&capacity.node_address)),
            watched_writes: watch.map(|watch| watch.judged_writes().count() as u64),
            watch_seconds: watch.map(|watch| round_to_decimals(watch.duration_seconds, 1)),
            scanned_keys: observation.sum_scans(|scan| scan.scanned_keys),
            sampled_keys,
            rarest_kind_percent: if observation.is_complete() {
                0.0
            } else {
                round_to_decimals(
                    100.0 * (MIN_SIGNIFICANT_KEYS as f64 / sampled_keys as f64).min(1.0),
                    3,
                )
            },
            margin_percent: to_margin_percent(used_bytes),
            rate_margin_percent: rate.map(to_margin_percent),
            names_masked: prefixes
                .iter()
                .any(|prefix| Masking::is_masked(&prefix.pattern)),
            prefixes,
            traffic_basis,
            basis_rate_per_minute: spare_fraction.map(|_| to_rate_per_minute(basis_per_second)),
        }
    }
}

fn count_selected_keys(
    CheckContext {
        observation,
        estimate,
        ..
    }: CheckContext,
) -> u64 {
    if !observation.has_match {
        return observation.sum_scans(|scan| scan.database_keys);
    }
    let sampled: f64 = estimate.sizes.iter().map(|sizes| sizes.selected_keys).sum();
    sampled.round() as u64
        + observation
            .large_keys
            .iter()
            .filter(|key| key.is_selected)
            .count() as u64
}

/// The TTL of the largest pattern, if every pattern has that TTL.
fn find_common_ttl(context: CheckContext) -> Option<f64> {
    let mut ttls = (context.estimate.patterns.iter())
        .filter_map(|pattern| pattern.main_ttl_seconds)
        .filter(|&ttl| !context.policy.ignores(ttl));
    let first = ttls.next()?;
    ttls.all(|ttl| ttl.min(first) >= MATCHING_TTL_FRACTION * ttl.max(first))
        .then_some(first)
}

fn measure_pattern(
    context: CheckContext,
    pattern: &PatternEstimate,
    total_keys: f64,
    is_sized: bool,
) -> PatternMetrics {
    PatternMetrics {
        pattern: context.format_pattern(pattern),
        percent: (100.0 * pattern.key_count / total_keys.max(1.0)).round() as u64,
        keys: pattern.key_count.round() as u64,
        keys_without_ttl: pattern.keys_without_ttl.round() as u64,
        used_bytes: is_sized.then_some(pattern.used_bytes as u64),
        rate_per_minute: context
            .has_enough_keys()
            .then(|| to_rate_per_minute(pattern.keys_per_second)),
        ttl_seconds: pattern.main_ttl_seconds.map(|seconds| seconds as u64),
        ttls_seconds: pattern
            .ttls_seconds
            .iter()
            .map(|&seconds| seconds as u64)
            .collect(),
    }
}
