//! From the bytes that keys use to the `maxmemory`, memory and disk that hold them safely.

use super::{EffectiveDeployment, Footprint, Traffic, estimate_expired_keys};
use idempotency_calculator::sizing::SLOTS;
use idempotency_calculator::units::{KB, MB, MINUTE_MS, SECOND_MS};

/// An empty server's `used_memory`, as measured.
pub const EMPTY_SERVER_BYTES: u64 = 1_100_000;
/// The statistics and scripts that commands leave behind.
const STATISTICS_BYTES: u64 = 950 * KB;
/// A cluster node's map of slots, and what it keeps for each other node.
const CLUSTER_STATE_BYTES: u64 = 2 * MB;
const CLUSTER_PEER_BYTES: u64 = 16 * KB;
/// How much more than its share of the slots' keys the fullest primary is taken to hold.
const UNEVEN_PERCENT: u64 = 5;
/// A connection's query and reply buffers, before any value passes through them.
const CONNECTION_BYTES: u64 = 48 * KB;
/// A replica's connections, and the block of the stream that it is reading.
const REPLICA_BYTES: u64 = MB;
/// The bytes a second at which a full sync is assumed to run.
const SYNC_BYTES_PER_SECOND: u64 = 50 * MB;
/// The commands around a value in the replication stream: its claim, and the keys.
const STREAM_OVERHEAD_BYTES: u64 = 400;
/// An empty server's resident size.
const PROCESS_BYTES: u64 = 14 * MB;
/// The default `auto-aof-rewrite-min-size`, up to which even a small store's file grows.
const MIN_REWRITE_BYTES: u64 = 64 * MB;

/// What a plan needs, in bytes. The parts of `maxmemory` are for each node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provision {
    /// The live keys, with their tables settled, over all primaries.
    pub used: u128,
    /// One primary's even share of those.
    pub live: u128,
    /// What the fullest primary holds beyond that.
    pub uneven: u128,
    /// Room for sizes that vary, and for growth.
    pub headroom: u128,
    /// Expired keys that the server has not removed yet, and any larger tables that they need.
    pub expired: u128,
    /// The old tables, during a rehash.
    pub rehash: u128,
    /// The backlog and the replicas' connections.
    pub replication: u128,
    /// Client buffers, each with a value in flight.
    pub clients: u128,
    /// The server itself.
    pub empty_server: u128,
    /// What one primary writes each second, at the busiest time.
    pub writes: u128,
}

impl Provision {
    /// What `deployment` needs to hold `traffic` indefinitely.
    pub fn new(traffic: &Traffic, footprint: &Footprint, deployment: &EffectiveDeployment) -> Self {
        let (requests, primaries) = (traffic.live_keys(), deployment.primaries());
        let used = footprint.compute_used_bytes(deployment, requests);
        let live = used.div_ceil(primaries.into());
        let fullest = count_fullest_primary_requests(requests, primaries);
        let per_minute = traffic
            .highest_rate()
            .keys_in(MINUTE_MS)
            .div_ceil(primaries);
        let expired_requests = estimate_expired_keys(
            fullest * footprint.key_count,
            per_minute * footprint.key_count,
            deployment.expire_effort(),
        )
        .div_ceil(footprint.key_count);
        let settled = live * u128::from(fullest * primaries) / u128::from(requests);
        // As if every primary were the fullest, since the slots' tables are modelled all together.
        let held = footprint
            .compute_used_bytes(deployment, (fullest + expired_requests) * primaries)
            .div_ceil(primaries.into());
        let connections = deployment.connections.get();
        let mut provision = Self {
            used,
            live,
            uneven: settled - live,
            headroom: (settled * u128::from(deployment.headroom.get())).div_ceil(100),
            expired: held.saturating_sub(settled),
            rehash: (deployment
                .server
                .rehash_table_bytes((fullest + expired_requests) * footprint.key_count))
            .into(),
            replication: 0,
            clients: (connections
                * (CONNECTION_BYTES + footprint.value_bytes + footprint.rounding_bytes))
                .into(),
            empty_server: estimate_empty_server_bytes(deployment).into(),
            writes: (per_minute * (footprint.value_bytes + STREAM_OVERHEAD_BYTES)
                / (MINUTE_MS / SECOND_MS))
                .into(),
        };
        provision.replication = estimate_replication_bytes(deployment, provision.maxmemory());
        provision
    }

    /// The sum of the parts, rounded up to a whole megabyte.
    pub fn maxmemory(&self) -> u128 {
        let keys = self.live + self.uneven + self.headroom + self.expired + self.rehash;
        (keys + self.replication + self.clients + self.empty_server).next_multiple_of(MB.into())
    }

    /// The writes that wait for a replica during a full sync. They are outside `maxmemory`.
    pub(crate) fn sync_buffer_bytes(&self) -> u128 {
        if self.replication == 0 {
            return 0;
        }
        // The snapshot is sent, and then loaded.
        let seconds = 2 * self.maxmemory().div_ceil(SYNC_BYTES_PER_SECOND.into());
        (self.writes * seconds)
            .min(self.maxmemory())
            .next_multiple_of(MB.into())
    }

    /// Memory for a self-hosted server. A rewrite or a sync forks it, which can double its size.
    pub fn machine_bytes(&self) -> u128 {
        2 * self.maxmemory() + self.sync_buffer_bytes() + u128::from(PROCESS_BYTES)
    }

    /// Its disk: the append-only file at twice its base, the next base, and a snapshot.
    pub fn disk_bytes(&self) -> u128 {
        4 * self.maxmemory() + u128::from(2 * MIN_REWRITE_BYTES)
    }
}

/// The requests on the fullest of `primaries`: it has the most slots, and an unusually high share of their keys.
fn count_fullest_primary_requests(requests: u64, primaries: u64) -> u64 {
    if primaries == 1 {
        return requests;
    }
    let by_slots = (requests * SLOTS.div_ceil(primaries)).div_ceil(SLOTS);
    (by_slots + by_slots * UNEVEN_PERCENT / 100 + 4 * by_slots.isqrt()).min(requests)
}

fn estimate_empty_server_bytes(deployment: &EffectiveDeployment) -> u64 {
    let cluster = deployment.shards.map_or(0, |_| {
        CLUSTER_STATE_BYTES + CLUSTER_PEER_BYTES * deployment.nodes()
    });
    EMPTY_SERVER_BYTES + STATISTICS_BYTES + cluster
}

fn estimate_replication_bytes(deployment: &EffectiveDeployment, other_parts: u128) -> u128 {
    let replicas = deployment.replicas.get();
    if replicas == 0 {
        return 0;
    }
    // The backlog is kept in blocks, and trimmed a little late.
    let own = u128::from(deployment.server.backlog_bytes * 9 / 8 + replicas * REPLICA_BYTES);
    match deployment
        .host
        .catalog()
        .and_then(|catalog| catalog.backlog_percent)
    {
        Some(percent) => own + (other_parts as f64 * percent / (100.0 - percent)) as u128,
        None => own,
    }
}
