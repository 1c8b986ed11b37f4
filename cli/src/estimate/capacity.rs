//! Compares the bound on one primary's memory with the lowest limit of its nodes.

use super::memory_model::MemoryModel;
use super::streams::Stream;
use super::tally::{STANDARD_ERRORS, Tally};
use crate::observation::{Node, Shard};
use crate::time::{DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, to_millis, to_seconds};
use idempotency_plan::plan::Plan;

/// The room that data needs if its peak was not seen. A cycle of ±80% peaks at 9 times its trough.
pub const UNSEEN_PEAK_FACTOR: f64 = 10.0;
/// A measurement can exceed its plan by this ratio before that is more than sampling error.
pub const PLAN_TOLERANCE: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CapacityStatus {
    Full,
    /// The current rate is above any earlier rate, and fills the server within a day.
    SurgeFills,
    AverageFills,
    /// The current rate would fill the server, but only after a day.
    SurgeMayFill,
    BoundExceedsLimit,
    /// Data whose growth cannot be seen lacks [`UNSEEN_PEAK_FACTOR`] times its room.
    GrowthHidden,
    /// A stream of under a day lacks that room.
    PeakNotSeen,
    FitsWithRoom,
    FitsWithPastPeak,
    FitsWithPlan,
    Fits,
}

pub struct Capacity {
    pub shard_index: usize,
    /// The node with the lowest limit.
    pub node_address: String,
    /// Infinite if no node has a known limit.
    pub limit_bytes: f64,
    pub status: CapacityStatus,
    /// The server's memory at the bound.
    pub peak_bytes: f64,
    /// The limit above which the check passes without a plan.
    pub passing_bytes: f64,
    pub unobserved_bytes: f64,
    pub full_in_seconds: Option<f64>,
    /// How much more traffic fits, as a fraction of the traffic at the bound.
    pub spare_fraction: Option<f64>,
    /// Whether unselected keys grow by more than the selected keys do.
    pub is_growth_unselected: bool,
}

/// The memory that `node` can use; `None` if it has no limit, or hides it and there is no `plan`.
pub fn find_limit_bytes(node: &Node, plan: Option<&Plan>) -> Option<u64> {
    let get_planned_limit = |plan: &Plan| {
        let budget = plan
            .budget
            .map(|budget| budget.maxmemory(plan.deployment.host));
        budget
            .or(plan.node().map(|node| node.usable_bytes()))
            .unwrap_or(plan.provision().maxmemory() as u64)
    };
    let limit = node
        .memory
        .limit_bytes
        .or_else(|| plan.map(get_planned_limit))
        .filter(|&bytes| bytes > 0)?;
    Some(limit.min(node.memory.machine_bytes.unwrap_or(u64::MAX)))
}

/// The ratio by which traffic can exceed `plan` and still be within it.
pub fn compute_plan_allowance(plan: &Plan) -> f64 {
    (1.0 + plan.effective_deployment().headroom.get() as f64 / 100.0).max(PLAN_TOLERANCE)
}

/// The bytes of the selected keys at the plan's peak; `None` if their traffic exceeds `plan`.
fn compute_planned_bytes(model: &MemoryModel, plan: &Plan) -> Option<f64> {
    let (provision, traffic) = (plan.provision(), &plan.traffic);
    let planned_bytes = (provision.live + provision.uneven) as f64;
    let ttl_seconds = to_seconds(traffic.ttl.millis());
    let selected = model.streams.iter().filter(|stream| stream.is_selected);
    let span_seconds = selected
        .clone()
        .max_by(|a, b| a.bytes.total().sum.total_cmp(&b.bytes.total().sum))?
        .bytes
        .span_seconds();
    let compute_ratio = |window_seconds: f64, get_rate: &dyn Fn(&Stream) -> Tally| {
        let retained: Tally = selected
            .clone()
            .map(|stream| get_rate(stream) * stream.retention_seconds())
            .sum();
        let planned_fraction =
            traffic.keys_after(to_millis(window_seconds)) as f64 / traffic.live_keys() as f64;
        retained.lower_limit() / ttl_seconds * window_seconds / (planned_bytes * planned_fraction)
    };
    let surge_ratio = compute_ratio(MINUTE_SECONDS, &|stream| {
        stream.surge_bytes_per_second.unwrap_or_default()
    });
    let ratio = [HOUR_SECONDS, DAY_SECONDS, ttl_seconds]
        .map(|window| window.min(span_seconds))
        .map(|window| compute_ratio(window, &|stream| stream.bytes.compute_rate(window)))
        .into_iter()
        .fold(surge_ratio.max(1.0), f64::max);
    (ratio <= compute_plan_allowance(plan)).then_some(planned_bytes * ratio)
}

/// Whether the server has carried `stream` for a day, so that its peak memory includes a daily peak.
fn has_seen_peak(primary: &Node, stream: &Stream) -> bool {
    primary.uptime_seconds >= DAY_SECONDS
        && 2.0 * stream.bytes.span_seconds() >= stream.ttl_seconds
        && 2.0 * primary.counters.expired_keys as f64 >= stream.compute_key_rate().sum * DAY_SECONDS
}

/// Applies `get_rate` for one TTL. Returns the time to full, if even its lower limit does not fit.
fn find_overflow(
    model: &MemoryModel,
    limit_bytes: f64,
    get_rate: fn(&Stream) -> Tally,
) -> Option<f64> {
    let needed_bytes =
        model.compute_memory(|stream| get_rate(stream).lower_limit() * stream.retention_seconds());
    (needed_bytes > limit_bytes)
        .then(|| model.find_time_to_full(limit_bytes, |stream| get_rate(stream).sum))?
}

impl Capacity {
    pub fn new(
        shard_index: usize,
        shard: &Shard,
        model: &MemoryModel,
        plan: Option<&Plan>,
    ) -> Self {
        let limits = shard
            .nodes()
            .filter_map(|node| Some((node, find_limit_bytes(node, plan)? as f64)));
        let (node, limit_bytes) = limits
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or((&shard.primary, f64::INFINITY));
        let sum_streams = |is_selected: bool, get_bytes: fn(&Stream) -> f64| -> f64 {
            model
                .streams
                .iter()
                .filter(|stream| stream.is_selected == is_selected)
                .map(|stream| get_bytes(stream))
                .sum()
        };
        let get_growth: fn(&Stream) -> f64 =
            |stream| stream.compute_peak_bytes() - stream.bytes.total().sum;
        let unobserved_bytes = model.compute_unobserved_bytes();
        let growth_room_bytes = (UNSEEN_PEAK_FACTOR - 1.0) * unobserved_bytes;
        let lacks_peak =
            |stream: &Stream| !stream.covers_a_day() && !has_seen_peak(&shard.primary, stream);
        let add_peak_room = |stream: &Stream| {
            let factor = if lacks_peak(stream) {
                UNSEEN_PEAK_FACTOR
            } else {
                1.0
            };
            (factor * stream.bound_bytes.sum).max(stream.compute_peak_bytes())
        };
        let bounds: Tally = model.streams.iter().map(|stream| stream.bound_bytes).sum();
        let error_bytes = STANDARD_ERRORS * bounds.standard_error();
        // A stream is negligible if even its unseen peak is within the sampling error.
        let mut young_streams = (model.streams.iter()).filter(|stream| {
            !stream.covers_a_day() && UNSEEN_PEAK_FACTOR * stream.bound_bytes.sum > error_bytes
        });
        let needs_past_peak = young_streams.clone().any(|stream| !lacks_peak(stream));
        let past_peak_bytes = if needs_past_peak {
            shard.primary.memory.peak_bytes as f64
        } else {
            0.0
        };

        let mut selected_bytes = sum_streams(true, |stream| stream.bound_bytes.sum);
        let mut peak_bytes = model
            .compute_memory(|stream| stream.bound_bytes.sum)
            .max(model.used_bytes);
        let passing_bytes = (model.compute_memory(add_peak_room).max(peak_bytes) + error_bytes)
            .max(past_peak_bytes)
            + growth_room_bytes;
        let planned = plan
            .and_then(|plan| compute_planned_bytes(model, plan))
            .map(|planned_bytes| {
                let scale = planned_bytes / selected_bytes;
                let get_bytes = |stream: &Stream| {
                    if stream.is_selected {
                        scale * stream.bound_bytes.sum
                    } else {
                        add_peak_room(stream)
                    }
                };
                (
                    planned_bytes,
                    model.compute_memory(get_bytes).max(model.used_bytes),
                )
            });

        let has_surge = model
            .streams
            .iter()
            .any(|stream| stream.surge_bytes_per_second.is_some());
        let mut full_in_seconds = None;
        let status = if model.used_bytes >= limit_bytes {
            full_in_seconds = Some(0.0);
            CapacityStatus::Full
        } else if let Some(figures) =
            planned.filter(|figures| figures.1 + growth_room_bytes < limit_bytes)
        {
            (selected_bytes, peak_bytes) = figures;
            CapacityStatus::FitsWithPlan
        } else if passing_bytes < limit_bytes && young_streams.any(|stream| lacks_peak(stream)) {
            CapacityStatus::FitsWithRoom
        } else if passing_bytes < limit_bytes {
            if needs_past_peak {
                CapacityStatus::FitsWithPastPeak
            } else {
                CapacityStatus::Fits
            }
        } else {
            let average_overflow = find_overflow(model, limit_bytes, Stream::compute_average_rate);
            full_in_seconds = find_overflow(model, limit_bytes, Stream::compute_current_rate)
                .or(average_overflow);
            match full_in_seconds {
                Some(..=DAY_SECONDS) if has_surge => CapacityStatus::SurgeFills,
                _ if average_overflow.is_some() => CapacityStatus::AverageFills,
                Some(_) => CapacityStatus::SurgeMayFill,
                None if peak_bytes + error_bytes >= limit_bytes => {
                    CapacityStatus::BoundExceedsLimit
                }
                None if passing_bytes - growth_room_bytes < limit_bytes => {
                    CapacityStatus::GrowthHidden
                }
                None if young_streams.any(|stream| lacks_peak(stream)) => {
                    CapacityStatus::PeakNotSeen
                }
                None if has_surge => CapacityStatus::SurgeMayFill,
                None => CapacityStatus::BoundExceedsLimit,
            }
        };
        Self {
            shard_index,
            node_address: node.address.clone(),
            limit_bytes,
            status,
            peak_bytes,
            passing_bytes,
            unobserved_bytes,
            full_in_seconds,
            spare_fraction: (limit_bytes.is_finite() && selected_bytes > 0.0)
                .then(|| find_spare_fraction(model, limit_bytes - peak_bytes, selected_bytes)),
            is_growth_unselected: sum_streams(false, get_growth)
                > sum_streams(true, get_growth).max(0.0),
        }
    }
}

/// The fraction by which `selected_bytes` can grow within `free_bytes`, with their tables and expired keys.
fn find_spare_fraction(model: &MemoryModel, free_bytes: f64, selected_bytes: f64) -> f64 {
    let naive_fraction = free_bytes / selected_bytes;
    if naive_fraction <= 0.0 {
        return naive_fraction;
    }
    let selected = model.streams.iter().filter(|stream| stream.is_selected);
    let scale = selected_bytes / selected.map(|stream| stream.bound_bytes.sum).sum::<f64>();
    let compute_memory = |fraction: f64| {
        model.compute_memory(|stream| {
            stream.bound_bytes.sum
                * if stream.is_selected {
                    scale * (1.0 + fraction)
                } else {
                    1.0
                }
        })
    };
    let added_bytes = compute_memory(naive_fraction) - compute_memory(0.0);
    naive_fraction * (free_bytes / added_bytes).clamp(0.0, 1.0)
}
