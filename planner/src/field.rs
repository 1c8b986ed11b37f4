//! The field of one parameter.

use crate::field_layout::{FieldLayout, derive_aria_invalid};
use crate::presets::Presets;
use crate::select::Select;
use crate::senders::SenderSelects;
use crate::state::State;
use crate::text_input::TextInput;
use idempotency_plan::plan::{Control, Form, LibraryChoice, Parameter, is_key};
use idempotency_plan::report::nodes::describe_engine;
use leptos::either::Either;
use leptos::prelude::*;

#[component]
pub fn Field(state: State, parameter: Parameter) -> impl IntoView {
    let error = derive_error(state, parameter);
    let aria_invalid = derive_aria_invalid(error);
    let (range, control) = match parameter.control {
        Control::Text(format_range) => (
            format_range(),
            Either::Left(view! { <TextInput state parameter aria_invalid /> }),
        ),
        Control::Choice(list_choices) => (
            String::new(),
            Either::Right(view! { <Select state parameter choices=list_choices() aria_invalid /> }),
        ),
        Control::Hidden => return None,
    };
    let label = Memo::new(move |_| get_label(parameter, state.form).to_owned());
    let hint = Memo::new(move |_| format_hint(parameter, state.form));
    Some(view! {
        <FieldLayout id=parameter.name label range hint error>
            {control}
            {(parameter == Parameter::Retries).then(|| view! { <SenderSelects state /> })}
            <Presets state parameter />
        </FieldLayout>
    })
}

/// A new error is debounced, because `1,0` is a prefix of `1,000`. A visible error updates at once.
fn derive_error(state: State, parameter: Parameter) -> Memo<String> {
    Memo::new(move |previous: Option<&String>| {
        let error = state.form.read().validation_error(parameter);
        let is_deferred = || previous.is_some_and(String::is_empty) && state.is_typing.get();
        error.filter(|_| !is_deferred()).unwrap_or_default()
    })
}

// Most labels and hints are constant, so they take the signal and read it only if necessary.
fn get_label(parameter: Parameter, form: RwSignal<Form>) -> &'static str {
    match parameter {
        Parameter::ResponseBytes if form.read().draft().record.library == LibraryChoice::None => {
            "Stored value’s size"
        }
        _ => parameter.label,
    }
}

fn format_hint(parameter: Parameter, form: RwSignal<Form>) -> String {
    let specific_hint = match parameter {
        Parameter::KeyBytes if is_key(form.read().text(parameter)) => Some(format!(
            "Counted as a key of {}. Only that number goes in the link.",
            parameter.format_text(form.read().draft())
        )),
        Parameter::Server => describe_engine(&form.read().draft().deployment),
        _ => None,
    };
    specific_hint.unwrap_or_else(|| parameter.hint.to_owned())
}
