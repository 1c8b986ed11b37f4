//! Saves the plan's files, singly or as one archive.

use crate::blocks::render_inline_code;
use crate::button::Button;
use crate::clipboard::TextSource;
use crate::files::LOAD_FAILURE;
use crate::state::State;
use leptos::prelude::*;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use web_sys::js_sys::Array;
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};

/// The archive's base name, and its one top-level directory.
const ARCHIVE_NAME: &str = "idempotency-plan";
/// A browser may read an object URL only after the user has confirmed the download.
const OBJECT_URL_LIFETIME: Duration = Duration::from_mins(5);

pub fn render_download_button(file_name: &'static str, get_text: TextSource) -> impl IntoView {
    let on_click = Box::new(move |_| _ = get_text().map(|text| save_file(file_name, &text.into())));
    view! { <Button class="action download" label="Download" name=format!("Download {file_name}") on_click /> }
}

/// Renders the button that saves the files that `plan --out` writes. Call this in a reactive closure.
pub fn render_download_all_button(state: State) -> impl IntoView {
    let is_incomplete = state.form.read().plan().is_err();
    let status = if is_incomplete {
        "Fix the marked fields first.".into()
    } else if state.has_download_failed.get() {
        LOAD_FAILURE.into()
    } else {
        format!("Unpack with `tar xf {ARCHIVE_NAME}.tar`")
    };
    let on_click = Box::new(move |_| {
        if let Some(bytes) = state.build_archive(ARCHIVE_NAME) {
            _ = save_file(&format!("{ARCHIVE_NAME}.tar"), &bytes);
        }
    });
    view! {
        <p class="download-all">
            <Button class="action" label="Download all files" disabled=is_incomplete on_click />
            <span aria-live="polite">{render_inline_code(&status)}</span>
        </p>
    }
}

/// `content` is a string or a `Uint8Array`.
fn save_file(name: &str, content: &JsValue) -> Result<(), JsValue> {
    // With a text type, some browsers append `.txt` to `name`.
    let options = BlobPropertyBag::new();
    options.set_type("application/octet-stream");
    let blob = Blob::new_with_u8_array_sequence_and_options(&Array::of1(content), &options)?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    set_timeout(
        move || _ = Url::revoke_object_url(&url),
        OBJECT_URL_LIFETIME,
    );
    Ok(())
}
