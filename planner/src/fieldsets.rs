//! The fieldsets, each with its main fields and a disclosure for its advanced fields.

use crate::field::Field;
use crate::paste::PasteField;
use crate::state::State;
use idempotency_plan::plan::{Form, Parameter, Plan, Topic};
use idempotency_plan::report;
use leptos::prelude::*;

struct FieldsetSpec {
    legend: &'static str,
    topics: &'static [Topic],
    /// The title and the topic of the disclosure.
    advanced: Option<(&'static str, Topic)>,
}

const FIELDSETS: &[FieldsetSpec] = &[
    FieldsetSpec {
        legend: "How long must a key last?",
        topics: &[Topic::Retries, Topic::Ttl],
        advanced: None,
    },
    FieldsetSpec {
        legend: "How many requests come?",
        topics: &[Topic::Rate],
        advanced: Some(("A daily peak", Topic::Peak)),
    },
    FieldsetSpec {
        legend: "What do you store?",
        topics: &[Topic::Response, Topic::Library],
        advanced: Some(("Key and headroom", Topic::Record)),
    },
    FieldsetSpec {
        legend: "Where does it run?",
        topics: &[Topic::Host],
        advanced: Some(("Servers", Topic::Servers)),
    },
    FieldsetSpec {
        legend: "Do you have a server already?",
        topics: &[Topic::Budget],
        advanced: None,
    },
];

/// The fieldset that contains the fields of `topic`.
#[component]
pub fn Fieldset(state: State, topic: Topic) -> impl IntoView {
    let spec = FIELDSETS.iter().find(|spec| spec.topics.contains(&topic))?;
    Some(view! {
        <fieldset>
            <legend>{spec.legend}</legend>
            {(topic == Topic::Response).then(|| view! { <PasteField state /> })}
            {render_fields(state, spec.topics)}
            {spec.advanced.map(|(title, topic)| view! { <AdvancedFields state title topic /> })}
        </fieldset>
    })
}

fn list_parameters(topics: &[Topic]) -> impl Iterator<Item = Parameter> {
    Parameter::all().filter(|parameter| topics.contains(&parameter.topic))
}

fn render_fields(state: State, topics: &[Topic]) -> impl IntoView + use<> {
    list_parameters(topics)
        .map(|parameter| view! { <Field state parameter /> })
        .collect_view()
}

/// A disclosure whose summary lists its fields' values. It opens if one is invalid or not the default.
#[component]
fn AdvancedFields(state: State, title: &'static str, topic: Topic) -> impl IntoView {
    let values = Memo::new(move |_| {
        let form = state.form.read();
        let values: Vec<_> = list_parameters(&[topic])
            .map(|parameter| report::input(&form, parameter))
            .collect();
        values.join(" · ")
    });
    // Latched, or the disclosure would close when the user restores a default.
    let is_open = Memo::new(move |was_open| {
        was_open == Some(&true) || !has_default_values(&state.form.read(), topic)
    });
    view! {
        <details open=is_open>
            <summary><b>{title}</b> <small>{values}</small></summary>
            {render_fields(state, &[topic])}
        </details>
    }
}

fn has_default_values(form: &Form, topic: Topic) -> bool {
    let default_plan = Plan::default();
    form.is_valid(&[topic])
        && list_parameters(&[topic]).all(|parameter| {
            parameter.format_text(form.draft()) == parameter.format_text(&default_plan)
        })
}

/// In print, this list replaces the fields, which would clip long values, and links to the plan.
#[component]
pub fn PrintedInputs(state: State) -> impl IntoView {
    let text = Memo::new(move |_| {
        let form = state.form.read();
        let format_line = |parameter| match (parameter, form.text(parameter)) {
            // Formatting a long schedule at every keystroke is too slow.
            (Parameter::Retries, text) if text.len() > 200 && form.is_valid(&[Topic::Retries]) => {
                format!("{}: {text}", parameter.label)
            }
            _ => report::input(&form, parameter),
        };
        let lines: Vec<_> = report::given(&form).map(format_line).collect();
        lines.join("\n")
    });
    let link = Memo::new(move |_| state.format_link());
    view! {
        <div class="print-only">
            <p class="printed">{text}</p>
            <p>"Open this plan at " <a href=link>{link}</a></p>
        </div>
    }
}
