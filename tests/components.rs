//! Tests of the widget's Leptos components in a real browser.

#![cfg(target_arch = "wasm32")]

// The bindings are private to the crate, so their source is compiled in here to test it directly.
#[path = "../src/ui/binding.rs"]
mod binding;
#[path = "components/bindings.rs"]
mod bindings;
#[path = "support/dom.rs"]
mod dom;
#[path = "../src/ui/effect.rs"]
mod effect;

use dom::{create_parent, wait_until};
use idempotency_calculator::ui::{IdempotencyCalculator, Inputs, mount_calculator};
use leptos::prelude::*;
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use wasm_bindgen::JsCast;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::{
    Element, Event, HtmlElement, HtmlInputElement, KeyboardEvent, KeyboardEventInit, ShadowRoot,
};

wasm_bindgen_test_configure!(run_in_browser);

/// Returns a counter and a function that increments it.
fn create_counter() -> (Arc<AtomicU32>, impl Fn() + Send + Sync) {
    let count = Arc::new(AtomicU32::new(0));
    (count.clone(), move || _ = count.fetch_add(1, Relaxed))
}

/// Allocates the heap's free space, so that a leak of any size grows the memory.
fn fill_heap() -> Vec<Vec<u8>> {
    let (mut allocations, page_count) = (Vec::with_capacity(100_000), count_memory_pages());
    while count_memory_pages() == page_count {
        allocations.push(vec![0; 256]);
    }
    allocations
}

fn count_memory_pages() -> usize {
    core::arch::wasm32::memory_size(0)
}

struct Widget {
    inputs: Inputs,
    root: ShadowRoot,
    _mounted: Box<dyn Any>,
}

impl Widget {
    fn new() -> Self {
        let (parent, inputs) = (create_parent(), Inputs::default());
        let component_inputs = inputs.clone();
        let mounted = mount_to(
            parent.clone(),
            move || view! { <IdempotencyCalculator inputs=component_inputs /> },
        );
        Self {
            inputs,
            root: parent.first_element_child().unwrap().shadow_root().unwrap(),
            _mounted: Box::new(mounted),
        }
    }

    fn from_mount_calculator(on_change: impl Fn() + Send + Sync + 'static) -> Self {
        let (host, inputs) = (create_parent(), Inputs::default());
        Self {
            _mounted: Box::new(mount_calculator(&host, inputs.clone(), on_change)),
            root: host.shadow_root().unwrap(),
            inputs,
        }
    }

    fn find_element(&self, selector: &str) -> Element {
        self.root.query_selector(selector).unwrap().expect(selector)
    }

    fn read_text(&self, selector: &str) -> String {
        self.find_element(selector).text_content().unwrap()
    }

    fn read_results(&self) -> [String; 2] {
        ["[part=keys]", "[part=memory]"].map(|part| self.read_text(part))
    }

    fn find_input(&self, id: &str) -> HtmlInputElement {
        self.find_element(&format!("#{id}")).unchecked_into()
    }

    fn dispatch_event(&self, id: &str, event: &str) {
        self.find_input(id)
            .dispatch_event(&Event::new(event).unwrap())
            .unwrap();
    }

    fn enter_text(&self, id: &str, text: &str) {
        self.find_input(id).set_value(text);
        self.dispatch_event(id, "input");
    }

    fn press_key(&self, id: &str, key: &str) {
        let init = KeyboardEventInit::new();
        init.set_key(key);
        let event = KeyboardEvent::new_with_keyboard_event_init_dict("keydown", &init).unwrap();
        self.find_input(id).dispatch_event(&event).unwrap();
    }
}

#[wasm_bindgen_test]
fn renders_default_estimate() {
    let widget = Widget::new();
    assert_eq!(widget.read_results(), ["144,000", "27.47 MB"]);
    assert_eq!(widget.read_text("[for=hours]"), "Retry window (hours)");
    assert_eq!(widget.read_text("#rate-range"), "1 to 10,000");
    assert_eq!(
        widget.read_text("[part=measured]"),
        "Redis 7.4 really uses 44.65 MB for 200-byte records. "
    );
}

#[wasm_bindgen_test]
fn input_updates_results_synchronously_and_keeps_its_text() {
    let widget = Widget::new();
    widget.enter_text("hours", " 7 days");
    widget.enter_text("rate", "10,000");
    widget.dispatch_event("hours", "blur");
    assert_eq!(widget.read_results(), ["100,800,000", "19,226.07 MB"]);
    assert_eq!(widget.find_input("hours").value(), " 7 days");
    assert_eq!(widget.inputs.estimate().unwrap().keys(), 100_800_000);
}

#[wasm_bindgen_test]
fn invalid_input_clears_results_and_defers_error() {
    let widget = Widget::new();
    widget.enter_text("hours", "169");
    assert_eq!(widget.read_results(), ["", ""]);
    assert_eq!(
        widget.read_text("[part=working]") + &widget.read_text("#hours-error"),
        ""
    );

    widget.dispatch_event("hours", "blur");
    assert_eq!(
        widget.read_text("#hours-error"),
        "That is out of range. Enter 1 to 168 hours."
    );
    assert_eq!(
        widget
            .find_input("hours")
            .get_attribute("aria-invalid")
            .unwrap(),
        "true"
    );
    assert_eq!(widget.find_input("hours").value(), "169");
}

#[wasm_bindgen_test]
fn visible_error_updates_until_input_is_valid() {
    let widget = Widget::new();
    widget.enter_text("rate", "x");
    widget.press_key("rate", "Enter");
    assert!(
        widget
            .read_text("#rate-error")
            .starts_with("That is not a number.")
    );
    widget.enter_text("rate", "");
    assert!(
        widget
            .read_text("#rate-error")
            .starts_with("This field is empty.")
    );
    widget.enter_text("rate", "1");
    assert_eq!(widget.read_text("#rate-error"), "");
    assert!(!widget.find_input("rate").has_attribute("aria-invalid"));
    widget.enter_text("rate", "1,05");
    assert_eq!(widget.read_text("#rate-error"), "");
}

#[wasm_bindgen_test]
fn invalid_signal_value_shows_error_immediately() {
    let widget = Widget::new();
    widget.enter_text("hours", "12");
    widget.inputs.hours.set("90m".into());
    assert_eq!(widget.find_input("hours").value(), "90m");
    assert!(
        widget
            .read_text("#hours-error")
            .starts_with("That is not a whole number of hours.")
    );
}

#[wasm_bindgen_test]
fn arrow_keys_step_within_limits_and_ignore_invalid_text() {
    let widget = Widget::new();
    for (before, key, after) in [
        ("2d", "ArrowUp", "49"),
        ("24", "ArrowDown", "23"),
        ("168", "ArrowUp", "168"),
        ("1", "ArrowDown", "1"),
        ("abc", "ArrowUp", "abc"),
    ] {
        widget.enter_text("hours", before);
        widget.press_key("hours", key);
        assert_eq!(widget.find_input("hours").value(), after);
    }
}

#[wasm_bindgen_test]
fn preset_sets_input_and_aria_pressed() {
    let widget = Widget::new();
    assert_eq!(widget.read_text("[aria-pressed=true]"), "24 h");
    widget
        .find_element("button:last-of-type")
        .unchecked_into::<HtmlElement>()
        .click();
    assert_eq!(widget.read_text("[aria-pressed=true]"), "7 days");
    assert_eq!(widget.find_input("hours").value(), "168");
    assert_eq!(widget.read_results(), ["1,008,000", "192.26 MB"]);
}

#[wasm_bindgen_test]
async fn announcement_and_error_are_debounced() {
    let (valid, invalid) = (Widget::new(), Widget::new());
    valid.enter_text("rate", "10");
    valid.enter_text("rate", "1000");
    invalid.enter_text("hours", "169");
    assert_eq!(
        valid.read_text("[role=status]") + &invalid.read_text("#hours-error"),
        ""
    );
    wait_until(|| !valid.read_text("[role=status]").is_empty()).await;
    assert_eq!(
        valid.read_text("[role=status]"),
        "1,440,000 keys stored, 274.66 MB of memory"
    );
    assert!(invalid.read_text("#hours-error").contains("out of range"));
    assert!(invalid.find_input("hours").has_attribute("aria-invalid"));
}

#[wasm_bindgen_test]
fn unmount_empties_shadow_root() {
    let root = Widget::new().root;
    assert!(!root.has_child_nodes());
}

#[wasm_bindgen_test]
fn on_change_fires_only_when_user_edit_changes_estimate() {
    let (change_count, on_change) = create_counter();
    let widget = Widget::from_mount_calculator(on_change);
    widget.inputs.hours.set("12".into());
    assert_eq!(widget.read_results(), ["72,000", "13.73 MB"]);
    for (text, total) in [("12h", 0), ("48", 1), ("2d", 1), ("x", 2), ("xx", 2)] {
        widget.enter_text("hours", text);
        assert_eq!(change_count.load(Relaxed), total, "{text}");
    }
}

#[wasm_bindgen_test]
fn drop_releases_callback_and_subscriptions() {
    let (change_count, on_change) = create_counter();
    let widget = Widget::from_mount_calculator(on_change);
    widget.enter_text("hours", "48");
    let (inputs, input) = (widget.inputs.clone(), widget.find_input("hours"));
    drop(widget);
    assert_eq!(Arc::strong_count(&change_count), 1);
    inputs.hours.set("1".into());
    assert_eq!(input.value(), "48");
}

#[wasm_bindgen_test]
fn concurrent_write_guards_do_not_panic() {
    for first_to_drop in 0..3 {
        let widget = Widget::new();
        let inputs = &widget.inputs;
        let mut guards = vec![
            inputs.hours.write(),
            inputs.rate.write(),
            inputs.planner.write(),
        ];
        for (guard, text) in guards.iter_mut().zip(["48", "1,000", "/plan"]) {
            **guard = text.into();
        }
        guards.rotate_left(first_to_drop);
        drop(guards);
        assert_eq!(widget.read_results(), ["2,880,000", "549.32 MB"]);
        let link = widget.find_element("a").get_attribute("href").unwrap();
        assert!(link.ends_with("/plan?hours=48&rate=1000"), "{link}");
    }
}

#[wasm_bindgen_test]
async fn repeated_mounts_leak_no_memory() {
    let (parent, inputs, is_shown) = (create_parent(), Inputs::default(), RwSignal::new(false));
    let _mounted = mount_to(parent.clone(), move || {
        view! {
            <Show when=move || is_shown.get()>
                <IdempotencyCalculator inputs=inputs.clone() />
            </Show>
        }
    });
    let toggle = async |times: u32| {
        for _ in 0..2 * times {
            is_shown.update(|is_shown| *is_shown = !*is_shown);
            leptos::task::tick().await;
            assert_eq!(
                parent.child_element_count(),
                u32::from(is_shown.get_untracked())
            );
        }
    };
    let _allocations = fill_heap();
    toggle(10).await;
    let page_count = count_memory_pages();
    toggle(300).await;
    assert_eq!(count_memory_pages(), page_count);
}
