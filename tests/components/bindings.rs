//! Unit tests of the bindings and the synchronous effect.

use super::binding::{bind_attribute, bind_effect, bind_listener, bind_text, derive_text};
use super::effect::{create_sync_effect, get_text_or_empty};
use super::{count_memory_pages, create_counter, create_parent, fill_heap};
use leptos::attr::Attribute;
use leptos::prelude::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use wasm_bindgen_test::wasm_bindgen_test;
use web_sys::Event;

#[wasm_bindgen_test]
fn effect_runs_synchronously_until_dropped() {
    let (signal, (run_count, count_run)) = (ArcRwSignal::new(0), create_counter());
    let source = signal.clone();
    let effect = create_sync_effect(Box::new(move || {
        source.track();
        count_run();
    }));
    assert_eq!(run_count.load(Relaxed), 1);
    signal.set(1);
    signal.set(2);
    assert_eq!(run_count.load(Relaxed), 3);
    drop(effect);
    signal.set(3);
    assert_eq!(run_count.load(Relaxed), 3);
}

#[wasm_bindgen_test]
fn effect_leaks_no_subscriptions() {
    let signal = ArcRwSignal::new(0);
    let effect = || {
        let source = signal.clone();
        create_sync_effect(Box::new(move || source.track()))
    };
    let _long_lived = effect();
    let _allocations = fill_heap();
    let page_count = count_memory_pages();
    for _ in 0..10_000 {
        drop(effect());
    }
    assert_eq!(count_memory_pages(), page_count);
    for count in 0..10_000 {
        signal.set(count);
    }
    assert_eq!(count_memory_pages(), page_count);
}

#[wasm_bindgen_test]
fn text_is_empty_while_write_guard_is_held() {
    let (element, text) = (create_parent(), ArcRwSignal::new(String::new()));
    let (source, mut guard) = (text.clone(), text.write());
    *guard = "written".into();
    let _state = bind_text(derive_text(move || get_text_or_empty(&source))).build(&element);
    assert_eq!(element.text_content().unwrap(), "");
    drop(guard);
    assert_eq!(element.text_content().unwrap(), "written");
}

#[wasm_bindgen_test]
fn bind_text_reuses_one_text_node() {
    let (element, text) = (create_parent(), ArcRwSignal::new("a"));
    let source = text.clone();
    let _state = bind_text(derive_text(move || source.get().into())).build(&element);
    let node = element.first_child();
    text.set("<b>b</b>");
    assert_eq!(element.text_content().unwrap(), "<b>b</b>");
    assert_eq!(element.last_child(), node);
}

#[wasm_bindgen_test]
fn bind_attribute_removes_empty_value_and_skips_unchanged_value() {
    let (element, text) = (create_parent(), ArcRwSignal::new(""));
    let source = text.clone();
    let _state = bind_attribute("title", derive_text(move || source.get().into())).build(&element);
    assert!(!element.has_attribute("title"));
    text.set("a");
    assert_eq!(element.title(), "a");
    element.set_title("untouched");
    text.set("a");
    assert_eq!(element.title(), "untouched");
    text.set("");
    assert!(!element.has_attribute("title"));
}

#[wasm_bindgen_test]
fn listener_is_reentrant_and_removed_on_drop() {
    let (element, (call_count, count_call)) = (create_parent(), create_counter());
    let (target, observed_count) = (element.clone(), call_count.clone());
    let ping = move || _ = target.dispatch_event(&Event::new("ping").unwrap());
    let redispatch = ping.clone();
    let handler = Arc::new(move |_| {
        count_call();
        if observed_count.load(Relaxed) == 1 {
            redispatch();
        }
    });
    let state = bind_listener("ping", handler).build(&element);
    ping();
    assert_eq!(call_count.load(Relaxed), 2);
    drop(state);
    ping();
    assert_eq!(call_count.load(Relaxed), 2);
}

#[wasm_bindgen_test]
fn listener_reads_are_untracked() {
    let (element, signal, (run_count, count_run)) =
        (create_parent(), ArcRwSignal::new(0), create_counter());
    let read = signal.clone();
    let _listener = bind_listener("ping", Arc::new(move |_| _ = read.get())).build(&element);
    let _effect = bind_effect(Arc::new(move |element| {
        count_run();
        _ = element.dispatch_event(&Event::new("ping").unwrap());
    }))
    .build(&element);
    signal.set(1);
    assert_eq!(run_count.load(Relaxed), 1);
}

#[wasm_bindgen_test]
fn rebuild_disposes_previous_binding() {
    let (element, old) = (create_parent(), ArcRwSignal::new("old"));
    let source = old.clone();
    let mut state =
        bind_attribute("title", derive_text(move || source.get().into())).build(&element);
    bind_attribute("title", derive_text(|| "new".into())).rebuild(&mut state);
    old.set("stale");
    assert_eq!(element.title(), "new");
}
