//! A synchronous effect, so that the DOM is up to date before an event reaches the host page.
//!
//! Leptos's own effects bring an async executor, or an owner tree and a second allocator.

use leptos::prelude::{ArcRwSignal, Get};
use leptos::reactive::graph::{
    AnySource, AnySubscriber, ReactiveNode, Source, Subscriber, WithObserver,
};
use std::sync::{Arc, RwLock, Weak};

pub struct SyncEffect {
    subscriber: AnySubscriber,
    callback: Box<dyn Fn() + Send + Sync>,
    /// Every signal that `callback` has read. A signal retains a subscriber until it unsubscribes.
    sources: RwLock<Vec<AnySource>>,
}

/// Runs `callback` now and whenever a signal that it read changes, until the effect is dropped.
/// `callback` must read signals, not memos.
pub fn create_sync_effect(callback: Box<dyn Fn() + Send + Sync>) -> Arc<SyncEffect> {
    let effect = Arc::new_cyclic(|weak: &Weak<SyncEffect>| SyncEffect {
        subscriber: AnySubscriber(weak.as_ptr() as usize, weak.clone()),
        callback,
        sources: RwLock::default(),
    });
    effect.mark_dirty();
    effect
}

impl ReactiveNode for SyncEffect {
    fn mark_dirty(&self) {
        self.subscriber.with_observer(&self.callback);
    }

    fn mark_check(&self) {}

    fn mark_subscribers_check(&self) {}

    fn update_if_necessary(&self) -> bool {
        false
    }
}

impl Subscriber for SyncEffect {
    fn add_source(&self, source: AnySource) {
        if let Ok(mut sources) = self.sources.try_write()
            && !sources.contains(&source)
        {
            sources.push(source);
        }
    }

    fn clear_sources(&self, subscriber: &AnySubscriber) {
        if let Ok(mut sources) = self.sources.try_write() {
            while let Some(source) = sources.pop() {
                source.remove_subscriber(subscriber);
            }
        }
    }
}

impl Drop for SyncEffect {
    fn drop(&mut self) {
        self.clear_sources(&self.subscriber);
    }
}

/// Returns the text of `signal`, or an empty string while its owner holds a write guard, where
/// `get` would panic. Dropping the guard reruns the effect.
pub fn get_text_or_empty(signal: &ArcRwSignal<String>) -> String {
    signal.try_get().unwrap_or_default()
}
