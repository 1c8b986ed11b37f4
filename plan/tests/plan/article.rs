//! Checks the article's figures against the model, for the key and the record that it prints.

use crate::support::{get_article_text, list_article_elements, load, parse_plan};
use idempotency_calculator::format::{
    format_bytes_rounded_up, format_megabytes, format_with_separators,
};
use idempotency_calculator::formula::Estimate;
use idempotency_calculator::sizing::Store;
use idempotency_plan::plan::Plan;
use idempotency_plan::retries::Retries;

/// The response in the article's own command.
fn read_printed_response() -> &'static str {
    get_article_text("data-command", "store")
        .split_once("'201 ")
        .unwrap()
        .1
        .trim_end_matches('\'')
}

fn build_article_plan(server: &str) -> Plan {
    parse_plan(&format!(
        "library=article&response-bytes={}&server={server}",
        read_printed_response().len()
    ))
}

fn compute_figure(expression: &str) -> String {
    let default_estimate = Estimate::default();
    let parse_number = |text: &str| text.parse().unwrap();
    let parse_retries = |typed| Retries::parse(typed).unwrap().unwrap();
    match expression.split(' ').collect::<Vec<_>>()[..] {
        ["keys", hours, rate] => {
            format_with_separators(load(parse_number(hours), parse_number(rate)).keys())
        }
        ["memory", hours, rate] => {
            format_megabytes(load(parse_number(hours), parse_number(rate)).bytes())
        }
        ["used", "redis-7.4"] => format_megabytes(Store::default().used(default_estimate.keys())),
        ["widget-per-key"] => format_with_separators(
            Store::default().used(default_estimate.keys()) / default_estimate.keys(),
        ),
        ["widget-key-bytes"] => format_with_separators(Store::default().key.get()),
        ["widget-value-bytes"] => format_with_separators(Store::default().response.get()),
        ["key-bytes"] => {
            format_with_separators(build_article_plan("redis-7.4").footprint().key_bytes)
        }
        ["value-bytes"] => {
            format_with_separators(build_article_plan("redis-7.4").footprint().value_bytes)
        }
        ["maxmemory", server] => {
            format_bytes_rounded_up(build_article_plan(server).provision().maxmemory())
        }
        ["per-key", server] => format!(
            "{:.0}",
            build_article_plan(server).provision().used as f64 / default_estimate.keys() as f64
        ),
        ["share-held", server] => {
            format!(
                "{:.0}%",
                100.0 * build_article_plan(server).count_keys_held(default_estimate.bytes()) as f64
                    / default_estimate.keys() as f64
            )
        }
        ["safe-hours", preset] => format_with_separators(parse_retries(preset).safe_hours()),
        ["unprotected", seconds, waits] => {
            (parse_retries(waits).count_protected(parse_number(seconds) * 1000) + 1).to_string()
        }
        _ => panic!("no such figure: {expression}"),
    }
}

#[test]
fn article_figures_match_the_model() {
    let figures = list_article_elements("data-figure");
    assert!(figures.len() >= 18);
    for (expression, printed) in figures {
        assert_eq!(printed, compute_figure(expression), "{expression}");
    }
}

#[test]
fn planner_link_has_the_printed_response_size() {
    let link = format!(
        "library=article&amp;response-bytes={}\"",
        read_printed_response().len()
    );
    assert!(include_str!("../../../index.html").contains(&link));
}
