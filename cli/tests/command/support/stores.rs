//! Real servers whose keys have a history. `RESTORE … IDLETIME` backdates a key.

use super::{DAY_SECONDS, LONG_TTL_SECONDS, MINUTE_SECONDS};
use harness::{Primaries, TestServer, first_server_binary, wait_until};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Instant;

/// Settings that raise no finding.
pub const SAFE_CONFIG: &str = "maxmemory 1gb\nappendonly yes\nappendfsync always\nauto-aof-rewrite-percentage 0\nsave \"\"\nhz 100\nlatency-tracking no\nactive-expire-effort 10";
const NAME_BYTES: usize = 44;

/// The state that a key should have now.
#[derive(Clone)]
pub struct StoredKey {
    pub name: String,
    /// 0 stands for the value `1`.
    pub value_bytes: u64,
    pub remaining_seconds: Option<f64>,
    pub idle_seconds: f64,
}

/// A name of the usual length, with a pseudo-random id from `seed`.
pub fn generate_name(prefix: &str, seed: u64) -> String {
    let id = format!(
        "{:032x}0000000000000000",
        fastrand::Rng::with_seed(seed).u128(..)
    );
    format!(
        "{prefix}{}",
        &id[..NAME_BYTES.saturating_sub(prefix.len()).max(16)]
    )
}

pub fn generate_uuid(seed: u64) -> String {
    let id = format!("{:032x}", fastrand::Rng::with_seed(seed).u128(..));
    [&id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..]].join("-")
}

/// `count` keys with `ttl_seconds`, whose ages are spread evenly over `ages_seconds`.
pub fn generate_keys(
    prefix: &str,
    count: u64,
    ttl_seconds: f64,
    (newest_seconds, oldest_seconds): (f64, f64),
) -> impl Iterator<Item = StoredKey> + Clone {
    let mut hasher = DefaultHasher::new();
    (
        prefix,
        [ttl_seconds, newest_seconds, oldest_seconds].map(f64::to_bits),
    )
        .hash(&mut hasher);
    let first_seed = hasher.finish() >> 1;
    (0..count).map(move |index| {
        let idle_seconds =
            newest_seconds + (oldest_seconds - newest_seconds) * index as f64 / count as f64;
        StoredKey {
            name: generate_name(prefix, first_seed + index),
            value_bytes: 200,
            remaining_seconds: Some(ttl_seconds - idle_seconds),
            idle_seconds,
        }
    })
}

/// Keys like `idem:*` that arrived at `per_minute` over `ages_seconds`.
pub fn generate_traffic(
    per_minute: f64,
    ttl_seconds: f64,
    ages_seconds: (f64, f64),
) -> impl Iterator<Item = StoredKey> + Clone {
    let count = per_minute * (ages_seconds.1 - ages_seconds.0) / MINUTE_SECONDS;
    generate_keys("idem:", count.round() as u64, ttl_seconds, ages_seconds)
}

/// A day of keys with a TTL of a day. None expires during a test.
pub fn generate_day(prefix: &str, count: u64) -> impl Iterator<Item = StoredKey> + Clone {
    generate_keys(
        prefix,
        count,
        DAY_SECONDS,
        (0.0, DAY_SECONDS - 5.0 * MINUTE_SECONDS),
    )
}

/// The 90-hour keys of `per_minute` that are older than `newest_seconds`. None expires during a test.
pub fn generate_history(
    per_minute: f64,
    newest_seconds: f64,
) -> impl Iterator<Item = StoredKey> + Clone {
    generate_traffic(
        per_minute,
        LONG_TTL_SECONDS,
        (newest_seconds, LONG_TTL_SECONDS - 10.0 * MINUTE_SECONDS),
    )
}

/// Writes `keys` to `database`, the newest last.
pub fn restore_keys(server: &TestServer, database: u32, keys: impl IntoIterator<Item = StoredKey>) {
    let mut connection = server.connect().unwrap();
    let mut keys: Vec<_> = keys.into_iter().collect();
    keys.sort_by(|a, b| b.idle_seconds.total_cmp(&a.idle_seconds));
    if database > 0 {
        redis::cmd("SELECT")
            .arg(database)
            .exec(&mut connection)
            .unwrap();
    }
    let mut dumps = HashMap::new();
    for key in &keys {
        dumps.entry(key.value_bytes).or_insert_with(|| {
            let value = if key.value_bytes == 0 {
                "1".into()
            } else {
                "r".repeat(key.value_bytes as usize)
            };
            let mut commands = redis::pipe();
            commands
                .set(&key.name, value)
                .ignore()
                .cmd("DUMP")
                .arg(&key.name)
                .del(&key.name)
                .ignore();
            commands.query::<(Vec<u8>,)>(&mut connection).unwrap().0
        });
    }
    // Every key is aged from one moment, however long the load takes.
    let start = Instant::now();
    for batch in keys.chunks(2000) {
        let (mut commands, elapsed_seconds) = (redis::pipe(), start.elapsed().as_secs_f64());
        for key in batch {
            let idle_seconds = (key.idle_seconds + elapsed_seconds).floor();
            let ttl_ms = (key.remaining_seconds).map_or(0.0, |remaining| {
                (1000.0 * (remaining + key.idle_seconds - idle_seconds)).max(1.0)
            });
            commands.cmd("RESTORE").arg((
                &key.name,
                ttl_ms as u64,
                &dumps[&key.value_bytes],
                "IDLETIME",
                idle_seconds as u64,
            ));
        }
        commands.exec(&mut connection).unwrap();
    }
}

/// Writes each of `keys` to its primary.
pub fn distribute_keys(primaries: &Primaries, keys: impl IntoIterator<Item = StoredKey>) {
    let keys: Vec<_> = keys.into_iter().collect();
    for (index, node) in primaries.0.iter().enumerate() {
        restore_keys(
            node,
            0,
            keys.iter()
                .filter(|key| primaries.find_owner(key.name.as_bytes()) == index)
                .cloned(),
        );
    }
}

/// Starts safe primaries that hold `keys`. Returns the bytes that the keys took too.
pub fn start_store(
    binary: &Path,
    shards: Option<u64>,
    keys: impl IntoIterator<Item = StoredKey>,
) -> (Primaries, f64) {
    let primaries = Primaries::start(binary, SAFE_CONFIG, shards).unwrap();
    let empty_bytes = primaries.measure_used_memory().unwrap();
    distribute_keys(&primaries, keys);
    let used_bytes = primaries.measure_used_memory().unwrap() as f64 - empty_bytes as f64;
    (primaries, used_bytes)
}

/// Starts `binary` as one safe server that holds `keys`.
pub fn start_binary(binary: &Path, keys: impl IntoIterator<Item = StoredKey>) -> TestServer {
    let server = TestServer::start(binary, SAFE_CONFIG).unwrap();
    restore_keys(&server, 0, keys);
    server.wait_for_rehash().unwrap();
    server
}

/// As [`start_binary`], for a test that does not depend on the version.
pub fn start_server(keys: impl IntoIterator<Item = StoredKey>) -> TestServer {
    start_binary(&first_server_binary(), keys)
}

/// Restarts `server` from a rewritten append-only file, which resets every idle time.
pub fn restart_server(server: &mut TestServer) {
    server.query::<()>(&["BGREWRITEAOF"]).unwrap();
    wait_until("the rewrite ends", || {
        Ok(server.info::<u8>("aof_rewrite_in_progress")? == 0)
    })
    .unwrap();
    server.crash_and_restart().unwrap();
}

/// Changes a setting, and saves it.
pub fn set_config(server: &TestServer, name: &str, value: impl ToString) {
    server
        .query::<()>(&["CONFIG", "SET", name, &value.to_string()])
        .unwrap();
    server.query::<()>(&["CONFIG", "REWRITE"]).unwrap();
}

/// Sets the `maxmemory` of which `server` now uses `fraction`.
pub fn set_used_fraction(server: &TestServer, fraction: f64) {
    let used_bytes = server.info::<f64>("used_memory").unwrap()
        - server.info::<f64>("mem_not_counted_for_evict").unwrap();
    set_config(server, "maxmemory", (used_bytes / fraction) as u64);
}
