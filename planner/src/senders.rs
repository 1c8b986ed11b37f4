//! The drop-down lists of senders with a published retry schedule.

use crate::field_layout::format_described_by;
use crate::state::State;
use idempotency_plan::plan::Parameter;
use idempotency_plan::retries::{PRESETS, SenderKind};
use leptos::prelude::*;

const GROUPS: [(&str, SenderKind); 3] = [
    ("Webhooks", SenderKind::Webhooks),
    ("Queues", SenderKind::Queues),
    ("Jobs", SenderKind::Jobs),
];

/// One list for each sender of the form, and an empty list that adds another.
#[component]
pub fn SenderSelects(state: State) -> impl IntoView {
    // Leptos rebuilds the list in place, so the focused element survives a change of length.
    let sender_count = Memo::new(move |_| state.form.read().senders().len());
    let render_selects = move || {
        (0..=sender_count.get())
            .map(|index| view! { <SenderSelect state index /> })
            .collect_view()
    };
    view! { <div class="senders">{render_selects}</div> }
}

#[component]
fn SenderSelect(state: State, index: usize) -> impl IntoView {
    let selected_id = Memo::new(move |_| {
        let senders = state.form.read().senders();
        senders.get(index).map_or("", |sender| sender.id).to_owned()
    });
    let empty_label = Memo::new(move |_| {
        match (selected_id.read().is_empty(), index) {
            (true, 0) => "Pick a sender",
            (true, _) => "Add another sender",
            (false, _) => "Remove this sender",
        }
        .to_owned()
    });
    view! {
        <select
            id=(index == 0).then_some("sender")
            aria-label=format!("Sender {}", index + 1)
            aria-describedby=format_described_by(Parameter::Retries.name)
            prop:value=selected_id
            on:change=move |event| {
                state.update_form(|form| form.set_sender(index, &event_target_value(&event)));
                state.is_typing.set(false);
            }
        >
            <option value="">{empty_label}</option>
            {GROUPS.into_iter().map(render_option_group).collect_view()}
        </select>
    }
}

fn render_option_group((label, kind): (&'static str, SenderKind)) -> impl IntoView {
    let options = PRESETS
        .iter()
        .filter(|preset| preset.kind == kind)
        .map(|preset| view! { <option value=preset.id>{preset.name}</option> });
    view! { <optgroup label=label>{options.collect_view()}</optgroup> }
}
