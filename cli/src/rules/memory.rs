//! The capacity findings that need no bound: the limits, refused writes, and other data.

use super::context::CheckContext;
use super::table::{
    LIMIT_FROM_PLAN, MAXMEMORY_OVER_RAM, MEMORY_HIDDEN, NO_MAXMEMORY, UNEXPLAINED_MEMORY,
    UNMEASURED_SERVER, WRITES_REFUSED,
};
use super::ttl_advice::describe_suspect_ttl;
use crate::escape::escape_controls;
use crate::estimate::find_limit_bytes;
use crate::finding::Finding;
use crate::observation::{LargeKey, Node};
use crate::suggestion::Suggestion;
use idempotency_calculator::format::{format_bytes, format_bytes_rounded_up, format_count};
use idempotency_calculator::units::MB;

/// Replaces the fix of `finding` with the amount of memory to set, and the `plan` command for it.
pub fn add_memory_fix(context: CheckContext, suggestion: &Suggestion, finding: Finding) -> Finding {
    if let Some(suspect) = describe_suspect_ttl(context) {
        return finding.with_fix(format!("Check the TTL before you add memory. {suspect}"));
    }
    if context.estimate.streams.iter().any(|stream| {
        stream.ttl_seconds.is_infinite() && stream.bound_bytes.sum > 2.0 * stream.bytes.total().sum
    }) {
        return finding.with_fix("Give the keys a TTL first, because no amount of memory holds keys that never expire. Then check again for the amount.");
    }
    let Some(bytes) = suggestion.maxmemory_bytes else {
        return finding.with_fix("There are too few keys to give an amount. Run idempotency-calculator plan with your rate and TTL, and set the maxmemory that it prints.");
    };
    let amount = match context.observation.service {
        Some(service) => format!(
            "{} Each node needs {} for data.",
            service.memory_fix,
            format_bytes_rounded_up(bytes)
        ),
        None => format!(
            "Run CONFIG SET maxmemory {}mb and then CONFIG REWRITE, on every node, if its machine has twice that memory.",
            bytes.div_ceil(MB)
        ),
    };
    let plan_lead = match context.policy.plan {
        Some(_) => "Save this plan with --json, and give it to --plan in place of yours:",
        None if context
            .estimate
            .selected_streams()
            .any(|stream| stream.covers_a_day()) =>
        {
            "The plan for this traffic is:"
        }
        None => {
            "That amount allows for a peak that the keys do not show. To need less, add your --peak-rate to this plan, and give the plan to --plan:"
        }
    };
    Finding {
        command: Some(suggestion.command.clone()),
        ..finding.with_fix(format!("{amount} {plan_lead}"))
    }
}

pub fn check_memory(context: CheckContext, suggestion: &Suggestion) -> Vec<Finding> {
    let identity = &context.observation.identity;
    let mut findings = context.check_nodes(|node| check_node(context, suggestion, node));
    if context.observation.are_sizes_hidden() {
        findings.push(
            MEMORY_HIDDEN
                .raise("MEMORY USAGE is not allowed, so the size of the keys is not known."),
        );
    } else if !context.has_field_layout() {
        findings.extend(check_other_data(context));
    }
    if !identity.is_listed {
        let (release, nearest) = (escape_controls(&identity.release), identity.server.name);
        findings.push(UNMEASURED_SERVER.raise(format!(
            "This build of {release} was not measured, so its hash tables are sized as those of {nearest}."
        )));
    }
    findings
}

fn check_node(context: CheckContext, suggestion: &Suggestion, node: &Node) -> Vec<Finding> {
    let memory = &node.memory;
    let mut findings = Vec::from_iter(match (memory.limit_bytes, memory.machine_bytes) {
        (Some(0), _) => {
            let finding = NO_MAXMEMORY
                .raise("There is no maxmemory, so the server grows until the system kills it.");
            Some(add_memory_fix(context, suggestion, finding))
        }
        (Some(limit), Some(machine)) if limit > machine => Some(MAXMEMORY_OVER_RAM.raise(format!(
            "maxmemory is {}, and the machine has {}, so the system would kill the server first.",
            format_bytes(limit),
            format_bytes(machine)
        ))),
        (Some(_), _) => None,
        (None, _) => Some(
            match find_limit_bytes(node, context.policy.plan).map(format_bytes) {
                Some(planned) => LIMIT_FROM_PLAN.raise(format!(
                    "The server’s limit was not seen, so the plan’s {planned} was used."
                )),
                None => MEMORY_HIDDEN.raise("The server does not show its memory limit."),
            },
        ),
    });
    if memory.used_bytes.is_none() {
        let finding = MEMORY_HIDDEN.raise("The server does not show how much memory it uses.");
        findings.push(
            finding
                .with_fix("Watch the service’s own metrics, and then pass --allow memory-hidden."),
        );
    }
    if node.counters.out_of_memory_errors > 0 {
        let writes = format_count(node.counters.out_of_memory_errors, "write", "writes");
        let finding = WRITES_REFUSED.raise(format!(
            "The server has been full, and has refused {writes}."
        ));
        findings.push(context.add_counter_reset(finding));
    }
    findings
}

fn describe_large_key(context: CheckContext, key: &LargeKey) -> String {
    let data_type = match key.data_type.as_deref() {
        Some("zset") => "sorted set".into(),
        other => escape_controls(other.unwrap_or("key")),
    };
    let (label, size) = (
        context.masking.format_label(&key.template),
        format_bytes(key.usage_bytes),
    );
    format!("Of that, one {data_type} like {label} takes about {size}.")
}

fn check_other_data(context: CheckContext) -> Option<Finding> {
    let (observation, sizes) = (context.observation, &context.estimate.sizes);
    let unexplained_bytes: f64 = sizes.iter().map(|sizes| sizes.unexplained_bytes).sum();
    let unselected_bytes: f64 = sizes.iter().map(|sizes| sizes.unselected_bytes).sum();
    let largest = observation
        .large_keys
        .iter()
        .max_by_key(|key| key.usage_bytes);
    let cause = match largest {
        _ if unexplained_bytes + unselected_bytes == 0.0 => return None,
        Some(key) => describe_large_key(context, key),
        None if unexplained_bytes < unselected_bytes => "That data is in keys that do not match, or in other databases, and the bound includes it.".into(),
        None => "That data may be in a few large keys, which redis-cli --memkeys would name.".into(),
    };
    let bytes = ((unexplained_bytes + unselected_bytes) as u64)
        .max(largest.map_or(0, |key| key.usage_bytes));
    Some(UNEXPLAINED_MEMORY.raise(format!(
        "{} of other data counts against the same limit. {cause}",
        format_bytes(bytes)
    )))
}
