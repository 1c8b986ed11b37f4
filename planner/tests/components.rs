//! Tests of the planner's components in a real browser.

#![cfg(target_arch = "wasm32")]

#[path = "../../tests/support/dom.rs"]
mod dom;

use dom::{create_parent, wait_until};
use idempotency_plan::plan::{Form, Parameter};
use idempotency_planner::Planner;
use leptos::prelude::*;
use leptos::task::tick;
use std::any::Any;
use wasm_bindgen::JsCast;
use wasm_bindgen_test::wasm_bindgen_test;
use web_sys::{Element, Event, HtmlElement, HtmlInputElement};

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

struct Page {
    form: RwSignal<Form>,
    root: HtmlElement,
    _mounted: Box<dyn Any>,
}

impl Page {
    async fn open(query: &str) -> Self {
        let (form, root) = (
            RwSignal::new(Form::from_link(query).unwrap()),
            create_parent(),
        );
        let mounted = mount_to(
            root.clone(),
            move || view! { <Planner form page_url="planner.html".into() /> },
        );
        tick().await;
        Self {
            form,
            root,
            _mounted: Box::new(mounted),
        }
    }

    fn find_element(&self, selector: &str) -> Option<Element> {
        self.root.query_selector(selector).unwrap()
    }

    fn read_text(&self, selector: &str) -> String {
        self.find_element(selector)
            .expect(selector)
            .text_content()
            .unwrap()
    }

    fn find_input(&self, id: &str) -> HtmlInputElement {
        self.find_element(&format!("#{id}"))
            .expect(id)
            .unchecked_into()
    }

    async fn enter_text(&self, id: &str, text: &str) {
        self.find_input(id).set_value(text);
        self.find_input(id)
            .dispatch_event(&Event::new("input").unwrap())
            .unwrap();
        tick().await;
    }
}

#[wasm_bindgen_test]
async fn every_parameter_has_a_field_with_its_default() {
    let page = Page::open("").await;
    for parameter in Parameter::all().filter(|parameter| parameter.is_shown()) {
        assert_eq!(
            page.find_input(parameter.name).value(),
            parameter.default_text()
        );
    }
}

#[wasm_bindgen_test]
async fn edit_updates_form_and_reuses_answer_elements() {
    let page = Page::open("").await;
    let keys = page.find_element("#live-keys").unwrap();
    page.enter_text("rate", "400/s").await;
    assert_eq!(page.form.read_untracked().text(Parameter::Rate), "400/s");
    assert_eq!(keys.text_content().unwrap(), "34,560,000");

    page.form.update(|form| form.set(Parameter::Hours, "20s"));
    tick().await;
    assert_eq!(
        [
            page.find_input("hours").value(),
            page.read_text("#live-keys")
        ],
        ["20s", "8,000"]
    );
}

#[wasm_bindgen_test]
async fn invalid_text_removes_results_and_debounces_error() {
    let page = Page::open("").await;
    page.enter_text("hours", "401d").await;
    assert!(page.find_element("#live-keys").is_none() && page.find_element("#script").is_none());
    assert_eq!(page.read_text("#hours-error"), "");
    wait_until(|| !page.read_text("#hours-error").is_empty()).await;
    tick().await;
    assert!(
        page.read_text("#hours-error")
            .starts_with("That is out of range.")
    );
    assert_eq!(
        page.read_text("#summary > [role=status]"),
        "This plan is incomplete."
    );
    page.enter_text("hours", "1").await;
    assert!(page.find_element("[aria-invalid]").is_none());
}

#[wasm_bindgen_test]
async fn disclosure_lists_values_and_opens_for_non_default() {
    let page = Page::open("?v=2&replicas=2&headroom=30").await;
    let is_open = |id: &str| {
        page.find_input(id)
            .closest("details")
            .unwrap()
            .unwrap()
            .has_attribute("open")
    };
    assert_eq!(
        ["replicas", "headroom", "peak-rate"].map(is_open),
        [true, false, false]
    );
    assert_eq!(
        page.read_text("details[open] small"),
        "Server: Redis 7.4 · Replicas: 2 · Shards: none · Connections: 500"
    );
    page.enter_text("replicas", "1").await;
    assert!(is_open("replicas"));
}

#[wasm_bindgen_test]
async fn unmount_disposes_subscriptions() {
    let Page {
        form,
        root,
        _mounted,
    } = Page::open("").await;
    let keys = root.query_selector("#live-keys").unwrap().unwrap();
    drop(_mounted);
    form.update(|form| form.set(Parameter::Hours, "1"));
    tick().await;
    assert!(!root.has_child_nodes());
    assert_eq!(keys.text_content().unwrap(), "144,000");
}

#[wasm_bindgen_test]
async fn click_on_host_row_selects_host() {
    let page = Page::open("").await;
    let cell = page.find_element("[data-host=elasticache] td").unwrap();
    cell.unchecked_ref::<HtmlElement>().click();
    tick().await;
    assert_eq!(page.find_input("host").value(), "elasticache");
    assert_eq!(
        page.read_text("#hosts [aria-pressed=true]"),
        "Amazon ElastiCache"
    );
    assert!(cell.is_connected(), "the table is updated in place");
}
