//! The text input of a parameter.

use crate::field_layout::format_described_by;
use crate::state::State;
use idempotency_calculator::ui::text_input::{intercept_insertion, replace_line_breaks};
use idempotency_plan::plan::Parameter;
use idempotency_plan::retries::Preset;
use leptos::ev::{Event, KeyboardEvent};
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, HtmlInputElement};

#[component]
pub fn TextInput(
    state: State,
    parameter: Parameter,
    aria_invalid: Memo<Option<&'static str>>,
) -> impl IntoView {
    let name = parameter.name;
    let text = Memo::new(move |_| state.form.read().text(parameter).to_owned());
    let input = NodeRef::<html::Input>::new();
    // The value is written only if it differs, because a write resets the caret and the undo
    // history.
    Effect::new(move || {
        let text = text.read();
        if let Some(input) = input.get().filter(|input| input.value() != *text) {
            input.set_value(&replace_line_breaks(&text));
        }
    });
    let on_insertion = move |event: &Event| {
        let input = event_target(event);
        if intercept_insertion(&input, event) {
            state.edit_parameter(parameter, &input.value());
        }
    };
    let on_keydown = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            // During IME composition, these keys belong to the input method.
            _ if event.is_composing() => return,
            "Enter" => {
                if parameter == Parameter::Retries {
                    insert_separator(&event_target(&event));
                }
                return state.is_typing.set(false);
            }
            "ArrowUp" => 1,
            "ArrowDown" => -1,
            _ => return,
        };
        let form = state.form.read_untracked();
        let step = if event.shift_key() { 10 * step } else { step };
        if let Some(next) = step_number(form.text(parameter), step)
            && form.validation_error(parameter).is_none()
            && parameter != Parameter::Retries
        {
            event.prevent_default();
            if form.accepts(parameter, &next) {
                drop(form);
                state.edit_parameter(parameter, &next);
            }
        }
    };
    view! {
        <input
            id=name
            type="text"
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            aria-describedby=format_described_by(name)
            aria-invalid=aria_invalid
            value=replace_line_breaks(&text.read_untracked())
            node_ref=input
            on:input=move |event| state.edit_parameter(parameter, &event_target_value(&event))
            on:paste=move |event| on_insertion(&event)
            on:beforeinput=move |event| on_insertion(&event)
            on:keydown=on_keydown
            on:blur=move |_| state.is_typing.set(false)
        />
    }
}

/// Inserts a comma if the caret is at the end of a wait, so that Enter separates waits.
fn insert_separator(input: &HtmlInputElement) {
    let (text, caret) = (input.value(), input.selection_start().ok().flatten());
    let is_part_of_wait = |index: u32| {
        let code_unit = text.encode_utf16().nth(index as usize);
        code_unit.is_some_and(|unit| {
            !b",; \t"
                .iter()
                .any(|&separator| unit == u16::from(separator))
        })
    };
    if caret == input.selection_end().ok().flatten()
        && caret
            .is_some_and(|index| index > 0 && is_part_of_wait(index - 1) && !is_part_of_wait(index))
        && Preset::from_name(&text).is_none()
    {
        // `execCommand` is the only way to insert text that preserves the undo history.
        let document: HtmlDocument = document().unchecked_into();
        _ = document.exec_command_with_show_ui_and_value("insertText", false, ", ");
    }
}

/// Adds `step` to the integer that `text` starts with: `400/s` becomes `401/s`.
fn step_number(text: &str, step: i64) -> Option<String> {
    let unit =
        text.trim_start_matches(|character: char| character.is_ascii_digit() || character == ',');
    let number = &text[..text.len() - unit.len()];
    let is_whole = number.split(',').skip(1).all(|group| group.len() == 3);
    let number: u64 = number.replace(',', "").parse().ok()?;
    (is_whole
        && !unit.contains(|character: char| character.is_ascii_digit() || !character.is_ascii()))
    .then(|| format!("{}{unit}", number.saturating_add_signed(step)))
}
