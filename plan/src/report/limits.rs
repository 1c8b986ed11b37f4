//! Where a plan is too fast for one primary, or too large for Redis.

use super::{Block, Severity, nodes};
use crate::plan::Plan;
use crate::plan::throughput::{
    MAX_REQUESTS_PER_SECOND, MAX_WRITE_BYTES_PER_SECOND, count_requests_per_primary,
};
use idempotency_calculator::format::{
    format_bytes, format_bytes_rounded_up, format_count, format_with_separators,
};
use idempotency_calculator::units::GB;

/// Beyond this much memory for keys, a database on disk is the usual store.
const MAX_PRACTICAL_BYTES: u64 = 1024 * GB;

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    let mut blocks = check_throughput(plan);
    if plan.provision().used > MAX_PRACTICAL_BYTES.into() {
        blocks.push(Block::verdict(
            Severity::Caution,
            "Redis may be the wrong store.",
            "The keys need over 1 TB of memory. At that size, a unique constraint in the payments database is the usual choice.",
        ));
    }
    blocks
}

fn check_throughput(plan: &Plan) -> Vec<Block> {
    if plan.is_within_throughput_limits() {
        return Vec::new();
    }
    let shards = plan.recommend_shards();
    let requests = count_requests_per_primary(&plan.traffic, &plan.effective_deployment());
    let reason = format!(
        "Each primary would take {} and {} a second. The limits are {} requests and {}. {}",
        format_count(requests, "request", "requests"),
        format_bytes_rounded_up(plan.provision().writes),
        format_with_separators(MAX_REQUESTS_PER_SECOND),
        format_bytes(MAX_WRITE_BYTES_PER_SECOND),
        match shards {
            Some(shards) => format!("Use {} shards.", shards.get()),
            None => "Split the keys over several stores.".into(),
        },
    );
    let headline = "The traffic is too fast for the primaries.";
    let mut blocks = vec![Block::verdict(Severity::Bad, headline, reason)];
    blocks.extend(shards.map(|shards| nodes::suggest_shards(plan, shards)));
    blocks
}
