//! A store and its requirements, with the helpers that several checks share.

use crate::escape::escape_controls;
use crate::estimate::{Estimate, MIN_SAMPLED_KEYS, PatternEstimate};
use crate::finding::Finding;
use crate::observation::{Node, Observation};
use crate::pattern::Masking;
use crate::policy::TtlPolicy;
use crate::service::Service;

#[derive(Clone, Copy)]
pub struct CheckContext<'a> {
    pub observation: &'a Observation,
    pub estimate: &'a Estimate,
    pub policy: TtlPolicy<'a>,
    pub masking: Masking<'a>,
}

impl<'a> CheckContext<'a> {
    pub fn has_enough_keys(self) -> bool {
        self.observation.count_sampled_keys() >= MIN_SAMPLED_KEYS
    }

    pub(super) fn get_template(self, pattern: &PatternEstimate) -> &'a str {
        &self.observation.patterns[pattern.index].template
    }

    pub fn format_pattern(self, pattern: &PatternEstimate) -> String {
        self.masking.format_label(self.get_template(pattern))
    }

    /// The selected keys that never expire. Under `--match`, the number comes from the sample.
    pub fn count_keys_without_ttl(self) -> u64 {
        let observation = self.observation;
        let database_count = observation.sum_scans(|scan| scan.keys_without_ttl);
        if !observation.has_match {
            return database_count;
        }
        let sampled: f64 = self
            .estimate
            .patterns
            .iter()
            .map(|pattern| pattern.keys_without_ttl)
            .sum();
        let large = observation
            .large_keys
            .iter()
            .filter(|key| key.is_selected && !key.has_ttl);
        (sampled.round() as u64 + large.count() as u64).min(database_count)
    }

    /// Whether the requests are fields of hashes, whose TTLs and sizes the check cannot read.
    pub fn has_field_layout(self) -> bool {
        let observation = self.observation;
        let hashes = (observation.large_keys.iter())
            .filter(|key| key.is_selected && key.data_type.as_deref() == Some("hash"));
        let hash_bytes: f64 = hashes.map(|key| key.usage_bytes as f64).sum();
        hash_bytes
            > self
                .estimate
                .patterns
                .iter()
                .map(|pattern| pattern.used_bytes)
                .sum()
            || 2 * observation.sum_scans(|scan| scan.keys_with_field_ttl)
                > observation.sum_scans(|scan| scan.database_keys)
    }

    /// Runs `check_node` on every node. Nodes with the same fault share a finding, which names them
    /// unless every node has the fault.
    pub(super) fn check_nodes(self, check_node: impl Fn(&Node) -> Vec<Finding>) -> Vec<Finding> {
        let mut merged: Vec<(Finding, Vec<String>)> = Vec::new();
        for shard in &self.observation.shards {
            for (index, node) in shard.nodes().enumerate() {
                let role = if index > 0 { "the replica " } else { "" };
                let name = format!("{role}{}", escape_controls(&node.address));
                for finding in check_node(node) {
                    match merged.iter_mut().find(|(earlier, _)| *earlier == finding) {
                        Some((_, names)) => names.push(name.clone()),
                        None => merged.push((finding, vec![name.clone()])),
                    }
                }
            }
        }
        let add_names = |(mut finding, names): (Finding, Vec<String>)| {
            if names.len() < self.observation.nodes().count() {
                finding.message = format!("On {}: {}", names.join(", "), finding.message);
            }
            finding
        };
        merged.into_iter().map(add_names).collect()
    }

    /// ` on all 3 nodes`, or nothing for one node.
    pub(super) fn format_node_scope(self) -> String {
        match self.observation.nodes().count() {
            1 => String::new(),
            2 => " on both nodes".into(),
            count => format!(" on all {count} nodes"),
        }
    }

    /// Replaces the fix of `finding` with the managed service's, if the store is on one.
    pub(super) fn apply_provider_fix(
        self,
        finding: Finding,
        get_fix: fn(Service) -> &'static str,
    ) -> Finding {
        match self.observation.service {
            Some(service) => finding.with_fix(get_fix(service)),
            None => finding,
        }
    }

    /// Adds to the fix of `finding` how to clear the counter that raised it.
    pub(super) fn add_counter_reset(self, mut finding: Finding) -> Finding {
        finding.fix += &match self.observation.service {
            Some(_) => format!(
                " Afterwards, pass --allow {} until the count is reset.",
                finding.rule.id
            ),
            None => " Afterwards, CONFIG RESETSTAT clears the count.".into(),
        };
        finding
    }
}
