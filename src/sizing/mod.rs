//! What a real server uses, from its allocator's size classes, its objects and its hash tables.
//!
//! ```
//! use idempotency_calculator::{format::format_megabytes, sizing::Store};
//!
//! assert_eq!(format_megabytes(Store::default().used(144_000)), "44.65 MB");
//! ```

mod cluster;
mod identity;
mod objects;
mod servers;
mod tables;

pub use cluster::SLOTS;
pub use identity::Identity;
pub use servers::Server;

use crate::input::{bounded, syntax};

bounded! {
    /// The length of a key.
    KeyBytes, 1..=4096, default 36, "bytes", syntax::scan_bytes
}

bounded! {
    /// The size of a response: 8 MB at most.
    ResponseBytes, 0..=8_388_608, default 164, "bytes", syntax::scan_bytes
}

/// One standalone server, and the shape of what it holds: string keys that all have a TTL.
///
/// The default is Redis 7.4 with a key and a value that total the formula's 200 bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Store {
    /// The server's version and build.
    pub server: &'static Server,
    /// The length of each key, as it is stored.
    pub key: KeyBytes,
    /// The size of each value, as it is stored.
    pub response: ResponseBytes,
}

impl Default for Store {
    fn default() -> Self {
        Self {
            server: Server::DEFAULT,
            key: KeyBytes::default(),
            response: ResponseBytes::default(),
        }
    }
}

impl Store {
    /// How much `used_memory` grows over an empty server to hold `keys`, once rehashing is done.
    pub fn used(&self, keys: u64) -> u64 {
        let allocations = self
            .server
            .string_allocations(self.key.get() as u32, self.response.get() as u32);
        keys.saturating_mul(allocations.allocated)
            .saturating_add(self.server.size_standalone_tables(keys))
    }
}

/// The allocations behind one key, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocations {
    /// As the server requests them.
    pub requested: u64,
    /// With the allocator's rounding.
    pub allocated: u64,
}

impl Server {
    /// What a string key with a TTL takes, without its share of the tables.
    pub fn string_allocations(&self, key: u32, value: u32) -> Allocations {
        let requests = (self.objects)(key, value);
        Allocations {
            requested: requests.iter().map(|&request| u64::from(request)).sum(),
            allocated: requests
                .iter()
                .map(|&request| self.size_class(request))
                .sum(),
        }
    }

    /// What a member of a large set takes: its text, its entry, and its slots just after a doubling.
    pub fn set_member_bytes(&self, length: u32) -> u64 {
        self.size_class(objects::size_string(length))
            + self.size_class(objects::DICT_ENTRY_BYTES)
            + 16
    }

    /// What a key takes, without its share of the tables, given its `MEMORY USAGE`. That leaves out
    /// the entry for its expiry time and the rounding of its own, and counts a cluster's links.
    pub fn key_bytes_from_usage(&self, usage: u64, has_ttl: bool, is_cluster: bool) -> u64 {
        // Newer servers count a short string without its rounding.
        let usage = usage.next_multiple_of(8);
        if !self.has_entries {
            return usage;
        }
        let entry = self.size_class(objects::DICT_ENTRY_BYTES);
        let links = if is_cluster && !self.has_slot_tables() {
            cluster::SLOT_LINK_BYTES
        } else {
            0
        };
        (usage + entry + u64::from(has_ttl) * entry)
            .saturating_sub((objects::DICT_ENTRY_BYTES + links).into())
    }

    /// The hash tables for `keys`, over all primaries, once rehashing is done.
    pub fn tables(&self, keys: u64, shards: Option<u64>) -> u64 {
        match shards {
            None => self.size_standalone_tables(keys),
            Some(shards) => cluster::size_tables(self, keys, shards),
        }
    }

    fn size_standalone_tables(&self, keys: u64) -> u64 {
        match keys {
            0 => 0,
            // One table finds keys, and another their expiry times.
            _ => 2 * (self.table.steady_bytes)(keys) + self.first_key_bytes,
        }
    }

    /// The two outgrown tables, which stay allocated until the doubling that `keys` needed is done.
    pub fn rehash_table_bytes(&self, keys: u64) -> u64 {
        2 * (self.table.previous_bytes)(keys)
    }

    /// What jemalloc allocates for a request: four classes to a doubling, at least a quantum apart.
    pub(crate) fn size_class(&self, request: u32) -> u64 {
        // The smallest class is 8 bytes, whatever the quantum.
        let quantum = if request <= 8 { 8 } else { self.quantum };
        let step = quantum.max(request.next_power_of_two() / 8);
        request.next_multiple_of(step).into()
    }
}
