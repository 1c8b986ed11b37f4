//! DOM helpers for the component tests of the widget and the planner.

use leptos::prelude::*;
use std::time::Duration;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use web_sys::js_sys::{Date, Promise};

const TIMEOUT_MS: f64 = 15_000.0;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub fn create_parent() -> HtmlElement {
    let parent = document().create_element("div").unwrap();
    document().body().unwrap().append_child(&parent).unwrap();
    parent.unchecked_into()
}

/// Polls `condition` until it holds, and panics after `TIMEOUT_MS`.
pub async fn wait_until(condition: impl Fn() -> bool) {
    let deadline_ms = Date::now() + TIMEOUT_MS;
    while !condition() {
        assert!(Date::now() < deadline_ms, "timed out after {TIMEOUT_MS} ms");
        let timer = Promise::new(&mut |resolve, _| {
            set_timeout(move || _ = resolve.call0(&resolve), POLL_INTERVAL);
        });
        wasm_bindgen_futures::JsFuture::from(timer).await.unwrap();
    }
}
