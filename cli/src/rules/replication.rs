//! The replication check: each replica is up to date. The other checks judge a replica as a primary.

use super::context::CheckContext;
use super::table::{
    FAILOVER_CAN_LOSE, FAILOVER_IN_PROGRESS, REPLICA, REPLICA_DOWN, REPLICA_LAGGING,
    REPLICA_MISSING, REPLICA_UNREACHED, WRITES_BLOCKED,
};
use crate::escape::escape_controls;
use crate::finding::{Assessment, Finding};
use crate::observation::{Node, ReplicaLink, Shard};
use idempotency_calculator::format::format_count;

/// A handler stores two strings for each `WAIT`. Far fewer calls come from a person or a script.
const MAX_SETS_PER_WAIT: u64 = 10;

pub fn check_replication(context: CheckContext) -> Assessment {
    let observation = context.observation;
    if observation.is_failover_in_progress {
        let message =
            "A failover is in progress, so the nodes’ roles and links are still changing.";
        return Assessment {
            evidence: String::new(),
            findings: vec![FAILOVER_IN_PROGRESS.raise(message)],
        };
    }
    let mut findings = Vec::new();
    for shard in &observation.shards {
        findings.extend(shard.links.iter().filter_map(check_link));
        findings.extend(check_replica_count(context, shard));
        findings.extend(check_blocked_writes(context, &shard.primary));
    }
    for node in observation
        .unreachable_nodes
        .iter()
        .filter(|node| !node.is_primary)
    {
        let message = format!(
            "The replica {} could not be read: {}.",
            node.address, node.reason
        );
        findings.push(REPLICA_UNREACHED.raise(escape_controls(&message)));
    }
    let primaries = (observation.shards.iter())
        .filter(|shard| !shard.links.is_empty())
        .map(|shard| &shard.primary);
    let safeguard = if primaries.clone().all(uses_wait) {
        ", and writes wait for replicas"
    } else if primaries
        .clone()
        .all(|primary| uses_wait(primary) || primary.good_replicas.is_some())
    {
        ", and min-replicas-to-write is on"
    } else {
        let finding = FAILOVER_CAN_LOSE.raise("The primary shows no use of WAIT or min-replicas-to-write, so it acknowledges keys that no replica has.");
        findings.push(
            finding.with_data_loss("A failover can lose the keys that had not reached a replica."),
        );
        ""
    };
    if observation.is_address_a_replica {
        findings.push(
            REPLICA.raise("The address is a replica’s, so the check followed it to its primary."),
        );
    }
    let evidence = match observation
        .shards
        .iter()
        .map(|shard| shard.links.len() as u64)
        .sum()
    {
        0 => "There is no replica, so there can be no failover.".into(),
        count => format!(
            "{} connected and up to date{safeguard}.",
            format_count(count, "replica is", "replicas are")
        ),
    };
    Assessment { evidence, findings }
}

fn uses_wait(primary: &Node) -> bool {
    primary.counters.wait_calls > primary.counters.set_calls / MAX_SETS_PER_WAIT
}

fn check_link(link: &ReplicaLink) -> Option<Finding> {
    let (address, lag_seconds) = (escape_controls(&link.address), link.lag_seconds);
    if !link.is_up {
        return Some(REPLICA_DOWN.raise(format!(
            "The replica {address} is not in sync with its primary, so it cannot take over."
        )));
    }
    (lag_seconds >= ReplicaLink::MIN_LAG_SECONDS).then(|| {
        REPLICA_LAGGING.raise(format!("The replica {address} is at least {lag_seconds} s behind, so a failover to it would lose the keys of that time."))
    })
}

/// A primary does not list a replica that has left. Only its sync count and its backlog remain.
fn check_replica_count(
    context: CheckContext,
    Shard { primary, links, .. }: &Shard,
) -> Option<Finding> {
    let (address, count) = (escape_controls(&primary.address), links.len() as u64);
    let planned = context
        .policy
        .plan
        .map_or(0, |plan| plan.effective_deployment().replicas.get());
    if count < planned && primary.counters.replica_syncs > count {
        let replicas = format_count(count, "replica", "replicas");
        return Some(REPLICA_DOWN.raise(format!(
            "The primary {address} has {replicas}, where the plan has {planned}."
        )));
    }
    (count == 0 && primary.has_backlog && context.observation.service.is_none()).then(|| {
        REPLICA_MISSING.raise(format!(
            "The primary {address} has no replica, but still keeps a replication backlog for one."
        ))
    })
}

fn check_blocked_writes(context: CheckContext, primary: &Node) -> Option<Finding> {
    let (address, required) = (
        escape_controls(&primary.address),
        primary.required_replicas.unwrap_or(1),
    );
    if let Some(count) = primary.good_replicas.filter(|&count| count < required) {
        let replicas = format_count(count, "healthy replica", "healthy replicas");
        return Some(WRITES_BLOCKED.raise(format!(
            "The primary {address} refuses every write, because it has {replicas} and min-replicas-to-write is {required}."
        )));
    }
    (primary.counters.no_replica_errors > 0).then(|| {
        let writes = format_count(primary.counters.no_replica_errors, "write", "writes");
        let finding = WRITES_BLOCKED
            .raise(format!(
                "The primary {address} has refused {writes} for lack of a replica."
            ))
            .with_fix("See whether a failover or an outage explains the refusals.");
        context.add_counter_reset(finding.downgrade_to_warning())
    })
}
