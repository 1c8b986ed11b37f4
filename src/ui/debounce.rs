//! Defers tasks until the user stops typing.

use super::binding::create_js_callback;
use std::cell::Cell;
use std::sync::{Arc, Weak};
use wasm_bindgen::prelude::*;
use web_sys::Event;

const DELAY_MS: f64 = 700.0;

// web-sys would look `window` up at each call.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, delay_ms: f64);
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

pub trait Debounced {
    fn run_debounced(&self);
}

// Only one field has the focus, so one timer serves the whole page. An edit only moves
// `DEADLINE_MS`, which is cheaper than restarting the timer.
thread_local! {
    static DEADLINE_MS: Cell<f64> = const { Cell::new(0.0) };
    static PENDING: Cell<Vec<Weak<dyn Debounced>>> = const { Cell::new(Vec::new()) };
    static TIMER: Closure<dyn Fn(Event)> = create_js_callback(Arc::new(|_| run_if_due()));
}

/// Runs `task` once, `DELAY_MS` after the latest call, unless `task` has been dropped by then.
pub fn debounce(task: Arc<dyn Debounced>) {
    let (task, mut pending) = (Arc::downgrade(&task), PENDING.take());
    if pending.is_empty() {
        start_timer(DELAY_MS);
    }
    pending.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&task));
    pending.push(task);
    PENDING.set(pending);
    DEADLINE_MS.set(now() + DELAY_MS);
}

fn start_timer(delay_ms: f64) {
    TIMER.with(|timer| set_timeout(timer.as_ref(), delay_ms));
}

fn run_if_due() {
    let remaining_ms = DEADLINE_MS.get() - now();
    if remaining_ms > 0.0 {
        return start_timer(remaining_ms);
    }
    for task in PENDING.take().iter().filter_map(Weak::upgrade) {
        task.run_debounced();
    }
}
