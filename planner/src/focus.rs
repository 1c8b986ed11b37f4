//! Moves the keyboard focus and the scroll position.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement};

/// Reveals the first element that matches `selector`.
pub fn jump_to_element(selector: &str) {
    if let Ok(Some(element)) = document().query_selector(selector) {
        reveal_element(&element);
    }
}

/// Reveals the element that the URL fragment names, which did not exist when the page loaded.
pub fn jump_to_fragment() {
    let fragment = location_hash().unwrap_or_default();
    if let Some(element) = document().get_element_by_id(&fragment) {
        reveal_element(&element);
    }
}

/// Opens the disclosure around `element`, if any, then scrolls to `element` and focuses it.
fn reveal_element(element: &Element) {
    let disclosure = element.closest(".listing > details").ok().flatten();
    if let Some(disclosure) = &disclosure {
        _ = disclosure.set_attribute("open", "");
    }
    disclosure.as_ref().unwrap_or(element).scroll_into_view();
    focus_element(element);
}

/// Focuses the section around the target of `event`. Call this before the target is removed.
pub fn focus_enclosing_section(event: &Event) {
    if let Ok(Some(section)) = event_target::<Element>(event).closest("section") {
        focus_element(&section);
    }
}

fn focus_element(element: &Element) {
    _ = element.unchecked_ref::<HtmlElement>().focus();
}
