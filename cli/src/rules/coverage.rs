//! What the sample could not cover, which limits more than one check.

use super::context::CheckContext;
use super::table::{CANNOT_TELL, NOT_SEEN, PRIMARY_UNREACHED, SCAN_BUDGET, UNSUPPORTED_LAYOUT};
use crate::escape::escape_controls;
use crate::finding::Finding;
use idempotency_calculator::format::{format_count, format_with_separators};

pub fn find_gaps(context: CheckContext) -> Vec<Finding> {
    let observation = context.observation;
    let mut findings = Vec::new();
    for node in observation
        .unreachable_nodes
        .iter()
        .filter(|node| node.is_primary)
    {
        let message = format!(
            "The primary {} could not be read: {}.",
            node.address, node.reason
        );
        findings.push(PRIMARY_UNREACHED.raise(escape_controls(&message)));
    }
    findings.extend(check_sample_size(context));
    let scanned = format_with_separators(observation.sum_scans(|scan| scan.scanned_keys));
    if let denied @ 1.. = observation.sum_scans(|scan| scan.denied_keys) {
        let denied = format_with_separators(denied);
        let finding = NOT_SEEN.raise(format!(
            "This user may not see {denied} of the {scanned} keys that were scanned."
        ));
        findings.push(
            finding.with_fix("Widen the user’s key pattern, or select your keys with --match."),
        );
    }
    if observation
        .shards
        .iter()
        .any(|shard| shard.scan.is_partial_by_slot)
    {
        let finding = NOT_SEEN.raise("CLUSTER COUNTKEYSINSLOT is not allowed, so the sample is of the first hash slots, and may miss whole hash tags.");
        findings
            .push(finding.with_fix(
                "Give this user +cluster|countkeysinslot, or run the check with --full.",
            ));
    }
    if observation
        .shards
        .iter()
        .any(|shard| shard.scan.is_budget_exhausted)
    {
        let stored = format_with_separators(observation.sum_scans(|scan| scan.database_keys));
        findings.push(SCAN_BUDGET.raise(format!(
            "Few keys match, and the scan stopped at its limit, after {scanned} of {stored} keys."
        )));
    }
    findings
}

fn check_sample_size(context: CheckContext) -> Option<Finding> {
    let observation = context.observation;
    let is_empty = observation.sum_scans(|scan| scan.database_keys) == 0;
    let other_keys = observation.sum_scans(|scan| scan.other_database_keys);
    Some(match observation.count_sampled_keys() {
        _ if context.has_field_layout() => UNSUPPORTED_LAYOUT.raise(
            "The requests are stored as fields of hashes. This layout is not supported, because the check reads only whole keys’ TTLs and sizes.",
        ),
        _ if context.has_enough_keys() => return None,
        0 if is_empty && other_keys > 0 => CANNOT_TELL
            .raise(format!("The database is empty, and other databases hold {}.", format_count(other_keys, "key", "keys")))
            .with_fix("Name the database in the address, as in redis://host/2."),
        0 if is_empty => CANNOT_TELL.raise("The database is empty, so there is no traffic to judge."),
        0 if observation.has_match && observation.sum_scans(|scan| scan.denied_keys) == 0 => CANNOT_TELL
            .raise("No key that was scanned matches the pattern.")
            .with_fix("Run the check without --match, to see the key patterns."),
        count => CANNOT_TELL.raise(format!("A sample of {} is too small to show the traffic.", format_count(count, "key", "keys"))),
    })
}
