//! Whether the memory that the reader has is enough.

use super::alerts::NEARLY_FULL_PERCENT;
use super::{Block, Severity, nodes};
use crate::plan::{Budget, Headroom, MAX_SELF_HOSTED_BYTES, Parameter, Plan};
use idempotency_calculator::format::{format_bytes, format_bytes_rounded_up};

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    let Some((budget, limit_bytes)) = plan.budget.zip(plan.existing_maxmemory()) else {
        return Vec::new();
    };
    let host = plan.deployment.host;
    if let Some(vendor) = budget.find_vendor().filter(|&vendor| vendor != host) {
        let reason = format!(
            "{budget} is a node type of {}. Choose that host, or enter the size of your own node.",
            vendor.name
        );
        return vec![
            Block::verdict(
                Severity::Bad,
                "The node type belongs to another host.",
                reason,
            ),
            Block::suggestion(format!("Use {}", vendor.name), Parameter::Host, vendor.id),
        ];
    }
    let comparison = compare_with_limit(plan, limit_bytes);
    if plan.provision().maxmemory() > limit_bytes.into() {
        return advise_more_memory(plan, comparison);
    }
    let (severity, headline, remark) = if plan.footprint().non_expiring_bytes > 0 {
        let remark = " The library’s set then keeps growing.";
        (
            Severity::Bad,
            "The memory limit is enough only at first.",
            remark,
        )
    } else if plan.effective_deployment().is_durable() && !plan.is_durable() {
        let remark = " That node type has no synchronous durability.";
        (Severity::Caution, "Your node type can lose keys.", remark)
    } else {
        (Severity::Good, "The memory limit is enough.", "")
    };
    vec![Block::verdict(severity, headline, comparison + remark)]
}

fn compare_with_limit(plan: &Plan, limit_bytes: u64) -> String {
    let (needed, available) = (plan.provision().maxmemory(), u128::from(limit_bytes));
    let difference = needed.abs_diff(available);
    // Two close sizes can round to figures that say the opposite of the verdict.
    let comparison = match (difference * 50 > available, needed > available) {
        (true, _) => format!("and you have {}", format_bytes(available)),
        _ if difference == 0 => "which is exactly what you have".into(),
        (false, true) => format!("which is {} more than you have", format_bytes(difference)),
        (false, false) => format!("which is {} less than you have", format_bytes(difference)),
    };
    let reserve = plan.existing_node().map_or(String::new(), |node| {
        format!(
            " once {}% of the node’s {} is reserved",
            node.reserve_percent,
            format_bytes(node.bytes)
        )
    });
    format!(
        "The plan needs {}, {comparison}{reserve}.",
        format_bytes_rounded_up(needed)
    )
}

/// A larger server comes first, because a server that has keys cannot become a shard.
fn advise_more_memory(plan: &Plan, mut reason: String) -> Vec<Block> {
    let mut suggestions = Vec::new();
    if let Some(size) = find_larger_server(plan) {
        reason += &format!(" A larger server, of {size}, keeps your keys.");
        suggestions.push(Block::suggestion(
            format!("Grow to {size}"),
            Parameter::BudgetMb,
            size,
        ));
    }
    if let Some(shards) = plan.find_shards_of_existing_size() {
        reason += &format!(
            " The plan fits in {} shards of today’s size, but only on new nodes.",
            shards.get()
        );
        suggestions.push(nodes::suggest_shards(plan, shards));
    }
    let verdict = Block::verdict(Severity::Bad, "The memory limit is too small.", reason);
    [verdict].into_iter().chain(suggestions).collect()
}

/// The text of the smallest budget that holds the plan, if one server can.
fn find_larger_server(plan: &Plan) -> Option<String> {
    if !plan.is_within_throughput_limits() {
        return None;
    }
    if plan.deployment.host.service.is_some() {
        return Some(plan.node()?.name.into());
    }
    let bytes = u64::try_from(plan.provision().maxmemory()).ok()?;
    (bytes <= MAX_SELF_HOSTED_BYTES).then(|| Budget::Size(bytes).to_string())
}

/// Warns where a low headroom lets the plan's own keys raise the alert on a nearly full server.
pub(super) fn check_headroom(plan: &Plan) -> Vec<Block> {
    let (provision, default_headroom) = (plan.provision(), Headroom::default());
    // A rehash is brief, and an idle connection uses under half of its allowance.
    let steady_bytes =
        provision.maxmemory() - provision.headroom - provision.rehash - provision.clients / 2;
    let is_nearly_full =
        |limit_bytes| steady_bytes * 100 > limit_bytes * u128::from(NEARLY_FULL_PERCENT);
    if plan.deployment.headroom >= default_headroom
        || !plan.memory_limit().is_some_and(is_nearly_full)
    {
        return Vec::new();
    }
    let reason = format!(
        "The planned traffic alone fills over {NEARLY_FULL_PERCENT}% of the memory, which raises the `IdempotencyNearlyFull` alert."
    );
    let percent = default_headroom.get();
    vec![
        Block::verdict(Severity::Caution, "The headroom is too low.", reason),
        Block::suggestion(
            format!("Use {percent}% headroom"),
            Parameter::Headroom,
            percent,
        ),
    ]
}
