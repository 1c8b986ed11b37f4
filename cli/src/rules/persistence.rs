//! The persistence check: no key was flushed, and every node restarts with its keys and settings.

use super::context::CheckContext;
use super::table::{
    AOF_STARTING, KEYS_FLUSHED, LAZY_FSYNC, NO_FSYNC, NO_PERSISTENCE, PERSISTENCE_HIDDEN,
    SETTINGS_NOT_SAVED,
};
use crate::finding::{Assessment, Effect, Finding};
use crate::observation::Node;
use crate::policy::MATCHING_TTL_FRACTION;
use crate::time::format_estimate;

pub fn check_persistence(context: CheckContext) -> Assessment {
    let mut findings = context.check_nodes(|node| {
        check_durability(context, node)
            .into_iter()
            .chain(check_saved_settings(context, node))
            .collect()
    });
    findings.extend(
        (0..context.observation.shards.len()).find_map(|index| check_flush(context, index)),
    );
    Assessment {
        evidence: describe_persistence(context),
        findings,
    }
}

fn describe_persistence(context: CheckContext) -> String {
    let nodes = || context.observation.nodes();
    if nodes().any(|node| node.persistence.has_aof == Some(false)) {
        return "The service has no append-only file, so the keys depend on its replicas.".into();
    }
    let is_always_synced = nodes().all(|node| node.persistence.fsync.as_deref() == Some("always"));
    let fsync = if is_always_synced {
        "always"
    } else {
        "everysec"
    };
    let settings = if context.observation.service.is_some() {
        "the service keeps the settings"
    } else if nodes().any(|node| node.counters.config_sets > 0) {
        "CONFIG REWRITE has been run. The server does not show whether a CONFIG SET came later"
    } else {
        "no CONFIG SET is unsaved"
    };
    let scope = context.format_node_scope();
    format!("The append-only file is enabled{scope}, appendfsync is {fsync}, and {settings}.")
}

fn check_durability(context: CheckContext, node: &Node) -> Option<Finding> {
    let (persistence, observation) = (&node.persistence, context.observation);
    let is_replicated = observation
        .shards
        .iter()
        .all(|shard| shard.links.iter().any(|link| link.is_up));
    let finding = match (persistence.has_aof, persistence.fsync.as_deref()) {
        _ if persistence.is_failing => NO_PERSISTENCE
            .raise("The last write to disk failed, so a restart would lose keys.")
            .with_fix("Read the server’s log, and confirm that its dir exists, is writable and has free space."),
        (Some(false), _) if is_replicated && observation.service.is_some_and(|service| !service.offers_aof) => NO_PERSISTENCE
            .raise("The service has no append-only file, so the keys depend on its replicas and its own durability options.")
            .downgrade_to_warning()
            .with_data_loss("Losing a primary and its replicas together can lose their keys."),
        (Some(false), _) => NO_PERSISTENCE.raise("The append-only file is off, so a crash loses every key since the last snapshot, if there is one."),
        (None, _) => return Some(PERSISTENCE_HIDDEN.raise("The server does not show whether it keeps its keys on disk.")),
        _ if persistence.is_starting_aof => return Some(AOF_STARTING.raise("The first append-only file is still being written, so a restart now would load no keys.")),
        (_, None) => return Some(PERSISTENCE_HIDDEN.raise("CONFIG GET is not allowed, so appendfsync is not known.")),
        (_, Some("always")) => return None,
        (_, Some("everysec")) => LAZY_FSYNC
            .raise("appendfsync is everysec, so the latest keys are not on disk yet.")
            .with_data_loss("A crash can lose the last second or two of keys."),
        _ => NO_FSYNC.raise("appendfsync is no, so a crash of the machine loses every key that the system has not written yet."),
    };
    Some(context.apply_provider_fix(finding, |service| service.persistence_fix))
}

/// A server does not show its config file, but it counts the commands that change and save it.
fn check_saved_settings(context: CheckContext, node: &Node) -> Option<Finding> {
    let (counters, has_file) = (&node.counters, node.persistence.has_config_file?);
    let cause = match (counters.config_sets, counters.config_rewrites) {
        _ if context.observation.service.is_some() => return None,
        (0, _) if counters.were_reset && !has_file => {
            let message = "The server has no config file, and its statistics were reset, so its settings may have been changed since it started.";
            return Some(Finding {
                effect: Effect::Unknown,
                ..SETTINGS_NOT_SAVED.raise(message)
            });
        }
        (0, _) | (_, 1..) => return None,
        _ if !has_file => "the server has no config file to save them in",
        _ if counters.failed_config_rewrites > 0 => "CONFIG REWRITE failed",
        _ => "CONFIG REWRITE was not run",
    };
    let finding = SETTINGS_NOT_SAVED.raise(format!(
        "Settings were changed with CONFIG SET, and {cause}, so a restart would undo the change."
    ));
    let can_rewrite = has_file && counters.failed_config_rewrites == 0;
    Some(if can_rewrite {
        finding.with_fix("Run CONFIG REWRITE.")
    } else {
        finding
    })
}

/// A server counts flushes but does not date them. Any key is newer than the last flush of its database.
fn check_flush(context: CheckContext, shard_index: usize) -> Option<Finding> {
    let observation = context.observation;
    if observation.shards[shard_index].primary.counters.flush_calls == 0 {
        return None;
    }
    let keys = observation
        .keys
        .iter()
        .filter(|key| key.shard_index == shard_index && observation.is_selected(key));
    let longest_ttl = (context.estimate.patterns.iter())
        .filter_map(|pattern| pattern.main_ttl_seconds)
        .reduce(f64::max);
    let oldest_seconds = keys
        .map(|key| {
            key.idle_seconds
                .unwrap_or(longest_ttl.unwrap_or(0.0) - key.remaining_seconds)
        })
        .fold(0.0, f64::max);
    // No key outlives a TTL that is too short, and the TTL check reports that.
    let ages = [
        context.policy.required_age_seconds(),
        longest_ttl.map(|ttl| ttl * MATCHING_TTL_FRACTION),
    ];
    let required_seconds = ages.into_iter().flatten().reduce(f64::min)?;
    (oldest_seconds < required_seconds).then(|| {
        KEYS_FLUSHED.raise(format!(
            "The server has run FLUSHDB or FLUSHALL, and its oldest key is {} old. For up to {} more, the retry of a flushed request is processed again.",
            format_estimate(oldest_seconds),
            format_estimate(required_seconds - oldest_seconds)
        ))
    })
}
