//! What to order for the same plan on every host.

use super::failures::predict_losses;
use super::{Block, HostRow};
use crate::hosts::{HOSTS, Host};
use crate::plan::{Parameter, Plan};
use idempotency_calculator::format::{format_bytes_rounded_up, format_with_separators};

pub(super) fn build_details(plan: &Plan) -> Vec<Block> {
    let rows = HOSTS.iter().map(|host| build_row(plan, host));
    vec![Block::Hosts(rows.collect())]
}

fn build_row(chosen_plan: &Plan, host: &'static Host) -> HostRow {
    // A row describes new nodes, so neither the retries nor an existing server bear on it.
    let mut plan = chosen_plan.with_traffic(chosen_plan.traffic);
    plan.deployment.host = host;
    let is_chosen = host == chosen_plan.deployment.host;
    let mut edits = vec![(Parameter::Host, host.id.to_owned())];
    let mut condition = String::new();
    if needs_other_shards(&plan)
        && let Some(shards) = plan.recommend_shards()
    {
        plan.deployment.shards = Some(shards);
        edits.push((Parameter::Shards, shards.get().to_string()));
        condition = format!(", if you use {} shards", shards.get());
    }
    if !is_chosen && chosen_plan.budget.is_some() {
        edits.push((Parameter::BudgetMb, String::new()));
    }
    let deployment = plan.effective_deployment();
    let mut row = HostRow {
        id: host.id,
        name: host.name,
        is_chosen,
        edits,
        engine: (deployment.engine).map_or(deployment.server.name, |engine| engine.name),
        ..HostRow::default()
    };
    match describe_node(&plan) {
        Some((node_type, node_bytes)) => {
            let losses = predict_losses(&plan);
            row.node_type = node_type + &condition;
            row.nodes = format_with_separators(deployment.nodes());
            row.total_memory = format_bytes_rounded_up(node_bytes * u128::from(deployment.nodes()));
            row.crash_loses = losses.crash;
            row.failover_loses = losses.failover;
            row.every_node_down_loses = losses.every_node_down;
        }
        None if host.catalog().is_none() => row.node_type = "None is safe".into(),
        None => row.node_type = "None holds this plan".into(),
    }
    row
}

fn needs_other_shards(plan: &Plan) -> bool {
    describe_node(plan).is_none()
        || !plan.is_within_throughput_limits()
        || plan.effective_deployment().has_too_few_shards()
}

/// The node to order, and its memory in bytes.
fn describe_node(plan: &Plan) -> Option<(String, u128)> {
    if plan.deployment.host.service.is_none() {
        let bytes = plan.provision().machine_bytes();
        return Some((
            format!("Any with {}", format_bytes_rounded_up(bytes)),
            bytes,
        ));
    }
    let node = plan.node()?;
    Some((node.name.into(), node.bytes.into()))
}
