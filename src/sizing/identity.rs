//! Which listed server a running one is.

use super::Server;

/// What a running server is.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// `Redis 7.4.7`, as the server reports it.
    pub release: String,
    /// The listed server that is nearest to it.
    pub server: &'static Server,
    /// Whether it is exactly that version and build.
    pub is_listed: bool,
}

impl Identity {
    /// Identifies a server by the fields of its `INFO`, and its reply to `MEMORY MALLOC-STATS`.
    pub fn new(info: impl Fn(&str) -> Option<String>, malloc_stats: &str) -> Self {
        let (name, version) = match info("valkey_version") {
            Some(version) => ("Valkey", version),
            None => ("Redis", info("redis_version").unwrap_or_default()),
        };
        let quantum = match malloc_stats.contains("Quantum size: 16") {
            true => 16,
            false => 8,
        };
        let (server, is_same) = Server::find_nearest(&name.to_lowercase(), &version, quantum);
        let is_jemalloc = info("mem_allocator").is_some_and(|name| name.starts_with("jemalloc"));
        Self {
            release: format!("{name} {version}"),
            server,
            is_listed: is_same && is_jemalloc,
        }
    }
}
