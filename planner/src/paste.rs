//! Measures a pasted example response. Only its byte counts leave the text area.

use crate::button::Button;
use crate::field_layout::{FieldLayout, derive_aria_invalid, format_described_by};
use crate::state::State;
use idempotency_calculator::format::{format_bytes, format_count};
use idempotency_calculator::sizing::ResponseBytes;
use idempotency_calculator::ui::text_input::get_inserted_text;
use idempotency_plan::plan::{Form, Parameter};
use leptos::prelude::*;
use web_sys::{Event, HtmlTextAreaElement};

const MAX_BYTES: u32 = ResponseBytes::LIMITS.max;

#[component]
pub fn PasteField(state: State) -> impl IntoView {
    let is_too_long = RwSignal::new(false);
    let measure_text = move |text: String| {
        is_too_long.set(text.len() > MAX_BYTES as usize);
        if !is_too_long.get_untracked() {
            state.update_form(|form| form.paste(&text));
        }
    };
    // Layout of an oversized text would block the page, so it is rejected before insertion.
    let reject_oversized_insertion = move |event: &Event| {
        let textarea: HtmlTextAreaElement = event_target(event);
        let [start, end] = [textarea.selection_start(), textarea.selection_end()]
            .map(|offset| offset.ok().flatten().unwrap_or(0));
        let available_length = MAX_BYTES.saturating_sub(textarea.text_length() - (end - start));
        // The UTF-16 length is checked first, because that does not copy the text.
        if get_inserted_text(event).is_some_and(|text| {
            text.length() > available_length || String::from(text).len() > available_length as usize
        }) {
            event.prevent_default();
            is_too_long.set(true);
        }
    };
    let hint = Memo::new(move |_| format_hint(&state.form.read()));
    let error = Memo::new(move |_| {
        if is_too_long.get() {
            let limit = format_bytes(MAX_BYTES);
            format!("That is over the limit of {limit}, so it was not used.")
        } else {
            String::new()
        }
    });
    let hides_reuse_button = Memo::new(move |_| {
        let form = state.form.read();
        form.example_bytes().is_none() || form.uses_example()
    });
    // Some browsers upload spell-checked text, and store autocomplete values.
    view! {
        <FieldLayout id="paste" label=Memo::new(|_| "Paste a response".into()) hint error>
            <textarea
                id="paste"
                rows="3"
                autocomplete="off"
                spellcheck="false"
                aria-describedby=format_described_by("paste")
                aria-invalid=derive_aria_invalid(error)
                on:paste=move |event| reject_oversized_insertion(&event)
                on:beforeinput=move |event| reject_oversized_insertion(&event)
                on:input=move |event| measure_text(event_target_value(&event))
                on:blur=move |_| is_too_long.set(false)
            />
            <Button
                class="action suggestion"
                label="Use the pasted response again"
                hidden=hides_reuse_button
                on_click=Box::new(move |_| state.update_form(Form::use_example))
            />
        </FieldLayout>
    }
}

fn format_hint(form: &Form) -> String {
    let status = match form.example_bytes() {
        None => "Only the response’s size and kinds of character are counted.".into(),
        Some(_) if !form.uses_example() => "The plan uses the size below instead.".into(),
        Some(pasted_bytes) => {
            let size = Parameter::ResponseBytes.format_text(form.draft());
            match form.draft().record.response.get() < pasted_bytes.into() {
                true => format!(
                    "Counted {size} once minified, from {}.",
                    format_count(pasted_bytes.into(), "byte", "bytes")
                ),
                false => format!("Counted {size}."),
            }
        }
    };
    status + " The text is never stored, sent or put in the link."
}
