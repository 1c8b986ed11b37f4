//! Measures how many expired keys a server still holds, without waiting a whole window for the first to expire.

use crate::Result;
use harness::TestServer;
use harness::traffic::{self, Write};
use idempotency_calculator::units::MINUTE_MS;
use idempotency_plan::plan::Traffic;
use std::ops::Range;
use std::time::{Duration, Instant};

/// How many times a second a server looks for expired keys, by default.
const DEFAULT_HZ: u64 = 10;
const TICK: Duration = Duration::from_millis(20);

/// Preloads a full window with staggered expiries, then keeps the ordinary rate up for `minutes`.
/// Traffic, TTLs and the server's timer all run `speed` times faster than real time.
/// Each real minute, `report` gets the minutes simulated and the most expired keys that it saw held.
pub fn measure(
    server: &TestServer,
    load: Traffic,
    minutes: u64,
    speed: u64,
    mut report: impl FnMut(u64, u64) -> Result<()>,
) -> Result<()> {
    let (live, per_minute) = (load.live_keys(), load.rate.keys_in(MINUTE_MS) * speed);
    server.query::<()>(&["CONFIG", "SET", "hz", &(DEFAULT_HZ * speed).to_string()])?;
    let mut connection = server.connect()?;
    // No key may expire during the preload, so allow for one at only 50,000 keys a second.
    let start = Instant::now() + Duration::from_millis(1000 + live / 50);
    let create_writes = |indices: Range<u64>| {
        (indices
            .clone()
            .zip(traffic::generate_requests(indices, 36, 164)))
        .map(move |(index, request)| {
            let expiry = start + Duration::from_millis((index + 1) * MINUTE_MS / per_minute);
            let ttl = expiry.saturating_duration_since(Instant::now()).as_millis() as u64;
            Write {
                ttl_ms: ttl.max(1),
                ..request
            }
        })
    };
    let count_expired_keys = || start.elapsed().as_millis() as u64 * per_minute / MINUTE_MS;
    traffic::write(&mut connection, create_writes(0..live))?;
    if Instant::now() > start {
        return Err("the preload took too long".into());
    }

    let mut written = live;
    for minute in 1..=minutes {
        let mut max_expired_keys = 0;
        while start.elapsed() < Duration::from_secs(60 * minute) {
            std::thread::sleep(TICK);
            let due_count = live + count_expired_keys();
            traffic::write(&mut connection, create_writes(written..due_count))?;
            written = due_count;
            let key_count: u64 = redis::cmd("DBSIZE").query(&mut connection)?;
            max_expired_keys =
                max_expired_keys.max((key_count + count_expired_keys()).saturating_sub(written));
        }
        report(minute * speed, max_expired_keys)?;
    }
    Ok(())
}
