//! The facts of each host, from its vendor's pages and SDK of 2024 to 2026.

use super::Recommendation::{self, Always, Never, WithoutCluster, WithoutDurability};
use super::{Catalog, Engine, Host, NodeType, Product, Service, Sizes};
use idempotency_calculator::units::GB;
use std::borrow::Cow;

/// Google and Microsoft do not say whether their GB is 10⁹ or 2³⁰ bytes, so it is the smaller.
const MILLION: u64 = 1_000_000;

const fn define_node(
    name: &'static str,
    bytes: u64,
    reserve_percent: u64,
    connections: u64,
    recommendation: Recommendation,
) -> NodeType {
    NodeType {
        name: Cow::Borrowed(name),
        bytes,
        reserve_percent,
        connections,
        recommendation,
    }
}

const fn define_engine(server: &'static str, name: &'static str, flag: &'static str) -> Engine {
    Engine {
        server,
        name,
        flag,
        is_durable: false,
    }
}

const fn mark_durable(engine: Engine) -> Engine {
    Engine {
        is_durable: true,
        ..engine
    }
}

#[rustfmt::skip]
const ELASTICACHE_NODES: &[NodeType] = &[
    define_node("cache.t4g.micro", 536_870_912, 50, 20_000, WithoutDurability),
    define_node("cache.t4g.small", 1_471_026_299, 30, 65_000, WithoutDurability),
    define_node("cache.t4g.medium", 3_317_862_236, 25, 65_000, WithoutDurability),
    define_node("cache.m7g.large", 6_854_542_746, 25, 65_000, Always),
    define_node("cache.m7g.xlarge", 13_891_921_715, 25, 65_000, Never),
    define_node("cache.r7g.large", 14_037_181_030, 25, 65_000, Always),
    define_node("cache.m7g.2xlarge", 27_966_669_210, 25, 65_000, Never),
    define_node("cache.r7g.xlarge", 28_261_849_702, 25, 65_000, Always),
    define_node("cache.m7g.4xlarge", 56_116_178_125, 25, 65_000, Never),
    define_node("cache.r7g.2xlarge", 56_711_183_565, 25, 65_000, Always),
    define_node("cache.m7g.8xlarge", 111_325_552_312, 25, 65_000, Never),
    define_node("cache.r7g.4xlarge", 113_609_865_216, 25, 65_000, Always),
    define_node("cache.m7g.12xlarge", 168_715_971_994, 25, 65_000, Always),
    define_node("cache.r7g.8xlarge", 225_000_375_228, 25, 65_000, Always),
    define_node("cache.m7g.16xlarge", 225_000_375_228, 25, 65_000, Never),
    define_node("cache.r7g.12xlarge", 341_206_346_547, 25, 65_000, Always),
    define_node("cache.r7g.16xlarge", 450_000_750_456, 25, 65_000, Always),
];

#[rustfmt::skip]
const MEMORYSTORE_NODES: &[NodeType] = &[
    // Google gives it 1.08 GB for keys, which a reserve of 14% does not overstate.
    define_node("custom-pico", 1_250 * MILLION, 14, 16_000, WithoutCluster),
    define_node("shared-core-nano", 1_400 * MILLION, 20, 5_000, Never),
    define_node("custom-micro", 2_500 * MILLION, 20, 16_000, WithoutCluster),
    define_node("custom-mini", 3_750 * MILLION, 20, 16_000, WithoutCluster),
    define_node("standard-small", 6_500 * MILLION, 20, 16_000, Always),
    define_node("highmem-medium", 13_000 * MILLION, 20, 32_000, Always),
    define_node("highcpu-medium", 13_000 * MILLION, 20, 32_000, Never),
    define_node("standard-large", 26_000 * MILLION, 20, 32_000, Always),
    define_node("highmem-xlarge", 58_000 * MILLION, 20, 64_000, Always),
    define_node("highmem-2xlarge", 110_000 * MILLION, 20, 64_000, Always),
];

/// Microsoft gives two sizes for each of the 150s and 250s; these are the smaller.
#[rustfmt::skip]
const AZURE_NODES: &[NodeType] = &[
    define_node("Balanced_B0", 500 * MILLION, 20, 15_000, Always),
    define_node("Balanced_B1", 1_000 * MILLION, 20, 15_000, Always),
    define_node("Balanced_B3", 3_000 * MILLION, 20, 15_000, Always),
    define_node("Balanced_B5", 6_000 * MILLION, 20, 15_000, Always),
    define_node("Balanced_B10", 12_000 * MILLION, 20, 30_000, Always),
    define_node("MemoryOptimized_M10", 12_000 * MILLION, 20, 15_000, Never),
    define_node("Balanced_B20", 24_000 * MILLION, 20, 75_000, Always),
    define_node("MemoryOptimized_M20", 24_000 * MILLION, 20, 30_000, Never),
    define_node("Balanced_B50", 60_000 * MILLION, 20, 150_000, Always),
    define_node("MemoryOptimized_M50", 60_000 * MILLION, 20, 75_000, Never),
    define_node("Balanced_B100", 120_000 * MILLION, 20, 200_000, Always),
    define_node("MemoryOptimized_M100", 120_000 * MILLION, 20, 150_000, Never),
    define_node("Balanced_B150", 175_000 * MILLION, 20, 200_000, Always),
    define_node("MemoryOptimized_M150", 175_000 * MILLION, 20, 200_000, Never),
    define_node("Balanced_B250", 235_000 * MILLION, 20, 200_000, Always),
    define_node("MemoryOptimized_M250", 235_000 * MILLION, 20, 200_000, Never),
    define_node("Balanced_B350", 360_000 * MILLION, 20, 200_000, Always),
    define_node("MemoryOptimized_M350", 360_000 * MILLION, 20, 200_000, Never),
    define_node("Balanced_B500", 480_000 * MILLION, 20, 200_000, Never),
    define_node("MemoryOptimized_M500", 480_000 * MILLION, 20, 200_000, Never),
    define_node("Balanced_B700", 720_000 * MILLION, 20, 200_000, Never),
    define_node("MemoryOptimized_M700", 720_000 * MILLION, 20, 200_000, Never),
    define_node("Balanced_B1000", 960_000 * MILLION, 20, 200_000, Never),
    define_node("MemoryOptimized_M1000", 960_000 * MILLION, 20, 200_000, Never),
    define_node("MemoryOptimized_M1500", 1_440_000 * MILLION, 20, 200_000, Never),
    define_node("MemoryOptimized_M2000", 1_920_000 * MILLION, 20, 200_000, Never),
];

/// Every host, in the order that the planner lists them.
#[rustfmt::skip]
pub const HOSTS: &[Host] = &[
    Host { id: "self-hosted", name: "Self-hosted", service: None },
    Host {
        id: "elasticache",
        name: "Amazon ElastiCache",
        service: Some(Service {
            sources: &[
                ("Nodes and parameters", "https://docs.aws.amazon.com/AmazonElastiCache/latest/dg/ParameterGroups.Engine.html"),
                ("Reserved memory", "https://docs.aws.amazon.com/AmazonElastiCache/latest/red-ug/redis-memory-management.html"),
                ("Durability", "https://docs.aws.amazon.com/AmazonElastiCache/latest/dg/Durability.Limitations.html"),
            ],
            engines: &[
                mark_durable(define_engine("valkey-9.0", "Valkey 9.0", "9.0")),
                mark_durable(define_engine("valkey-9.1", "Valkey 9.1", "9.1")),
                define_engine("valkey-8.1", "Valkey 8.1", "8.1"),
                define_engine("valkey-8.1", "Valkey 8.2", "8.2"),
                define_engine("valkey-8.0", "Valkey 8.0", "8.0"),
                define_engine("valkey-7.2", "Valkey 7.2", "7.2"),
                define_engine("redis-7.0", "Redis 7.1", "7.1"),
            ],
            catalog: Ok(Catalog {
                sizes: Sizes::Listed(ELASTICACHE_NODES),
                replica_range: (0, 5),
                min_bytes_for_several_replicas: 0,
                max_cluster_nodes: Some(500),
                shards_automatically: false,
                backlog_percent: None,
                has_aof: false,
                outage_loses: "Every key",
                has_expire_effort: true,
                product: Product::ElastiCache,
            }),
        }),
    },
    Host {
        id: "elasticache-serverless",
        name: "Amazon ElastiCache Serverless",
        service: Some(Service {
            sources: &[("Fixed settings", "https://docs.aws.amazon.com/AmazonElastiCache/latest/dg/RedisConfiguration.html")],
            engines: &[
                define_engine("valkey-9.0", "Valkey 9", "9"),
                define_engine("valkey-8.1", "Valkey 8", "8"),
                define_engine("valkey-7.2", "Valkey 7.2", "7"),
                define_engine("redis-7.0", "Redis 7", "7"),
            ],
            catalog: Err((
                "ElastiCache Serverless cannot turn eviction off, so at its memory limit it drops keys with no error. Use node-based ElastiCache.",
                "elasticache",
            )),
        }),
    },
    Host {
        id: "memorystore-valkey",
        name: "Memorystore for Valkey",
        service: Some(Service {
            sources: &[
                ("Nodes", "https://docs.cloud.google.com/memorystore/docs/valkey/instance-node-specification"),
                ("Failover", "https://docs.cloud.google.com/memorystore/docs/valkey/ha-and-replicas"),
            ],
            engines: &[
                define_engine("valkey-9.1", "Valkey 9.1", "VALKEY_9_1"),
                define_engine("valkey-9.0", "Valkey 9.0", "VALKEY_9_0"),
                define_engine("valkey-8.0", "Valkey 8.0", "VALKEY_8_0"),
                define_engine("valkey-7.2", "Valkey 7.2", "VALKEY_7_2"),
            ],
            catalog: Ok(Catalog {
                sizes: Sizes::Listed(MEMORYSTORE_NODES),
                replica_range: (0, 5),
                min_bytes_for_several_replicas: 0,
                max_cluster_nodes: Some(250),
                shards_automatically: false,
                backlog_percent: None,
                has_aof: true,
                outage_loses: "Nothing, if disks survive",
                has_expire_effort: false,
                product: Product::MemorystoreValkey,
            }),
        }),
    },
    Host {
        id: "memorystore-redis",
        name: "Memorystore for Redis",
        service: Some(Service {
            sources: &[
                ("Memory", "https://docs.cloud.google.com/memorystore/docs/redis/memory-management-best-practices"),
                ("The backlog", "https://docs.cloud.google.com/memorystore/docs/redis/product-constraints"),
                ("Failover", "https://docs.cloud.google.com/memorystore/docs/redis/high-availability-for-memorystore-for-redis"),
            ],
            engines: &[define_engine("redis-7.2", "Redis 7.2", "redis_7_2"), define_engine("redis-7.0", "Redis 7.0", "redis_7_0")],
            catalog: Ok(Catalog {
                sizes: Sizes::WholeGigabytes(define_node("300 GB", 300 * GB, 20, 65_000, Always)),
                replica_range: (0, 5),
                min_bytes_for_several_replicas: 5 * GB,
                max_cluster_nodes: None,
                shards_automatically: false,
                // A tenth of the node, of which maxmemory is four fifths.
                backlog_percent: Some(12.5),
                has_aof: false,
                outage_loses: "Up to an hour of keys",
                has_expire_effort: false,
                product: Product::MemorystoreRedis,
            }),
        }),
    },
    Host {
        id: "azure-managed",
        name: "Azure Managed Redis",
        service: Some(Service {
            sources: &[
                ("Sizes and the reserve", "https://github.com/MicrosoftDocs/azure-docs/blob/main/articles/redis/architecture.md"),
                ("Persistence", "https://github.com/MicrosoftDocs/azure-docs/blob/main/articles/redis/how-to-persistence.md"),
            ],
            engines: &[define_engine("redis-7.4", "Redis Enterprise 7.4", "7.4")],
            catalog: Ok(Catalog {
                sizes: Sizes::Listed(AZURE_NODES),
                replica_range: (1, 1),
                min_bytes_for_several_replicas: 0,
                max_cluster_nodes: None,
                shards_automatically: true,
                backlog_percent: None,
                has_aof: true,
                outage_loses: "The last seconds of keys",
                has_expire_effort: false,
                product: Product::AzureManaged,
            }),
        }),
    },
];
