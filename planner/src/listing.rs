//! A file or a command, with its copy and download buttons.

use crate::clipboard::{TextSource, render_copy_button};
use crate::download::render_download_button;
use crate::files::LOAD_FAILURE;
use crate::state::State;
use idempotency_plan::report::Code;
use leptos::prelude::*;
use std::sync::Arc;

/// A command of up to this many lines starts open. A file always starts closed.
const MAX_OPEN_LINE_COUNT: usize = 3;

pub fn render_listing(state: State, code: Code) -> impl IntoView {
    let is_deferred = code.is_deferred();
    let Code {
        id,
        title,
        text,
        file_name,
    } = code;
    let is_open = file_name.is_none() && text.lines().count() <= MAX_OPEN_LINE_COUNT;
    let copy_name = format!("Copy {}", file_name.unwrap_or(id));
    let get_text: TextSource = match is_deferred {
        true => Arc::new(move || state.render_file(id)),
        false => Arc::new(move || Some(text.clone())),
    };
    let shown_text = if !is_deferred || state.are_files_loaded.get() {
        get_text()
    } else {
        state.has_download_failed.get().then(|| LOAD_FAILURE.into())
    };
    view! {
        <div class="listing">
            <details open=is_open on:toggle=move |_| _ = is_deferred.then(|| state.load_files())>
                <summary><b>{file_name.unwrap_or_default()}</b> " " <span>{title}</span></summary>
                <pre id=id tabindex="0">{shown_text.unwrap_or_default()}</pre>
            </details>
            {render_copy_button(state, "Copy", copy_name, get_text.clone())}
            {file_name.map(|file_name| render_download_button(file_name, get_text))}
        </div>
    }
}
