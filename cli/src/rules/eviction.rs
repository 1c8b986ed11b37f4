//! The eviction check: no node drops a key to make room.

use super::context::CheckContext;
use super::table::{EVICTION_POLICY, KEYS_EVICTED, POLICY_HIDDEN};
use crate::escape::escape_controls;
use crate::finding::Assessment;
use idempotency_calculator::format::format_count;

pub fn check_eviction(context: CheckContext) -> Assessment {
    let findings = context.check_nodes(|node| {
        let mut findings = Vec::new();
        match node.memory.policy.as_deref().map(escape_controls) {
            Some(policy) if policy == "noeviction" => {}
            Some(policy) => {
                let finding = EVICTION_POLICY.raise(format!(
                    "maxmemory-policy is {policy}, so a full server drops keys with no error, and their retries are processed again."
                ));
                findings.push(context.apply_provider_fix(finding, |service| service.eviction_fix));
            }
            None => findings.push(POLICY_HIDDEN.raise("The server does not show its eviction policy.")),
        }
        if node.counters.evicted_keys > 0 {
            let keys = format_count(node.counters.evicted_keys, "key", "keys");
            let finding = KEYS_EVICTED.raise(format!("The server has already evicted {keys}."));
            findings.push(context.add_counter_reset(finding));
        }
        findings
    });
    let scope = context.format_node_scope();
    Assessment {
        evidence: format!("maxmemory-policy is noeviction{scope}, and no key has been evicted."),
        findings,
    }
}
