//! The machines or the node type that hold a plan.

use super::{Block, Row, Severity};
use crate::hosts::{NodeType, Service};
use crate::plan::{
    Deployment, EffectiveDeployment, MAX_SELF_HOSTED_BYTES, Parameter, Plan, Shards,
};
use idempotency_calculator::format::{
    format_bytes, format_bytes_rounded_up, format_count, format_with_separators,
};

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    match &plan.deployment.host.service {
        None => summarize_machines(plan),
        Some(service) => summarize_node_type(plan, service),
    }
}

fn build_count_figure(id: &'static str, label: &'static str, count: u64) -> Block {
    Block::figure(id, label, count, format_with_separators(count))
}

fn summarize_machines(plan: &Plan) -> Vec<Block> {
    let (provision, deployment) = (plan.provision(), plan.effective_deployment());
    let mut blocks = vec![
        Block::bytes(
            "machine-bytes",
            "RAM to order per node",
            provision.machine_bytes(),
            format_bytes_rounded_up,
        ),
        Block::bytes(
            "disk-bytes",
            "Disk to order per node",
            provision.disk_bytes(),
            format_bytes_rounded_up,
        ),
        build_count_figure("nodes", "Nodes", deployment.nodes()),
    ];
    if deployment.machines() > deployment.nodes() {
        blocks.extend([
            build_count_figure(
                "machines",
                "Machines, with a Sentinel’s",
                deployment.machines(),
            ),
            Block::Note(
                "The third machine runs only a Sentinel, so the smallest size will do.".into(),
            ),
        ]);
    }
    if deployment.has_too_few_shards() {
        blocks.extend(advise_shards(
            plan,
            Severity::Bad,
            "The cluster cannot fail over.",
            "With under 3 shards, a cluster has no majority to promote a replica, so one failure stops every payment. Use no shards, or at least 3.",
        ));
    } else if provision.maxmemory() > MAX_SELF_HOSTED_BYTES.into() && plan.budget.is_none() {
        let reason = explain_shards(
            plan,
            &format!("fits in {}", format_bytes(MAX_SELF_HOSTED_BYTES)),
        );
        blocks.extend(advise_shards(
            plan,
            Severity::Caution,
            "The plan is too large for one node.",
            &reason,
        ));
    }
    blocks
}

fn summarize_node_type(plan: &Plan, service: &Service) -> Vec<Block> {
    if let Err((reason, alternative_id)) = service.catalog {
        return vec![
            Block::verdict(
                Severity::Bad,
                "This service is not safe for idempotency keys.",
                reason,
            ),
            Block::suggestion(
                "Use node-based ElastiCache",
                Parameter::Host,
                alternative_id,
            ),
        ];
    }
    let deployment = plan.effective_deployment();
    if let Some(node_limit) = deployment.exceeded_node_limit() {
        let reason = format!(
            "With replicas there are {} nodes, and the service allows {node_limit} in a cluster.",
            format_with_separators(deployment.nodes())
        );
        return advise_shards(plan, Severity::Bad, "The plan has too many nodes.", &reason);
    }
    let Some(node) = plan.node() else {
        let reason = explain_shards(plan, "fits on one of the service’s nodes");
        return advise_shards(
            plan,
            Severity::Bad,
            "No node type holds this plan.",
            &reason,
        );
    };
    let label = match plan.budget {
        Some(_) => "Smallest node type",
        None => "Node type",
    };
    vec![
        Block::figure("node", label, &node.name, node.name.to_string()),
        build_count_figure("nodes", "Nodes", deployment.nodes()),
    ]
}

/// `requirement` completes "each shard".
fn explain_shards(plan: &Plan, requirement: &str) -> String {
    match plan.recommend_shards() {
        Some(shards) => format!("With {} shards, each shard {requirement}.", shards.get()),
        None => format!(
            "This host offers no layout in which each shard {requirement}. Store less, open fewer connections, or split the keys over several stores."
        ),
    }
}

fn advise_shards(
    plan: &Plan,
    severity: Severity,
    headline: &'static str,
    reason: &str,
) -> Vec<Block> {
    let mut blocks = vec![Block::verdict(severity, headline, reason)];
    blocks.extend(
        plan.recommend_shards()
            .map(|shards| suggest_shards(plan, shards)),
    );
    blocks
}

pub(super) fn suggest_shards(plan: &Plan, shards: Shards) -> Block {
    let label = match plan.budget {
        Some(_) => format!("Use {} shards on new nodes", shards.get()),
        None => format!("Use {} shards", shards.get()),
    };
    Block::suggestion(label, Parameter::Shards, shards.get())
}

pub(super) fn build_details(plan: &Plan) -> Vec<Block> {
    let (provision, deployment) = (plan.provision(), plan.effective_deployment());
    let Some(service) = &deployment.host.service else {
        return vec![
            Block::Text(
                "A server’s memory can double while it rewrites the append-only file or syncs a replica. Add memory for the operating system. The disk holds the append-only file, its rewrite and a snapshot.".into(),
            ),
            build_totals_table(&deployment, provision.maxmemory(), provision.machine_bytes()),
        ];
    };
    let mut blocks = vec![describe_differences(&plan.deployment, &deployment)];
    if let Some(node) = plan.node() {
        blocks.push(describe_reserve(&node));
        blocks.push(build_totals_table(
            &deployment,
            provision.maxmemory(),
            node.bytes.into(),
        ));
    }
    blocks.push(Block::Note(
        "No managed service was measured. The figures combine the vendor’s published facts with our measurements of the nearest open-source build.".into(),
    ));
    blocks.extend(
        service
            .sources
            .iter()
            .map(|&(title, url)| Block::Source(title, url)),
    );
    blocks
}

fn describe_reserve(node: &NodeType) -> Block {
    Block::Text(format!(
        "Each node has {}, or {} once {}% is reserved.",
        format_bytes(node.bytes),
        format_bytes(node.usable_bytes()),
        node.reserve_percent
    ))
}

/// Names the engine that a managed service runs for the `requested` deployment.
pub fn describe_engine(requested: &Deployment) -> Option<String> {
    let service = requested.host.service.as_ref()?;
    let engine = service.select_engine(requested.server).name;
    Some(match service.supports(requested.server) {
        true => format!("This plan is for {engine}."),
        false => format!(
            "This plan is for {engine}, because the service does not run {}.",
            requested.server.name
        ),
    })
}

fn describe_differences(requested: &Deployment, effective: &EffectiveDeployment) -> Block {
    let mut text = describe_engine(requested).unwrap_or_default();
    if requested.replicas != effective.replicas {
        text += &format!(
            " The plan has {}, the nearest count that the service offers.",
            format_count(effective.replicas.get(), "replica", "replicas")
        );
    }
    if requested.shards.is_some() && effective.shards.is_none() {
        text += " The service takes no shard count, so one instance holds every key.";
    }
    Block::Text(text)
}

fn build_totals_table(
    deployment: &EffectiveDeployment,
    maxmemory: u128,
    node_bytes: u128,
) -> Block {
    let (primaries, nodes) = (deployment.primaries(), deployment.nodes());
    let layout = format!(
        "{} and {}",
        format_count(primaries, "primary", "primaries"),
        format_count(nodes - primaries, "replica", "replicas"),
    );
    // A service sets `maxmemory` itself.
    let maxmemory_label = match deployment.host.service {
        Some(_) => "Memory needed",
        None => "maxmemory",
    };
    Block::Table(
        "All nodes together",
        vec![
            Row::new("Nodes", layout, format_with_separators(nodes)),
            Row::new(
                maxmemory_label,
                "The total of all primaries",
                format_bytes_rounded_up(maxmemory * u128::from(primaries)),
            ),
            Row::new(
                "Memory to order",
                "The total of all nodes",
                format_bytes_rounded_up(node_bytes * u128::from(nodes)),
            ),
        ],
    )
}
