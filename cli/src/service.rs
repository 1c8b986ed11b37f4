//! Managed services: how each is detected, and how its settings are changed.
//! These are the vendors' published facts; no service was measured.

use idempotency_plan::hosts::{Host, Product};

/// A server whose settings are not changed with `CONFIG SET`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Service {
    /// The product name.
    pub name: &'static str,
    /// Whether it can write an append-only file.
    pub offers_aof: bool,
    /// How to turn eviction off.
    pub eviction_fix: &'static str,
    /// How to make it keep its keys through a restart.
    pub persistence_fix: &'static str,
    /// How to give it more memory.
    pub memory_fix: &'static str,
}

const ELASTICACHE: Service = Service {
    name: "Amazon ElastiCache",
    offers_aof: false,
    eviction_fix: "Set maxmemory-policy to noeviction in a custom parameter group, and attach that group. ElastiCache Serverless cannot stop evicting, so use nodes.",
    persistence_fix: "Add a replica and turn on Multi-AZ. To lose nothing, use Valkey 9 with synchronous durability.",
    memory_fix: "Choose a larger node type, or add shards.",
};
const MEMORYSTORE_REDIS: Service = Service {
    name: "Memorystore for Redis",
    offers_aof: false,
    eviction_fix: "Run gcloud redis instances update with --update-redis-config=maxmemory-policy=noeviction.",
    persistence_fix: "Use the Standard tier, which has a replica, and turn on RDB snapshots.",
    memory_fix: "Run gcloud redis instances update with a larger --size.",
};
const MEMORYSTORE_VALKEY: Service = Service {
    name: "Memorystore for Valkey",
    offers_aof: true,
    eviction_fix: "Set maxmemory-policy=noeviction in the instance’s engine configs.",
    persistence_fix: "Set the instance’s persistence mode to AOF, with an append-fsync of always.",
    memory_fix: "Choose a larger node type, or add shards.",
};
const ENTERPRISE: Service = Service {
    name: "Redis Enterprise (Azure Managed Redis or Redis Cloud)",
    offers_aof: true,
    eviction_fix: "Set the database’s eviction policy to No Eviction, in the service’s console.",
    persistence_fix: "Turn on AOF persistence and high availability for the database, in the service’s console.",
    memory_fix: "Choose a larger size for the database, in the service’s console.",
};
const AZURE_CACHE: Service = Service {
    name: "Azure Cache for Redis",
    offers_aof: true,
    eviction_fix: "Set the Maxmemory policy to noeviction, under Advanced settings in the Azure portal.",
    persistence_fix: "Turn on AOF under Data persistence in the Azure portal, which needs the Premium tier.",
    memory_fix: "Scale the cache to a larger size, in the Azure portal.",
};
const UPSTASH: Service = Service {
    name: "Upstash",
    offers_aof: false,
    eviction_fix: "Turn off Eviction for the database, in the Upstash console.",
    persistence_fix: "Read what your Upstash plan promises about durability.",
    memory_fix: "Choose an Upstash plan with a larger maximum data size.",
};
const DRAGONFLY: Service = Service {
    name: "Dragonfly",
    offers_aof: false,
    eviction_fix: "Start Dragonfly without --cache_mode.",
    persistence_fix: "Add a replica, and schedule snapshots with --snapshot_cron.",
    memory_fix: "Start Dragonfly with a larger --maxmemory.",
};
const UNNAMED: Service = Service {
    name: "a service that hides CONFIG",
    offers_aof: true,
    eviction_fix: "Set the eviction policy to noeviction, in the service’s own settings.",
    persistence_fix: "Turn on the append-only file, in the service’s own settings.",
    memory_fix: "Choose a larger size, in the service’s own settings.",
};

/// The properties of a server that identify its provider.
pub struct Fingerprint<'a> {
    pub address: &'a str,
    /// Returns a field of `INFO`.
    pub get_info: &'a dyn Fn(&str) -> Option<String>,
    /// Whether the server has no `CONFIG` command, for any user.
    pub lacks_config: bool,
    pub lacks_object: bool,
}

impl Service {
    /// The service that `fingerprint` identifies, or else the one that `planned_host` names.
    pub fn detect(fingerprint: &Fingerprint, planned_host: Option<&Host>) -> Option<Self> {
        let &Fingerprint {
            address,
            get_info,
            lacks_config,
            lacks_object,
        } = fingerprint;
        let has_field = |field| get_info(field).is_some();
        let os = get_info("os").unwrap_or_default();
        let candidates = [
            (
                os.contains("Amazon ElastiCache") || address.contains(".cache.amazonaws.com:"),
                ELASTICACHE,
            ),
            (has_field("dragonfly_version"), DRAGONFLY),
            (
                has_field("upstash_version") || has_field("max_data_size"),
                UPSTASH,
            ),
            (
                os.starts_with("Windows") && lacks_config
                    || address.contains(".redis.cache.windows.net:"),
                AZURE_CACHE,
            ),
            (
                has_field("rlec_version")
                    || address.contains(".redis.azure.net:")
                    || address.contains(".redis-cloud.com:")
                    || !has_field("maxmemory"),
                ENTERPRISE,
            ),
            (lacks_config && lacks_object, MEMORYSTORE_REDIS),
        ];
        let planned = planned_host
            .and_then(Host::catalog)
            .map(|catalog| match catalog.product {
                Product::ElastiCache => ELASTICACHE,
                Product::MemorystoreValkey => MEMORYSTORE_VALKEY,
                Product::MemorystoreRedis => MEMORYSTORE_REDIS,
                Product::AzureManaged => ENTERPRISE,
            });
        let detected = candidates
            .into_iter()
            .find_map(|(is_match, service)| is_match.then_some(service));
        // A server with a config file is self-hosted, whatever the plan says.
        let is_self_hosted =
            get_info("config_file").is_some_and(|path| !path.is_empty()) && !lacks_config;
        detected
            .or(planned.filter(|_| !is_self_hosted))
            .or(lacks_config.then_some(UNNAMED))
    }
}
