//! Reactive bindings for views, such as `<p {..bind_text(value)} />`.
//!
//! They replace `view!`'s closures and `on:`, which are monomorphised for each use. `Binding` is
//! one type, so it is compiled once. A binding is disposed when its view is dropped.

use super::effect::{SyncEffect, create_sync_effect};
use leptos::attr::{Attribute, NextAttribute};
use leptos::prelude::{document, untrack};
use std::any::Any;
use std::sync::{Arc, RwLock};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event};

/// A string that is derived from signals.
pub type DerivedText = Arc<dyn Fn() -> String + Send + Sync>;

pub fn derive_text(value: impl Fn() -> String + Send + Sync + 'static) -> DerivedText {
    Arc::new(value)
}

/// Binds the element's text content to `value`.
pub fn bind_text(value: DerivedText) -> Binding {
    Binding::new(move |element| {
        // Changing one node's data is quicker than replacing the node.
        let node = document().create_text_node("");
        _ = element.append_child(&node);
        watch_text(value.clone(), Box::new(move |text| node.set_data(text)))
    })
}

/// Binds the attribute `name` to `value`, and removes the attribute while `value` is empty.
pub fn bind_attribute(name: &'static str, value: DerivedText) -> Binding {
    Binding::new(move |element| {
        let element = element.clone();
        // Both calls fail only for a malformed name.
        let write = move |text: &str| match text {
            "" => _ = element.remove_attribute(name),
            _ => _ = element.set_attribute(name, text),
        };
        watch_text(value.clone(), Box::new(write))
    })
}

/// Calls `write` whenever `value` changes. The initial value counts as a change unless it is empty.
pub fn watch_text(value: DerivedText, write: Box<dyn Fn(&str) + Send + Sync>) -> Arc<SyncEffect> {
    let previous = RwLock::new(String::new());
    create_sync_effect(Box::new(move || {
        let text = value();
        if let Ok(mut previous) = previous.try_write()
            && *previous != text
        {
            write(&text);
            *previous = text;
        }
    }))
}

/// Runs `update` now and whenever a signal that it read changes.
pub fn bind_effect(update: Arc<dyn Fn(&Element) + Send + Sync>) -> Binding {
    Binding::new(move |element| {
        let (element, update) = (element.clone(), update.clone());
        create_sync_effect(Box::new(move || update(&element)))
    })
}

/// Wraps `handler` for JavaScript. The signals that `handler` reads are not tracked.
pub fn create_js_callback(handler: EventHandler) -> Closure<dyn Fn(Event)> {
    Closure::new(move |event| untrack(|| handler(event)))
}

pub type EventHandler = Arc<dyn Fn(Event) + Send + Sync>;

/// Adds a listener for `event`. Unlike with `on:`, `handler` is re-entrant.
pub fn bind_listener(event: &'static str, handler: EventHandler) -> Binding {
    Binding::new(move |element| {
        let callback = create_js_callback(handler.clone());
        _ = element.add_event_listener_with_callback(event, callback.as_ref().unchecked_ref());
        Listener {
            element: element.clone(),
            event,
            callback,
        }
    })
}

struct Listener {
    element: Element,
    event: &'static str,
    callback: Closure<dyn Fn(Event)>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        let callback = self.callback.as_ref().unchecked_ref();
        _ = self
            .element
            .remove_event_listener_with_callback(self.event, callback);
    }
}

type Initializer = dyn Fn(&Element) -> Box<dyn Any> + Send + Sync;

/// An attribute that runs an initializer on its element when the view is built.
#[derive(Clone)]
pub struct Binding(Arc<Initializer>);

impl Binding {
    /// The guard that `initialize` returns is kept until the view is dropped.
    pub fn new<Guard: Any>(initialize: impl Fn(&Element) -> Guard + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |element| Box::new(initialize(element))))
    }
}

/// Only `build` and `rebuild` matter in a browser; the rest is for rendering on a server.
impl Attribute for Binding {
    const MIN_LENGTH: usize = 0;
    type State = (Element, Box<dyn Any>);
    type AsyncOutput = Self;
    type Cloneable = Self;
    type CloneableOwned = Self;

    fn build(self, element: &Element) -> Self::State {
        (element.clone(), self.0(element))
    }

    fn rebuild(self, (element, guard): &mut Self::State) {
        *guard = Box::new(());
        *guard = self.0(element);
    }

    fn hydrate<const FROM_SERVER: bool>(self, element: &Element) -> Self::State {
        self.build(element)
    }

    fn html_len(&self) -> usize {
        0
    }

    fn to_html(self, _: &mut String, _: &mut String, _: &mut String, _: &mut String) {}

    fn into_cloneable(self) -> Self {
        self
    }

    fn into_cloneable_owned(self) -> Self {
        self
    }

    fn dry_resolve(&mut self) {}

    async fn resolve(self) -> Self {
        self
    }
}

impl NextAttribute for Binding {
    type Output<Next: Attribute> = (Self, Next);

    fn add_any_attr<Next: Attribute>(self, next: Next) -> (Self, Next) {
        (self, next)
    }
}
