//! Where a server can run: what each managed service offers, reserves and can lose.
//! These are the vendors' published facts; no service was measured.

mod services;

pub use services::HOSTS;

use idempotency_calculator::format::format_bytes;
use idempotency_calculator::sizing::Server;
use idempotency_calculator::units::{GB, MB};
use std::borrow::Cow;

/// A managed service, or self-hosting.
#[derive(Debug)]
pub struct Host {
    /// The value of the planner's `host` parameter.
    pub id: &'static str,
    /// The name that people know it by.
    pub name: &'static str,
    /// `None` for a self-hosted server.
    pub service: Option<Service>,
}

/// A managed service.
#[derive(Debug)]
pub struct Service {
    /// The vendor's pages that these facts come from: a title and an address.
    pub sources: &'static [(&'static str, &'static str)],
    /// What it runs, the best for these keys first.
    pub engines: &'static [Engine],
    /// Its nodes, or why none is safe and the id of the host to use.
    pub catalog: Result<Catalog, (&'static str, &'static str)>,
}

/// What a service sells.
#[derive(Debug)]
pub struct Catalog {
    sizes: Sizes,
    /// The fewest and the most replicas of a primary.
    pub replica_range: (u64, u64),
    /// The bytes of the smallest node that can have more than one replica.
    pub min_bytes_for_several_replicas: u64,
    /// The most nodes in a cluster, replicas included; `None` where you choose no shard count.
    pub max_cluster_nodes: Option<u64>,
    /// Whether it spreads one instance over as many primaries as it needs.
    pub shards_automatically: bool,
    /// The percentage of `maxmemory` that it gives the replication backlog, if it sets that by size.
    pub backlog_percent: Option<f64>,
    /// Whether it writes an append-only file.
    pub has_aof: bool,
    /// What an outage of every node loses, short of [`Engine::is_durable`].
    pub outage_loses: &'static str,
    /// Whether its vendor documents `active-expire-effort` as a setting.
    pub has_expire_effort: bool,
    /// Which product it is, and so whose command line creates it.
    pub product: Product,
}

/// A service that has safe nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are the products' names")]
pub enum Product {
    ElastiCache,
    MemorystoreValkey,
    MemorystoreRedis,
    AzureManaged,
}

/// A version that a service runs.
#[derive(Debug, PartialEq)]
pub struct Engine {
    /// The id of the server that stands for it in the model.
    pub server: &'static str,
    /// The name that the service's pages give it.
    pub name: &'static str,
    /// Its spelling on the service's command line.
    pub flag: &'static str,
    /// Whether it can keep every acknowledged write, in cluster mode with a replica.
    pub is_durable: bool,
}

/// A node type.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeType {
    /// As the service spells it.
    pub name: Cow<'static, str>,
    /// Its memory, before the reserve.
    pub bytes: u64,
    /// The percentage of that to leave free.
    pub reserve_percent: u64,
    /// The most connections that it takes by default.
    pub connections: u64,
    /// When the planner names it.
    pub recommendation: Recommendation,
}

/// When the planner names a node type. Any of them may be a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recommendation {
    /// Whenever it is the smallest that holds the plan.
    Always,
    /// Only where the plan cannot be durable anyway.
    WithoutDurability,
    /// Only outside cluster mode, where alone it is sold.
    WithoutCluster,
    /// Never: it has no SLA, it is in preview, or a smaller type has as much memory.
    Never,
}

#[derive(Debug)]
enum Sizes {
    /// From the smallest.
    Listed(&'static [NodeType]),
    /// Any whole number of gigabytes up to that of this node.
    WholeGigabytes(NodeType),
}

/// Vendors publish a node's size with three digits.
const SIZE_TOLERANCE: f64 = 0.01;

/// The most bytes a second that a durable primary takes.
pub(crate) const MAX_DURABLE_WRITE_BYTES_PER_SECOND: u64 = 100 << 20;

impl Host {
    /// Self-hosting.
    pub const DEFAULT: &'static Self = &HOSTS[0];

    /// What it sells, if it is a service with a safe node.
    pub fn catalog(&self) -> Option<&Catalog> {
        self.service.as_ref()?.catalog.as_ref().ok()
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Service {
    /// The engine that runs `server`'s version, or else the service's best.
    pub fn select_engine(&self, server: &Server) -> &'static Engine {
        let is_match = |engine: &&Engine| server.id.starts_with(engine.server);
        self.engines
            .iter()
            .find(is_match)
            .unwrap_or(&self.engines[0])
    }

    /// Whether it offers `server`'s version.
    pub fn supports(&self, server: &Server) -> bool {
        server.id.starts_with(self.select_engine(server).server)
    }
}

impl Catalog {
    /// The node types with at least `bytes` before their reserve, from the smallest.
    pub(crate) fn list_nodes_from(&self, bytes: u64) -> Box<dyn Iterator<Item = NodeType> + '_> {
        match &self.sizes {
            Sizes::Listed(nodes) => Box::new(
                nodes
                    .iter()
                    .filter(move |node| node.bytes >= bytes)
                    .cloned(),
            ),
            Sizes::WholeGigabytes(largest) => Box::new(
                (bytes.div_ceil(GB).max(1)..=largest.bytes / GB).map(|size| NodeType {
                    name: format!("{size} GB").into(),
                    bytes: size * GB,
                    ..largest.clone()
                }),
            ),
        }
    }

    /// The node types that have names of their own.
    pub(crate) fn named_nodes(&self) -> &'static [NodeType] {
        match self.sizes {
            Sizes::Listed(nodes) => nodes,
            Sizes::WholeGigabytes(_) => &[],
        }
    }

    /// The listed node of this size, or else an unlisted node with the nearest one's other facts.
    pub(crate) fn find_node_of_size(&self, typed_bytes: u64) -> NodeType {
        // Some vendors count GB and MB in powers of 1,000, and people type the vendor's figure.
        let interpretations = [1.0, 1e6 / MB as f64, 1e9 / GB as f64];
        let get_relative_error = |node: &NodeType| {
            let ratio = typed_bytes as f64 / node.bytes as f64;
            let errors = interpretations.map(|factor| (ratio * factor - 1.0).abs());
            errors.into_iter().fold(f64::INFINITY, f64::min)
        };
        let nearest = match &self.sizes {
            Sizes::Listed(nodes) => (nodes.iter())
                .min_by(|a, b| get_relative_error(a).total_cmp(&get_relative_error(b)))
                .expect("a catalog lists a node"),
            Sizes::WholeGigabytes(largest) => largest,
        };
        if matches!(self.sizes, Sizes::Listed(_)) && get_relative_error(nearest) < SIZE_TOLERANCE {
            return nearest.clone();
        }
        NodeType {
            name: format_bytes(typed_bytes).into(),
            bytes: typed_bytes,
            ..nearest.clone()
        }
    }
}

impl NodeType {
    /// The bytes that keys and buffers may use.
    pub fn usable_bytes(&self) -> u64 {
        self.bytes * (100 - self.reserve_percent) / 100
    }
}
