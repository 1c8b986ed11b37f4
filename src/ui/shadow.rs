//! Attaches a shadow root with the widget's style sheet.

use std::cell::Cell;
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::js_sys::{Array, Function, Reflect};
use web_sys::{CssStyleSheet, Document, Element, ShadowRoot, ShadowRootInit, ShadowRootMode};

const CSS: &str = include_str!(concat!(env!("OUT_DIR"), "/widget.css"));

thread_local! {
    /// An adopted sheet is parsed once for all of a document's widgets, and needs no `style-src`.
    static SHEET: Cell<Option<(Document, CssStyleSheet)>> = const { Cell::new(None) };
}

pub fn attach_styled_shadow_root(host: &Element) -> ShadowRoot {
    let root = host.shadow_root().unwrap_or_else(|| {
        let open = ShadowRootInit::new(ShadowRootMode::Open);
        host.attach_shadow(&open).unwrap_throw()
    });
    let document = host.owner_document().unwrap_throw();
    let cached = SHEET.take().filter(|(owner, _)| *owner == document);
    if let Some(sheet) = cached
        .map(|(_, sheet)| sheet)
        .or_else(|| create_sheet(&document))
    {
        root.set_adopted_style_sheets(&Array::of1(&sheet));
        SHEET.set(Some((document, sheet)));
    }
    root
}

/// Only the constructor of `document`'s own window makes a sheet that `document` can adopt. Returns
/// `None` if `document` has no window.
fn create_sheet(document: &Document) -> Option<CssStyleSheet> {
    let window = document.default_view()?;
    let constructor: Function = Reflect::get(&window, &"CSSStyleSheet".into())
        .ok()?
        .unchecked_into();
    let sheet: CssStyleSheet = Reflect::construct(&constructor, &Array::new())
        .ok()?
        .unchecked_into();
    sheet.replace_sync(CSS).ok()?;
    Some(sheet)
}
