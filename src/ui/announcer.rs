//! Announces the results to screen readers, debounced.

use super::binding::{DerivedText, bind_text, derive_text};
use super::debounce::{Debounced, debounce};
use leptos::prelude::*;
use std::sync::Arc;

#[derive(Clone)]
pub struct Announcer(Arc<State>);

struct State {
    summary: DerivedText,
    announcement: ArcRwSignal<String>,
}

impl Debounced for State {
    fn run_debounced(&self) {
        self.announcement.set((self.summary)());
    }
}

impl Announcer {
    pub fn new(summary: DerivedText) -> Self {
        let announcement = ArcRwSignal::new(String::new());
        Self(Arc::new(State {
            summary,
            announcement,
        }))
    }

    /// Renders the visually hidden live region.
    pub fn render_region(&self) -> impl IntoView + use<> {
        let announcement = self.0.announcement.clone();
        view! { <p class="visually-hidden" role="status" {..bind_text(derive_text(move || announcement.get()))} /> }
    }

    /// Call this after each edit.
    pub fn schedule_announcement(&self) {
        debounce(self.0.clone());
    }
}
