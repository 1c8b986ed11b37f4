//! How the planner's fields parse typed text.

use idempotency_calculator::formula::{Hours, Rate};
use idempotency_calculator::input::InputError::*;
use idempotency_plan::plan::{Budget, Control, Form, Parameter};
use proptest::prelude::*;
use proptest::sample::select;

#[test]
fn budgets_may_be_fractions() {
    for (typed, expected) in [
        (" ", Err(Empty)),
        ("512mb", Ok(512 << 20)),
        ("1,024", Ok(1 << 30)),
        ("1,5 GB", Ok(3 << 29)),
        ("27.47", Ok(28_804_382)),
        ("10,000,000 MB", Ok(10_000_000 << 20)),
        ("10,000,000", Err(BytesOrMegabytes)),
        ("10,000,001", Ok(10_000_001)),
        ("1.375 GB", Err(ThousandsOrFraction(1375))),
        ("27.470", Err(ThousandsOrFraction(27_470))),
        ("1.024", Err(ThousandsOrFraction(1024))),
        ("2Gi", Ok(2 << 30)),
        ("512m", Err(AmbiguousUnit)),
        ("0.5", Err(OutOfRange)),
        ("99999 TB", Err(OutOfRange)),
    ] {
        assert_eq!(typed.parse(), expected.map(Budget::Size), "{typed:?}");
    }
}

/// A default form's message about `typed`, and the value that the form then has.
fn enter_text(parameter: Parameter, typed: &str) -> (Option<String>, String) {
    let mut form = Form::default();
    form.set(parameter, typed);
    (
        form.validation_error(parameter),
        parameter.format_text(form.draft()),
    )
}

/// Each spelling that a message suggests, and what it says that the spelling means.
fn parse_suggestions(message: &str) -> Vec<(&str, &str)> {
    let advice = message
        .split(". Enter")
        .next()
        .unwrap()
        .trim_end_matches('.');
    let list = advice.strip_prefix("That is ambiguous: write ");
    let each = list.into_iter().flat_map(|list| list.split(", or "));
    each.map(|it| it.split_once(" for ").unwrap()).collect()
}

fn list_text_parameters() -> Vec<Parameter> {
    Parameter::all()
        .filter(|it| matches!(it.control, Control::Text(_)))
        .collect()
}

#[test]
fn ambiguous_input_suggests_complete_values() {
    use Parameter::*;
    for (parameter, typed, advice) in [
        (
            BudgetMb,
            "1.375 GB",
            "1,375 GB for thousands, or 1.3750 GB for decimals",
        ),
        (
            Hours,
            "1.500s",
            "1,500s for thousands, or 1.5s for decimals",
        ),
        (Hours, "10,50", "10.5 for decimals"),
        (Hours, "1M", "1 min for minutes, or 1 month for months"),
        (PeakHours, "1M", "1 min for minutes"),
        (Rate, "10/M", "10/min for minutes"),
        (PeakRate, "1.500", "1,500 for thousands"),
        (ResponseBytes, "1.214", "1,214 for thousands"),
        (ResponseBytes, "2k", "2 KB for powers of 1,024"),
    ] {
        let expected = format!("That is ambiguous: write {advice}.");
        assert_eq!(enter_text(parameter, typed).0, Some(expected));
    }
    for (parameter, typed) in [
        (Headroom, "12,50"),
        (PeakHours, "1h30"),
        (ResponseBytes, "2g"),
    ] {
        let message = enter_text(parameter, typed).0.unwrap();
        assert!(
            !message.contains("write") && !message.contains("as in"),
            "{message}"
        );
    }
}

#[test]
fn error_names_unknown_word() {
    assert_eq!(
        enter_text(Parameter::Rate, "40,000 sales a day").0.unwrap(),
        "This field does not know the word “sales”."
    );
}

#[test]
#[rustfmt::skip]
fn message_names_real_cause() {
    use Parameter::*;
    for (parameter, input, message) in [
        (Rate, "20 sec", "That is a duration, not a rate. Write a rate such as 20/sec."),
        (Rate, "100 per fortnight", "This field does not know the word “fortnight”."),
        (Hours, "86400", "A number with no unit is read as hours, and that many hours is out of range. Add the unit, as in 86400s."),
        (Hours, "86,400,000", "A number with no unit is read as hours, and that many hours is out of range. Add the unit, as in 86,400,000ms."),
        (Hours, "10,00", "That is ambiguous: do you mean 10,000 or 10?"),
        (AttemptTimeout, "30 secnds", "This field does not know the word “secnds”."),
        (AttemptTimeout, "30secnds", "This field does not know the word “secnds”."),
        (AttemptTimeout, "30", "A number with no unit could be seconds or milliseconds. Give each number its unit, as in 30s or 500ms."),
        (KeyBytes, "thirty-six", "That is not a number. Enter 1 to 4,096 bytes."),
        (KeyBytes, "Thirty-six", "That is not a number. Enter 1 to 4,096 bytes."),
    ] {
        assert_eq!(enter_text(parameter, input).0.as_deref(), Some(message), "{input}");
    }
}

#[test]
fn unambiguous_input_is_accepted() {
    use Parameter::*;
    for (parameter, input, value) in [
        (Rate, "1,00,000 a day", "100,000 a day"),
        (Rate, "100 orders day", "100 a day"),
        (BudgetMb, "maxmemory_human:512.00M", "512 MB"),
        (BudgetMb, "maxmemory_human:1.50G\r\n", "1.5 GB"),
        (Hours, "1.00:00:00", "24 hours"),
        (AttemptTimeout, "00:00:02.500", "2 s 500 ms"),
        (KeyBytes, "VStGXRZjdHiBmyT", "15 bytes"),
    ] {
        assert_eq!(enter_text(parameter, input), (None, value.into()));
    }
}

#[test]
fn every_example_in_a_hint_or_a_message_is_accepted() {
    let mut examples = 0;
    for parameter in list_text_parameters() {
        let messages =
            ["?", "1h30", "1 fortnight", "5"].map(|typed| enter_text(parameter, typed).0);
        for text in messages
            .into_iter()
            .flatten()
            .chain([parameter.hint.into()])
        {
            for rest in text.replace("as in ", "such as ").split("such as ").skip(1) {
                let list = rest.split(". ").next().unwrap().trim_end_matches('.');
                for example in list.split(" or ") {
                    assert_eq!(enter_text(parameter, example).0, None, "{text}");
                    examples += 1;
                }
            }
        }
    }
    assert!(examples >= 10, "{examples}");
}

proptest! {
    #![proptest_config(crate::support::seeded())]

    #[test]
    fn every_suggestion_parses_to_its_stated_meaning(
        whole in 1..40u32,
        tenths in 0..10u32,
        form in select(&["{}.{}00", "{},{}0", "{}{}"]),
        unit in select(&["", "s", " h", " days", "/s", "/M", "M", " per day", " KB", " GB", "k", "m", "g", "%"]),
    ) {
        let number = form.replacen("{}", &whole.to_string(), 1).replacen("{}", &tenths.to_string(), 1);
        let (typed, stem) = (format!("{number}{unit}"), unit.trim_end_matches('M'));
        // The same meanings, spelt without the code that is under test.
        let write_explicitly = |meaning: &str| match meaning {
            "thousands" => format!("{}{unit}", whole * 1000 + tenths * 100),
            "decimals" => format!("{whole}.{tenths}{unit}"),
            "minutes" => format!("{number}{stem}minutes"),
            "months" => format!("{number}{stem}months"),
            "powers of 1,024" => format!("{number}{unit}iB"),
            _ => panic!("{meaning}"),
        };
        for parameter in list_text_parameters() {
            for (candidate, meaning) in parse_suggestions(&enter_text(parameter, &typed).0.unwrap_or_default()) {
                prop_assert_eq!(enter_text(parameter, candidate), (None, enter_text(parameter, &write_explicitly(meaning)).1));
            }
        }
        for limits in [Hours::LIMITS, Rate::LIMITS] {
            for (candidate, meaning) in parse_suggestions(&limits.validation_error(&typed).unwrap_or_default()) {
                prop_assert!(limits.parse(candidate).is_ok());
                prop_assert_eq!(limits.parse(candidate), limits.parse(&write_explicitly(meaning)));
            }
        }
    }
}
