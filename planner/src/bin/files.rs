//! Renders and packs a plan's files. The planner loads this module when it first needs a file.

use idempotency_plan::export::list_files;
use idempotency_plan::plan::Form;
use idempotency_plan::report::{self, Report};
use wasm_bindgen::prelude::*;
use web_sys::js_sys::Date;

fn main() {}

/// The text of the file `id`, for the plan at `link`.
#[wasm_bindgen]
pub fn render_file(link: &str, id: &str) -> Option<String> {
    let form = Form::from_link(link).ok()?;
    report::render_file(report::get_sizable_plan(&form)?, id)
}

/// The report on the plan at `link`, unless one of its inputs is invalid.
#[wasm_bindgen]
pub fn render_markdown(link: &str) -> Option<String> {
    let form = Form::from_link(link).ok()?;
    form.plan().ok()?;
    Some(Report::new(&form).markdown(link))
}

/// Packs the files that `plan --out` writes for `link` in a tar archive, under `directory`.
/// Every server has `tar`, and few have `unzip`.
#[wasm_bindgen]
pub fn build_archive(link: &str, directory: &str) -> Result<Vec<u8>, JsError> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in list_files(&Form::from_link(link)?, link)? {
        let mut header = tar::Header::new_ustar();
        header.set_path(format!("{directory}/{name}"))?;
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime((Date::now() / 1000.0) as u64);
        header.set_cksum();
        archive.append(&header, text.as_bytes())?;
    }
    Ok(archive.into_inner()?)
}
