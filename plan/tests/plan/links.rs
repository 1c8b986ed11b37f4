//! Links from every release open with all their values.

use crate::support::{get_result, parse_form, parse_plan};
use idempotency_plan::plan::{Form, Parameter, Plan};
use std::collections::BTreeMap;

#[derive(serde::Deserialize)]
struct Saved {
    link: String,
    fields: BTreeMap<String, String>,
    results: BTreeMap<String, Option<String>>,
}

#[test]
fn saved_links_keep_fields_and_results() {
    for saved in
        serde_json::from_str::<Vec<Saved>>(include_str!("../../../tests/data/links.json")).unwrap()
    {
        let form = Form::from_link(&saved.link).unwrap();
        for (name, text) in saved.fields {
            assert_eq!(
                form.text(Parameter::from_name(&name).unwrap()),
                text,
                "{}",
                saved.link
            );
        }
        for (id, value) in saved.results {
            assert_eq!(get_result(&form, &id), value, "{id} of {}", saved.link);
        }
        assert_eq!(
            form.to_link("planner.html").parse().as_ref(),
            Ok(form.plan().unwrap())
        );
    }
}

#[test]
fn unversioned_link_migrates_from_version_1() {
    for (version_1, version_2) in [
        ("rate=1.000&hours=1.440+min", "rate=1000&hours=24"),
        ("rate=10,00&hours=1,50+days", "rate=10&hours=36"),
        ("rate=5%09100", "rate=5100"),
        ("rate=10/M", "rate=10"),
        ("rate=１．２００", "rate=1200"),
        (
            "response-bytes=1.214&budget-mb=1.024",
            "response-bytes=1214&budget-mb=1024",
        ),
        (
            "response-bytes=1,50+KB&budget-mb=12,50+GB",
            "response-bytes=1536&budget-mb=12800",
        ),
        ("budget-mb=9,999,999", "budget-mb=9999999MB"),
        ("retries=1.500ms,+1h%0930m", "retries=1.5s,90m"),
        ("retries=1,50h;+1h+1.800s", "retries=90m, 90m"),
    ] {
        assert_eq!(
            format!("planner.html?{version_1}").parse(),
            Ok(parse_plan(version_2)),
            "{version_1}"
        );
        assert_ne!(
            parse_form(version_1).plan(),
            Ok(&parse_plan(version_2)),
            "{version_1} needs no migration"
        );
    }
}

#[test]
fn input_invalid_in_version_1_stays_invalid() {
    for query in [
        "hours=1.500",
        "rate=24.000",
        "response-bytes=1.214+KB",
        "budget-mb=1.375+GB",
        "budget-mb=27.470",
        "retries=1.500s",
        "retries=30,60s",
    ] {
        assert!(format!("?{query}").parse::<Plan>().is_err(), "{query}");
    }
}

#[test]
fn later_link_version_is_rejected() {
    assert_eq!(Form::from_link("?v=3&hours=1").unwrap_err().name, "v");
}

#[test]
fn link_redacts_example_key_to_its_length() {
    let link =
        parse_form("key-bytes=acct_1:order_77").to_link("https://example.com/planner.html?old#old");
    assert!(
        link.starts_with("https://example.com/planner.html?v=2&attempt-timeout=0&hours=24&"),
        "{link}"
    );
    assert!(
        link.contains("&key-bytes=15&") && !link.contains("order"),
        "{link}"
    );
}

#[test]
fn article_link_omits_values_that_widget_rejects() {
    for (query, expected) in [
        ("hours=2 days&rate=20/s", "?hours=2+days&rate=20%2Fs"),
        ("hours=614&rate=200", "?rate=200"),
        ("hours=90&rate=40000 a day", "?hours=90"),
    ] {
        assert_eq!(parse_form(query).to_article_link(""), expected);
    }
}
