//! What was read from a live deployment. It holds no value. `None` is what a server did not report.

use crate::pattern::KeyPattern;
use crate::service::Service;
use idempotency_calculator::sizing::Identity;
use idempotency_plan::libraries::Library;

/// A deployment: every node, a sample of the stored keys, and the watched writes.
#[derive(Clone, Debug)]
pub struct Observation {
    /// The first primary's product and version.
    pub identity: Identity,
    pub service: Option<Service>,
    pub is_cluster: bool,
    pub is_address_a_replica: bool,
    pub is_failover_in_progress: bool,
    /// Whether `--match` selected the idempotency keys.
    pub has_match: bool,
    pub shards: Vec<Shard>,
    pub unreachable_nodes: Vec<UnreachableNode>,
    pub patterns: Vec<KeyPattern>,
    /// The sample, from every database of every primary.
    pub keys: Vec<SampledKey>,
    /// Keys that are too large to represent others. They are not in `keys`.
    pub large_keys: Vec<LargeKey>,
    pub watch: Watch,
}

/// A primary and its replicas.
#[derive(Clone, Debug, Default)]
pub struct Shard {
    /// The primary, or a replica if the primary is unreachable.
    pub primary: Node,
    /// The reachable replicas.
    pub replicas: Vec<Node>,
    pub links: Vec<ReplicaLink>,
    pub scan: ScanCoverage,
}

/// The state of one replica's connection to its primary.
#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaLink {
    pub address: String,
    /// Whether the replica is connected, and has finished its sync.
    pub is_up: bool,
    /// A lower bound.
    pub lag_seconds: u64,
}

impl ReplicaLink {
    /// Replicas report once a second and the primary counts whole seconds, so less is not lag.
    pub const MIN_LAG_SECONDS: u64 = 3;
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnreachableNode {
    pub address: String,
    pub is_primary: bool,
    /// The cause, as the end of a sentence.
    pub reason: String,
}

/// One server.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub address: String,
    pub memory: Memory,
    pub persistence: Persistence,
    pub counters: Counters,
    pub uptime_seconds: f64,
    /// Whether the server loaded keys from a snapshot or from the base of its append-only file.
    pub has_loaded_keys: bool,
    pub connection_count: u64,
    /// `active-expire-effort`.
    pub expire_effort: Option<u64>,
    /// `min-replicas-to-write`.
    pub required_replicas: Option<u64>,
    /// The replicas that count towards `required_replicas`; `None` while that setting is off.
    pub good_replicas: Option<u64>,
    /// A primary keeps its replication backlog until an hour after its last replica left.
    pub has_backlog: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// What counts against `maxmemory`.
    pub used_bytes: Option<u64>,
    pub peak_bytes: u64,
    /// `used_memory` minus the server's own overhead and buffers.
    pub data_bytes: u64,
    /// The old tables of a rehash in progress.
    pub rehash_bytes: u64,
    /// `maxmemory`; 0 for no limit.
    pub limit_bytes: Option<u64>,
    /// `maxmemory-policy`.
    pub policy: Option<String>,
    pub machine_bytes: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Persistence {
    pub has_aof: Option<bool>,
    /// Whether the first append-only file is still being written.
    pub is_starting_aof: bool,
    /// Whether the last write of the append-only file or of a snapshot failed.
    pub is_failing: bool,
    /// `appendfsync`.
    pub fsync: Option<String>,
    pub has_config_file: Option<bool>,
}

/// Statistics since the server started, or since `CONFIG RESETSTAT`.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    pub evicted_keys: u64,
    pub expired_keys: u64,
    pub out_of_memory_errors: u64,
    pub no_replica_errors: u64,
    /// Commands that store a string.
    pub set_calls: u64,
    /// `WAIT` and `WAITAOF`.
    pub wait_calls: u64,
    /// `FLUSHDB` and `FLUSHALL`.
    pub flush_calls: u64,
    pub replica_syncs: u64,
    pub config_sets: u64,
    pub config_rewrites: u64,
    pub failed_config_rewrites: u64,
    pub were_reset: bool,
}

/// How much of one primary the sample covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScanCoverage {
    /// The keys in the address's database, including expired keys that are not removed yet.
    pub database_keys: u64,
    pub keys_without_ttl: u64,
    /// The hashes that have a field with a TTL.
    pub keys_with_field_ttl: u64,
    pub other_database_keys: u64,
    /// The fraction of `database_keys` that have expired.
    pub expired_fraction: f64,
    pub scanned_keys: u64,
    /// The selected keys that were read.
    pub sampled_keys: u64,
    /// The selected keys that the user's ACL hides.
    pub denied_keys: u64,
    pub is_complete: bool,
    /// Whether the scan reached its limit before it had the sample.
    pub is_budget_exhausted: bool,
    /// Whether the scan saw only the first hash slots, and so can have missed whole hash tags.
    pub is_partial_by_slot: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SampledKey {
    /// Index into [`Observation::shards`].
    pub shard_index: usize,
    /// Index into [`Observation::patterns`].
    pub pattern_index: usize,
    /// The number of live keys that this key represents.
    pub weight: f64,
    /// Infinite if the key has no TTL.
    pub remaining_seconds: f64,
    /// The time since the last read or write, in whole seconds.
    pub idle_seconds: Option<f64>,
    /// `MEMORY USAGE`.
    pub usage_bytes: Option<u64>,
    /// The time from the start of the check to this reading.
    pub read_at_seconds: f64,
}

impl SampledKey {
    pub fn has_ttl(&self) -> bool {
        self.remaining_seconds.is_finite()
    }

    /// A lower bound on the key's lifetime. It is exact unless something reset the idle time.
    pub fn min_lifetime_seconds(&self) -> f64 {
        self.remaining_seconds + self.idle_seconds.unwrap_or(0.0)
    }
}

/// One large key, such as a set to which every request adds a member.
#[derive(Clone, Debug)]
pub struct LargeKey {
    /// Index into [`Observation::shards`].
    pub shard_index: usize,
    pub template: String,
    /// `TYPE`.
    pub data_type: Option<String>,
    pub usage_bytes: u64,
    pub has_ttl: bool,
    pub is_selected: bool,
    /// The listed library whose non-expiring set this is.
    pub library: Option<&'static Library>,
}

/// The result of watching the writes.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// The time for which new writes were accepted.
    pub duration_seconds: f64,
    /// Why tracking was not used, although the user did not turn the watch off.
    pub obstacle: Option<WatchObstacle>,
    pub keys: Vec<WatchedKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchObstacle {
    TrackingRefused,
    /// The output buffer of a suspended check could outgrow the server's free memory.
    BufferCouldFillServer,
}

/// A key that was written during the watch, or a stored key that was polled as a possible claim.
#[derive(Clone, Copy, Debug)]
pub struct WatchedKey {
    /// Index into [`Observation::patterns`].
    pub pattern_index: usize,
    /// The TTL of the latest write; infinite for none.
    pub ttl_seconds: f64,
    pub status: WriteStatus,
    /// The short TTL that the key had before it was extended or deleted.
    pub claim_ttl_seconds: Option<f64>,
    /// False for a stored key that no write changed during the watch.
    pub is_write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteStatus {
    Accepted,
    /// `--ignore-ttl` names the TTL.
    Ignored,
    /// The TTL is short or absent, and the key can still be extended or deleted.
    Pending,
    /// The TTL is short or absent, and the key was neither extended nor deleted in time.
    Rejected,
    Deleted,
}

impl Observation {
    pub fn nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.shards.iter().flat_map(Shard::nodes)
    }

    /// Whether `key` is an idempotency key.
    pub fn is_selected(&self, key: &SampledKey) -> bool {
        self.patterns[key.pattern_index].is_selected
    }

    /// Sums `field` over the primaries' scans.
    pub fn sum_scans(&self, field: impl Fn(&ScanCoverage) -> u64) -> u64 {
        self.shards.iter().map(|shard| field(&shard.scan)).sum()
    }

    pub fn count_sampled_keys(&self) -> u64 {
        self.sum_scans(|scan| scan.sampled_keys)
    }

    /// Whether every key was read.
    pub fn is_complete(&self) -> bool {
        self.shards.iter().all(|shard| shard.scan.is_complete)
    }

    /// Whether the server refused `MEMORY USAGE`.
    pub fn are_sizes_hidden(&self) -> bool {
        !self.keys.is_empty() && self.keys.iter().all(|key| key.usage_bytes.is_none())
    }
}

impl Shard {
    /// The primary, and then its replicas.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        std::iter::once(&self.primary).chain(&self.replicas)
    }
}

impl Watch {
    /// The writes whose TTL the watch judged.
    pub fn judged_writes(&self) -> impl Iterator<Item = &WatchedKey> + Clone {
        self.keys.iter().filter(|key| {
            key.is_write && matches!(key.status, WriteStatus::Accepted | WriteStatus::Rejected)
        })
    }
}
