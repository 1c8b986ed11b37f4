//! The servers that the model has been checked against.

use super::cluster::SlotIndex;
use super::objects::{self, AllocationSizes};
use super::tables::{self, Table};
use crate::units::MB;

/// A version and build of Redis or Valkey: 64-bit, with jemalloc.
// Functions rather than an enum, so that the widget links only the one layout that it uses.
pub struct Server {
    /// The value of the planner's `server` parameter: product, version, and any build.
    pub id: &'static str,
    /// The name that people know it by.
    pub name: &'static str,
    /// Where this build was not measured, the id of the one that its figures are derived from.
    pub derived_from: Option<&'static str>,
    /// The least distance between jemalloc's size classes, which is set when it is built.
    pub(super) quantum: u32,
    pub(super) objects: fn(u32, u32) -> AllocationSizes,
    pub(super) table: Table,
    pub(super) slot_index: SlotIndex,
    /// What the server allocates once, when the database gets its first key. Measured.
    pub(super) first_key_bytes: u64,
    /// Whether each key has an entry in each table, rather than carrying its own expiry time.
    pub(super) has_entries: bool,
    /// The default `repl-backlog-size`.
    pub backlog_bytes: u64,
    /// Whether `cluster-bus-port-protected-mode` is on by default.
    pub protects_bus_port: bool,
}

const REDIS_7_4: Server = Server {
    id: "redis-7.4",
    name: "Redis 7.4",
    derived_from: None,
    quantum: 8,
    objects: objects::allocate_redis_7,
    table: tables::SLOTS,
    slot_index: SlotIndex::Tables(118),
    first_key_bytes: 0,
    has_entries: true,
    backlog_bytes: MB,
    protects_bus_port: false,
};

const REDIS_7_2: Server = Server {
    id: "redis-7.2",
    name: "Redis 7.2",
    table: tables::MIXED_SLOTS,
    slot_index: SlotIndex::Links,
    ..REDIS_7_4
};

const REDIS_7_0: Server = Server {
    id: "redis-7.0",
    name: "Redis 7.0",
    table: tables::LAZY_SLOTS,
    ..REDIS_7_2
};

const REDIS_8_0_DEBIAN: Server = Server {
    id: "redis-8.0-debian",
    name: "Redis 8.0, Debian’s build",
    quantum: 16,
    // Each slot has its own histograms of key sizes.
    slot_index: SlotIndex::Tables(2610),
    ..REDIS_7_4
};

const REDIS_8_6: Server = Server {
    id: "redis-8.6",
    name: "Redis 8.6",
    objects: objects::allocate_redis_8,
    table: tables::LINKED_SLOTS,
    slot_index: REDIS_8_0_DEBIAN.slot_index,
    first_key_bytes: 5_500,
    has_entries: false,
    ..REDIS_7_4
};

const REDIS_8_8: Server = Server {
    id: "redis-8.8",
    name: "Redis 8.8",
    slot_index: SlotIndex::Tables(142),
    first_key_bytes: 2_600,
    ..REDIS_8_6
};

const VALKEY_8_0: Server = Server {
    id: "valkey-8.0",
    name: "Valkey 8.0",
    objects: objects::allocate_valkey_8_0,
    slot_index: SlotIndex::Tables(150),
    backlog_bytes: 10 * MB,
    ..REDIS_7_4
};

const VALKEY_9_0: Server = Server {
    id: "valkey-9.0",
    name: "Valkey 9.0",
    objects: objects::allocate_valkey_9_0,
    table: tables::BUCKETS,
    slot_index: SlotIndex::Tables(165),
    has_entries: false,
    ..VALKEY_8_0
};

const VALKEY_9_1: Server = Server {
    id: "valkey-9.1",
    name: "Valkey 9.1",
    objects: objects::allocate_valkey_9_1,
    ..VALKEY_9_0
};

const VALKEY_8_1_DEBIAN: Server = Server {
    id: "valkey-8.1-debian",
    name: "Valkey 8.1, Debian’s build",
    quantum: 16,
    ..VALKEY_9_0
};

impl Server {
    /// Redis 7.4.
    pub const DEFAULT: &'static Self = &REDIS_7_4;

    /// Every server, in the order that the planner lists them: each product from its oldest.
    pub const ALL: &'static [Self] = &[
        REDIS_7_0,
        Server {
            id: "redis-7.0-debian",
            name: "Redis 7.0, Debian’s build",
            quantum: 16,
            ..REDIS_7_0
        },
        REDIS_7_2,
        REDIS_7_4,
        Server {
            id: "redis-8.0",
            name: "Redis 8.0",
            derived_from: Some(REDIS_8_0_DEBIAN.id),
            quantum: 8,
            ..REDIS_8_0_DEBIAN
        },
        REDIS_8_0_DEBIAN,
        REDIS_8_6,
        REDIS_8_8,
        Server {
            id: "redis-8.10",
            name: "Redis 8.10",
            ..REDIS_8_8
        },
        Server {
            id: "redis-8.12",
            name: "Redis 8.12",
            protects_bus_port: true,
            ..REDIS_8_8
        },
        Server {
            id: "valkey-7.2",
            name: "Valkey 7.2",
            ..REDIS_7_2
        },
        VALKEY_8_0,
        Server {
            id: "valkey-8.1",
            name: "Valkey 8.1",
            derived_from: Some(VALKEY_8_1_DEBIAN.id),
            quantum: 8,
            ..VALKEY_8_1_DEBIAN
        },
        VALKEY_8_1_DEBIAN,
        VALKEY_9_0,
        VALKEY_9_1,
        Server {
            id: "valkey-9.2",
            name: "Valkey 9.2",
            ..VALKEY_9_1
        },
    ];

    /// The product, `redis` or `valkey`, and its version, such as `7.4`.
    pub fn release(&self) -> (&'static str, &'static str) {
        let id = self.id.strip_suffix("-debian").unwrap_or(self.id);
        id.split_once('-').unwrap_or((id, ""))
    }

    /// The listed server that is nearest to a release such as `8.2.1`, and whether it is that one.
    /// `quantum` is the least distance between its allocator's size classes.
    pub fn find_nearest(product: &str, version: &str, quantum: u32) -> (&'static Self, bool) {
        let parse_series = |version: &str| {
            let mut numbers = version
                .split('.')
                .map(|number| number.parse().unwrap_or(0u32));
            (numbers.next(), numbers.next())
        };
        // Redis changed its layout in 8.2, and 8.6 is the first with the new one that is listed.
        let target_series = match parse_series(version) {
            (Some(8), Some(2..6)) if product == "redis" => (Some(8), Some(6)),
            other => other,
        };
        let list_product_servers = || {
            Self::ALL
                .iter()
                .filter(|server| server.release().0 == product)
        };
        let server = list_product_servers()
            .filter(|server| parse_series(server.release().1) <= target_series)
            .max_by_key(|server| (parse_series(server.release().1), server.quantum == quantum))
            .or_else(|| list_product_servers().next())
            .unwrap_or(Self::DEFAULT);
        (
            server,
            parse_series(server.release().1) == parse_series(version) && server.quantum == quantum,
        )
    }

    /// The server with this id.
    pub fn from_id(id: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|server| server.id == id)
    }
}

impl PartialEq for Server {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.id)
    }
}
