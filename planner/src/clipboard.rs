//! A button that copies text, and reports the result.

use crate::button::Button;
use crate::files::LOAD_FAILURE;
use crate::state::State;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use wasm_bindgen_futures::JsFuture;

/// Returns `None` if a field that the text depends on is invalid, or if the text failed to load.
pub type TextSource = Arc<dyn Fn() -> Option<String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct CopyResult {
    button_name: String,
    status: &'static str,
    /// The text to select manually, if the browser denied clipboard access.
    fallback_text: String,
}

/// Renders the button with the result of its latest click, so call this in a reactive closure.
/// `name` is the accessible name, which must be unique.
pub fn render_copy_button(
    state: State,
    label: &'static str,
    name: String,
    get_text: TextSource,
) -> impl IntoView {
    let result = state
        .copy_result
        .get()
        .filter(|result| result.button_name == name);
    let CopyResult {
        status,
        fallback_text,
        ..
    } = result.unwrap_or_default();
    let button_name = name.clone();
    let on_click =
        Box::new(move |_| spawn_local(copy_text(state, button_name.clone(), get_text())));
    view! {
        <div class="copy">
            <Button class="action" label name on_click />
            <span role="status">{status}</span>
            <pre>{fallback_text}</pre>
        </div>
    }
}

async fn copy_text(state: State, button_name: String, text: Option<String>) {
    let (status, fallback_text) = match text {
        None if state.has_download_failed.get_untracked() => (LOAD_FAILURE, String::new()),
        None => (
            "Nothing was copied. Fix the marked fields first.",
            String::new(),
        ),
        Some(text) if write_clipboard(&text).await => ("Copied.", String::new()),
        Some(text) => (
            "The browser refused to copy. Select the text below instead.",
            text,
        ),
    };
    state.copy_result.set(Some(CopyResult {
        button_name,
        status,
        fallback_text,
    }));
}

/// Returns whether `text` was written.
async fn write_clipboard(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    // `navigator.clipboard` is undefined without HTTPS.
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}
