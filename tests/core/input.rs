//! Parsing of the widget's fields.

use idempotency_calculator::formula::{Hours, Rate};
use idempotency_calculator::input::InputError::{self, *};
use idempotency_calculator::input::Limits;
use idempotency_calculator::sizing::{KeyBytes, ResponseBytes};
use proptest::prelude::*;
use proptest::sample::select;

fn assert_parses(limits: &Limits, cases: &[(&str, Result<u32, InputError>)]) {
    for (typed, expected) in cases {
        assert_eq!(limits.parse(typed), *expected, "{typed:?}");
    }
}

#[test]
fn listed_cases_parse_as_expected() {
    #[derive(serde::Deserialize)]
    struct Case {
        field: String,
        typed: String,
        value: Option<u32>,
        error: Option<String>,
    }
    for case in serde_json::from_str::<Vec<Case>>(include_str!("../data/typed.json")).unwrap() {
        let limits = if case.field == "hours" {
            Hours::LIMITS
        } else {
            Rate::LIMITS
        };
        let expected = case.value.ok_or_else(|| match case.error.as_deref() {
            Some("empty") => Empty,
            Some("not a number") => NotANumber,
            Some("duration") => DurationAsRate,
            Some("not whole") => NotWhole,
            Some("out of range") => OutOfRange,
            Some("two numbers") => TwoNumbers,
            Some("ambiguous") => {
                let digits = case.typed.replace(['.', ','], "");
                ThousandsOrFraction(
                    format!("{digits:0<0$}", case.typed.find(['.', ',']).unwrap() + 3)
                        .parse()
                        .unwrap(),
                )
            }
            other => panic!("unknown error {other:?}"),
        });
        assert_parses(&limits, &[(&case.typed, expected)]);
    }
}

#[test]
fn hours_parse_with_units() {
    assert_parses(
        &Hours::LIMITS,
        &[
            ("1.5 days", Ok(36)),
            ("1,5d", Ok(36)),
            (".5d", Ok(12)),
            ("1w", Ok(168)),
            ("1d12h", Ok(36)),
            ("1 day, 12 hours", Ok(36)),
            ("1 day and 12 hours", Ok(36)),
            ("24 hrs.", Ok(24)),
            ("1,440 min", Ok(24)),
            ("86,400,000 ms", Ok(24)),
            ("２４ｈ", Ok(24)),
            ("40.000000000000000000000", Ok(40)),
            ("40.000000000000000000001", Err(NotWhole)),
            ("168.5", Err(OutOfRange)),
            ("−5", Err(OutOfRange)),
            ("4294967320", Err(OutOfRange)),
            ("18446744073709551640", Err(OutOfRange)),
            ("1d 12", Err(MissingUnit)),
            ("1h30", Err(MissingUnit)),
            ("1d\t12h", Err(TwoNumbers)),
            ("24\thours\r\n", Ok(24)),
            ("1d 1.440m", Err(ThousandsOrFraction(1440))),
            ("12h 1d", Err(NotANumber)),
            ("24-48", Err(NotANumber)),
            ("1:30", Err(NotANumber)),
            ("1 month", Err(OutOfRange)),
            ("1 fortnight", Err(UnknownUnit)),
            ("½", Err(NotANumber)),
            (".", Err(NotANumber)),
            ("\u{200b} \u{feff}", Err(Empty)),
            (&"1".repeat(32_001), Err(TooLong)),
        ],
    );
}

#[test]
fn rates_parse_with_units() {
    assert_parses(
        &Rate::LIMITS,
        &[
            ("1.2k", Ok(1200)),
            ("10_000", Ok(10_000)),
            ("1’200", Ok(1200)),
            ("١٬٢٠٠", Ok(1200)),
            ("2.500,00", Ok(2500)),
            ("1.000.000", Err(OutOfRange)),
            ("1.1250", Err(NotWhole)),
            ("2,50", Err(ThousandsOrFraction(2500))),
            ("0,50", Err(NotWhole)),
            ("5\r\n100", Err(TwoNumbers)),
            ("100 per min.", Ok(100)),
            ("1.44M/day", Ok(1000)),
            ("4.32 million a month", Ok(100)),
            ("525.6m/year", Ok(1000)),
            ("100 per fortnight", Err(UnknownUnit)),
            ("100 widgets", Err(UnknownUnit)),
            ("1000.000", Ok(1000)),
            ("1,200 payments a minute", Ok(1200)),
            ("100 keys per min", Ok(100)),
            ("144,000 orders a day", Ok(100)),
            ("144,000 daily", Ok(100)),
            ("6,000 charges every hour", Ok(100)),
            ("100 RPM", Ok(100)),
            ("20/s", Ok(1200)),
            ("20 tps", Ok(1200)),
            ("6,000/hour", Ok(100)),
            ("100/hour", Err(NotWhole)),
            ("1,0000", Err(Ambiguous)),
            ("1,000,0", Err(Ambiguous)),
            ("1 00", Err(NotANumber)),
            ("1m", Err(DurationAsRate)),
            ("24 hours", Err(DurationAsRate)),
            ("24 hrs.", Err(DurationAsRate)),
            ("5 Months", Err(UnknownUnit)),
            ("144,000 orders day", Ok(100)),
            ("1,44,000 a day", Ok(100)),
            ("1,44,00,000 a day", Ok(10_000)),
            ("1,000,00,000", Err(Ambiguous)),
            ("1,00,00", Err(Ambiguous)),
            ("144,00,000", Err(ThousandsOrFraction(144_000))),
            ("100/", Err(UnknownUnit)),
        ],
    );
}

#[test]
fn sizes_parse_with_units() {
    assert_parses(
        &ResponseBytes::LIMITS,
        &[
            ("1,214 B", Ok(1214)),
            ("1.5 KB", Ok(1536)),
            ("64KiB", Ok(65_536)),
            ("8 MB", Ok(8 << 20)),
            ("0", Ok(0)),
            ("8,388,609", Err(OutOfRange)),
            ("1.2kb", Ok(1229)),
            ("1.5", Err(NotWhole)),
            ("1.214 KB", Err(ThousandsOrFraction(1214))),
            ("2k", Err(AmbiguousUnit)),
        ],
    );
    assert_parses(
        &KeyBytes::LIMITS,
        &[("36 chars", Ok(36)), ("4097", Err(OutOfRange))],
    );
}

#[test]
fn error_message_names_cause_and_range() {
    for (error, cause) in [
        (Empty, "This field is empty."),
        (NotANumber, "That is not a number."),
        (
            Ambiguous,
            "That is ambiguous: it could mean decimals or thousands.",
        ),
        (DurationAsRate, "That is a duration, not a rate."),
        (TwoNumbers, "That is two numbers."),
        (
            UnknownUnit,
            "That has a word or unit that this field does not know.",
        ),
        (MissingUnit, "The last number needs a unit too."),
        (
            AmbiguousUnit,
            "That unit could count in 1,000s or in 1,024s.",
        ),
        (NotWhole, "That is not a whole number of keys a minute."),
        (OutOfRange, "That is out of range."),
        (TooLong, "That text is too long."),
    ] {
        assert_eq!(
            Rate::LIMITS.format_error(error),
            format!("{cause} Enter 1 to 10,000 keys a minute.")
        );
    }
}

#[test]
fn ambiguous_integer_message_names_both_values() {
    assert_eq!(
        Hours::LIMITS.validation_error("1.000").unwrap(),
        "That is ambiguous: do you mean 1,000 or 1? Enter 1 to 168 hours."
    );
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn number_parses_in_any_script_and_grouping(
        number in 0..20_000u32,
        zero in select(&['0', '０', '٠', '۰', '०', '০', '๐', '𝟎']),
        group in select(&["", ",", " ", "'", "’", "\u{a0}", "\u{202f}"]),
        unit in select(&["", "/min", " per minute", " RPM"]),
        before in "[ \t\u{a0}\u{200b}\u{200e}\u{feff}]{0,3}",
        after in "[ \r\n\u{3000}\u{202c}]{0,3}",
    ) {
        let ascii = match number {
            ..1000 => number.to_string(),
            _ => format!("{}{group}{:03}", number / 1000, number % 1000),
        };
        let convert_digit = |c: char| c.to_digit(10).and_then(|digit| char::from_u32(zero as u32 + digit)).unwrap_or(c);
        let digits: String = ascii.chars().map(convert_digit).collect();
        let expected = if (1..=10_000).contains(&number) { Ok(number) } else { Err(OutOfRange) };
        prop_assert_eq!(Rate::LIMITS.parse(&format!("{before}{digits}{unit}{after}")), expected);
    }

    #[test]
    fn minutes_parse_only_as_whole_hours(minutes in 1..=10_080u32) {
        let expected = if minutes % 60 == 0 { Ok(minutes / 60) } else { Err(NotWhole) };
        prop_assert_eq!(Hours::LIMITS.parse(&format!("{minutes}m")), expected);
    }

    #[test]
    fn any_input_parses_in_range_or_fails(typed in "[0-9., '+kdhms/-]{0,30}|[0-9]{0,40}[kdw]?|\\PC{0,12}") {
        for limits in [Hours::LIMITS, Rate::LIMITS, KeyBytes::LIMITS] {
            if let Ok(value) = limits.parse(&typed) {
                prop_assert!((limits.min..=limits.max).contains(&value));
            }
        }
    }
}
