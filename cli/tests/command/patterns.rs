//! Key patterns, their masking, and `--match`. The names follow those of public bug reports.

use crate::support::stores::{
    StoredKey, generate_day, generate_history, generate_keys, generate_name, generate_uuid,
    restore_keys, start_binary, start_server,
};
use crate::support::{
    DAY_SECONDS, SHOPIFY, STRIPE, assert_finding, assert_near, assert_verdict, check_stored,
    run_command, run_on_each_product,
};
use idempotency_calculator_cli::Glob;
use serde_json::{Value, json};

/// `count` keys over one TTL. `template` has `UUID` and `HEX` for ids, which depend on `first_seed`.
fn generate_pattern(
    template: &str,
    count: u64,
    ttl_seconds: f64,
    first_seed: u64,
) -> impl Iterator<Item = StoredKey> {
    let keys =
        generate_keys(template, count, ttl_seconds, (0.0, ttl_seconds * 0.99)).zip(first_seed..);
    keys.map(|(key, seed)| {
        let name = template
            .replace("UUID", &generate_uuid(seed))
            .replace("HEX", &generate_name("", !seed)[..24]);
        StoredKey { name, ..key }
    })
}

/// Each pattern with its TTL, in the report's order.
fn list_patterns(report: &Value) -> Value {
    let prefixes = report["prefixes"].as_array().unwrap().iter();
    prefixes
        .map(|prefix| json!([prefix["pattern"], prefix["ttl_seconds"]]))
        .collect()
}

#[test]
fn check_separates_underscore_namespaces_and_suggests_match() {
    let keys = generate_pattern("Shop_IdempAPI_UUID", 2000, DAY_SECONDS, 0)
        .chain(generate_pattern("Shop_Basket_UUID", 4000, 1200.0, 1 << 20));
    let server = start_server(keys);
    let report = check_stored(&server, SHOPIFY);
    assert_eq!(
        list_patterns(&report),
        json!([["Shop_Basket_*", 1200], ["Shop_IdempAPI_*", 86_400]])
    );
    assert!(report["ttl_seconds"].is_null());
    assert_finding(&report, "ttl-too-short", "--match 'Shop_IdempAPI_*'");
    assert_verdict(
        &check_stored(
            &server,
            &["--retries=shopify", "--match", "Shop_IdempAPI_*"],
        ),
        "safe",
        &[],
    );
}

#[test]
fn check_separates_nested_namespaces() {
    let webhooks = generate_pattern(
        "idempotency:webhook:stripe:UUID:evt_HEX",
        3000,
        7.0 * DAY_SECONDS,
        0,
    );
    let server = start_server(webhooks.chain(generate_pattern(
        "idempotency:polling:mail:UUID:HEX",
        2000,
        3.0 * DAY_SECONDS,
        1 << 20,
    )));
    let expected = json!([
        ["idempotency:webhook:stripe:*:evt_*", 604_800],
        ["idempotency:polling:mail:*:*", 259_200]
    ]);
    assert_eq!(list_patterns(&check_stored(&server, SHOPIFY)), expected);
}

#[test]
fn check_gives_each_key_of_a_payment_its_own_ttl_and_rate() {
    let templates = ["pay.UUID.response", "pay.UUID.status", "pay.UUID.hash"];
    let server = start_server(
        templates
            .into_iter()
            .flat_map(|template| generate_pattern(template, 14_256, DAY_SECONDS, 0)),
    );
    let locks = generate_keys("", 20, 120.0, (0.0, 120.0)).zip(0..);
    restore_keys(
        &server,
        0,
        locks.map(|(key, seed)| StoredKey {
            name: format!("pay.{}.lock", generate_uuid(seed)),
            ..key
        }),
    );
    let report = check_stored(
        &server,
        &[
            "--retries=shopify",
            "--full",
            "--ignore-ttl=2min",
            "--show-names",
        ],
    );
    assert_verdict(&report, "safe", &[]);
    let prefixes = report["prefixes"].as_array().unwrap();
    assert_eq!(
        (
            prefixes.len(),
            &prefixes[3]["pattern"],
            &prefixes[3]["ttl_seconds"]
        ),
        (4, &json!("pay.*.lock"), &json!(120))
    );
    for prefix in &prefixes[..3] {
        assert_eq!(prefix["ttls_seconds"], json!([86_400]));
        assert_near(&prefix["rate_per_minute"], 10.0, 1.0);
    }
    assert_near(&report["rate_per_minute"], 10.0, 1.0);
}

#[test]
fn check_suggests_match_instead_of_longer_cache_ttl() {
    let report = check_stored(
        &start_server(generate_history(1.0, 0.0).chain(generate_pattern(
            "cache:HEX",
            500,
            600.0,
            0,
        ))),
        STRIPE,
    );
    assert_eq!(
        report["findings"][0]["fix"],
        "These keys look like a cache, so select the idempotency keys with --match 'idem:*'."
    );
}

#[test]
fn check_reports_hash_fields_as_unsupported() {
    run_on_each_product(&[|binary| {
        let server = start_binary(binary, []);
        let script = "for n = 1, 3000 do redis.call('HSET', KEYS[1], redis.sha1hex(n), string.rep('r', 200)) end";
        server
            .query::<()>(&["EVAL", script, "1", "idem:2027-01-10"])
            .unwrap();
        assert_verdict(
            &check_stored(&server, STRIPE),
            "unknown",
            &["unsupported-layout"],
        );
        server
            .query::<()>(&["EXPIRE", "idem:2027-01-10", "400000"])
            .unwrap();
        let report = check_stored(&server, STRIPE);
        assert_verdict(&report, "unknown", &["unsupported-layout"]);
        assert!(report["used_bytes"].is_null());

        server.query::<()>(&["DEL", "idem:2027-01-10"]).unwrap();
        server
            .query::<()>(&["HSET", "idem:fields", "evt_1", "r"])
            .unwrap();
        // Servers before Redis 7.4 and Valkey 9 have no TTL for a field.
        if server
            .query::<()>(&["HEXPIRE", "idem:fields", "324000", "FIELDS", "1", "evt_1"])
            .is_ok()
        {
            assert_verdict(
                &check_stored(&server, STRIPE),
                "unknown",
                &["unsupported-layout"],
            );
        }
    }]);
}

#[test]
fn check_masks_names_and_escapes_control_characters() {
    let templates = [
        "Smith:UUID",
        "acmecorp:UUID",
        "idem:alice@example.com:UUID",
        "tok_live_alice:UUID",
        "\x1b[J\r\u{9b}\u{202e}:UUID",
    ];
    let server = start_server(
        templates
            .into_iter()
            .flat_map(|template| generate_pattern(template, 200, DAY_SECONDS, 0)),
    );
    let print_report = |flags: &[&str]| {
        run_command(&[&["check", &server.url(), "--watch=0"], STRIPE, flags].concat()).stdout
    };
    for flags in [&[][..], &["--json"], &["--prometheus"]] {
        let text = print_report(flags).to_lowercase();
        assert!(
            !["smith", "acme", "alice", "tok_", "[j"]
                .iter()
                .any(|name| text.contains(name)),
            "{text}"
        );
    }
    let masked = print_report(&[]);
    assert!(
        masked.contains("<name>:*") && masked.contains("--show-names prints those words"),
        "{masked}"
    );
    assert!(print_report(&["--match", "acmecorp:*"]).contains("Keys like acmecorp:*"));
    let shown = print_report(&["--show-names"]);
    assert!(
        shown.contains("Smith:*") && shown.contains("u{1b}[J") && !shown.contains("<name>"),
        "{shown}"
    );
    assert!(
        !shown.contains(['\x1b', '\r', '\u{9b}', '\u{202e}']),
        "{shown}"
    );
}

#[test]
fn check_merges_varying_words_into_one_pattern() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut generate_word = |alphabet: &str, length| -> String {
        (0..length)
            .map(|_| char::from(*random.choice(alphabet.as_bytes()).unwrap()))
            .collect()
    };
    let url_safe = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let keys = generate_day("", 110_000).zip(0..).map(|(key, seed)| {
        let name = match seed % 11 {
            0 => format!("idem:{}", generate_word(url_safe, 21)),
            _ => format!(
                "{}:order:{}",
                generate_word("ghijkmnpqrtuvwxyz", 10),
                generate_uuid(seed)
            ),
        };
        StoredKey {
            name,
            value_bytes: 8,
            ..key
        }
    });
    let report = check_stored(
        &start_server(keys),
        &["--retries=shopify", "--full", "--show-names"],
    );
    assert_eq!(
        list_patterns(&report),
        json!([["*:order:*", 86_400], ["idem:*", 86_400]])
    );
}

#[test]
fn glob_agrees_with_server() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut generate_text = |parts: &[&str]| -> String {
        (0..random.usize(1..6))
            .map(|_| *random.choice(parts).unwrap())
            .collect()
    };
    let server = start_server([]);
    let mut names: Vec<_> = (0..300)
        .map(|_| generate_text(&["a", "b", "c", "*", "[", "-", "é"]))
        .collect();
    names.sort();
    names.dedup();
    redis::cmd("MSET")
        .arg(names.iter().map(|name| (name, 1)).collect::<Vec<_>>())
        .exec(&mut server.connect().unwrap())
        .unwrap();
    let mut connection = server.connect().unwrap();
    for _ in 0..500 {
        let pattern = generate_text(&[
            "a", "b", "*", "*", "?", "[a-b]", "[^a]", "[c\\]]", "\\*", "\\[", "[", "é",
        ]);
        let mut expected: Vec<String> = redis::cmd("KEYS")
            .arg(&pattern)
            .query(&mut connection)
            .unwrap();
        expected.sort();
        let glob = Glob::new(&pattern);
        assert!(
            names
                .iter()
                .filter(|name| glob.matches(name.as_bytes()))
                .eq(&expected),
            "{pattern}"
        );
    }
}
