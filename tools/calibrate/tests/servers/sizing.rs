//! The planner's figures, on real servers.

use crate::support::parse_plan;
use calibrate::cases::Case;
use calibrate::memory;
use calibrate::printed::render_config;
use harness::traffic::{self, Write, generate_requests};
use harness::{Primaries, TestServer, list_server_binaries, wait_until};
use idempotency_calculator::formula::Estimate;
use idempotency_calculator::sizing::Server;
use idempotency_calculator::units::{MB, MINUTE_MS};
use idempotency_plan::plan::{Plan, estimate_expired_keys};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// The live keys and the expired ones that the plan allows for.
fn count_max_keys(plan: &Plan) -> u64 {
    let live = plan.traffic.live_keys();
    live + estimate_expired_keys(
        live,
        plan.traffic.highest_rate().keys_in(MINUTE_MS),
        plan.effective_deployment().expire_effort(),
    )
}

/// Runs the plan's config with all of its connections open, each with a value passing through it.
fn assert_holds_plan(binary: &Path, query: &str) {
    let plan = parse_plan(query);
    let server = TestServer::start(binary, &render_config(&plan)).unwrap();
    let (key, value) = (plan.record.key.get(), plan.record.response.get());
    let (keys, connections) = (count_max_keys(&plan), plan.deployment.connections.get());
    let has_replica = plan.deployment.replicas.get() > 0;
    let mut clients: Vec<_> = (0..connections)
        .map(|_| server.connect().unwrap())
        .collect();

    // The replica's full sync runs beside the last tenth of the load.
    server
        .write_keys(generate_requests(connections..keys * 9 / 10, key, value))
        .unwrap();
    let replica = has_replica.then(|| server.start_replica(binary, &render_config(&plan)));
    server
        .write_keys(generate_requests(keys * 9 / 10..keys, key, value))
        .unwrap();
    if let Some(replica) = &replica {
        replica.wait_for_sync();
        // Enough writes to fill the backlog.
        for _ in 0..24 {
            server
                .query::<()>(&["PUBLISH", "channel", &"x".repeat(MB as usize / 2)])
                .unwrap();
        }
    }
    for (client, number) in clients.iter_mut().zip(0..) {
        traffic::write(client, generate_requests(number..number + 1, key, value)).unwrap();
        let replay: Vec<u8> = redis::cmd("GET")
            .arg(traffic::generate_key(key, number))
            .query(client)
            .unwrap();
        assert_eq!(replay.len() as u64, value);
    }

    assert_eq!(
        (server.count_keys(), server.info("evicted_keys").unwrap()),
        (keys, 0),
        "{query}"
    );
    if let Some(replica) = &replica {
        wait_until("the replica has every key", || {
            Ok(replica.count_keys() == keys)
        })
        .unwrap();
    }
    let peak: u64 = server.info("used_memory_peak").unwrap();
    assert!(
        plan.provision().maxmemory() <= (peak * 3 / 2 + 16 * MB).into(),
        "{query} is wasteful"
    );
}

/// A few keys more than the number at which this server's tables double.
fn build_query_past_doubling(id: &str) -> String {
    let keys = if id >= "valkey-8.1" { 7 << 14 } else { 1 << 17 };
    format!("server={id}&rate={}/day&headroom=0", keys + 100)
}

#[test]
fn with_no_headroom_the_config_still_holds_every_key() {
    for (binary, id) in list_server_binaries() {
        let single_node = "replicas=0&connections=100";
        assert_holds_plan(
            &binary,
            &format!(
                "{}&{single_node}&key-bytes=12&response-bytes=0",
                build_query_past_doubling(id)
            ),
        );
        assert_holds_plan(
            &binary,
            &format!(
                "server={id}&headroom=0&{single_node}&rate=150/day&key-bytes=4096&response-bytes=1MB"
            ),
        );
        // The default replica, through a full sync under load, and the default 500 connections.
        assert_holds_plan(&binary, &build_query_past_doubling(id));
    }
}

#[test]
fn the_default_headroom_holds_sizes_that_vary() {
    fn draw_lognormal(median: f64, random: &mut fastrand::Rng) -> f64 {
        let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt()
            * (std::f64::consts::TAU * random.f64()).cos();
        median * (0.5 * normal).exp()
    }
    type Size = fn(&mut fastrand::Rng) -> f64;
    let loads: [(u64, Size); 4] = [
        (1000, |random| 950.0 + 100.0 * random.f64()),
        (1018, |random| {
            draw_lognormal(1018.0 / 0.125f64.exp(), random)
        }),
        (1214, |random| draw_lognormal(1214.0, random)),
        (
            1214,
            |random| if random.u8(..10) == 0 { 3175.0 } else { 1214.0 },
        ),
    ];
    for (binary, id) in list_server_binaries() {
        let mut headroom_use_count = 0;
        for (entered, size) in loads {
            // One connection's allowance, so that the other 499's does not do the headroom's work.
            let plan = parse_plan(&format!(
                "server={id}&response-bytes={entered}&connections=1&replicas=0"
            ));
            let limit = format!("save \"\"\nmaxmemory {}", plan.provision().maxmemory());
            let (server, mut random) = (
                TestServer::start(&binary, &limit).unwrap(),
                fastrand::Rng::with_seed(entered),
            );
            let varied = generate_requests(0..count_max_keys(&plan), 36, 0).map(|write| Write {
                value_bytes: size(&mut random) as u64,
                ..write
            });
            assert_eq!(server.write_keys(varied), Ok(()), "{id}, {entered} bytes");
            assert_eq!(server.count_keys(), count_max_keys(&plan));
            let without_headroom = plan.provision().maxmemory() - plan.provision().headroom;
            headroom_use_count +=
                u32::from(server.info::<u128>("used_memory").unwrap() > without_headroom);
        }
        assert!(
            headroom_use_count >= 3,
            "on {id}, only {headroom_use_count} loads needed the headroom"
        );
    }
}

/// At the default `active-expire-effort`, over 40% more keys would linger, and fill this server.
#[test]
fn a_busy_server_set_up_as_printed_refuses_nothing_while_keys_expire() {
    const RATE_PER_SECOND: u64 = 5000;
    const TTL_MS: u64 = 20_000;
    let run = |binary: &Path, id: &str| {
        let plan = parse_plan(&format!(
            "server={id}&rate={RATE_PER_SECOND}/s&hours={TTL_MS}ms&headroom=10&replicas=0&connections=1"
        ));
        let server = TestServer::start(binary, &render_config(&plan)).unwrap();
        let mut connection = server.connect().unwrap();
        let start = Instant::now();
        let now = || start.elapsed().as_millis() as u64;
        for due_ms in (0..2 * TTL_MS).step_by(20) {
            thread::sleep(Duration::from_millis(due_ms.saturating_sub(now())));
            // Keys that a slow machine writes late still expire on time, so none pile up.
            let ttl = (due_ms + TTL_MS).saturating_sub(now()).max(1);
            let numbers = due_ms * RATE_PER_SECOND / 1000..(due_ms + 20) * RATE_PER_SECOND / 1000;
            let writes = generate_requests(numbers, 36, 164).map(|write| Write {
                ttl_ms: ttl,
                ..write
            });
            let refusal = traffic::write(&mut connection, writes).err();
            assert!(refusal.is_none(), "{id}, after {due_ms} ms: {refusal:?}");
        }
        assert!(server.info::<u64>("expired_keys").unwrap() > 0);
    };
    thread::scope(|scope| {
        for (binary, id) in list_server_binaries() {
            scope.spawn(move || run(&binary, id));
        }
    });
}

#[test]
fn a_cluster_holds_its_plan_on_every_primary() {
    for (binary, id) in list_server_binaries() {
        let plan = parse_plan(&format!(
            "server={id}&shards=3&rate=300000/day&headroom=0&replicas=0&connections=1"
        ));
        let primaries = Primaries::start(&binary, &render_config(&plan), Some(3)).unwrap();
        primaries
            .write_keys(generate_requests(0..count_max_keys(&plan), 36, 164))
            .unwrap();
        assert_eq!(primaries.count_keys(), count_max_keys(&plan));
    }
}

#[test]
fn the_formulas_figure_refuses_or_evicts_as_the_planner_says() {
    let formula = Estimate::default();
    for (binary, id) in list_server_binaries() {
        let start = |policy| {
            TestServer::start(
                &binary,
                &format!("maxmemory {}\nmaxmemory-policy {policy}", formula.bytes()),
            )
        };
        let refusal = start("noeviction")
            .unwrap()
            .write_keys(generate_requests(0..formula.keys(), 36, 164))
            .unwrap_err();
        assert!(refusal.contains("OOM"), "{refusal}");

        let evicting = start("volatile-lru").unwrap();
        evicting
            .write_keys(generate_requests(0..formula.keys(), 36, 164))
            .unwrap();
        let (held, predicted) = (
            evicting.count_keys(),
            parse_plan(&format!("server={id}")).count_keys_held(formula.bytes()),
        );
        assert!(
            held.abs_diff(predicted) * 50 < held,
            "{id} holds {held}, not {predicted}"
        );
    }
}

#[test]
fn the_model_matches_a_fresh_measurement() {
    for (binary, id) in list_server_binaries() {
        let ratio = |keys, value| {
            let case = Case {
                shards: None,
                keys,
                key: 41,
                value,
            };
            case.predict_bytes(Server::from_id(id).unwrap()) as f64
                / memory::measure(&binary, &case).unwrap() as f64
        };
        assert!((0.995..1.005).contains(&ratio(20_000, 1214)), "{id}");
        // Newer servers trim some of these, depending on how the bytes arrive, so the model is their limit.
        assert!(ratio(500, 65_530) > 0.995, "{id}");
    }
}
