//! What a report says of retries, libraries, memory, budgets and limits.

use crate::support::{get_result, parse_form};
use idempotency_calculator::format::format_bytes;
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::{Form, Parameter};
use idempotency_plan::report::{Block, Report, Severity};

fn render_markdown(query: &str) -> String {
    Report::new(&parse_form(query)).markdown("https://example.com/")
}

#[track_caller]
fn assert_report_contains(rows: &[(&str, &str)]) {
    for (query, sentence) in rows {
        let text = render_markdown(query);
        assert!(text.contains(sentence), "{query}: {sentence}\n{text}");
    }
}

fn is_safe(form: &Form) -> bool {
    Report::new(form).is_safe()
}

/// What the report's buttons would set `expected` to.
fn list_suggestions(form: &Form, expected: Parameter) -> Vec<String> {
    let text = |block: &Block| match block {
        Block::Suggestion {
            parameter, text, ..
        } if *parameter == expected => Some(text.clone()),
        _ => None,
    };
    Report::new(form).blocks().filter_map(text).collect()
}

#[test]
#[rustfmt::skip]
fn report_compares_ttl_with_retries() {
    assert_report_contains(&[
        ("retries=2 x 5s; 1 day", "**The TTL does not cover the retries.** Retry 3 of 3 comes 24 h 10 s after"),
        ("retries=2 x 5s; 1 day", "- Retries: 5 s, 5 s, 24 h\n"),
        ("retries=5s,1m", "assume that each attempt fails at once"),
        ("retries=5s, factor 2, max 1m, 9 retries&hours=1", "The last retry comes 6 min 15 s after"),
        ("retries=5s, factor 2, max 1m, 9 retries&hours=1&attempt-timeout=10m", "Retry 6 of 9 comes 1 h 3 min 15 s after"),
        ("retries=sidekiq", "We suggest a TTL of 614 hours"),
        ("retries=365d, 34d", "a TTL of 400 days, which leaves 24 h"),
        ("retries=300d, 300d", "Even a TTL of 400 days is too short. Stop after retry 1,"),
        ("retries=stripe", "can be resent for 15 days from the dashboard, and for 30 days from the CLI"),
        ("retries=stripe&hours=48", "the key expires after 48 hours. Any later retry would be processed again."),
        ("retries=stripe&library=asgi-idempotency-header", "Any later retry would get 409"),
        ("retries=shopify, stripe", "Of 2 schedules, the one that retries last decides the TTL: Stripe webhooks. Retries go on for 3 days"),
        ("retries=shopify, 3h, 2h", "decides the TTL: your list of waits. The last retry comes 5 h after"),
        ("retries=1s, 2s | 3h, 2h", "decides the TTL: your list of waits that starts with 3 h."),
        ("retries=shopify, stripe", "| Shopify webhooks | 4 h |  |\n| Stripe webhooks | 3 days | Decides the TTL |"),
        ("retries=svix", "A Retry-After header in your reply can double each wait."),
        ("retries=mollie", "that id alone would drop later events"),
    ]);
}

#[test]
#[rustfmt::skip]
fn report_describes_library_setup() {
    assert_report_contains(&[
        ("library=powertools-python&hours=90", "The TTL is 1 hour by default, and the plan needs `expires_after_seconds=324000` in IdempotencyConfig."),
        ("library=django-idempotency-key", "5 min by default, and the plan needs `\"TIMEOUT\": 86400` (seconds) in the library’s entry of CACHES in settings.py."),
        ("library=node-idempotency&hours=1", "`cacheTTLMS: 3600000` (milliseconds)"),
        ("library=node-idempotency", "does not wait for replicas"),
        ("library=node-idempotency&shards=3", "use a cluster client"),
        ("library=express-idempotency", "Redis holds each `Authorization` header"),
        ("library=asgi-idempotency-header", "grows by 11 MB a day"),
        ("library=asgi-idempotency-header&request-bytes=2000", "grows by 11 MB a day"),
        ("library=unknown&request-size=2KB", "two copies of the response and a request of 2 KB"),
        ("library=unknown", "idempotency-calculator check redis://127.0.0.1:6379 --watch 0 | grep 'Memory per request'\n"),
        ("library=article", "**The plan is sized for a tiny response.**"),
        ("request-bytes=300&response-bytes=1KB", "**The response size is not used.**"),
    ]);
}

#[test]
fn plain_ttl_over_1000_needs_attention_until_it_has_a_unit() {
    let build_form = |ttl: &str| {
        parse_form(&format!(
            "retries=1s&library=article&response-bytes=1214&hours={ttl}"
        ))
    };
    let get_severity = |ttl: &str| Report::new(&build_form(ttl)).verdict().severity;
    assert_eq!(["3600", "1,001"].map(get_severity), [Severity::Caution; 2]);
    assert_eq!(
        ["3600s", "3600h", "1000"].map(get_severity),
        [Severity::Good; 3]
    );
    assert_eq!(
        list_suggestions(&build_form("3,600"), Parameter::Hours),
        ["3600s", "3600h"]
    );
}

#[test]
fn response_size_without_library_needs_attention() {
    let mut form = parse_form("retries=1s");
    form.edit(Parameter::ResponseBytes, "1214");
    form.edit(Parameter::Library, "");
    assert_eq!(Report::new(&form).verdict().reason, "No library is chosen.");
    form.edit(Parameter::Library, "none");
    assert_eq!(Report::new(&form).verdict().severity, Severity::Good);
}

#[test]
fn unknown_library_gives_ceiling_and_range() {
    let [plain, ceiling] = ["none", "unknown"].map(|library| {
        let form = parse_form(&format!("response-bytes=1214&library={library}"));
        format_bytes(form.draft().provision().used)
    });
    let query = "response-bytes=1214&library=unknown";
    assert_report_contains(&[
        (
            query,
            &format!(
                "**The memory is a ceiling.** The library is not known, so the keys need between {plain}, for a plain record, and {ceiling},"
            ),
        ),
        (
            query,
            &format!("Memory for the keys, at most: **{ceiling}**"),
        ),
    ]);
}

#[test]
fn longer_schedule_suggestion_keeps_other_schedules() {
    let form = parse_form("retries=shopify, stripe, 5s");
    assert_eq!(
        list_suggestions(&form, Parameter::Retries),
        ["shopify, stripe-resends, 5 s"]
    );
}

#[test]
fn only_unfixable_libraries_fail_plan() {
    let failing = (LIBRARIES.iter().map(|library| library.id))
        .filter(|id| !is_safe(&parse_form(&format!("library={id}"))));
    assert!(failing.eq(["express-idempotency", "asgi-idempotency-header"]));
}

#[test]
fn no_budget_passes_with_unbounded_growth() {
    let report = Report::new(&parse_form(
        "library=asgi-idempotency-header&budget-mb=512&response-bytes=1214",
    ));
    let is_good =
        |block: &Block| matches!(block, Block::Verdict(it) if it.severity == Severity::Good);
    assert!(!report.blocks().any(is_good));
}

#[test]
#[rustfmt::skip]
fn report_explains_memory() {
    assert_report_contains(&[
        ("response-bytes=1275", "A response that is 1 byte shorter would fit a smaller size class of the allocator, and save 35.2 MB in all."),
        ("server=valkey-8.1", "Valkey 8.1 was not measured. Its figures are derived from Valkey 8.1, Debian’s build"),
        ("host=elasticache", "Memory needed: "),
        ("peak-rate=500&peak-hours=2", "Requests a day, with the peak: **192,000**"),
    ]);
    let usual = render_markdown("response-bytes=1274");
    assert!(!usual.contains("size class of") && !usual.contains("tiny response"));
}

#[test]
#[rustfmt::skip]
fn report_describes_budget_capacity() {
    assert_report_contains(&[
        ("budget-mb=1", "Longest TTL that fits: **none**\n\nHighest rate that fits: **none**"),
        ("budget-mb=1TB", "Longest TTL that fits: **400 days**"),
        ("budget-mb=100&retries=stripe", "too short for the retries, which go on for 3 days."),
        ("budget-mb=27.47", "a key would last only about 60% of its TTL."),
        ("budget-mb=60", "The keys alone fit"),
        ("budget-mb=89", "**The memory limit is enough.** The plan needs 89 MB, which is exactly what you have."),
        ("budget-mb=88", "too small.** The plan needs 89 MB, which is 1 MB more than you have."),
        ("budget-mb=r7g.large&host=elasticache&hours=4304", "less than you have once 25%"),
        ("budget-mb=6.38GB&host=elasticache&rate=10000", "and you have 4.79 GB once 25% of the node’s 6.38 GB is reserved. A larger server, of cache.r7g.large, keeps your keys. The plan fits in 3 shards"),
        ("host=elasticache&budget-mb=t4g.medium", "That node type has no synchronous durability."),
        ("budget-mb=1", "a key would last less than 1% of its TTL."),
        ("budget-mb=64GB", "- Memory limit: 64 GB\n"),
        ("budget-mb=1.5GB", "- Memory limit: 1.5 GB\n"),
        ("budget-mb=512&peak-rate=500&peak-hours=2", "Highest rate that fits: **500 a minute**"),
        ("budget-mb=512&peak-rate=500&peak-hours=2", "The peak rate fits all day, which is 720,000 requests."),
        ("budget-mb=512&peak-rate=5000&peak-hours=2", "At the highest rate that fits, a day has"),
        ("hours=1&budget-mb=16", "No TTL fits. Even the lowest needs 28 MB, and the largest part is for the connections’ buffers."),
        ("budget-mb=100&peak-rate=1000/s", "and the largest part is for the peak’s keys."),
        ("budget-mb=1TB&hours=1", "needs more primaries for speed"),
    ]);
}

#[test]
fn small_limits_are_fractional() {
    // 31 s.
    assert_eq!(
        get_result(&parse_form("rate=5000/s&budget-mb=100"), "longest-hours").as_deref(),
        Some("0.008611")
    );
    // 442 a day.
    assert_eq!(
        get_result(&parse_form("hours=400d&budget-mb=100"), "highest-rate").as_deref(),
        Some("0.306944")
    );
}

#[test]
fn excess_throughput_suggests_minimum_shard_count() {
    for (query, fewest) in [
        ("rate=100000/s", 20),
        ("rate=5001/s", 3),
        ("peak-rate=25000/s", 5),
        ("rate=2000/s&response-bytes=64KB", 5),
        ("rate=100000/s&host=elasticache", 20),
        ("rate=100000/s&budget-mb=2GB", 20),
    ] {
        let with_shards = |shards: u64| parse_form(&format!("hours=1m&{query}&shards={shards}"));
        let unsharded = parse_form(&format!("hours=1m&{query}"));
        let suggested = list_suggestions(&unsharded, Parameter::Shards);
        assert!(
            !suggested.is_empty() && suggested.iter().all(|it| *it == fewest.to_string()),
            "{query}: {suggested:?}"
        );
        assert_eq!(
            [unsharded, with_shards(fewest - 1), with_shards(fewest)].map(|it| is_safe(&it)),
            [false, false, true],
            "{query}"
        );
    }
    assert!(is_safe(&parse_form(
        "hours=1m&rate=5000/s&response-bytes=1KB"
    )));
    assert!(is_safe(&parse_form(
        "hours=1m&rate=20000/s&host=azure-managed"
    )));
    assert_report_contains(&[(
        "hours=1m&rate=20000/s&host=memorystore-redis",
        "Split the keys over several stores.",
    )]);
}

#[test]
fn report_suggests_database_once_above_one_terabyte() {
    let count_mentions = |query: &str| render_markdown(query).matches("unique constraint").count();
    for host in ["self-hosted", "elasticache", "memorystore-redis"] {
        let query = format!("host={host}&rate=1000/s&response-bytes=1KB&retries=300d,300d");
        assert_eq!(
            [7, 30].map(|days| count_mentions(&format!("{query}&hours={days}d"))),
            [0, 1]
        );
    }
}
