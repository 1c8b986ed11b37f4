//! What cluster mode adds, to find the keys of each slot.

use super::Server;
use super::objects::DICT_ENTRY_BYTES;

/// The hash slots that a cluster's primaries share out.
pub const SLOTS: u64 = 16_384;

/// The two pointers that chain the keys of a slot.
pub const SLOT_LINK_BYTES: u32 = 16;

/// How a version finds the keys of a slot.
#[derive(Clone, Copy, PartialEq)]
pub enum SlotIndex {
    /// Two more pointers in each key's entry.
    Links,
    /// A pair of tables for each slot; this is the size of both their headers, as measured.
    Tables(u64),
}

impl Server {
    /// Whether `SCAN` goes slot by slot in cluster mode.
    pub fn has_slot_tables(&self) -> bool {
        self.slot_index != SlotIndex::Links
    }
}

pub fn size_tables(server: &Server, keys: u64, shards: u64) -> u64 {
    match server.slot_index {
        SlotIndex::Links => {
            let links = server.size_class(DICT_ENTRY_BYTES + SLOT_LINK_BYTES)
                - server.size_class(DICT_ENTRY_BYTES);
            keys * links + shards * server.size_standalone_tables(keys / shards)
        }
        SlotIndex::Tables(headers) => {
            let size_slot = |key_count| match key_count {
                0 => 0,
                _ => headers + 2 * (server.table.steady_bytes)(key_count),
            };
            (SLOTS as f64 * compute_poisson_mean(keys as f64 / SLOTS as f64, size_slot)) as u64
        }
    }
}

/// The mean of `bytes` over slots whose key counts are Poisson about `mean`.
fn compute_poisson_mean(mean: f64, bytes: impl Fn(u64) -> u64) -> f64 {
    let deviation = mean.sqrt();
    let (low, high) = (mean - 3.0 * deviation, mean + 3.0 * deviation + 3.0);
    // Where the spread is wide, a count in each third of a deviation is enough.
    let stride = (deviation / 3.0).max(1.0) as u64;
    let (mut key_count, mut weight) = (low as u64, 1.0);
    let (mut total, mut total_weight) = (0.0, 0.0);
    while key_count as f64 <= high {
        total += weight * bytes(key_count) as f64;
        total_weight += weight;
        // From one count to the next, the chance changes by mean ÷ count.
        let middle = key_count as f64 + (stride + 1) as f64 / 2.0;
        weight *= (mean / middle).powi(stride as i32);
        key_count += stride;
    }
    total / total_weight
}
