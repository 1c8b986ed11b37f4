//! The text of the plan's files, from `bin/files.rs`. That module loads when a file is first
//! opened, copied, saved or printed, so that the answer does not wait for it.

use crate::state::State;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

// `web/plan-files.js` defines these functions.
#[wasm_bindgen(js_namespace = planFiles)]
extern "C" {
    #[wasm_bindgen(catch)]
    fn load() -> Result<(), JsValue>;
    #[wasm_bindgen(js_name = renderFile)]
    fn render_file(link: &str, id: &str) -> Option<String>;
    #[wasm_bindgen(js_name = renderMarkdown)]
    fn render_markdown(link: &str) -> Option<String>;
    #[wasm_bindgen(catch, js_name = buildArchive)]
    fn build_archive(link: &str, directory: &str) -> Result<JsValue, JsValue>;
}

/// What to show where a file could not be loaded.
pub const LOAD_FAILURE: &str = "The download failed. Check the connection, and try again.";

impl State {
    /// Loads the module unless it is loaded. Returns `None` if that fails.
    pub fn load_files(self) -> Option<()> {
        if !self.are_files_loaded.get_untracked() {
            let is_loaded = load().is_ok();
            self.has_download_failed.set(!is_loaded);
            self.are_files_loaded.set(is_loaded);
        }
        self.are_files_loaded.get_untracked().then_some(())
    }

    /// The text of the file `id`.
    pub fn render_file(self, id: &str) -> Option<String> {
        self.load_files()?;
        render_file(&self.format_link(), id)
    }

    /// The whole report. `None` while a field is invalid, because sections would be missing.
    pub fn render_markdown(self) -> Option<String> {
        self.load_files()?;
        render_markdown(&self.format_link())
    }

    /// The bytes of a tar archive of every file, under `directory`.
    pub fn build_archive(self, directory: &str) -> Option<JsValue> {
        self.load_files()?;
        build_archive(&self.format_link(), directory).ok()
    }
}
