//! The drop-down list of a parameter with fixed choices.

use crate::field_layout::format_described_by;
use crate::state::State;
use idempotency_calculator::sizing::Server;
use idempotency_plan::plan::{Deployment, EffectiveDeployment, Form, Parameter};
use leptos::prelude::*;

#[component]
pub fn Select(
    state: State,
    parameter: Parameter,
    /// The value and the label of each option.
    choices: Vec<(&'static str, &'static str)>,
    aria_invalid: Memo<Option<&'static str>>,
) -> impl IntoView {
    let options = choices.into_iter().map(|(value, label)| {
        let is_disabled = Memo::new(move |_| {
            parameter == Parameter::Server && !is_server_offered(&state.form.read(), value)
        });
        view! { <option value=value disabled=is_disabled>{label}</option> }
    });
    view! {
        <select
            id=parameter.name
            aria-describedby=format_described_by(parameter.name)
            aria-invalid=aria_invalid
            prop:value=state.derive_value(parameter)
            on:change=move |event| {
                state.edit_parameter(parameter, &event_target_value(&event));
                state.is_typing.set(false);
            }
        >
            {options.collect_view()}
        </select>
    }
}

/// Whether the selected host runs the server `id`.
fn is_server_offered(form: &Form, id: &str) -> bool {
    Server::from_id(id).is_some_and(|server| {
        let requested = Deployment {
            server,
            ..form.draft().deployment
        };
        EffectiveDeployment::from(requested).server.id == id
    })
}
