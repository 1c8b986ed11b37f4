//! The capacity check: no primary fills, and no replica would fill after a failover.

use super::context::CheckContext;
use super::memory::{add_memory_fix, check_memory};
use super::table::{MAY_FILL, NEARLY_FULL, PEAK_NOT_SEEN, WILL_FILL};
use crate::escape::escape_controls;
use crate::estimate::{Capacity, CapacityStatus, UNSEEN_PEAK_FACTOR};
use crate::finding::{Assessment, Finding};
use crate::suggestion::Suggestion;
use crate::time::format_estimate;
use idempotency_calculator::format::format_bytes;
use idempotency_plan::report::alerts::NEARLY_FULL_PERCENT;

pub fn check_capacity(context: CheckContext, suggestion: &Suggestion) -> Assessment {
    let mut findings = check_memory(context, suggestion);
    let Some(capacity) = context
        .estimate
        .capacities
        .first()
        .filter(|capacity| capacity.limit_bytes.is_finite())
    else {
        return Assessment {
            evidence: String::new(),
            findings,
        };
    };
    if capacity.status == CapacityStatus::Full
        || context.has_enough_keys() && !context.has_field_layout()
    {
        findings.extend(
            check_bound(context, capacity)
                .map(|finding| add_memory_fix(context, suggestion, finding)),
        );
    }
    let basis = match capacity.status {
        CapacityStatus::FitsWithPlan => "The traffic so far is within the plan.".into(),
        CapacityStatus::FitsWithPastPeak => {
            "Some keys cover less than a day, and the server’s past peak fits too.".into()
        }
        CapacityStatus::FitsWithRoom => format!(
            "Some keys cover less than a day, and {UNSEEN_PEAK_FACTOR} times as many of those keys would fit."
        ),
        _ => String::new(),
    };
    Assessment {
        evidence: format!("{}. {basis}", describe_peak(context, capacity))
            .trim_end()
            .into(),
        findings,
    }
}

/// The subject of a sentence about the node that has the lowest limit.
fn describe_node(context: CheckContext, capacity: &Capacity) -> String {
    let observation = context.observation;
    let address = escape_controls(&capacity.node_address);
    if observation.nodes().count() == 1 {
        "The server".into()
    } else if capacity.node_address != observation.shards[capacity.shard_index].primary.address {
        format!("After a failover, the replica {address}")
    } else if observation.shards.len() > 1 {
        format!("The fullest primary, {address},")
    } else {
        "The primary".into()
    }
}

fn compute_peak_percent(capacity: &Capacity) -> u64 {
    (100.0 * capacity.peak_bytes / capacity.limit_bytes).round() as u64
}

fn describe_peak(context: CheckContext, capacity: &Capacity) -> String {
    let condition = match capacity.status {
        CapacityStatus::FitsWithPlan => "at the plan’s traffic",
        _ => "if no day is busier than the busiest that was seen",
    };
    let (node, percent) = (
        describe_node(context, capacity),
        compute_peak_percent(capacity),
    );
    format!(
        "{node} needs up to {percent}% of its {} {condition}",
        format_bytes(capacity.limit_bytes as u64)
    )
}

fn check_bound(context: CheckContext, capacity: &Capacity) -> Option<Finding> {
    let (node, peak) = (
        describe_node(context, capacity),
        describe_peak(context, capacity),
    );
    let time = capacity.full_in_seconds.map_or(String::new(), |seconds| {
        format!(" in about {}", format_estimate(seconds))
    });
    let source = if capacity.is_growth_unselected {
        " Most of the growth is in keys that do not match, or in other databases."
    } else {
        ""
    };
    let consequence = "and then writes are refused or keys are evicted";
    Some(match capacity.status {
        CapacityStatus::Full => WILL_FILL.raise(format!("{node} is full, so writes are refused or keys are evicted.")),
        CapacityStatus::SurgeFills => WILL_FILL.raise(format!(
            "{node} will be full{time} at the current rate, {consequence}. That rate is above any earlier rate that the keys show.{source}"
        )),
        CapacityStatus::AverageFills => WILL_FILL.raise(format!("{node} will be full{time} at this traffic, {consequence}.{source}")),
        CapacityStatus::SurgeMayFill => MAY_FILL.raise(format!(
            "{node} may be full{time} if the current rate lasts. That rate is above any earlier rate that the keys show.{source}"
        )),
        CapacityStatus::BoundExceedsLimit => MAY_FILL.raise(format!("{peak}, which leaves too little room to rule out its filling.{source}")),
        CapacityStatus::GrowthHidden => MAY_FILL.raise(format!(
            "{peak}, but {} of its data is in keys whose growth cannot be seen. That data needs {UNSEEN_PEAK_FACTOR} times its room, or another server.",
            format_bytes(capacity.unobserved_bytes as u64)
        )),
        CapacityStatus::PeakNotSeen => PEAK_NOT_SEEN.raise(format!("{peak}, but some keys cover less than a day, and this may be a quiet hour.")),
        _ if compute_peak_percent(capacity) >= NEARLY_FULL_PERCENT => NEARLY_FULL.raise(format!("{peak}, which leaves little for a busier day.")),
        _ => return None,
    })
}
