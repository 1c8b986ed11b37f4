//! A plan's arithmetic, against values that were computed independently.

use crate::support::{get_result, load, parse_form, parse_plan};
use idempotency_calculator::sizing::Server;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MB, SECOND_MS};
use idempotency_plan::hosts::HOSTS;
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::{Form, LibraryChoice, Parameter, Plan, RequestRate, Ttl};
use idempotency_plan::report::{Block, Report};
use proptest::prelude::*;
use proptest::sample::select;

#[test]
fn live_keys_match_worked_examples() {
    for (query, keys) in [
        ("hours=168&rate=100&peak-rate=10,000", 5_166_000),
        (
            "hours=90&rate=400/s&peak-rate=2,500/s&peak-hours=4",
            250_560_000,
        ),
        ("hours=25&rate=1&peak-rate=2&peak-hours=90m", 1500 + 90 + 60),
        ("hours=20s&rate=400/s&peak-rate=5000/s", 100_000),
        ("hours=30 days&rate=250,000/day", 7_500_000),
        ("hours=30d&rate=1M per month", 1_000_000),
        ("rate=1M per day", 1_000_000),
        ("rate=12/hour", 288),
        ("hours=0.5&rate=0.5", 15),
        ("hours=1s&rate=1/day", 1),
        ("hours=400d&rate=6M", 3_456_000_000_000),
    ] {
        assert_eq!(parse_plan(query).traffic.live_keys(), keys, "{query}");
    }
}

#[test]
fn default_plan_matches_widget() {
    assert_eq!(Plan::from(load(24, 100)), Plan::default());
    let mut form = Form::default();
    for parameter in Parameter::all() {
        form.set(parameter, &parameter.default_text());
    }
    assert_eq!(form.plan(), Ok(&Plan::default()));
}

#[test]
fn default_provision_has_expected_parts() {
    let provision = Plan::default().provision();
    // 144,000 × (24 + 24 + 40 + 16 + 192), and two tables of 2¹⁸ pointers.
    assert_eq!(provision.used, 46_818_304);
    assert_eq!(provision.headroom, 14_045_492);
    // 1% more keys, and a second's.
    assert_eq!(provision.expired, 1442 * 296);
    assert_eq!(provision.rehash, 2 * 131_072 * 8);
    assert_eq!(provision.replication, 2_228_224);
    assert_eq!(provision.clients, 500 * (49_152 + 188));
    let megabytes = [
        provision.maxmemory(),
        provision.machine_bytes(),
        provision.disk_bytes(),
    ]
    .map(|it| it / u128::from(MB));
    assert_eq!(megabytes, [89, 193, 484]);
}

#[test]
fn minimal_deployment_needs_54_megabytes() {
    let tight = parse_plan("headroom=0&replicas=0&connections=100");
    assert_eq!(tight.provision().maxmemory(), (54 * MB).into());
}

#[test]
fn a_measured_cost_replaces_the_library_and_both_sizes() {
    let measured = parse_plan("request-bytes=1000&library=unknown&response-bytes=1MB&shards=3");
    assert_eq!(measured.provision().used, 144_000_000);
}

#[test]
fn unchosen_library_is_sized_like_none() {
    let (absent, none) = (
        parse_plan("response-bytes=1214"),
        parse_plan("response-bytes=1214&library=None"),
    );
    assert_eq!(
        [absent.record.library, none.record.library],
        [LibraryChoice::Unchosen, LibraryChoice::None]
    );
    assert_eq!(absent.provision(), none.provision());
}

#[test]
fn new_response_size_clears_shape() {
    let mut form =
        crate::support::parse_form("library=unknown&response-bytes=2&response-shape=2-0-0-0-0-0");
    form.set(Parameter::ResponseBytes, "1135");
    assert_eq!(
        form.plan(),
        Ok(&parse_plan("library=unknown&response-bytes=1135"))
    );
}

#[test]
fn field_error_names_cause() {
    for (name, text, cause) in [
        (
            "hours",
            "401 days",
            "That is out of range. Enter a value from 1 second to 400 days.",
        ),
        ("hours", "999ms", "out of range"),
        ("hours", "1M", "for minutes"),
        ("rate", "10/M", "for minutes"),
        (
            "rate",
            "6/week",
            "That is out of range. Enter a value from 1 a day to 6,000,000 a minute.",
        ),
        ("rate", "100,001/s", "out of range"),
        (
            "rate",
            "1.667",
            "write 1,667 for thousands, or 1.6670 for decimals",
        ),
        ("rate", "5m", "a duration, not a rate"),
        (
            "peak-rate",
            "99",
            "99 a minute is lower than the rate outside the peak, 100 a minute.",
        ),
        (
            "peak-hours",
            "25h",
            "Enter a value from 1 second to 24 hours.",
        ),
        ("response-bytes", "8388609", "out of range"),
        ("response-shape", "10-11-0-0-0-0", "damaged"),
        ("key-bytes", "10000000", "out of range"),
        ("key-bytes", "36bytess", "does not know the word “bytess”"),
        ("headroom", "0.3", "not a whole number of percent"),
        ("shards", "0", "Enter 1 to 500 primaries."),
        ("library", "gofiber", "That is not listed."),
        ("budget-mb", "8388608", "could be bytes or MB"),
        (
            "budget-mb",
            "cache.r5.large",
            "or a node type that is listed",
        ),
    ] {
        let mut form = Form::default();
        form.set(Parameter::from_name(name).unwrap(), text);
        let error = form.plan().unwrap_err();
        assert!(
            error.name == name && error.cause.to_string().contains(cause),
            "{text}: {error}"
        );
    }
}

#[test]
fn input_variants_equal_canonical_value() {
    for (typed, canonical) in [
        (
            "key-bytes=idem:f47ac10b-58cc-4372-a567-0e02b2c3d479",
            "key-bytes=41",
        ),
        (
            "key-bytes=550e8400-e29b-41d4-a716-446655440000",
            "key-bytes=36",
        ),
        (
            "headroom=50%25&connections=2k&replicas=2 replicas",
            "headroom=50&connections=2000&replicas=2",
        ),
        (
            "server=Valkey 9.1&host=Amazon ElastiCache",
            "server=valkey-9.1&host=elasticache",
        ),
        (
            "hours=1 month&peak-hours=4 hours a day",
            "hours=720&peak-hours=4",
        ),
        ("hours=1y&peak-hours=PT5M", "hours=365d&peak-hours=5m"),
        ("hours=P1DT12H&peak-hours=90M", "hours=36&peak-hours=1.5"),
        ("response-bytes=(integer) 1896", "response-bytes=1896"),
        ("shards=none&library=%20&attempt-timeout=&peak-rate=%20", ""),
        ("budget-mb=536870912", "budget-mb=512"),
        (
            "budget-mb=1) \"maxmemory\"%0A2) \"536870912\"",
            "budget-mb=512",
        ),
        ("budget-mb=maxmemory 512mb", "budget-mb=512"),
        ("budget-mb=1,5 GB", "budget-mb=1536"),
        ("budget-mb=r7g.large", "budget-mb=cache.r7g.large"),
    ] {
        assert_eq!(parse_plan(typed), parse_plan(canonical), "{typed}");
    }
}

#[test]
fn host_selects_smallest_most_durable_node() {
    // 8,000,000 requests of 1,000 bytes need between 9 and 10 billion.
    let large = "rate=8M/day&request-bytes=1000&headroom=0";
    for (query, node) in [
        ("host=elasticache", Some("cache.m7g.large")),
        ("host=elasticache&replicas=0", Some("cache.t4g.micro")),
        (
            "host=elasticache&server=valkey-8.0&connections=21000&response-bytes=0",
            Some("cache.t4g.medium"),
        ),
        (
            &format!("{large}&host=elasticache"),
            Some("cache.r7g.large"),
        ),
        (
            &format!("{large}&host=memorystore-valkey"),
            Some("highmem-medium"),
        ),
        (
            &format!("{large}&host=memorystore-redis&replicas=0"),
            Some("12 GB"),
        ),
        (&format!("{large}&host=memorystore-redis"), Some("13 GB")),
        (&format!("{large}&host=azure-managed"), Some("Balanced_B20")),
        ("host=elasticache-serverless", None),
        ("host=self-hosted", None),
        // Small enough, but past what one durable primary can write.
        (
            "host=elasticache&hours=1s&rate=2000/s&response-bytes=100KB",
            None,
        ),
    ] {
        assert_eq!(
            get_result(&parse_form(query), "node").as_deref(),
            node,
            "{query}"
        );
    }
}

#[test]
fn oversized_plan_suggests_minimum_shard_count() {
    let query = "hours=90&rate=400/s&peak-rate=2500/s&peak-hours=4&library=powertools-python&response-bytes=1214&host=elasticache";
    let shards = parse_plan(query).recommend_shards().unwrap().get();
    let holds = |shards| {
        parse_plan(&format!("{query}&shards={shards}"))
            .node()
            .is_some()
    };
    assert_eq!((shards, holds(shards), holds(shards - 1)), (3, true, false));
    assert_eq!(
        parse_plan(&query.replace("elasticache", "memorystore-redis")).recommend_shards(),
        None
    );
}

#[test]
fn managed_budget_excludes_reserve() {
    for (query, bytes) in [
        ("budget-mb=1GB", 1 << 30),
        ("budget-mb=8GB&host=elasticache", 6 << 30),
        ("budget-mb=512&host=elasticache", 256 << 20),
        ("budget-mb=10GB&host=azure-managed", 8 << 30),
        ("budget-mb=cache.m7g.large", 5_140_907_059),
    ] {
        let plan = parse_plan(query);
        assert_eq!(
            plan.budget.unwrap().maxmemory(plan.deployment.host),
            bytes,
            "{query}"
        );
    }
}

#[test]
fn json_holds_a_plan_within_its_limits() {
    let json = serde_json::to_value(parse_plan("hours=20s&rate=400/s")).unwrap();
    assert_eq!([&json["hours"], &json["rate"]], ["20 s", "400 a second"]);
    for bad in [r#"{"replicas":"6"}"#, r#"{"replica":"1"}"#] {
        assert!(serde_json::from_str::<Plan>(bad).is_err());
    }
}

/// Either limit, or anything between them, at every order of magnitude.
fn sample_between(min: u64, max: u64) -> impl Strategy<Value = u64> {
    let spread =
        (min..=max, 0..=max.ilog2()).prop_map(move |(number, shift)| (number >> shift).max(min));
    prop_oneof![Just(min), Just(max), spread.clone(), spread]
}

fn any_query() -> impl Strategy<Value = String> {
    let blank_or = |strategy| {
        proptest::option::of(strategy)
            .prop_map(|it: Option<u64>| it.map(|it| it.to_string()).unwrap_or_default())
    };
    let daily = || sample_between(1, 8_640_000_000);
    let traffic = (
        sample_between(1, 400 * 86_400),
        daily(),
        daily(),
        sample_between(1, 86_400),
        any::<bool>(),
    )
        .prop_map(|(window, a, b, peak_length, has_peak)| {
            let peak = if has_peak {
                format!("{}/day", a.max(b))
            } else {
                String::new()
            };
            format!(
                "hours={window}s&rate={}/day&peak-rate={peak}&peak-hours={peak_length}s",
                a.min(b)
            )
        });
    let libraries: Vec<_> = LIBRARIES
        .iter()
        .map(|it| it.id)
        .chain(["", "none", "unknown"])
        .collect();
    let shapes = ["", "1-1-0-0-0-0", "1-0-1-0-0-1", "1-0-0-1-11-0"];
    let record = (select(libraries), sample_between(1, 4096), sample_between(0, 8 * MB), select(shapes.to_vec()), blank_or(sample_between(1, 100_000_000).boxed()))
        .prop_map(|(library, key, response, shape, cost)| {
            format!("library={library}&key-bytes={key}&response-bytes={response}&response-shape={shape}&request-bytes={cost}")
        });
    let (hosts, servers): (Vec<_>, Vec<_>) = (
        HOSTS.iter().map(|it| it.id).collect(),
        Server::ALL.iter().map(|it| it.id).collect(),
    );
    let deployment = (select(hosts), select(servers), sample_between(0, 5), blank_or(sample_between(1, 500).boxed()), sample_between(1, 65_000), sample_between(0, 500))
        .prop_map(|(host, server, replicas, shards, connections, headroom)| {
            format!("host={host}&server={server}&replicas={replicas}&shards={shards}&connections={connections}&headroom={headroom}")
        });
    (traffic, record, deployment, sample_between(1, 10_000_000)).prop_map(|(a, b, c, budget)| {
        format!(
            "{a}&{b}&{c}&budget-mb={budget}MB&retries=sidekiq&attempt-timeout=90s&request-size=8MB"
        )
    })
}

/// A figure as the reader sees it, unless that is "none".
fn get_figure_text(form: &Form, id: &str) -> Option<String> {
    let text = Report::new(form).blocks().find_map(|block| match block {
        Block::Figure(figure) if figure.id == id => Some(figure.text.clone()),
        _ => None,
    });
    Some(text.unwrap()).filter(|text| text != "none")
}

/// Whether the form accepts `text`, and the plan then fits its budget.
fn fits_budget(query: &str, parameter: Parameter, text: &str) -> bool {
    let mut form = parse_form(query);
    form.edit(parameter, text);
    form.plan().is_ok_and(|plan| {
        plan.provision().maxmemory() <= plan.budget.unwrap().maxmemory(plan.deployment.host).into()
    })
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    /// Tests run with overflow checks, so any overflow here is a panic.
    #[test]
    fn nothing_overflows_within_the_limits(query in any_query()) {
        let (form, plan) = (parse_form(&query), parse_plan(&query));
        let provision = plan.provision();
        let primaries = u128::from(plan.effective_deployment().primaries());
        prop_assert!(provision.maxmemory() * primaries > provision.used);
        prop_assert!(provision.used >= plan.traffic.live_keys().into());
        prop_assert!(Report::new(&form).markdown("link").contains("What each node’s memory is for"));
        prop_assert_eq!(plan.curve().points.last().map(|point| point.0), Some(plan.traffic.ttl.millis() + DAY_MS));
    }

    #[test]
    fn plan_round_trips_through_json_and_link(query in any_query()) {
        let plan = parse_plan(&query);
        prop_assert_eq!(&serde_json::from_str::<Plan>(&serde_json::to_string(&plan).unwrap()).unwrap(), &plan);
        prop_assert_eq!(Form::from(&plan).to_link("planner.html").parse(), Ok(plan));
    }

    #[test]
    fn the_longest_ttl_can_be_entered_and_one_step_more_does_not_fit(query in any_query()) {
        let (form, fits_budget) = (parse_form(&query), |text: &str| fits_budget(&query, Parameter::Hours, text));
        match get_figure_text(&form, "longest-hours") {
            None => prop_assert!(!fits_budget("1s")),
            Some(text) => {
                let millis = text.parse::<Ttl>().unwrap().millis();
                let more = millis + if millis < HOUR_MS { SECOND_MS } else { HOUR_MS };
                prop_assert_eq!([fits_budget(&text), fits_budget(&format!("{more}ms"))], [true, false]);
            }
        }
    }

    #[test]
    fn the_highest_rate_can_be_entered_and_one_step_more_does_not_fit(query in any_query()) {
        let (form, fits_budget) = (parse_form(&query), |text: &str| fits_budget(&query, Parameter::Rate, text));
        match get_figure_text(&form, "highest-rate") {
            None => prop_assert!(!fits_budget("1/day")),
            Some(text) => {
                let daily = text.parse::<RequestRate>().unwrap().keys_in(DAY_MS);
                let more = daily + if daily < 1440 { 1 } else { 1440 };
                prop_assert_eq!([fits_budget(&text), fits_budget(&format!("{more}/day"))], [true, false]);
            }
        }
    }

    #[test]
    fn live_keys_are_maximum_over_window_offsets(hours in 1..100u64, rate in 1..50u64, extra in 0..500u64, peak_length in 1..=24u64) {
        let in_hour = |hour: u64| if hour % 24 < peak_length { rate + extra } else { rate };
        let max = (0..24).map(|start| (start..start + hours).map(in_hour).sum::<u64>()).max();
        let query = format!("hours={hours}&rate={rate}/hour&peak-rate={}/hour&peak-hours={peak_length}", rate + extra);
        prop_assert_eq!(Some(parse_plan(&query).traffic.live_keys()), max);
    }
}
