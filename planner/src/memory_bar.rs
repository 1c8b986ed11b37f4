//! A stacked bar of the parts of one node's `maxmemory`.

use idempotency_calculator::format::format_bytes;
use idempotency_plan::report::memory::MemoryPart;
use leptos::prelude::*;

pub fn render_memory_bar(parts: &[MemoryPart]) -> impl IntoView + use<> {
    let total_bytes: u128 = parts.iter().map(|part| part.bytes).sum();
    let segments = parts.iter().map(|part| {
        view! { <span style=format!("flex-grow: {}", part.bytes * 10_000 / total_bytes) /> }
    });
    let legend = parts.iter().map(|part| {
        view! { <li>{part.label} " " <b>{format_bytes(part.bytes)}</b></li> }
    });
    view! {
        <figure class="memory-bar">
            <div role="img" aria-label="One node’s memory as a stacked bar; the legend gives the figures">
                {segments.collect_view()}
            </div>
            <figcaption><ul>{legend.collect_view()}</ul></figcaption>
        </figure>
    }
}
