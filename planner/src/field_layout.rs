//! The label, range, hint and error message around a form control.

use leptos::prelude::*;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

/// The `aria-invalid` attribute of a control with this `error` message.
pub fn derive_aria_invalid(error: Memo<String>) -> Memo<Option<&'static str>> {
    Memo::new(move |_| (!error.read().is_empty()).then_some("true"))
}

/// The `aria-describedby` attribute of the control `id`.
pub fn format_described_by(id: &str) -> String {
    format!("{id}-error {id}-range {id}-hint")
}

#[component]
pub fn FieldLayout<Controls: IntoView + 'static>(
    /// The `id` of the control in `children`.
    id: &'static str,
    label: Memo<String>,
    #[prop(optional)] range: String,
    hint: Memo<String>,
    /// Empty while the value is valid.
    error: Memo<String>,
    children: TypedChildren<Controls>,
) -> impl IntoView {
    scroll_to_new_errors(id, error);
    // Only the error is below the controls, so an error that appears on blur moves no preset.
    view! {
        <div class="field">
            <div class="caption">
                <label for=id>{label}</label>
                <span id=format!("{id}-range")>{range}</span>
            </div>
            <p class="hint" id=format!("{id}-hint")>{hint}</p>
            <div class="controls">{children.into_inner()()}</div>
            <p class="error" id=format!("{id}-error") aria-live="polite">{error}</p>
        </div>
    }
}

/// Keeps each new `error` of the control `id` clear of the answer bar.
fn scroll_to_new_errors(id: &'static str, error: Memo<String>) {
    Effect::new(move |previous_run: Option<()>| {
        // An error from the URL must not scroll the page as it opens.
        if !error.read().is_empty() && previous_run.is_some() {
            // `web/keep-scroll-position.js` restores the scroll position in the next frame, so wait for two.
            request_animation_frame(move || {
                request_animation_frame(move || _ = scroll_to_error(id))
            });
        }
    });
}

/// Does nothing if the focus has moved to another control.
fn scroll_to_error(id: &str) -> Option<()> {
    let focused = document().active_element()?;
    if focused.id() == id || focused.tag_name() == "BODY" {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        let message = document().get_element_by_id(&format!("{id}-error"))?;
        message.scroll_into_view_with_scroll_into_view_options(&options);
    }
    Some(())
}
