//! Finds the few keys that are too large, or too important, to leave to a sample.

use super::connection::{Connection, parse_optional};
use super::error::Result;
use super::key_metadata::parse_remaining_seconds;
use super::scan_cursor::BATCH_SIZE;
use super::scanner::Selection;
use crate::observation::LargeKey;
use crate::pattern::build_template;
use idempotency_calculator::units::KB;
use idempotency_plan::libraries::LIBRARIES;

/// A key of this size can be the only one of its kind.
pub const MIN_LARGE_KEY_BYTES: u64 = 100 * KB;
/// The types that grow, in the order of their likelihood as an index.
const COLLECTION_TYPES: [&str; 5] = ["zset", "set", "hash", "list", "stream"];
/// With more small keys of one type, that type holds records, and the search tries the next type.
const MAX_SMALL_KEYS: usize = 1000;

/// Looks for large keys in the connection's current database.
pub struct LargeKeyFinder<'a> {
    pub connection: &'a mut Connection,
    pub shard_index: usize,
    pub selection: &'a Selection,
}

impl LargeKeyFinder<'_> {
    pub fn describe_key(&mut self, name: &[u8], usage_bytes: u64) -> Result<LargeKey> {
        let ttl_reply = self.connection.execute_optional(("PTTL", name))?;
        Ok(LargeKey {
            shard_index: self.shard_index,
            template: build_template(&String::from_utf8_lossy(name)),
            data_type: self.connection.execute_optional(("TYPE", name))?,
            usage_bytes,
            has_ttl: ttl_reply.and_then(parse_remaining_seconds) != Some(f64::INFINITY),
            is_selected: self.selection.contains(name),
            library: None,
        })
    }

    /// Finds the non-expiring sets of listed libraries, each with its name.
    pub fn find_library_sets(&mut self) -> Result<Vec<(&'static str, LargeKey)>> {
        let mut sets = Vec::new();
        for library in LIBRARIES {
            if let Some(name) = library.non_expiring_set
                && let Some(usage_bytes) = self
                    .connection
                    .execute_optional(("MEMORY", "USAGE", name))?
            {
                let key = self.describe_key(name.as_bytes(), usage_bytes)?;
                sets.push((
                    name,
                    LargeKey {
                        library: Some(library),
                        ..key
                    },
                ));
            }
        }
        Ok(sets)
    }

    /// Finds the large collections of the first type that has any, among `scan_budget` keys.
    pub fn find_collections(&mut self, scan_budget: u64) -> Result<Vec<LargeKey>> {
        let mut large_keys = Vec::new();
        for data_type in COLLECTION_TYPES {
            let (mut cursor, mut small_count) = (0, 0);
            for _ in 0..scan_budget / BATCH_SIZE {
                let scan = ("SCAN", cursor, "COUNT", BATCH_SIZE, "TYPE", data_type);
                let names: Vec<Vec<u8>>;
                (cursor, names) = self
                    .connection
                    .execute_optional::<(u64, _)>(scan)?
                    .unwrap_or_default();
                let batch = names.iter().map(|name| ("MEMORY", "USAGE", name)).collect();
                for (name, reply) in names.iter().zip(self.connection.execute_batch(&batch)?) {
                    match parse_optional(reply) {
                        Some(bytes @ MIN_LARGE_KEY_BYTES..) => {
                            large_keys.push(self.describe_key(name, bytes)?)
                        }
                        _ => small_count += 1,
                    }
                }
                if cursor == 0 || small_count > MAX_SMALL_KEYS {
                    break;
                }
            }
            if !large_keys.is_empty() {
                break;
            }
        }
        Ok(large_keys)
    }
}
