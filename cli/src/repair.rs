//! Writes the redis-cli commands that give each key at fault its TTL. It runs none of them.

use crate::escape::quote_for_redis_cli;
use crate::estimate::may_be_claim;
use crate::observation::SampledKey;
use crate::pattern::{Purpose, build_template, infer_purpose};
use crate::policy::{TtlPolicy, round_ttl};
use crate::time::{HOUR_SECONDS, MINUTE_SECONDS};
use serde::Serialize;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

/// A key with a shorter TTL can be a crashed worker's claim, which must expire for a retry to run.
const MIN_REPAIRED_TTL_SECONDS: f64 = 15.0 * MINUTE_SECONDS;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct RepairSummary {
    pub ttl_seconds: u64,
    pub keys_without_ttl: u64,
    pub extended_keys: u64,
    /// Keys at fault that were not shown to be idempotency records.
    pub skipped_keys: u64,
    /// An upper bound: the memory of the extended keys, and the other keys' expiry entries.
    pub added_bytes: u64,
}

pub struct RepairWriter<'a> {
    output: BufWriter<File>,
    /// The first write error, since the scan's callback cannot return one.
    result: io::Result<()>,
    policy: TtlPolicy<'a>,
    has_match: bool,
    summary: RepairSummary,
}

impl<'a> RepairWriter<'a> {
    pub fn create(
        path: &Path,
        database: u32,
        ttl_seconds: f64,
        policy: TtlPolicy<'a>,
        has_match: bool,
    ) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        // The file holds whole key names, which can identify customers.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut output =
            BufWriter::new(options.write(true).create(true).truncate(true).open(path)?);
        if database != 0 {
            writeln!(output, "SELECT {database}")?;
        }
        let summary = RepairSummary {
            ttl_seconds: ttl_seconds.ceil() as u64,
            ..RepairSummary::default()
        };
        Ok(Self {
            output,
            result: Ok(()),
            policy,
            has_match,
            summary,
        })
    }

    /// Writes a command for the selected key `name`, if `key` shows no TTL or a short one.
    pub fn add_key(&mut self, name: &[u8], key: &SampledKey) {
        let lifetime_seconds = round_ttl(key.min_lifetime_seconds());
        let is_at_fault = !key.has_ttl() || !self.policy.covers_retries(lifetime_seconds);
        if !is_at_fault || self.policy.ignores(lifetime_seconds) {
            return;
        }
        // A TTL would delete other data in the end, and a longer one would prolong a session or a lock.
        let template = build_template(&String::from_utf8_lossy(name));
        let is_record = template.contains('*')
            && (self.has_match || infer_purpose(&template) == Purpose::Idempotency);
        if !is_record || may_be_claim(key) || lifetime_seconds < MIN_REPAIRED_TTL_SECONDS {
            self.summary.skipped_keys += 1;
            return;
        }
        let remaining_seconds = self.compute_remaining_seconds(key);
        let name = quote_for_redis_cli(name);
        // With `NX` and `GT`, a command shortens no TTL and does nothing the second time.
        let command = if key.has_ttl() {
            self.summary.extended_keys += 1;
            let now_seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            format!("EXPIREAT {name} {} GT", now_seconds + remaining_seconds)
        } else {
            self.summary.keys_without_ttl += 1;
            format!("EXPIRE {name} {remaining_seconds} NX")
        };
        if self.result.is_ok() {
            self.result = writeln!(self.output, "{command}");
        }
    }

    /// A key is at least as old as its idle time, so it needs at most the rest of the TTL. The command
    /// resets that idle time, so the remaining TTL alone must cover the retries for the next check.
    fn compute_remaining_seconds(&self, key: &SampledKey) -> u64 {
        let ttl_seconds = self.summary.ttl_seconds as f64;
        let provable_seconds = self.policy.required_age_seconds().unwrap_or(0.0) + HOUR_SECONDS;
        let rest_seconds = ttl_seconds - key.idle_seconds.unwrap_or(0.0);
        rest_seconds.max(provable_seconds).min(ttl_seconds) as u64
    }

    /// `key_bytes` is the mean size of a key, and `expiry_bytes` is what a TTL adds to one.
    pub fn finish(mut self, key_bytes: f64, expiry_bytes: f64) -> io::Result<RepairSummary> {
        self.result?;
        self.output.flush()?;
        let summary = self.summary;
        let added_bytes = summary.extended_keys as f64 * key_bytes
            + summary.keys_without_ttl as f64 * expiry_bytes;
        Ok(RepairSummary {
            added_bytes: added_bytes as u64,
            ..summary
        })
    }
}
