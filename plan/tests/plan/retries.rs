//! Parsing of retry schedules, and their coverage by a TTL.

use idempotency_calculator::format::format_duration;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
use idempotency_plan::retries::{AttemptTimeout, Coverage, PRESETS, Retries};
use proptest::prelude::*;

fn parse_retries(typed: &str) -> Retries {
    Retries::parse(typed).unwrap().unwrap()
}

#[test]
fn coverage_names_first_retry_after_expiry() {
    let retries = parse_retries("5s, 10s, 45s");
    assert_eq!(retries.retry_times_ms(), [5000, 15_000, 60_000]);
    assert_eq!(
        retries.coverage(30 * SECOND_MS),
        Coverage::Unprotected {
            retry: 3,
            time_ms: 60_000
        }
    );
    assert_eq!(
        retries.coverage(61 * SECOND_MS),
        Coverage::Covered {
            margin_ms: SECOND_MS
        }
    );
}

#[test]
fn retry_at_expiry_time_is_unprotected() {
    assert_eq!(
        parse_retries("12h, 12h").coverage(DAY_MS),
        Coverage::Unprotected {
            retry: 2,
            time_ms: DAY_MS
        }
    );
    assert_eq!(parse_retries("12h, 12h").safe_hours(), 25);
    assert_eq!(
        parse_retries("stripe").coverage(3 * DAY_MS),
        Coverage::UnprotectedAtUnknownTime
    );
}

#[test]
fn presets_match_their_published_schedules() {
    let expected = [
        ("adyen", 0, "30 days", 721, 900),
        ("app-store", 5, "6 days 13 h", 158, 197),
        ("braintree", 24, "24 h", 25, 30),
        ("checkout", 8, "30 h", 31, 38),
        ("mollie", 9, "26 h", 27, 33),
        ("paddle", 0, "3 days", 73, 90),
        ("paypal", 0, "3 days", 73, 90),
        ("shopify", 0, "4 h", 5, 5),
        ("standard-webhooks", 9, "3 days 3 h 35 min 5 s", 76, 95),
        ("stripe", 0, "3 days", 73, 90),
        ("stripe-resends", 0, "30 days", 721, 900),
        ("svix", 7, "33 h 7 min 12 s", 34, 42),
        ("svix-retry-after", 7, "2 days 18 h 14 min 24 s", 67, 83),
        ("sqs", 0, "4 days", 97, 120),
        ("sqs-longest", 0, "14 days", 337, 420),
        ("pubsub", 0, "7 days", 169, 210),
        ("pubsub-longest", 0, "31 days", 745, 930),
        ("celery", 3, "9 min", 1, 1),
        ("sidekiq", 25, "20 days 10 h 43 min 40 s", 491, 614),
    ];
    assert!(
        PRESETS
            .iter()
            .map(|preset| preset.id)
            .eq(expected.map(|row| row.0))
    );
    for (id, attempts, last, safe, suggested) in expected {
        let retries = parse_retries(id);
        assert_eq!(
            (
                retries.retry_times_ms().len(),
                format_duration(retries.last_retry_ms()).as_str()
            ),
            (attempts, last)
        );
        assert_eq!(
            (retries.safe_hours(), retries.suggested_hours()),
            (safe, suggested),
            "{id}"
        );
    }
    assert!(matches!(
        parse_retries("sidekiq").coverage(DAY_MS),
        Coverage::Unprotected { retry: 14, .. }
    ));
    assert_eq!(parse_retries(" Stripe Webhooks "), parse_retries("stripe"));
}

#[test]
fn wait_lists_parse_in_common_formats() {
    for (typed, canonical) in [
        ("30 seconds; 1 day", "30s, 24h"),
        ("5s 5m 30m 2h", "5s, 300s, 1800s, 7200s"),
        ("5s,300s,", "5s, 5m"),
        ("5 sec, 5 Mins and 2 hrs.", "5s, 5m, 2h"),
        ("5s then 10s", "5s, 10s"),
        ("5s\n10s\r\n", "5s, 10s"),
        ("1h\n30m", "60m, 30m"),
        ("1h 30m \r\n10m\t5m", "90m, 10m, 5m"),
        ("[5s, 30s]", "5s, 30s"),
        ("[\n  \"5s\",\n  '30s',\n]", "5s, 30s"),
        ("- 1h\n  - 30m", "60m, 30m"),
        ("* 1h\n* 30m", "60m, 30m"),
        ("• 1h • 30m", "60m, 30m"),
        ("1. 5s\n2. 1h\n3.\t30m", "5s, 60m, 30m"),
        ("1) 1h 2) 30m", "60m, 30m"),
        ("1. 1h\n1. 30m", "60m, 30m"),
        ("5s * 2, 1.5s", "5s, 5s, 1500ms"),
        ("PT5S, PT5M, P1DT2H, pt0.5s", "5s, 5m, 26h, 500ms"),
        ("[5.seconds, 5.minutes]", "5s, 5m"),
        ("[]time.Duration{5 * time.Second, 2*time.Hour}", "5s, 2h"),
        ("３０ｓ，１ｄ", "30s, 1d"),
        ("3 × 180 s, 1h x2", "3m, 3m, 3m, 1h, 1h"),
        ("1h 30m, 1h30m", "90m, 90m"),
        ("1h, 86,400s", "1h, 1d"),
        ("1,5h; 2h", "90m, 2h"),
        ("0s, 500ms, 1.5s, 3,600s", "0ms, 0.5s, 1500ms, 1h"),
    ] {
        assert_eq!(parse_retries(typed), parse_retries(canonical), "{typed:?}");
    }
    assert_eq!(parse_retries("1000 x 1s").retry_times_ms().len(), 1000);
    assert_eq!(Retries::parse(" \u{200b}"), Ok(None));
}

#[test]
fn error_names_invalid_wait() {
    let not_a_duration = "is not a duration such as 30s, 5m, 2h or 1d.";
    for (typed, message) in [
        (
            "5s, Soon, 2h",
            format!("Item 2 of the list, “Soon”, {not_a_duration}"),
        ),
        (
            "5s; 3 fortnights",
            format!("Item 2 of the list, “3 fortnights”, {not_a_duration}"),
        ),
        (
            "5s, P1M",
            format!("Item 2 of the list, “P1M”, {not_a_duration}"),
        ),
        (
            "5s, -5m",
            format!("Item 2 of the list, “-5m”, {not_a_duration}"),
        ),
        (
            "5s-10s",
            format!("Item 1 of the list, “5s-10s”, {not_a_duration}"),
        ),
        (
            &"é".repeat(99),
            format!(
                "Item 1 of the list, “{}…”, is not a listed sender or a duration such as 30s, 5m, 2h or 1d.",
                "é".repeat(30)
            ),
        ),
        (
            "5, 15s, 60s",
            "Item 1 of the list, “5”, needs a unit after each number: ms, s, m, h or d.".into(),
        ),
        (
            "100,200,400ms",
            "Item 1 of the list, “100,200,400ms”, is ambiguous: write “100ms, 200ms, 400ms” for separate waits, or “100200400ms” for thousands.".into(),
        ),
        (
            "30 120s",
            "Item 1 of the list, “30 120s”, is ambiguous: write “30s, 120s” for separate waits, or “30120s” for thousands.".into(),
        ),
        (
            "30,60s",
            "Item 1 of the list, “30,60s”, is ambiguous: write “30s, 60s” for separate waits, or “30.6s” for decimals.".into(),
        ),
        (
            "1s, 1.500s",
            "Item 2 of the list, “1.500s”, is ambiguous: write “1500s” for thousands, or “1.5s” for decimals.".into(),
        ),
        (
            "5s 1h 30m",
            "Item 2 of the list, “1h 30m”, could be one wait or two. Put commas between the waits."
                .into(),
        ),
        (
            "366d",
            "Item 1 of the list, “366d”, is longer than 365 days.".into(),
        ),
        (
            &"1s, ".repeat(1001),
            "That is more than 1,000 waits.".into(),
        ),
        (
            "99999999999999999999 x 1s",
            "That is more than 1,000 waits.".into(),
        ),
        (
            &"1s, ".repeat(9000),
            "That text is over 32,000 bytes. Enter at most 1,000 waits.".into(),
        ),
    ] {
        assert_eq!(Retries::parse(typed).unwrap_err().to_string(), message);
    }
}

const BACKOFF: &str = "5s, factor 2, max 1m, 9 retries";

#[test]
fn backoff_expands_to_its_waits() {
    for (backoff, waits) in [
        (BACKOFF, "5s, 10s, 20s, 40s, 5 x 1m"),
        ("1s, factor 1.5, 4 retries", "1s, 1.5s, 2250ms, 3375ms"),
        ("1ms, factor 1.1, 3 retries", "1ms, 2ms, 2ms"),
        ("3m, factor 1, 1 retry", "3m"),
        (
            "1s, factor 1000, max 1h, 1000 retries",
            "1s, 1000s, 998 x 1h",
        ),
    ] {
        assert_eq!(
            parse_retries(backoff).retry_times_ms(),
            parse_retries(waits).retry_times_ms(),
            "{backoff}"
        );
        assert_eq!(
            parse_retries(&parse_retries(backoff).to_string()),
            parse_retries(backoff)
        );
    }
}

#[test]
fn backoffs_parse_in_common_formats() {
    for typed in [
        "5s factor 2 max 1m 9 retries",
        "9 Retries; Max 60 seconds; Factor 2.0; 5 seconds",
        "first wait 5s, multiplier 2, cap 1m and 10 attempts",
        "initial_interval: 5s\nbackoff_coefficient: 2\nmaximum_interval: PT1M\nmaximum_attempts: 10",
        "5s, factor=2, max=1m, max 9 retries",
    ] {
        assert_eq!(parse_retries(typed), parse_retries(BACKOFF), "{typed}");
    }
}

#[test]
fn error_names_invalid_backoff_setting() {
    for (typed, cause) in [
        ("factor 2, 9 retries", "needs a first wait"),
        (
            "5s, 9 retries",
            "needs a factor, which is 1 for equal waits",
        ),
        ("5s, factor 0.5, 9 retries", "needs a factor of at least 1"),
        ("5s, factor 2, max 1m", "needs a number of retries"),
        ("5s, factor 2, 1 attempt", "needs a number of retries"),
        ("5s, factor 2, 2.5 retries", "needs a whole number"),
        ("5, factor 2, 9 retries", "needs a unit on each wait"),
        (
            "5s, factor 2, max 60, 9 retries",
            "needs a unit on each wait",
        ),
        (
            "5s, factor 2, max 1s, 9 retries",
            "max below its first wait",
        ),
        ("5s, 10s, factor 2, 9 retries", "one of its parts twice"),
        ("5s, factor 2, jitter, 9 retries", "has a part that is not"),
        ("5s, factor 2, 99 retries", "grows too far"),
        ("5s, factor 1, 1001 retries", "more than 1,000 waits"),
    ] {
        let message = Retries::parse(typed).unwrap_err().to_string();
        assert!(message.contains(cause), "{typed}: {message}");
    }
}

#[test]
#[rustfmt::skip]
fn library_settings_parse_as_written() {
    for (input, canonical) in [
        ("InitialInterval: 1s, BackoffCoefficient: 2, MaximumInterval: 1m, MaximumAttempts: 3", "1 s, factor 2, max 1 min, 2 retries"),
        ("maxAttempts: 3, waitDuration: 500ms, exponentialBackoffMultiplier: 2", "500 ms, factor 2, 2 retries"),
        ("attempts: 5, backoff: { type: 'exponential', delay: 5000ms }", "5 s, factor 2, 4 retries"),
        ("attempts: 5, backoff: { type: 'fixed', delay: 5s }", "5 s, factor 1, 4 retries"),
        ("retryDelayMs: 250, maxRetries: 4, delayFactor: 3, maxDelaySeconds: 5", "250 ms, factor 3, max 5 s, 4 retries"),
        ("16 attempts over 3 days", "retries over 3 days"),
        ("up to 25 retries within 36 hours.", "retries over 36 h"),
        ("00:00:02, 1.00:00:00", "2 s, 24 h"),
        ("5s, factor 2, max 1m, 9 retries.", "5 s, factor 2, max 1 min, 9 retries"),
    ] {
        assert_eq!(parse_retries(input).to_string(), canonical, "{input}");
        assert_eq!(parse_retries(canonical), parse_retries(input));
    }
    assert_eq!(parse_retries("16 attempts over 3 days").last_retry_ms(), 3 * DAY_MS);
}

#[test]
fn unitless_wait_asks_for_unit_and_shows_backoff_form() {
    for (input, cause) in [
        ("5,60,600,3600,7200", "such as 5s or 5ms"),
        (
            "attempts: 5, backoff: { type: 'exponential', delay: 5000 }",
            "5000 could be 5000s or 5000ms",
        ),
        (
            "retry_delay: 60, factor 2, 3 attempts",
            "60 could be 60s or 60ms",
        ),
    ] {
        let message = Retries::parse(input).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(BACKOFF),
            "{message}"
        );
    }
}

#[test]
fn ambiguous_lists_and_time_spans_are_rejected() {
    for input in ["1s, 5,60,600s", "24:00:00", "00:02"] {
        assert!(Retries::parse(input).is_err(), "{input}");
    }
}

#[test]
#[rustfmt::skip]
fn latest_of_several_schedules_decides() {
    for (input, canonical, deciding) in [
        ("stripe, shopify", "stripe, shopify", "stripe"),
        ("Shopify and Stripe.", "shopify, stripe", "stripe"),
        ("- shopify\n- stripe\n- stripe", "shopify, stripe", "stripe"),
        ("[\"shopify\", \"stripe\"]", "shopify, stripe", "stripe"),
        ("stripe, 1s, 5s", "stripe, 1 s, 5 s", "stripe"),
        ("3h, 2h, shopify", "shopify, 3 h, 2 h", "3 h, 2 h"),
        ("Svix, with Retry-After, svix", "svix-retry-after, svix", "svix-retry-after"),
        ("1h, 1h | 90m, stripe | 2h", "stripe, 1 h, 1 h | 1 h 30 min | 2 h", "stripe"),
        ("1h, 1h | 1h, factor 2, 2 retries", "1 h, 1 h | 1 h, factor 2, 2 retries", "1 h, factor 2, 2 retries"),
    ] {
        let retries = parse_retries(input);
        assert_eq!(retries.to_string(), canonical, "{input}");
        assert_eq!(retries.deciding_schedule().to_string(), deciding, "{input}");
        assert_eq!(parse_retries(canonical), retries);
    }
    let get_message = |input| Retries::parse(input).unwrap_err().to_string();
    assert!(get_message("stripe, shopfy").starts_with("Item 2 of the list, “shopfy”, is not a listed sender"));
    assert_eq!(get_message("600 x 1s | 600 x 1s"), "That is more than 1,000 waits.");
}

#[test]
fn every_sender_parses_by_name_beside_waits() {
    for preset in PRESETS {
        let retries = parse_retries(&format!("{}, 5s", preset.name));
        assert_eq!(retries.to_string(), format!("{}, 5 s", preset.id));
    }
}

#[test]
fn attempt_timeout_can_change_deciding_schedule() {
    let retries = parse_retries("shopify, 3 x 1h").with_timeout("30m".parse().unwrap());
    assert_eq!(retries.last_retry_ms(), 270 * MINUTE_MS);
}

#[test]
fn attempt_timeout_delays_later_retries() {
    let last = |query: &str| {
        crate::support::parse_plan(query)
            .retries
            .unwrap()
            .last_retry_ms()
    };
    assert_eq!(
        last(&format!("retries={BACKOFF}")),
        6 * MINUTE_MS + 15 * SECOND_MS
    );
    let slow = format!("retries={BACKOFF}&attempt-timeout=10m");
    assert_eq!(last(&slow), 96 * MINUTE_MS + 15 * SECOND_MS);
    assert_eq!(last("retries=celery&attempt-timeout=1m"), 12 * MINUTE_MS);
    assert_eq!(last("retries=stripe&attempt-timeout=1m"), 3 * DAY_MS);

    // JSON gives the timeout first, and a link gives it second.
    for query in [&slow, "retries=5s,1m&attempt-timeout=10m"] {
        let plan = crate::support::parse_plan(query);
        let json = serde_json::to_string(&plan).unwrap();
        assert_eq!(plan, serde_json::from_str(&json).unwrap());
        let quick = plan
            .retries
            .unwrap()
            .with_timeout(AttemptTimeout::default());
        assert_eq!(quick, parse_retries(&quick.to_string()));
    }
}

#[test]
fn attempt_timeout_requires_unit() {
    let millis = |typed: &str| typed.parse().map(AttemptTimeout::millis).ok();
    assert_eq!(
        ["0", "250ms", "PT30S", "30", "31d"].map(millis),
        [Some(0), Some(250), Some(30_000), None, None]
    );
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn safe_hours_are_the_fewest_that_cover(waits in proptest::collection::vec(0..3 * DAY_MS, 1..12)) {
        let typed: Vec<_> = waits.iter().map(|&wait| format_duration(wait)).collect();
        let retries = parse_retries(&typed.join(", "));
        prop_assert_eq!((retries.retry_times_ms().len(), retries.last_retry_ms()), (waits.len(), waits.iter().sum()));
        let covers = |hours| matches!(retries.coverage(hours * HOUR_MS), Coverage::Covered { .. });
        prop_assert!(covers(retries.safe_hours()) && !covers(retries.safe_hours() - 1));
        prop_assert!(covers(retries.suggested_hours()));
    }

    #[test]
    fn any_input_round_trips_or_is_quoted_in_error(typed in "[0-9.,; xsmhdéPT:|\\[\n]{0,24}|\\PC{0,12}") {
        match Retries::parse(&typed) {
            Ok(Some(read)) => prop_assert_eq!(parse_retries(&read.to_string()), read),
            Ok(None) => prop_assert!(!typed.contains(|it: char| it.is_ascii_digit())),
            Err(error) => prop_assert!(!error.to_string().contains("“”")),
        }
    }
}
