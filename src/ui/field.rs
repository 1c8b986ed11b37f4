//! A labelled text field with its range, presets, hint and error message.

use super::binding::{
    Binding, DerivedText, bind_attribute, bind_effect, bind_listener, bind_text, derive_text,
};
use super::debounce::{Debounced, debounce};
use super::effect::get_text_or_empty;
use super::text_input::{intercept_insertion, replace_line_breaks};
use crate::format::{format_plain, text};
use crate::formula::{Hours, Rate};
use crate::input::Limits;
use leptos::prelude::*;
use std::sync::Arc;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlInputElement, KeyboardEvent};

/// A field's static configuration.
pub struct FieldSpec {
    /// The input's `id` and `part`.
    pub id: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    /// Each button's label, and the text that it enters.
    pub presets: &'static [(&'static str, &'static str)],
    pub limits: &'static Limits,
}

pub const HOURS: FieldSpec = FieldSpec {
    id: "hours",
    label: "Retry window (hours)",
    hint: "",
    presets: &[
        ("1 h", "1"),
        ("24 h", "24"),
        ("48 h", "48"),
        ("7 days", "168"),
    ],
    limits: &Hours::LIMITS,
};

pub const RATE: FieldSpec = FieldSpec {
    id: "rate",
    label: "Unique keys per minute",
    hint: "The most requests a minute that carry a new key. Retries reuse theirs.",
    presets: &[],
    limits: &Rate::LIMITS,
};

/// Receives the user's new text, and must store it in the field's signal.
pub type EditHandler = Arc<dyn Fn(String) + Send + Sync>;

#[component]
pub fn Field(
    spec: &'static FieldSpec,
    input_text: ArcRwSignal<String>,
    on_edit: EditHandler,
) -> impl IntoView {
    let state = Arc::new(State {
        spec,
        input_text,
        on_edit,
        is_error_deferred: ArcRwSignal::new(false),
    });
    let id = |suffix: &str| text!(spec.id, suffix);
    let presets: Vec<_> = spec
        .presets
        .iter()
        .map(|preset| render_preset(&state, preset))
        .collect();
    let effect_state = state.clone();

    view! {
        <div class="field">
            <div class="caption">
                <label for=spec.id>{spec.label}</label>
                <span id=id("-range")>{spec.limits.format_range()}</span>
            </div>
            <input
                id=spec.id
                part=spec.id
                type="text"
                inputmode="numeric"
                autocomplete="off"
                spellcheck="false"
                aria-describedby=text!(spec.id, "-error ", spec.id, "-range ", spec.id, "-hint")
                {..bind_attribute("aria-invalid", state.derive_text(State::aria_invalid))}
                {..bind_effect(Arc::new(move |input| effect_state.sync_input(input)))}
                {..state.bind_handler("beforeinput", State::handle_insertion)}
                {..state.bind_handler("input", State::handle_input)}
                {..state.bind_handler("keydown", State::handle_keydown)}
                {..state.bind_handler("keypress", |_, event| stop_typing_propagation(event.unchecked_ref()))}
                {..state.bind_handler("keyup", |_, event| stop_typing_propagation(event.unchecked_ref()))}
                {..state.bind_handler("paste", State::handle_paste)}
                {..state.bind_handler("blur", |state, _| state.is_error_deferred.set(false))}
            />
            <div class="presets">{presets}</div>
            <p class="hint" id=id("-hint")>{spec.hint}</p>
            <p class="error" part="error" id=id("-error") aria-live="polite" {..bind_text(state.derive_text(State::error_message))} />
        </div>
    }
}

fn render_preset(
    state: &Arc<State>,
    &(label, value): &(&'static str, &'static str),
) -> impl IntoView + use<> {
    let (derive_state, click_state) = (state.clone(), state.clone());
    let aria_pressed = derive_text(move || {
        let current = derive_state.step_value(0);
        if current.as_deref() == Some(value) {
            "true"
        } else {
            "false"
        }
        .into()
    });
    let on_click = bind_listener(
        "click",
        Arc::new(move |_| (click_state.on_edit)(value.into())),
    );
    view! {
        <button type="button" {..bind_attribute("aria-pressed", aria_pressed)} {..on_click}>{label}</button>
    }
}

struct State {
    spec: &'static FieldSpec,
    input_text: ArcRwSignal<String>,
    on_edit: EditHandler,
    /// Hides the error until the debounce fires, because `1,0` is a prefix of `1,000`.
    is_error_deferred: ArcRwSignal<bool>,
}

impl State {
    fn derive_text(self: &Arc<Self>, value: fn(&Self) -> String) -> DerivedText {
        let state = self.clone();
        derive_text(move || value(&state))
    }

    fn bind_handler(
        self: &Arc<Self>,
        event: &'static str,
        handler: fn(&Arc<Self>, Event),
    ) -> Binding {
        let state = self.clone();
        bind_listener(event, Arc::new(move |event| handler(&state, event)))
    }

    fn error_message(&self) -> String {
        if self.is_error_deferred.get() {
            return String::new();
        }
        let error = self
            .spec
            .limits
            .validation_error(&get_text_or_empty(&self.input_text));
        error.unwrap_or_default()
    }

    /// Formats the current value plus `step`, clamped to the limits. `None` if the text is invalid.
    fn step_value(&self, step: i32) -> Option<String> {
        let Limits { min, max, .. } = *self.spec.limits;
        let value = self
            .spec
            .limits
            .parse(&get_text_or_empty(&self.input_text))
            .ok()?;
        Some(format_plain(
            value.saturating_add_signed(step).max(min).min(max).into(),
        ))
    }

    fn aria_invalid(&self) -> String {
        if self.error_message().is_empty() {
            ""
        } else {
            "true"
        }
        .into()
    }

    /// Writes `input_text` to `input` only if they differ, because a write moves the caret.
    fn sync_input(&self, input: &Element) {
        let (input, input_text) = (
            input.unchecked_ref::<HtmlInputElement>(),
            get_text_or_empty(&self.input_text),
        );
        if input.value() != input_text {
            input.set_value(&replace_line_breaks(&input_text));
            self.is_error_deferred.set(false);
        }
    }

    fn handle_paste(self: &Arc<Self>, event: Event) {
        event.stop_propagation();
        self.handle_insertion(event);
    }

    fn handle_insertion(self: &Arc<Self>, event: Event) {
        if let Some(input) = get_target_input(&event)
            && intercept_insertion(&input, &event)
        {
            self.is_error_deferred.set(false);
            (self.on_edit)(input.value());
        }
    }

    fn handle_input(self: &Arc<Self>, event: Event) {
        // A visible error stays visible until the text is valid.
        if !self.is_error_deferred.get() && self.error_message().is_empty() {
            self.is_error_deferred.set(true);
        }
        debounce(self.clone());
        if let Some(input) = get_target_input(&event) {
            (self.on_edit)(input.value());
        }
    }

    fn handle_keydown(self: &Arc<Self>, event: Event) {
        let event: KeyboardEvent = event.unchecked_into();
        stop_typing_propagation(&event);
        // During IME composition, these keys belong to the input method.
        if event.is_composing() {
            return;
        }
        let step = match event.key().as_str() {
            "Enter" => return self.is_error_deferred.set(false),
            "ArrowUp" => 1,
            "ArrowDown" => -1,
            _ => return,
        };
        let step = if event.shift_key() { step * 10 } else { step };
        if let Some(next) = self.step_value(step) {
            event.prevent_default();
            (self.on_edit)(next);
        }
    }
}

impl Debounced for State {
    fn run_debounced(&self) {
        self.is_error_deferred.set(false);
    }
}

fn get_target_input(event: &Event) -> Option<HtmlInputElement> {
    event.target().map(JsCast::unchecked_into)
}

/// Keyboard events are retargeted to the shadow host, so the host page's shortcuts would fire while
/// the user types. Tab, Escape and command keys still propagate, for dialogs and menus.
fn stop_typing_propagation(event: &KeyboardEvent) {
    // Windows reports AltGr, which types characters, as Ctrl with Alt.
    let is_shortcut = event.meta_key() || event.ctrl_key() && !event.alt_key();
    if !is_shortcut && !matches!(event.key().as_str(), "Tab" | "Escape") {
        event.stop_propagation();
    }
}
