//! Measures how many payments one primary takes, and how long expiry makes a payment wait.

use super::printed::{self, record_payment};
use super::{Result, expiry};
use harness::traffic::{self, Write};
use harness::{TestServer, wait_until};
use idempotency_plan::plan::{DEFAULT_EFFORT, HIGHEST_EFFORT, Plan};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// The efforts that [`measure_steady_latency`] and [`measure_burst_latency`] compare.
pub const EFFORTS: [u64; 2] = [DEFAULT_EFFORT, HIGHEST_EFFORT];
const CONNECTIONS: u64 = 64;

/// What a primary did at full speed.
pub struct Throughput {
    /// Payments a second.
    pub payments_per_second: u64,
    /// The primary's processor time for each payment, in microseconds.
    pub cpu_micros: u64,
}

fn read_cpu_seconds(server: &TestServer) -> Result<f64> {
    Ok(server.info::<f64>("used_cpu_user")? + server.info::<f64>("used_cpu_sys")?)
}

/// Pays as fast as it can for 20 seconds, on a primary and a replica with the planner's settings.
/// The TTL is short, so that the run includes expiry.
pub fn measure_throughput(binary: &Path, response_bytes: u64) -> Result<Throughput> {
    const DURATION: Duration = Duration::from_secs(20);
    let plan = format!("?v=2&hours=20s&rate=50000/s&response-bytes={response_bytes}");
    let config = printed::render_config(&plan.parse()?);
    let primary = TestServer::start(binary, &config)?;
    let replica = primary.start_replica(binary, &config);
    replica.wait_for_sync();
    let response = "r".repeat(response_bytes as usize);
    let (start, cpu_before) = (Instant::now(), read_cpu_seconds(&primary)?);
    let client = |client: u64| -> Result<u64> {
        let (mut connection, mut payment_count) = (primary.connect()?, 0);
        while start.elapsed() < DURATION {
            let key = format!("{client:04}{payment_count:032}");
            record_payment(&mut connection, &key, &response, 5, 1)?;
            payment_count += 1;
        }
        Ok(payment_count)
    };
    let payment_count: u64 = thread::scope(|scope| {
        let clients: Vec<_> = (0..CONNECTIONS)
            .map(|number| scope.spawn(move || client(number)))
            .collect();
        let payment_count = clients
            .into_iter()
            .map(|thread| thread.join().expect("no panic"));
        payment_count.sum::<Result<_>>()
    })?;
    Ok(Throughput {
        payments_per_second: (payment_count as f64 / start.elapsed().as_secs_f64()) as u64,
        cpu_micros: ((read_cpu_seconds(&primary)? - cpu_before) * 1e6 / payment_count as f64)
            as u64,
    })
}

/// How long payments took on one server.
pub struct Latency {
    /// The median, the 99th and 99.9th percentiles and the longest, in microseconds.
    pub percentiles_micros: [u64; 4],
    /// The time that the server spent on expiry, in milliseconds.
    pub expiry_ms: u64,
}

/// Servers keep nothing on disk here, since a disk's delays would hide those of expiry.
fn start_server(binary: &Path, effort: u64) -> Result<TestServer> {
    TestServer::start(binary, &format!("save \"\"\nactive-expire-effort {effort}"))
}

/// Times one payment every millisecond, until `is_done`.
fn probe_latency(
    server: &TestServer,
    mut is_done: impl FnMut() -> Result<bool>,
) -> Result<Latency> {
    let mut connection = server.connect()?;
    let mut times_micros = Vec::new();
    while times_micros.is_empty() || !is_done()? {
        let (key, start) = (times_micros.len().to_string(), Instant::now());
        record_payment(&mut connection, &key, "{}", 1, 0)?;
        times_micros.push(start.elapsed().as_micros() as u64);
        thread::sleep(Duration::from_millis(1));
    }
    times_micros.sort_unstable();
    Ok(Latency {
        percentiles_micros: [500, 990, 999, 1000]
            .map(|rank| times_micros[(times_micros.len() - 1) * rank / 1000]),
        expiry_ms: server.info("expire_cycle_cpu_milliseconds")?,
    })
}

/// A minute at 5,000 keys a second, for each effort. Both run at once, and so meet the same noise.
pub fn measure_steady_latency(binary: &Path) -> Result<Vec<Latency>> {
    let plan: Plan = "?v=2&hours=20s&rate=5000/s".parse()?;
    let run = |effort| {
        let server = start_server(binary, effort)?;
        thread::scope(|scope| {
            let load = scope.spawn(|| expiry::measure(&server, plan.traffic, 1, 1, |_, _| Ok(())));
            wait_until("keys begin to expire", || {
                Ok(load.is_finished() || server.info::<u64>("expired_keys")? > 0)
            })?;
            let latency = probe_latency(&server, || Ok(load.is_finished()));
            load.join().expect("no panic").and(latency)
        })
    };
    thread::scope(|scope| {
        let runs = EFFORTS.map(|effort| scope.spawn(move || run(effort)));
        let runs = runs
            .into_iter()
            .map(|thread| thread.join().expect("no panic"));
        runs.collect()
    })
}

/// The worst case, for each effort in turn: 500,000 keys expire at one moment.
pub fn measure_burst_latency(binary: &Path) -> Result<Vec<Latency>> {
    const KEYS: u64 = 500_000;
    let run = |effort| {
        let server = start_server(binary, effort)?;
        let expiry_time = Instant::now() + Duration::from_secs(20);
        let get_remaining_time = || expiry_time.saturating_duration_since(Instant::now());
        let writes = traffic::generate_requests(0..KEYS, 36, 164).map(|write| Write {
            ttl_ms: get_remaining_time().as_millis().max(1) as u64,
            ..write
        });
        let mut connection = server.connect()?;
        traffic::write(&mut connection, writes)?;
        thread::sleep(get_remaining_time());
        let end = Instant::now() + Duration::from_secs(5);
        probe_latency(&server, || Ok(Instant::now() > end))
    };
    EFFORTS.into_iter().map(run).collect()
}
