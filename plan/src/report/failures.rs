//! What each kind of failure costs a plan. docs/failover.md has the measurements.

use super::{Block, Row};
use crate::hosts::Service;
use crate::plan::{EffectiveDeployment, LibraryChoice, Parameter, Plan};

const NOTHING: &str = "Nothing";
const LATEST_KEYS: &str = "The latest keys";
const NOTHING_IF_DISKS_SURVIVE: &str = "Nothing, if disks survive";
const DOUBLE_CHARGE_WARNING: &str = "The retry of a lost key is charged again, unless you pass the key on to a processor that deduplicates.";

/// What each failure loses, as the text of a table cell.
pub(super) struct Losses {
    /// When the primary crashes and restarts. A managed service fails over instead, if it can.
    pub crash: &'static str,
    /// When a replica takes over.
    pub failover: &'static str,
    /// When every node goes down at once.
    pub every_node_down: &'static str,
}

/// Whether the reader's code calls `WAIT`, which no listed library does.
fn uses_handler(plan: &Plan) -> bool {
    matches!(plan.record.library, LibraryChoice::Library(library) if library.id == "article")
}

/// What each failure loses, on nodes that are set up as the plan says.
pub(super) fn predict_losses(plan: &Plan) -> Losses {
    let deployment = plan.effective_deployment();
    let has_replica = deployment.replicas.get() > 0;
    let (crash, failover, every_node_down) = match &deployment.host.service {
        None if uses_handler(plan) => (NOTHING, NOTHING, NOTHING_IF_DISKS_SURVIVE),
        None => (NOTHING, LATEST_KEYS, NOTHING_IF_DISKS_SURVIVE),
        Some(_) if plan.is_durable() => (NOTHING, NOTHING, NOTHING),
        // `WAIT` is not confirmed on any service, so the handler gets no better answer there.
        Some(_) => {
            let outage =
                (deployment.host.catalog()).map_or("Every key", |catalog| catalog.outage_loses);
            (
                if has_replica { LATEST_KEYS } else { outage },
                LATEST_KEYS,
                outage,
            )
        }
    };
    Losses {
        crash,
        failover: if has_replica { failover } else { "No replica" },
        every_node_down,
    }
}

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    if plan.memory_limit().is_none() {
        return Vec::new();
    }
    let losses = predict_losses(plan);
    let cells = [losses.crash, losses.failover, losses.every_node_down].map(|loss| (loss, ""));
    let rows = build_rows(&plan.effective_deployment(), cells);
    vec![Block::Table("What a failure can lose", rows)]
}

/// A row for each failure that can happen. `cells` has a value and a note for each of the three.
fn build_rows(deployment: &EffectiveDeployment, cells: [(&str, &str); 3]) -> Vec<Row> {
    let has_replica = deployment.replicas.get() > 0;
    let failures = ["Crash", "Failover", "Every node down"];
    (failures.into_iter().zip(cells))
        .filter(|&(failure, _)| has_replica || failure != "Failover")
        .map(|(failure, (value, note))| Row::new(failure, note, value.into()))
        .collect()
}

pub(super) fn build_details(plan: &Plan) -> Vec<Block> {
    if plan.memory_limit().is_none() {
        return Vec::new();
    }
    let (deployment, uses_handler) = (plan.effective_deployment(), uses_handler(plan));
    let mut blocks = vec![build_outage_table(&deployment, uses_handler)];
    match &deployment.host.service {
        Some(service) => blocks.push(Block::Text(describe_service(plan, service))),
        None if deployment.has_too_few_shards() => {}
        None => blocks.extend(describe_self_hosted(
            deployment.replicas.get(),
            uses_handler,
        )),
    }
    if uses_handler && deployment.shards.is_some() {
        blocks.push(Block::Text(
            "In cluster mode, call the handler through `cluster.mjs`, on the article’s page of handlers.".into(),
        ));
    }
    blocks
}

fn build_outage_table(deployment: &EffectiveDeployment, uses_handler: bool) -> Block {
    const UNTIL_REJOINED: &str = "Until the old primary rejoins";
    const UNTIL_PROMOTED: &str = "Until a replica is promoted";
    let (replicas, is_managed) = (deployment.replicas.get(), deployment.host.service.is_some());
    let failover = match replicas {
        _ if is_managed => (UNTIL_PROMOTED, ""),
        _ if deployment.has_too_few_shards() => (
            "Until you act",
            "A cluster needs 3 shards to promote a replica by itself.",
        ),
        1 => (
            UNTIL_REJOINED,
            "That takes about 20 s if the node restarts at once.",
        ),
        _ if uses_handler => (UNTIL_REJOINED, "With waitFor: 1, the outage is about 10 s."),
        _ => ("About 10 s", ""),
    };
    let crash = match replicas {
        0 => ("Until the restart", ""),
        _ if is_managed => (UNTIL_PROMOTED, ""),
        _ => (
            "Until the restart",
            "If the restart takes over 5 s, a failover starts.",
        ),
    };
    let rows = build_rows(
        deployment,
        [crash, failover, ("Until the nodes restart", "")],
    );
    Block::Table("How long payments are refused", rows)
}

fn describe_service(plan: &Plan, service: &Service) -> String {
    if plan.is_durable() {
        let mut text = String::from(
            "Synchronous durability keeps every acknowledged key. Durability needs a cluster client, and a node type that is not burstable.",
        );
        if uses_handler(plan) {
            text += " Set `replicas: 0` in the handler, because the service does the waiting.";
        }
        return text;
    }
    let mut text = String::from(DOUBLE_CHARGE_WARNING);
    if plan.effective_deployment().replicas.get() > 0 {
        text += " Maintenance and scaling also cause failovers.";
        if uses_handler(plan) {
            text += " The handler’s `WAIT` should keep its claims, but we have not confirmed `WAIT` on this service.";
        }
    }
    if let Some(engine) = service.engines.iter().find(|engine| engine.is_durable) {
        text += &format!(
            " {} with a replica loses no key. That needs a node type that is not burstable.",
            engine.name
        );
    }
    text
}

fn describe_self_hosted(replicas: u64, uses_handler: bool) -> Vec<Block> {
    if replicas == 0 {
        let text = format!("With no replica, a lost disk loses every key. {DOUBLE_CHARGE_WARNING}");
        return vec![Block::Text(text)];
    }
    let mut blocks = vec![Block::Text(match uses_handler {
        true => format!(
            "Set `replicas: {replicas}` in the handler, which then charges only once every replica has the claim."
        ),
        false => format!(
            "For code that does not wait for replicas, the scripts set `min-replicas-to-write 1`, so a primary that has lost its replicas stops taking writes within 5 s. A failover can still lose the keys of those seconds. {DOUBLE_CHARGE_WARNING}"
        ),
    })];
    let condition = match uses_handler {
        true => ", if you set `waitFor: 1` in the handler",
        false => "",
    };
    let second_replica_advice = format!(
        "With two or more replicas, payments continue while one node is down{condition}. Failovers must then be planned: start each one with `failover.sh`. A network split can still lose keys."
    );
    if replicas == 1 {
        blocks.extend([
            Block::Text(format!(
                "With one replica, payments are refused while either node is down. {second_replica_advice}"
            )),
            Block::suggestion("Use 2 replicas", Parameter::Replicas, 2),
        ]);
    } else {
        blocks.push(Block::Text(second_replica_advice));
    }
    blocks
}
