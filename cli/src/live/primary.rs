//! One primary, with a scanner for each of its databases.

use super::connection::{Connection, parse_optional};
use super::discovery::Membership;
use super::error::Result;
use super::info::Info;
use super::scan_cursor::BATCH_SIZE;
use super::scanner::{Scanner, Selection};
use crate::observation::ScanCoverage;
use idempotency_calculator::sizing::SLOTS;

pub struct Primary {
    pub connection: Connection,
    /// `INFO` at the start of the check.
    pub info: Info,
    pub membership: Membership,
    /// The address's database first, and then each other database that has keys.
    pub scanners: Vec<Scanner>,
    pub is_budget_exhausted: bool,
    are_slot_counts_hidden: bool,
    current_database: u32,
}

impl Primary {
    /// `has_slot_tables` says whether `SCAN` iterates slot by slot.
    pub fn new(
        (connection, info, membership): (Connection, Info, Membership),
        database: u32,
        selection: &Selection,
        has_slot_tables: bool,
    ) -> Result<Self> {
        let other_databases: Vec<_> = info
            .list_indices("db")
            .filter(|&other| other != database)
            .collect();
        let mut primary = Self {
            connection,
            info,
            membership,
            scanners: Vec::new(),
            is_budget_exhausted: false,
            are_slot_counts_hidden: false,
            current_database: 0,
        };
        primary.select_database(database)?;
        primary.add_scanner(selection.clone(), has_slot_tables)?;
        for other in other_databases {
            // The keys of a database that the user may not select count as unexplained memory.
            if primary.select_database(other).is_ok() {
                primary.add_scanner(Selection::None, has_slot_tables)?;
            }
        }
        Ok(primary)
    }

    pub fn select_database(&mut self, database: u32) -> Result<()> {
        if database != self.current_database {
            self.connection.execute::<()>(("SELECT", database))?;
            self.current_database = database;
        }
        Ok(())
    }

    fn get_keyspace_count(&self, database: u32, attribute: &str) -> u64 {
        self.info
            .get_attribute(&format!("db{database}"), attribute)
            .unwrap_or(0)
    }

    fn add_scanner(&mut self, selection: Selection, has_slot_tables: bool) -> Result<()> {
        let database = self.current_database;
        let mut keys_per_slot = vec![self.get_keyspace_count(database, "keys")];
        if has_slot_tables {
            match self.count_keys_per_slot()? {
                Some(counts) => keys_per_slot = counts,
                None => self.are_slot_counts_hidden = true,
            }
        }
        self.scanners
            .push(Scanner::new(database, selection, &keys_per_slot));
        Ok(())
    }

    /// `None` if the server refuses `CLUSTER COUNTKEYSINSLOT`.
    fn count_keys_per_slot(&mut self) -> Result<Option<Vec<u64>>> {
        let mut counts = vec![0; SLOTS as usize];
        for slots in self.membership.slots.chunks(BATCH_SIZE as usize) {
            let batch = slots
                .iter()
                .map(|slot| ("CLUSTER", "COUNTKEYSINSLOT", slot))
                .collect();
            for (&slot, reply) in slots.iter().zip(self.connection.execute_batch(&batch)?) {
                let Some(count) = parse_optional(reply) else {
                    return Ok(None);
                };
                counts[slot as usize] = count;
            }
        }
        Ok(Some(counts))
    }

    pub fn summarize_scan(&self) -> ScanCoverage {
        let scanner = &self.scanners[0];
        let get_count = |attribute| self.get_keyspace_count(scanner.database, attribute);
        let all_keys: u64 = (self.info.list_indices("db"))
            .map(|database| self.get_keyspace_count(database, "keys"))
            .sum();
        let is_complete = scanner.cursors.is_complete();
        ScanCoverage {
            database_keys: get_count("keys"),
            keys_without_ttl: get_count("keys").saturating_sub(get_count("expires")),
            // Redis and Valkey name this count differently.
            keys_with_field_ttl: get_count("subexpiry") + get_count("keys_with_volatile_items"),
            other_database_keys: all_keys - get_count("keys"),
            expired_fraction: scanner.expired_fraction(),
            scanned_keys: scanner.scanned_keys,
            sampled_keys: scanner.sampled_keys,
            denied_keys: scanner.denied_keys,
            is_complete,
            is_budget_exhausted: self.is_budget_exhausted,
            is_partial_by_slot: self.are_slot_counts_hidden && !is_complete,
        }
    }
}
