//! Buttons that enter common values in a field.

use crate::button::Button;
use crate::state::State;
use idempotency_plan::plan::{Form, Parameter};
use leptos::prelude::*;

const TTL_HOURS: &[(&str, &str)] = &[
    ("1 hour", "1"),
    ("24 hours", "24"),
    ("7 days", "168"),
    ("30 days", "720"),
];
/// The sizes of the vendors' example responses, minified.
const RESPONSE_BYTES: &[(&str, &str)] = &[
    ("Minimal", "164"),
    ("Adyen payment", "343"),
    ("Stripe PaymentIntent", "1214"),
    ("Stripe Charge", "3175"),
];

#[component]
pub fn Presets(state: State, parameter: Parameter) -> impl IntoView {
    let presets = match parameter {
        Parameter::Hours => TTL_HOURS,
        Parameter::ResponseBytes => RESPONSE_BYTES,
        _ => return None,
    };
    let current_value = state.derive_value(parameter);
    let buttons = presets.iter().map(|&(label, text)| {
        let preset_value = canonicalize_text(parameter, text);
        let aria_pressed = Memo::new(move |_| {
            let is_pressed = *current_value.read() == preset_value;
            Some(if is_pressed { "true" } else { "false" })
        });
        let on_click = Box::new(move |_| state.edit_parameter(parameter, text));
        view! { <Button label aria_pressed on_click /> }
    });
    Some(view! { <div class="presets">{buttons.collect_view()}</div> })
}

fn canonicalize_text(parameter: Parameter, text: &str) -> String {
    let mut form = Form::default();
    form.set(parameter, text);
    parameter.format_text(form.draft())
}
