//! The widget: two input fields and their results, in a shadow root.

use super::announcer::Announcer;
use super::binding::{Binding, DerivedText, bind_attribute, bind_effect, bind_text, derive_text};
use super::effect::get_text_or_empty;
use super::field::{EditHandler, Field, HOURS, RATE};
use super::link::bind_planner_link;
use super::mount::{Mounted, mount_view};
use super::shadow::attach_styled_shadow_root;
use crate::format::{format_megabytes, format_plain, format_with_separators, text};
use crate::formula::{BYTES_PER_KEY, Estimate, Hours, Rate};
use crate::sizing::{Server, Store};
use leptos::prelude::*;
use std::sync::Arc;
use wasm_bindgen::JsCast;
use web_sys::Element;

/// The calculator's input signals, which the owner may read and write.
#[derive(Clone)]
pub struct Inputs {
    /// The retry window, as typed.
    pub hours: ArcRwSignal<String>,
    /// Unique keys per minute, as typed.
    pub rate: ArcRwSignal<String>,
    /// The URL of a planner page to link to; empty for no link.
    pub planner: ArcRwSignal<String>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            hours: ArcRwSignal::new(format_plain(Hours::default().get())),
            rate: ArcRwSignal::new(format_plain(Rate::default().get())),
            planner: ArcRwSignal::new(String::new()),
        }
    }
}

impl Inputs {
    /// The current estimate, or `None` while a field is invalid or being written. Reactive.
    pub fn estimate(&self) -> Option<Estimate> {
        let (hours, rate) = (
            get_text_or_empty(&self.hours).parse(),
            get_text_or_empty(&self.rate).parse(),
        );
        Some(Estimate::new(hours.ok()?, rate.ok()?))
    }
}

/// The calculator, with its styles, for use in a Leptos app.
#[component]
pub fn IdempotencyCalculator(
    /// Pass your own to set the fields and read [`Inputs::estimate`].
    #[prop(optional)]
    inputs: Inputs,
) -> impl IntoView {
    let calculator = Binding::new(move |host| mount_calculator(host, inputs.clone(), || ()));
    view! { <div {..calculator} /> }
}

/// Mounts the calculator in `host`'s shadow root. `on_change` runs when a user's edit changes the
/// estimate.
pub fn mount_calculator(
    host: &Element,
    inputs: Inputs,
    on_change: impl Fn() + Send + Sync + 'static,
) -> Mounted {
    mount_with_edit_handler(host, inputs, move |estimate_changed| {
        if estimate_changed {
            on_change();
        }
    })
}

/// Like [`mount_calculator`], but `on_edit` runs at every edit, and receives whether the estimate
/// changed.
pub fn mount_with_edit_handler(
    host: &Element,
    inputs: Inputs,
    on_edit: impl Fn(bool) + Send + Sync + 'static,
) -> Mounted {
    let root = attach_styled_shadow_root(host);
    mount_view(
        root.unchecked_ref(),
        view! { <Calculator inputs on_edit=Arc::new(on_edit) /> },
    )
}

// Every element here has a dynamic part: `view!` builds a wholly static one with `innerHTML`,
// which Trusted Types forbids.
#[component]
fn Calculator(inputs: Inputs, on_edit: Arc<dyn Fn(bool) + Send + Sync>) -> impl IntoView {
    // Computed once for each change, rather than once for each output.
    let estimate = ArcRwSignal::new(None);
    let update_estimate = bind_effect(Arc::new({
        let (inputs, estimate) = (inputs.clone(), estimate.clone());
        move |_| estimate.set(inputs.estimate())
    }));
    let derive_output = |format: fn(Estimate) -> String| {
        let estimate = estimate.clone();
        derive_text(move || estimate.get().map(format).unwrap_or_default())
    };
    let summary = derive_output(|estimate| {
        text!(
            format_with_separators(estimate.keys()),
            " keys stored, ",
            format_megabytes(estimate.bytes()),
            " of memory"
        )
    });
    let announcer = Announcer::new(summary);
    let render_field = |spec, input_text: &ArcRwSignal<String>| {
        let (estimate, signal) = (estimate.clone(), input_text.clone());
        let (announcer, on_edit) = (announcer.clone(), on_edit.clone());
        let handle_edit: EditHandler = Arc::new(move |text| {
            let previous = estimate.get();
            signal.set(text);
            announcer.schedule_announcement();
            on_edit(estimate.get() != previous);
        });
        view! { <Field spec input_text=input_text.clone() on_edit=handle_edit /> }
    };
    let fields = (
        render_field(&HOURS, &inputs.hours),
        render_field(&RATE, &inputs.rate),
    );
    let outputs = (
        render_output(
            "Estimated keys stored".into(),
            "keys",
            derive_output(|estimate| format_with_separators(estimate.keys())),
        ),
        render_output(
            text!("Memory at ", format_plain(BYTES_PER_KEY), " bytes/key"),
            "memory",
            derive_output(|estimate| format_megabytes(estimate.bytes())),
        ),
    );
    let (calculation, real_usage) = (
        derive_output(Estimate::format_calculation),
        derive_output(format_real_usage),
    );
    let link = bind_planner_link(inputs.planner, estimate);

    view! {
        <div class="frame">
            <div class="calculator" part="card" lang="en" {..update_estimate}>
                <div class="fields">{fields}</div>
                <div class="results">
                    <dl>{outputs}</dl>
                    <p part="working" {..bind_text(calculation)} />
                    <p part="measured" {..bind_text(real_usage)} {..link} />
                </div>
                {announcer.render_region()}
            </div>
        </div>
        // The host's hidden children keep their intrinsic width: see widget.css.
        <slot {..bind_attribute("inert", derive_text(|| "inert".into()))} />
    }
}

fn render_output(label: String, part: &'static str, value: DerivedText) -> impl IntoView {
    view! {
        <div>
            <dt>{label}</dt>
            <dd {..bind_text(value)} part=part />
        </div>
    }
}

fn format_real_usage(estimate: Estimate) -> String {
    let used = Store::default().used(estimate.keys());
    text!(
        Server::DEFAULT.name,
        " really uses ",
        format_megabytes(used),
        " for ",
        format_plain(BYTES_PER_KEY),
        "-byte records. "
    )
}
