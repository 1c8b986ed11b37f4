//! The sections of a report, in the order of the page, the Markdown and the terminal.

use super::{Block, budget, comparison, failures, fit, library};
use super::{limits, memory, nodes, record, retries, setup};
use crate::plan::{Form, Plan, Topic};
use idempotency_calculator::units::SECOND_MS;

/// The title of the part that opens a report.
pub const ANSWER: &str = "The answer";

/// The topics that the memory figures do not depend on.
const TOPICS_INDEPENDENT_OF_MEMORY: &[Topic] = &[Topic::Retries, Topic::Budget];

/// Builds one section's blocks from `form`.
pub type BlockBuilder = fn(&Form) -> Vec<Block>;

/// A part of a report. It has no blocks while an input that it needs is invalid or missing.
pub struct Section {
    /// Its heading.
    pub title: &'static str,
    /// The inputs that the page shows it beside.
    pub beside: Option<Topic>,
    /// The blocks that it adds to the answer. Every caution and every bad verdict belongs here.
    pub summary: &'static [BlockBuilder],
    /// The blocks under its own title.
    pub details: &'static [BlockBuilder],
}

/// Every section, in order.
pub static SECTIONS: &[Section] = &[
    Section {
        title: "Retries",
        beside: Some(Topic::Retries),
        summary: &[retries::build_summary],
        details: &[retries::build_details],
    },
    Section {
        title: "Keys",
        beside: Some(Topic::Rate),
        summary: &[build_ttl_figure, memory::build_key_counts, |form| {
            build_if_sizable(form, limits::build_summary)
        }],
        details: &[],
    },
    Section {
        title: "Your library",
        beside: Some(Topic::Response),
        summary: &[
            |form| build_if_sizable(form, record::build_summary),
            library::build_summary,
        ],
        details: &[],
    },
    Section {
        title: "Memory",
        beside: Some(Topic::Response),
        summary: &[
            |form| build_if_sizable(form, memory::build_summary),
            |form| build_if_sizable(form, budget::check_headroom),
        ],
        details: &[|form| build_if_sizable(form, memory::build_details)],
    },
    Section {
        title: "What to order",
        beside: Some(Topic::Host),
        summary: &[|form| build_if_sizable(form, nodes::build_summary)],
        details: &[|form| build_if_sizable(form, nodes::build_details)],
    },
    Section {
        title: "Hosts compared",
        beside: None,
        summary: &[],
        details: &[|form| build_if_sizable(form, comparison::build_details)],
    },
    Section {
        title: "What fits",
        beside: Some(Topic::Budget),
        summary: &[build_budget_summary, fit::build_summary],
        details: &[],
    },
    Section {
        title: "Failures",
        beside: None,
        summary: &[|form| build_if_sizable(form, failures::build_summary)],
        details: &[|form| build_if_sizable(form, failures::build_details)],
    },
    Section {
        title: "Set up",
        beside: None,
        summary: &[],
        details: &[setup::build_details],
    },
];

fn build_ttl_figure(form: &Form) -> Vec<Block> {
    let ttl = form.draft().traffic.ttl;
    let seconds = ttl.millis().div_ceil(SECOND_MS);
    let figure = Block::figure("ttl-seconds", "TTL", seconds, ttl.to_string());
    Vec::from_iter(form.is_valid(&[Topic::Ttl]).then_some(figure))
}

/// The verdict on the budget, which the retries do not bear on.
fn build_budget_summary(form: &Form) -> Vec<Block> {
    match form.is_valid_except(&[Topic::Retries]) {
        true => budget::build_summary(form.draft()),
        false => Vec::new(),
    }
}

/// The form's plan, if all that its memory depends on can be read.
pub fn get_sizable_plan(form: &Form) -> Option<&Plan> {
    form.is_valid_except(TOPICS_INDEPENDENT_OF_MEMORY)
        .then(|| form.draft())
}

fn build_if_sizable(form: &Form, blocks: fn(&Plan) -> Vec<Block>) -> Vec<Block> {
    get_sizable_plan(form).map(blocks).unwrap_or_default()
}
