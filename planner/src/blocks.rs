//! Renders a report's blocks as HTML.

use crate::button::Button;
use crate::focus::focus_enclosing_section;
use crate::hosts::HostTable;
use crate::listing::render_listing;
use crate::state::State;
use idempotency_plan::report::{Block, Figure, Row, Severity, Verdict};
use leptos::either::EitherOf7;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

#[component]
pub fn Blocks(state: State, blocks: Memo<Vec<Block>>) -> impl IntoView {
    // Leptos rebuilds the list in place, so a block keeps its elements when its text changes.
    move || render_blocks(state, blocks.get())
}

pub fn render_blocks(state: State, blocks: Vec<Block>) -> Vec<impl IntoView> {
    blocks
        .into_iter()
        .filter_map(|block| render_block(state, block))
        .collect()
}

/// Returns `None` for `Block::Steps`, which `steps.rs` renders.
fn render_block(state: State, block: Block) -> Option<impl IntoView> {
    Some(match block {
        Block::Verdict(Verdict {
            severity,
            headline,
            reason,
        }) => {
            let lead = Some((severity, headline));
            EitherOf7::A(render_paragraph("verdict", lead, &format!(" {reason}")))
        }
        Block::Text(text) => EitherOf7::A(render_paragraph("text", None, &text)),
        Block::Note(text) => EitherOf7::A(render_paragraph("note", None, &text)),
        Block::Figure(Figure {
            id,
            label,
            value,
            text,
        }) => EitherOf7::B(view! {
            <p class="figure">{label} <data id=id value=value>{text}</data></p>
        }),
        Block::Table(caption, rows) => EitherOf7::C(view! {
            <table>
                <caption>{caption}</caption>
                <tbody>{rows.into_iter().map(render_row).collect_view()}</tbody>
            </table>
        }),
        Block::Hosts(rows) => EitherOf7::D(view! { <HostTable state rows /> }),
        Block::Code(code) => EitherOf7::E(render_listing(state, code)),
        Block::Source(title, url) => EitherOf7::F(view! {
            <p class="note source">"Source: " <a href=url>{title}</a></p>
        }),
        Block::Suggestion {
            label,
            parameter,
            text,
        } => {
            let on_click = Box::new(move |event: MouseEvent| {
                focus_enclosing_section(&event);
                state.edit_parameter(parameter, &text);
            });
            EitherOf7::G(view! { <Button class="action suggestion" label on_click /> })
        }
        Block::Steps(_) => return None,
    })
}

/// The value of the `data-severity` attribute.
pub fn format_severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Good => "good",
        Severity::Caution => "caution",
        Severity::Bad => "bad",
    }
}

/// `verdict` is the severity and the headline that precede `text`, if any.
fn render_paragraph(
    class: &'static str,
    verdict: Option<(Severity, &'static str)>,
    text: &str,
) -> impl IntoView + use<> {
    let (severity, headline) = verdict.unzip();
    view! {
        <p class=class data-severity=severity.map(format_severity)>
            <strong>{headline.unwrap_or_default()}</strong>
            {render_inline_code(text)}
        </p>
    }
}

/// Renders `text`, with each span between backticks as `<code>`.
pub fn render_inline_code(text: &str) -> impl IntoView + use<> {
    let spans: Vec<_> = text.split('`').collect();
    let render_pair = |pair: &[&str]| {
        let code = pair
            .get(1)
            .map(|&code| view! { <code>{code.to_owned()}</code> });
        (pair[0].to_owned(), code)
    };
    spans.chunks(2).map(render_pair).collect_view()
}

fn render_row(Row { label, note, value }: Row) -> impl IntoView {
    view! {
        <tr>
            <th scope="row">{label} <small>{render_inline_code(&note)}</small></th>
            <td>{value}</td>
        </tr>
    }
}
