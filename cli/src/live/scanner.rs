//! Samples one database of one primary.

use super::connection::{Batch, Connection};
use super::error::Result;
use super::key_metadata::{Reading, receive_lifetime, request_lifetime};
use super::scan_cursor::{BATCH_SIZE, ScanCursors, ScanRange};
use crate::observation::SampledKey;
use crate::pattern::Glob;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

/// Which keys of a database are idempotency keys.
#[derive(Clone)]
pub enum Selection {
    All,
    Matching(Glob),
    None,
}

impl Selection {
    pub fn contains(&self, name: &[u8]) -> bool {
        match self {
            Self::All => true,
            Self::Matching(glob) => glob.matches(name),
            Self::None => false,
        }
    }
}

/// The connection to scan, and the consumer of the keys.
pub struct ScanContext<'a> {
    pub connection: &'a mut Connection,
    /// The start of the check.
    pub start: Instant,
    /// Receives each key's name, its reading, and whether it is selected.
    pub on_key: &'a mut dyn FnMut(Vec<u8>, SampledKey, bool),
}

pub struct Scanner {
    pub database: u32,
    pub cursors: ScanCursors,
    selection: Selection,
    /// The hashes of the names so far, since `SCAN` can repeat a key; `None` in a full scan.
    seen_names: Option<(HashSet<u64>, RandomState)>,
    pub scanned_keys: u64,
    /// The part of `scanned_keys` from the rounds that read unselected keys too.
    unfiltered_keys: u64,
    pub sampled_keys: u64,
    pub denied_keys: u64,
    /// The names that `SCAN` returned, including repeats.
    returned_names: u64,
    /// The keys, expired or not, in the ranges that `SCAN` covered.
    covered_keys: f64,
}

impl Scanner {
    pub fn new(database: u32, selection: Selection, keys_per_slot: &[u64]) -> Self {
        Self {
            database,
            cursors: ScanCursors::new(keys_per_slot),
            selection,
            seen_names: Some(Default::default()),
            scanned_keys: 0,
            unfiltered_keys: 0,
            sampled_keys: 0,
            denied_keys: 0,
            returned_names: 0,
            covered_keys: 0.0,
        }
    }

    /// The fraction of the keys that have expired. `INFO` counts those keys, and `SCAN` skips them.
    pub fn expired_fraction(&self) -> f64 {
        let fraction = 1.0 - self.returned_names as f64 / self.covered_keys;
        // Less is sampling error, and much more comes from a proxy's own cursor.
        let is_significant = (3.0 / (self.returned_names as f64).sqrt()..0.45).contains(&fraction);
        if is_significant { fraction } else { 0.0 }
    }

    /// The number of live keys that each key that was read represents.
    pub fn compute_weight(&self, is_selected: bool) -> f64 {
        let live_keys = if self.cursors.is_complete() {
            self.scanned_keys as f64
        } else {
            self.cursors.total_keys() as f64 * (1.0 - self.expired_fraction())
        };
        let candidates = if is_selected {
            self.scanned_keys
        } else {
            self.unfiltered_keys
        };
        (live_keys / candidates as f64).max(1.0)
    }

    pub fn scan_all(&mut self, context: &mut ScanContext) -> Result<()> {
        self.seen_names = None;
        self.scan_round(context, u64::MAX, true)
    }

    /// Grows the sample to `sample_size` keys, and to as many selected keys. Returns whether the
    /// scan reached `scan_budget` keys first.
    pub fn scan_sample(
        &mut self,
        context: &mut ScanContext,
        sample_size: u64,
        scan_budget: u64,
    ) -> Result<bool> {
        if let key_count @ 1.. = sample_size.saturating_sub(self.unfiltered_keys) {
            self.scan_round(context, key_count, true)?;
        }
        // The budget counts requested keys, since a `SCAN` of a sparse table can return none.
        let mut requested_keys = self.scanned_keys;
        while matches!(self.selection, Selection::Matching(_)) && !self.cursors.is_complete() {
            let matched_keys = self.sampled_keys + self.denied_keys;
            if matched_keys >= sample_size * 9 / 10 {
                break;
            }
            if requested_keys >= scan_budget {
                return Ok(true);
            }
            let needed_keys = (sample_size - matched_keys) * self.scanned_keys / (matched_keys + 1);
            let key_count = needed_keys
                .max(BATCH_SIZE)
                .min(scan_budget - requested_keys);
            self.scan_round(context, key_count, false)?;
            requested_keys += key_count;
        }
        Ok(false)
    }

    fn scan_round(
        &mut self,
        context: &mut ScanContext,
        key_count: u64,
        reads_unselected: bool,
    ) -> Result<()> {
        let connection = &mut *context.connection;
        let mut queue = self.cursors.plan_ranges(self.scanned_keys, key_count);
        let mut batch = Batch::default();
        let mut scanning = request_names(&mut batch, &mut queue);
        connection.send(&batch)?;
        // The server works on one batch while the client parses the replies to the previous batch.
        let mut awaited = Vec::new();
        while !(scanning.is_empty() && awaited.is_empty()) {
            let names = self.receive_names(connection, &scanning, &mut queue, reads_unselected)?;
            let mut batch = Batch::default();
            scanning = request_names(&mut batch, &mut queue);
            names
                .iter()
                .for_each(|(name, _)| request_lifetime(&mut batch, name));
            connection.send(&batch)?;

            let read_at_seconds = context.start.elapsed().as_secs_f64();
            for (name, is_selected) in std::mem::replace(&mut awaited, names) {
                match receive_lifetime(connection, read_at_seconds)? {
                    Reading::Found(key) => {
                        self.sampled_keys += u64::from(is_selected);
                        (context.on_key)(name, key, is_selected);
                    }
                    Reading::Denied => self.denied_keys += u64::from(is_selected),
                    Reading::Missing => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the new names in `ranges`, each with whether it is selected.
    fn receive_names(
        &mut self,
        connection: &mut Connection,
        ranges: &[ScanRange],
        queue: &mut Vec<ScanRange>,
        reads_unselected: bool,
    ) -> Result<Vec<(Vec<u8>, bool)>> {
        let mut new_names = Vec::new();
        for &range in ranges {
            let reply = connection.receive()?;
            let (next_cursor, mut names): (u64, Vec<Vec<u8>>) = connection.parse_reply(reply)?;
            let (covered_keys, rest) = self.cursors.advance(range, next_cursor);
            queue.extend(rest);
            self.returned_names += names.len() as u64;
            self.covered_keys += covered_keys;
            if let Some((hashes, hasher)) = &mut self.seen_names {
                names.retain(|name| hashes.insert(hasher.hash_one(name)));
            }
            for name in names {
                let is_selected = self.selection.contains(&name);
                self.scanned_keys += 1;
                self.unfiltered_keys += u64::from(reads_unselected);
                new_names.extend((is_selected || reads_unselected).then_some((name, is_selected)));
            }
        }
        Ok(new_names)
    }
}

/// Adds a `SCAN` for ranges from `queue`, up to one batch of keys, and returns those ranges.
fn request_names(batch: &mut Batch, queue: &mut Vec<ScanRange>) -> Vec<ScanRange> {
    let (mut ranges, mut key_count) = (Vec::new(), 0);
    while key_count < BATCH_SIZE
        && let Some(range) = queue.pop()
    {
        let count = range.key_count.min(BATCH_SIZE);
        batch.add(("SCAN", range.cursor, "COUNT", count));
        ranges.push(range);
        key_count += count;
    }
    ranges
}
