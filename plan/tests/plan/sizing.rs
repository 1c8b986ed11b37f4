//! The model against the rows that `./dev calibrate` measured.

use crate::support::{parse_csv_rows, parse_plan};
use idempotency_calculator::format::format_megabytes;
use idempotency_calculator::sizing::{Server, Store};
use idempotency_calculator::units::GB;
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::{DEFAULT_EFFORT, HIGHEST_EFFORT, estimate_expired_keys};
use idempotency_plan::report::Report;
use idempotency_plan::response::Shape;
use proptest::prelude::*;

type MemoryRow = (String, String, Option<u64>, u64, u64, u64, u64);
type LibraryRow = (String, String, String, String, u64, u64);
type ExpiryRow = (String, String, u64, u64, u64, u64, u64, u64);

fn assert_within(percent: f64, csv: &str, rows_each: usize) {
    let rows: Vec<MemoryRow> = parse_csv_rows(csv);
    for server in Server::ALL
        .iter()
        .filter(|server| server.derived_from.is_none())
    {
        assert!(
            rows.iter().filter(|row| row.0 == server.id).count() >= rows_each,
            "{server:?}"
        );
    }
    for (server, _, shards, keys, key, response, measured) in rows {
        let shards = shards.map(|shards| shards.to_string()).unwrap_or_default();
        let query = format!(
            "server={server}&shards={shards}&rate={keys}/day&key-bytes={key}&response-bytes={response}"
        );
        let predicted = parse_plan(&query).provision().used;
        let error = 100.0 * (predicted as f64 / measured as f64 - 1.0);
        assert!(
            error.abs() <= percent,
            "{query}: predicted {predicted}, measured {measured}"
        );
    }
}

#[test]
fn the_model_is_within_half_a_percent_on_every_server() {
    assert_within(0.5, include_str!("../../../tests/data/memory.csv"), 70);
}

#[test]
fn cluster_mode_is_within_two_percent() {
    assert_within(2.0, include_str!("../../../tests/data/cluster.csv"), 8);
}

#[test]
fn widget_figure_matches_measurement() {
    let rows: Vec<MemoryRow> = parse_csv_rows(include_str!("../../../tests/data/memory.csv"));
    let is_widget_default = |row: &&MemoryRow| {
        row.0 == Server::DEFAULT.id && (row.3, row.4, row.5) == (144_000, 36, 164)
    };
    let measured = rows.iter().find(is_widget_default).unwrap().6;
    assert_eq!(
        format_megabytes(Store::default().used(144_000)),
        format_megabytes(measured)
    );
}

#[test]
fn expired_key_allowance_covers_measurements() {
    let rows: Vec<ExpiryRow> = parse_csv_rows(include_str!("../../../tests/data/expiry.csv"));
    for effort in [DEFAULT_EFFORT, HIGHEST_EFFORT] {
        assert!(
            rows.iter()
                .any(|row| row.2 == effort && row.3 <= 20 && row.4 >= 300_000)
        );
    }
    for (server, _, effort, seconds, rate, _, minute, expired) in rows {
        let allowed = estimate_expired_keys(seconds * rate / 60, rate, effort);
        assert!(
            expired <= allowed,
            "{server}, {seconds} s at {rate}, minute {minute}: {expired} of {allowed}"
        );
    }
}

#[test]
fn maxmemory_is_within_150_percent_of_large_key_sets() {
    for server in Server::ALL {
        for (rate, response) in [
            (50, 1024),
            (400, 1214),
            (2000, 1024),
            (5000, 1000),
            (5000, 1214),
        ] {
            // Steps of 4%, so that some fall beside each doubling of the tables.
            let keys = (0..90).map(|step| 1_400_000.0 * 1.04_f64.powi(step));
            for seconds in keys.map(|keys| keys as u64 / rate) {
                let query = format!(
                    "server={}&rate={rate}/s&hours={seconds}s&response-bytes={response}",
                    server.id
                );
                let provision = parse_plan(&query).provision();
                let ratio = provision.maxmemory() as f64 / provision.used as f64;
                assert!(
                    ratio <= 1.5 || provision.used < (2 * GB).into(),
                    "{query}: {ratio}"
                );
            }
        }
    }
}

#[test]
fn throughput_limit_is_below_measurements() {
    let rows: Vec<(String, String, u64, u64, u64)> =
        parse_csv_rows(include_str!("../../../tests/data/throughput.csv"));
    assert!(rows.len() >= 6);
    for (server, _, response, sustained, _) in rows {
        let is_safe = |rate: u64| {
            let query = format!("server={server}&response-bytes={response}&hours=1m&rate={rate}/s");
            Report::new(&crate::support::parse_form(&query)).is_safe()
        };
        assert!(
            !is_safe(sustained * 4 / 5) && is_safe(sustained / 4),
            "{server}, {response}"
        );
    }
}

/// What the planner says that a measured row uses with `library`, over what it really used.
fn compute_estimate_ratio(row: &LibraryRow, library: &str) -> f64 {
    let (server, _, _, response, requests, measured) = row;
    let text = std::fs::read_to_string(format!("../tests/data/responses/{response}")).unwrap();
    let shape = Shape::from_text(&text);
    let query = format!(
        "server={server}&rate={requests}/day&response-bytes={}&response-shape={shape}&library={library}",
        shape.bytes()
    );
    parse_plan(&query).provision().used as f64 / *measured as f64
}

#[test]
fn library_sizes_match_measurements() {
    let rows: Vec<LibraryRow> = parse_csv_rows(include_str!("../../../tests/data/libraries.csv"));
    for library in LIBRARIES {
        let measured = rows.iter().filter(|row| row.2 == library.id);
        assert!(measured.count() >= 20, "{}", library.id);
    }
    for row in rows {
        let ratio = compute_estimate_ratio(&row, &row.2);
        assert!((0.98..=1.3).contains(&ratio), "{row:?}: {ratio}");
    }
}

#[test]
fn unknown_library_bounds_every_measured_library() {
    let unlisted: Vec<LibraryRow> =
        parse_csv_rows(include_str!("../../../tests/data/unlisted.csv"));
    assert!(unlisted.len() >= 80);
    for row in unlisted.into_iter().chain(parse_csv_rows(include_str!(
        "../../../tests/data/libraries.csv"
    ))) {
        let ratio = compute_estimate_ratio(&row, "unknown");
        assert!(ratio >= 1.0, "{row:?}: {ratio}");
    }
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn an_unknown_library_is_sized_above_every_listed_one(
        key in 1..=4096u64,
        (response, request) in (0..23u32, 0..23u32),
        shape in proptest::sample::select(vec!["", "1-1-0-0-0-0", "1-0-1-0-0-0", "2-0-0-1-4-0", "6-1-0-0-0-5"]),
        server in proptest::sample::select(Server::ALL.iter().map(|it| it.id).collect::<Vec<_>>()),
    ) {
        let sizes = format!("key-bytes={key}&response-bytes={}&request-size={}", key << response >> 12, key << request >> 12);
        let used = |library| parse_plan(&format!("{sizes}&response-shape={shape}&server={server}&library={library}")).provision().used;
        for library in LIBRARIES {
            prop_assert!(used("unknown") >= used(library.id), "{}", library.id);
        }
    }
}

#[test]
fn a_response_is_counted_minified_only_if_it_is_json() {
    for (text, counts) in [
        ("{\r\n\t\"a b\": [1, 2]\r\n}\n", "13-2-2-0-0-0"),
        (r#"{"a":"x,\"y\":\\"}"#, "18-10-1-0-0-0"),
        (r#""é😀""#, "8-2-0-3-12-0"),
        (r#""\u00e9\ud83d\ude00\/\u0022""#, "28-7-0-0-0-13"),
        ("<a b=\"c\">\n, \\u</a>", "18-4-0-0-0-0"),
    ] {
        assert_eq!(Shape::from_text(text).to_string(), counts, "{text}");
    }
}
