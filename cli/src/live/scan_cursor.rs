//! Chooses the ranges of a database to scan, so that the keys are a random sample.
//!
//! `SCAN` iterates over a hash table, so its first keys are such a sample. A newer cluster has a
//! table for each hash slot, and one hash tag's keys are all in one table. There the sample is drawn
//! from every slot in proportion to its keys.

use idempotency_calculator::sizing::SLOTS;
use std::collections::HashMap;

/// The `COUNT` of one `SCAN`, which takes the server well under a millisecond.
pub const BATCH_SIZE: u64 = 500;
const KEYS_PER_DRAW: u64 = 16;

#[derive(Clone, Copy)]
pub struct ScanRange {
    pub cursor: u64,
    pub key_count: u64,
    /// `None` for the sequential scan from the start of the database.
    slot: Option<u64>,
}

/// The progress of the scan of one database.
pub struct ScanCursors {
    /// The number of keys before each slot, and then the total. A single table counts as one slot.
    cumulative_keys: Vec<u64>,
    /// The next cursor for each [`ScanRange::slot`]; `None` once that range is exhausted.
    cursors: HashMap<Option<u64>, Option<u64>>,
    round_count: u64,
}

impl ScanCursors {
    pub fn new(keys_per_slot: &[u64]) -> Self {
        let totals = keys_per_slot.iter().scan(0, |total, count| {
            *total += count;
            Some(*total)
        });
        Self {
            cumulative_keys: [0].into_iter().chain(totals).collect(),
            cursors: HashMap::new(),
            round_count: 0,
        }
    }

    fn slot_count(&self) -> u64 {
        self.cumulative_keys.len() as u64 - 1
    }

    pub fn total_keys(&self) -> u64 {
        self.cumulative_keys[self.slot_count() as usize]
    }

    pub fn is_complete(&self) -> bool {
        self.cursors.get(&None) == Some(&None)
    }

    /// The ranges that contain about `key_count` more keys, after the `scanned_keys` so far.
    pub fn plan_ranges(&mut self, scanned_keys: u64, key_count: u64) -> Vec<ScanRange> {
        let total_keys = self.total_keys();
        let mut ranges = Vec::new();
        let mut add_range = |slot: Option<u64>, key_count: u64| {
            let cursor = self
                .cursors
                .get(&slot)
                .copied()
                .unwrap_or(Some(slot.unwrap_or(0)));
            ranges.extend(cursor.map(|cursor| ScanRange {
                cursor,
                key_count,
                slot,
            }));
        };
        if self.slot_count() < SLOTS {
            add_range(None, key_count);
        } else if scanned_keys.saturating_add(key_count) >= total_keys / 2 {
            add_range(None, u64::MAX);
        } else {
            let draws_per_key = key_count.div_ceil(KEYS_PER_DRAW) as f64 / total_keys as f64;
            // The golden ratio spreads each round's draws between those of the earlier rounds.
            let phase = (self.round_count as f64 * 0.618 + 0.5).fract();
            let count_draws_before = |slot: u64| {
                (self.cumulative_keys[slot as usize] as f64 * draws_per_key + phase) as u64
            };
            for slot in 0..SLOTS {
                if let draws @ 1.. = count_draws_before(slot + 1) - count_draws_before(slot) {
                    add_range(Some(slot), KEYS_PER_DRAW * draws);
                }
            }
        }
        self.round_count += 1;
        ranges
    }

    /// The number of keys, expired or not, before `cursor`, which counts with its bits reversed.
    fn count_keys_before(&self, cursor: u64) -> f64 {
        let slot = (cursor % self.slot_count()) as usize;
        let fraction = (cursor / self.slot_count()).reverse_bits() as f64 / u64::MAX as f64;
        let (start, end) = (self.cumulative_keys[slot], self.cumulative_keys[slot + 1]);
        start as f64 + fraction * (end - start) as f64
    }

    /// Records that a `SCAN` of `range` returned `next_cursor`. Returns the number of keys that the
    /// call covered, and the rest of the range.
    pub fn advance(&mut self, range: ScanRange, next_cursor: u64) -> (f64, Option<ScanRange>) {
        let end = match next_cursor {
            0 => self.total_keys() as f64,
            _ => self.count_keys_before(next_cursor),
        };
        let is_in_range =
            next_cursor != 0 && range.slot.is_none_or(|slot| next_cursor % SLOTS == slot);
        self.cursors
            .insert(range.slot, is_in_range.then_some(next_cursor));
        let rest = (is_in_range && range.key_count > BATCH_SIZE).then(|| ScanRange {
            cursor: next_cursor,
            key_count: range.key_count - BATCH_SIZE,
            ..range
        });
        (end - self.count_keys_before(range.cursor), rest)
    }
}
