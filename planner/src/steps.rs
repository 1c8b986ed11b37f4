//! The numbered setup steps.

use crate::blocks::render_blocks;
use crate::download::render_download_all_button;
use crate::state::State;
use idempotency_plan::report::{Block, Step};
use leptos::prelude::*;

/// Renders the `Block::Steps` among `blocks`, if there is one.
pub fn render_steps(state: State, blocks: &[Block]) -> Option<impl IntoView + use<>> {
    let steps = blocks.iter().find_map(|block| match block {
        Block::Steps(steps) => Some(steps),
        _ => None,
    })?;
    let items = steps.iter().cloned().map(|Step { title, blocks }| {
        view! { <li><h3>{title}</h3> {render_blocks(state, blocks)}</li> }
    });
    Some(view! {
        {render_download_all_button(state)}
        <ol class="steps">{items.collect_view()}</ol>
    })
}
