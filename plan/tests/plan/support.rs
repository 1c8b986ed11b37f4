//! What the tests of plans share, here and in `tools/calibrate`.

#![allow(
    dead_code,
    unused_imports,
    reason = "each test program uses its own part of this"
)]

#[path = "../../../tests/support/mod.rs"]
mod widget;

pub use widget::{load, seeded};

use idempotency_plan::plan::{Form, Plan};
use idempotency_plan::report::{Block, Report};

/// The form for today's parameters, such as `hours=48&rate=20/s`.
pub fn parse_form(query: &str) -> Form {
    Form::from_link(&format!("?v=2&{query}")).unwrap()
}

pub fn parse_plan(query: &str) -> Plan {
    parse_form(query).plan().unwrap().clone()
}

/// The value of one of a form's results, or the text of one of its listings.
pub fn get_result(form: &Form, id: &str) -> Option<String> {
    Report::new(form).blocks().find_map(|block| match block {
        Block::Figure(figure) if figure.id == id => Some(figure.value.clone()),
        Block::Code(code) if code.id == id => Some(code.text.clone()),
        _ => None,
    })
}

pub fn parse_csv_rows<Row: serde::de::DeserializeOwned>(csv: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// The value and the text of each element in the article that has `attribute`.
pub fn list_article_elements(attribute: &str) -> Vec<(&'static str, &'static str)> {
    let element = |rest: &'static str| {
        let (value, rest) = rest.split_once("\">").unwrap();
        (value, rest.split_once('<').unwrap().0)
    };
    let opening = format!(" {attribute}=\"");
    include_str!("../../../index.html")
        .split(&opening)
        .skip(1)
        .map(element)
        .collect()
}

/// The text of the one element in the article whose `attribute` is `name`.
pub fn get_article_text(attribute: &str, name: &str) -> &'static str {
    list_article_elements(attribute)
        .into_iter()
        .find(|(marked, _)| *marked == name)
        .unwrap()
        .1
}
