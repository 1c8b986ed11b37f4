//! What runs the store, and where.

use crate::hosts::{Engine, Host, NodeType, Recommendation};
use crate::input::{scan_count, scan_percent};
use idempotency_calculator::input::bounded;
use idempotency_calculator::sizing::Server;

bounded! {
    /// The replicas of each primary.
    Replicas, 0..=5, default 1, "replicas", scan_count
}

bounded! {
    /// The primaries of a cluster.
    Shards, 1..=500, default 1, "primaries", scan_count
}

bounded! {
    /// The client connections to each primary.
    Connections, 1..=65_000, default 500, "connections", scan_count
}

bounded! {
    /// Memory beyond the live keys', in percent of theirs, for sizes that vary and for growth.
    Headroom, 0..=500, default 30, "percent", scan_percent
}

impl Shards {
    /// With fewer shards, the surviving primaries are no majority, and cannot elect a replica.
    pub const MIN_FOR_FAILOVER: u64 = 3;
}

/// The Sentinels of a deployment, each on a machine of its own.
const SENTINEL_COUNT: u64 = 3;

/// The servers that the reader requested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deployment {
    /// Where they run.
    pub host: &'static Host,
    /// Their version and build.
    pub server: &'static Server,
    /// The replicas of each primary.
    pub replicas: Replicas,
    /// The primaries, in cluster mode.
    pub shards: Option<Shards>,
    /// The client connections to each primary.
    pub connections: Connections,
    /// The spare memory.
    pub headroom: Headroom,
}

impl Default for Deployment {
    fn default() -> Self {
        Self {
            host: Host::DEFAULT,
            server: Server::DEFAULT,
            replicas: Replicas::default(),
            shards: None,
            connections: Connections::default(),
            headroom: Headroom::default(),
        }
    }
}

/// The nearest deployment that the host offers, with the options that lose the least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EffectiveDeployment {
    /// Where it runs.
    pub host: &'static Host,
    /// The version that a managed service runs for it.
    pub engine: Option<&'static Engine>,
    /// The version and build that stands for it in the model.
    pub server: &'static Server,
    /// The replicas of each primary.
    pub replicas: Replicas,
    /// The primaries, in cluster mode.
    pub shards: Option<Shards>,
    /// The client connections to each primary.
    pub connections: Connections,
    /// The spare memory.
    pub headroom: Headroom,
}

impl From<Deployment> for EffectiveDeployment {
    fn from(requested: Deployment) -> Self {
        let engine = (requested.host.service.as_ref())
            .map(|service| service.select_engine(requested.server));
        let mut effective = Self {
            host: requested.host,
            engine,
            server: engine
                .and_then(|engine| Server::from_id(engine.server))
                .unwrap_or(requested.server),
            replicas: requested.replicas,
            shards: requested.shards,
            connections: requested.connections,
            headroom: requested.headroom,
        };
        if let Some(catalog) = requested.host.catalog() {
            let (min_replicas, max_replicas) = catalog.replica_range;
            effective.replicas =
                Replicas::new(requested.replicas.get().clamp(min_replicas, max_replicas))
                    .unwrap_or_default();
            effective.shards = catalog.max_cluster_nodes.and(requested.shards);
        }
        if effective.is_durable() {
            effective.shards.get_or_insert(Shards::MIN);
        }
        effective
    }
}

/// The request that gives exactly this deployment.
impl From<EffectiveDeployment> for Deployment {
    fn from(effective: EffectiveDeployment) -> Self {
        let EffectiveDeployment {
            host,
            server,
            replicas,
            shards,
            connections,
            headroom,
            ..
        } = effective;
        Self {
            host,
            server,
            replicas,
            shards,
            connections,
            headroom,
        }
    }
}

impl EffectiveDeployment {
    /// Whether the service can keep every acknowledged write.
    pub(crate) fn is_durable(&self) -> bool {
        self.replicas.get() > 0 && self.engine.is_some_and(|engine| engine.is_durable)
    }

    /// How many primaries there are.
    pub fn primaries(&self) -> u64 {
        self.shards.map_or(1, Shards::get)
    }

    /// How many nodes there are, replicas included.
    pub fn nodes(&self) -> u64 {
        self.primaries() * (1 + self.replicas.get())
    }

    /// How many machines there are, including any that runs only a Sentinel.
    pub(crate) fn machines(&self) -> u64 {
        match self.needs_sentinels() {
            true => self.nodes().max(SENTINEL_COUNT),
            false => self.nodes(),
        }
    }

    /// Whether Sentinels, rather than a service or a cluster, promote a replica.
    pub(crate) fn needs_sentinels(&self) -> bool {
        self.host.service.is_none() && self.shards.is_none() && self.replicas.get() > 0
    }

    /// Whether it is a self-hosted cluster that cannot elect a replica.
    pub(crate) fn has_too_few_shards(&self) -> bool {
        self.host.service.is_none()
            && (self.shards).is_some_and(|shards| shards.get() < Shards::MIN_FOR_FAILOVER)
    }

    /// The most nodes that the service allows in a cluster, if this has more.
    pub(crate) fn exceeded_node_limit(&self) -> Option<u64> {
        (self.host.catalog()?.max_cluster_nodes).filter(|&limit| self.nodes() > limit)
    }

    /// Whether `node` is a type to recommend for this layout, whatever its keys need.
    pub(crate) fn is_suitable(&self, node: &NodeType) -> bool {
        let is_recommended = match node.recommendation {
            Recommendation::Always => true,
            Recommendation::WithoutDurability => !self.is_durable(),
            Recommendation::WithoutCluster => self.shards.is_none(),
            Recommendation::Never => false,
        };
        let min_bytes = match self.host.catalog() {
            Some(catalog) if self.replicas.get() > 1 => catalog.min_bytes_for_several_replicas,
            _ => 0,
        };
        is_recommended && node.bytes >= min_bytes
    }

    /// The hash tables for `keys`, over all primaries.
    pub(crate) fn tables(&self, keys: u64) -> u64 {
        self.server.tables(keys, self.shards.map(Shards::get))
    }
}
