//! Reads one server's settings and statistics.

use super::connection::Connection;
use super::error::Result;
use super::info::Info;
use crate::observation::{Counters, Memory, Node, Persistence};

/// The parts of `used_memory` that are not data.
const OVERHEAD_FIELDS: [&str; 7] = [
    "used_memory_startup",
    "used_memory_scripts",
    "mem_clients_normal",
    "mem_clients_slaves",
    "mem_replication_backlog",
    "mem_aof_buffer",
    "mem_cluster_links",
];
const DISK_STATUS_FIELDS: [&str; 3] = [
    "aof_last_write_status",
    "aof_last_bgrewrite_status",
    "rdb_last_bgsave_status",
];

pub fn read_node(connection: &mut Connection, info: &Info, is_service: bool) -> Result<Node> {
    let get_count = |field: &str| info.get_number(field).unwrap_or(0);
    let parse_setting = |value: Option<String>| value?.parse().ok();
    let is_rewriting =
        get_count("aof_rewrite_in_progress") + get_count("aof_rewrite_scheduled") > 0;
    Ok(Node {
        address: connection.address(),
        memory: parse_memory(info, is_service),
        persistence: Persistence {
            has_aof: info.get_number("aof_enabled").map(|enabled| enabled == 1),
            is_starting_aof: info.get_number("aof_base_size") == Some(0) && is_rewriting,
            is_failing: (DISK_STATUS_FIELDS.iter())
                .any(|field| info.get_text(field).is_some_and(|status| status != "ok")),
            fsync: connection.read_setting("appendfsync")?,
            has_config_file: info.get_text("config_file").map(|path| !path.is_empty()),
        },
        counters: parse_counters(info),
        uptime_seconds: get_count("uptime_in_seconds") as f64,
        has_loaded_keys: get_count("rdb_last_load_keys_loaded") > 0,
        connection_count: get_count("connected_clients"),
        expire_effort: parse_setting(connection.read_setting("active-expire-effort")?),
        required_replicas: parse_setting(connection.read_setting("min-replicas-to-write")?),
        good_replicas: info.get_number("min_slaves_good_slaves"),
        has_backlog: get_count("repl_backlog_active") == 1,
    })
}

/// On a managed service, a `maxmemory` of 0 is a hidden limit, and the machine is shared.
fn parse_memory(info: &Info, is_service: bool) -> Memory {
    let get_bytes = |field: &str| info.get_number(field).unwrap_or(0);
    let used_bytes = get_bytes("used_memory");
    let limit_bytes = info
        .get_number("max_data_size")
        .or(info.get_number("maxmemory"));
    Memory {
        used_bytes: (used_bytes > 0)
            .then(|| used_bytes.saturating_sub(get_bytes("mem_not_counted_for_evict"))),
        peak_bytes: get_bytes("used_memory_peak"),
        data_bytes: used_bytes.saturating_sub(OVERHEAD_FIELDS.map(get_bytes).iter().sum()),
        rehash_bytes: get_bytes("mem_overhead_db_hashtable_rehashing"),
        limit_bytes: limit_bytes.filter(|&bytes| bytes > 0 || !is_service),
        policy: info.get_text("maxmemory_policy").map(String::from),
        machine_bytes: info
            .get_number("total_system_memory")
            .filter(|&bytes| bytes > 0 && !is_service),
    }
}

fn parse_counters(info: &Info) -> Counters {
    let get_count = |field: &str| info.get_number(field).unwrap_or(0);
    let get_statistic = |command: &str, name: &str| -> u64 {
        info.get_attribute(&format!("cmdstat_{command}"), name)
            .unwrap_or(0)
    };
    let count_successes = |commands: &[&str]| -> u64 {
        let count = |command| {
            get_statistic(command, "calls").saturating_sub(get_statistic(command, "failed_calls"))
        };
        commands.iter().copied().map(count).sum()
    };
    let count_errors = |code: &str| -> u64 {
        info.get_attribute(&format!("errorstat_{code}"), "count")
            .unwrap_or(0)
    };
    Counters {
        evicted_keys: get_count("evicted_keys"),
        expired_keys: get_count("expired_keys"),
        out_of_memory_errors: count_errors("OOM").max(get_count("total_oom_messages")),
        no_replica_errors: count_errors("NOREPLICAS"),
        set_calls: count_successes(&["set", "setex", "psetex", "setnx"]),
        wait_calls: count_successes(&["wait", "waitaof"]),
        flush_calls: count_successes(&["flushdb", "flushall"]),
        replica_syncs: get_count("sync_full") + get_count("sync_partial_ok"),
        config_sets: count_successes(&["config|set"]),
        config_rewrites: count_successes(&["config|rewrite"]),
        failed_config_rewrites: get_statistic("config|rewrite", "failed_calls"),
        were_reset: count_successes(&["config|resetstat"]) > 0,
    }
}
