//! The one button that every action uses.

use leptos::ev::MouseEvent;
use leptos::prelude::*;

#[component]
pub fn Button(
    #[prop(optional)] class: Option<&'static str>,
    #[prop(into)] label: String,
    /// The accessible name, if `label` is not unique.
    #[prop(optional)]
    name: Option<String>,
    #[prop(optional)] disabled: bool,
    #[prop(optional)] hidden: Option<Memo<bool>>,
    #[prop(optional)] aria_pressed: Option<Memo<Option<&'static str>>>,
    on_click: Box<dyn FnMut(MouseEvent)>,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class=class
            aria-label=name
            aria-pressed=aria_pressed
            disabled=disabled
            hidden=hidden
            on:click=on_click
        >
            {label}
        </button>
    }
}
