//! The report's sections, each beside the fieldset that it depends on.

use crate::blocks::Blocks;
use crate::diagram::Diagram;
use crate::fieldsets::Fieldset;
use crate::memory_bar::render_memory_bar;
use crate::memory_chart::build_memory_chart;
use crate::state::State;
use crate::steps::render_steps;
use crate::timeline::build_timeline;
use idempotency_plan::plan::Topic;
use idempotency_plan::report::{Block, Row, Section, get_sizable_plan, memory};
use leptos::either::Either;
use leptos::prelude::*;

/// A section with its summary blocks, which the answer also reads.
#[derive(Clone, Copy)]
pub struct SectionState {
    pub section: &'static Section,
    pub summary: Memo<Vec<Block>>,
}

impl SectionState {
    pub fn new(state: State, section: &'static Section) -> Self {
        let summary = state.derive_blocks(section.summary);
        Self { section, summary }
    }
}

/// Consecutive sections that belong to the same fieldset, or to none.
#[component]
pub fn SectionGroup(state: State, sections: Vec<SectionState>) -> impl IntoView {
    let topic = sections[0].section.beside;
    let results = sections
        .into_iter()
        .map(|SectionState { section, summary }| view! { <Results state section summary /> });
    view! {
        <div class="group">
            {topic.map(|topic| view! { <Fieldset state topic /> })}
            <div class="results">{results.collect_view()}</div>
        </div>
    }
}

#[component]
fn Results(state: State, section: &'static Section, summary: Memo<Vec<Block>>) -> impl IntoView {
    let details = state.derive_blocks(section.details);
    let render_figures = move || {
        let form = state.form.read();
        let diagram = match section.beside {
            Some(Topic::Retries) => build_timeline(&form),
            Some(Topic::Rate) => build_memory_chart(&form),
            _ => None,
        };
        let memory_bar = get_sizable_plan(&form)
            .filter(|_| summary.read().iter().any(is_maxmemory))
            .map(|plan| render_memory_bar(&memory::list_parts(plan)));
        (diagram.map(Diagram::render_figure), memory_bar)
    };
    // The details of the retries hold the TTL to choose. All others only explain the answer.
    let details_view = if section.beside == Some(Topic::Retries) {
        Either::Left(view! { <Blocks state blocks=details /> })
    } else {
        let title = Memo::new(move |_| get_details_title(&details.read()).to_owned());
        Either::Right(view! {
            <details class="explanation" hidden=Memo::new(move |_| title.read().is_empty())>
                <summary>{title}</summary>
                <Blocks state blocks=details />
            </details>
        })
    };
    view! {
        <section tabindex="-1">
            <h2>{section.title}</h2>
            <Blocks state blocks=Memo::new(move |_| tabulate_figures(summary.get())) />
            {render_figures}
            {details_view}
            {move || render_steps(state, &details.read())}
        </section>
    }
}

/// Names a disclosure after the first table in `blocks`. Empty if there is nothing to disclose.
fn get_details_title(blocks: &[Block]) -> &'static str {
    let table_title = blocks.iter().find_map(|block| match block {
        Block::Table(caption, _) => Some(*caption),
        Block::Hosts(_) => Some("This plan on every host"),
        _ => None,
    });
    match blocks {
        [] | [Block::Steps(_)] => "",
        _ => table_title.unwrap_or("Details"),
    }
}

fn is_maxmemory(block: &Block) -> bool {
    matches!(block, Block::Figure(figure) if figure.id == "maxmemory-bytes")
}

/// Collects the figures of `summary` in a table, because the answer owns their element ids.
fn tabulate_figures(summary: Vec<Block>) -> Vec<Block> {
    let (mut blocks, mut rows) = (Vec::new(), Vec::new());
    for block in summary {
        match block {
            Block::Figure(figure) => rows.push(Row::new(figure.label, "", figure.text)),
            Block::Table(..) => {}
            _ => blocks.push(block),
        }
    }
    if !rows.is_empty() {
        blocks.insert(0, Block::Table("", rows));
    }
    blocks
}
