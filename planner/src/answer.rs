//! The answer: a sticky sidebar on a wide screen, and a section with a fixed bar on a narrow one.

use crate::blocks::{Blocks, format_severity};
use crate::button::Button;
use crate::clipboard::render_copy_button;
use crate::focus::jump_to_element;
use crate::state::State;
use idempotency_plan::plan::LibraryChoice;
use idempotency_plan::report::{ANSWER, Block, Severity, build_overall_verdict, get_sizable_plan};
use leptos::prelude::*;
use std::sync::Arc;

#[component]
pub fn Answer(
    state: State,
    /// The summary blocks of each section.
    summaries: Vec<Memo<Vec<Block>>>,
) -> impl IntoView {
    let blocks = Memo::new(move |_| {
        let mut blocks: Vec<_> = summaries.iter().flat_map(Memo::get).collect();
        let verdict = build_overall_verdict(&state.form.read(), &blocks);
        // The other blocks are rendered beside their fields.
        blocks.retain(Block::is_result);
        blocks.insert(0, Block::Verdict(verdict));
        blocks
    });
    let severity = Memo::new(move |_| match blocks.read().first() {
        Some(Block::Verdict(verdict)) => Some(format_severity(verdict.severity)),
        _ => None,
    });
    let is_passing = Memo::new(move |_| severity.get() == Some(format_severity(Severity::Good)));
    let jump_to_problem = Box::new(move |_| {
        let has_invalid_field = state.form.read().invalid_parameters().next().is_some();
        if has_invalid_field {
            jump_to_element("[aria-invalid]");
        } else if let Some(severity) = severity.get() {
            jump_to_element(&format!(".group section:has([data-severity={severity}])"));
        }
    });
    let bar_text = Memo::new(move |_| {
        let blocks = blocks.read();
        let primary_result = blocks.iter().rfind(|block| is_primary_result(block));
        summarize_blocks(blocks.first().into_iter().chain(primary_result), "\n")
    });
    // Debounced, so that a screen reader does not announce every keystroke.
    let announcement =
        Memo::new(
            move |previous: Option<&String>| match (state.is_typing.get(), previous) {
                (false, Some(_)) => summarize_blocks(blocks.read_untracked().iter(), " "),
                _ => previous.cloned().unwrap_or_default(),
            },
        );
    let render_share_buttons = move || {
        let get_link = Arc::new(move || Some(state.format_link()));
        let get_markdown = Arc::new(move || state.render_markdown());
        (
            render_copy_button(state, "Copy link", "Copy link".into(), get_link),
            render_copy_button(
                state,
                "Copy as Markdown",
                "Copy as Markdown".into(),
                get_markdown,
            ),
        )
    };
    // The jumps are buttons rather than anchors, because the URL fragment may hold the plan.
    view! {
        <section id="summary" aria-labelledby="summary-title" tabindex="-1">
            <header>
                <h2 id="summary-title">{ANSWER}</h2>
                <Button class="jump" label="Show the problem" hidden=is_passing on_click=jump_to_problem />
                <Button class="jump" label="Setup" on_click=Box::new(|_| jump_to_element("section:has(.steps)")) />
            </header>
            <Blocks state blocks />
            <MeasureButton state />
            <div class="share">{render_share_buttons}</div>
            <p class="visually-hidden" role="status">{announcement}</p>
        </section>
        <button
            type="button"
            class="answer-bar"
            data-severity=severity
            on:click=|_| jump_to_element("#summary")
        >
            <span>{bar_text}</span>
            <u>"See the answer"</u>
        </button>
    }
}

/// Jumps to the measurement guide, while the memory figures are a ceiling.
#[component]
fn MeasureButton(state: State) -> impl IntoView {
    let is_hidden = Memo::new(move |_| {
        !get_sizable_plan(&state.form.read()).is_some_and(|plan| {
            plan.record.library == LibraryChoice::Unknown && plan.record.measured.is_none()
        })
    });
    let on_click = Box::new(|_| jump_to_element("#measure"));
    view! { <Button class="jump measure" label="How to measure your library" hidden=is_hidden on_click /> }
}

/// Whether `block` is the node type to order, or the `maxmemory` to set.
fn is_primary_result(block: &Block) -> bool {
    matches!(block, Block::Figure(figure) if matches!(figure.id, "node" | "maxmemory-bytes"))
}

/// Joins the verdict headlines and the figures of `blocks` with `separator`.
fn summarize_blocks<'a>(blocks: impl Iterator<Item = &'a Block>, separator: &str) -> String {
    let sentences = blocks.filter_map(|block| match block {
        Block::Verdict(verdict) => Some(verdict.headline.to_owned()),
        Block::Figure(figure) => Some(format!("{}: {}.", figure.label, figure.text)),
        _ => None,
    });
    sentences.collect::<Vec<_>>().join(separator)
}
