//! The planner's components, which edit a [`Form`] and render [`idempotency_plan::report`].

mod answer;
mod article;
mod blocks;
mod button;
mod clipboard;
mod diagram;
mod download;
mod field;
mod field_layout;
mod fieldsets;
mod files;
mod focus;
mod hosts;
mod listing;
mod memory_bar;
mod memory_chart;
mod paste;
mod presets;
mod sections;
mod select;
mod senders;
mod state;
mod steps;
mod text_input;
mod timeline;
mod url_sync;

use answer::Answer;
use fieldsets::PrintedInputs;
use idempotency_plan::plan::Form;
use idempotency_plan::report::SECTIONS;
use leptos::prelude::*;
use sections::{SectionGroup, SectionState};
use state::State;

/// The planner, synchronised with the page's URL.
#[component]
pub fn PlannerPage() -> impl IntoView {
    url_sync::bind_form_to_url()
        .map(|form| view! { <Planner form page_url=url_sync::get_page_url() /> })
}

/// The fields with their results, the answer, and the setup instructions.
#[component]
pub fn Planner(
    /// The user's input.
    form: RwSignal<Form>,
    /// The base URL of links to a plan.
    page_url: String,
) -> impl IntoView {
    let state = State::new(form, page_url);
    window_event_listener_untyped("beforeprint", move |_| _ = state.load_files());
    let sections: Vec<_> = SECTIONS
        .iter()
        .map(|section| SectionState::new(state, section))
        .collect();
    let summaries = sections.iter().map(|section| section.summary).collect();
    let mut groups = sections
        .chunk_by(|left, right| left.section.beside == right.section.beside)
        .map(|group| view! { <SectionGroup state sections=group.to_vec() /> })
        .collect_view();
    let last_group = groups.pop();
    view! {
        <main id="planner">
            <div class="groups">{groups}</div>
            <Answer state summaries />
            <PrintedInputs state />
            <div class="details">{last_group}</div>
        </main>
    }
}
