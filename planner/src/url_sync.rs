//! Synchronises the form with the URL.

use crate::article::{is_referred_by_article, merge_article_values, update_article_link};
use crate::focus::jump_to_fragment;
use idempotency_plan::plan::{Form, Parameter, find_unknown_names};
use leptos::prelude::*;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{NavigationType, PerformanceNavigationTiming, Storage};

// Safari allows 100 history updates in 30 seconds: this makes at most 20 at once, then 75 more.
const BURST_UPDATE_COUNT: f64 = 20.0;
const UPDATE_INTERVAL_MS: f64 = 400.0;
/// The `sessionStorage` item: the latest link, then the page's latest URLs, one on each line.
const STORAGE_KEY: &str = "idempotency-plan";

pub fn get_page_url() -> String {
    window().location().href().unwrap_or_default()
}

/// Parses the URL into a form, and keeps the two synchronised. `None` if the URL is unsupported.
pub fn bind_form_to_url() -> Option<RwSignal<Form>> {
    let form = RwSignal::new(parse_link(&take_saved_link().unwrap_or_else(get_page_url))?);
    let sync = Rc::new(UrlSync {
        form,
        last_update_ms: Cell::new(f64::MIN),
        is_update_scheduled: Cell::new(false),
        previous_url: Cell::default(),
        unload_urls: Cell::default(),
    });
    let add_listener = |event, handler: fn(&UrlSync)| {
        let sync = sync.clone();
        window_event_listener_untyped(event, move |_| handler(&sync));
    };
    add_listener("hashchange", UrlSync::handle_hash_change);
    add_listener("beforeunload", UrlSync::record_unload_urls);
    add_listener("pagehide", UrlSync::save_link);
    Effect::new(move |previous_run: Option<()>| {
        // The first run follows the mount, and precedes the update that drops the fragment.
        if previous_run.is_none() {
            jump_to_fragment();
        }
        update_article_link(&form.read());
        sync.clone().schedule_update();
    });
    Some(form)
}

struct UrlSync {
    form: RwSignal<Form>,
    /// The scheduled time of the latest history update.
    last_update_ms: Cell<f64>,
    is_update_scheduled: Cell<bool>,
    /// The URL that the latest update replaced.
    previous_url: Cell<String>,
    /// The current and the previous URL at `beforeunload`.
    unload_urls: Cell<[String; 2]>,
}

impl UrlSync {
    fn format_link(&self) -> String {
        self.form.read_untracked().to_link(&get_page_url())
    }

    fn schedule_update(self: Rc<Self>) {
        if self.is_update_scheduled.replace(true) {
            return;
        }
        let now_ms = window().performance().map_or(0.0, |clock| clock.now());
        let update_ms = self
            .last_update_ms
            .get()
            .max(now_ms - BURST_UPDATE_COUNT * UPDATE_INTERVAL_MS)
            + UPDATE_INTERVAL_MS;
        self.last_update_ms.set(update_ms);
        let update_url = move || {
            self.is_update_scheduled.set(false);
            self.previous_url.set(get_page_url());
            // If the browser rejects the update, the next edit retries it.
            if let Ok(history) = window().history() {
                _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&self.format_link()));
            }
        };
        set_timeout(
            update_url,
            Duration::from_millis((update_ms - now_ms) as u64),
        );
    }

    fn handle_hash_change(&self) {
        match parse_link(&get_page_url()) {
            Some(form) => self.form.set(form),
            None => _ = window().location().reload(),
        }
    }

    /// WebKit can run an update after a reload has captured its URL, but before `beforeunload`.
    fn record_unload_urls(&self) {
        self.unload_urls
            .set([get_page_url(), self.previous_url.take()]);
    }

    /// A reload captures its URL when it starts, which may precede the last update. So the latest
    /// link is saved with the page's latest URLs, and restored only for those.
    fn save_link(&self) {
        let [unload_url, previous_url] = self.unload_urls.take();
        if let Some(storage) = get_session_storage() {
            let item = [self.format_link(), get_page_url(), unload_url, previous_url].join("\n");
            _ = storage.set_item(STORAGE_KEY, &item);
        }
    }
}

/// Parses `link`, and shows its error or its misspelled parameters in `#link-notice`.
fn parse_link(link: &str) -> Option<Form> {
    let (form, mut notice) = (Form::from_link(link), String::new());
    match &form {
        Err(error) => notice += &error.cause.to_string(),
        // A name that resembles no parameter is assumed to be for analytics.
        Ok(_) => {
            for name in find_unknown_names(link) {
                if let Some(similar) = Parameter::find_similar(&name) {
                    notice += &format!(
                        "The link’s “{name}” is not a parameter, so its value was ignored. Did you mean “{}”? ",
                        similar.name
                    );
                }
            }
        }
    }
    if let Some(paragraph) = document().get_element_by_id("link-notice") {
        paragraph.set_text_content(Some(&notice));
    }
    form.ok()
}

fn get_session_storage() -> Option<Storage> {
    window().session_storage().ok()?
}

/// Takes the link that `save_link` stored, after a reload, a history traversal or a visit to the
/// article.
fn take_saved_link() -> Option<String> {
    let (storage, url) = (get_session_storage()?, get_page_url());
    let item = storage.get_item(STORAGE_KEY).ok()??;
    storage.remove_item(STORAGE_KEY).ok()?;
    let mut lines = item.split('\n');
    let link = lines.next()?;
    let entries = window().performance()?.get_entries_by_type("navigation");
    let trusted_url_count = match entries
        .get(0)
        .dyn_ref()
        .map(PerformanceNavigationTiming::type_)
    {
        Some(NavigationType::Navigate) if is_referred_by_article(&url) => {
            return merge_article_values(link, &url);
        }
        Some(NavigationType::Navigate) => 0,
        // An earlier history entry may have the oldest URL, with a different plan.
        Some(NavigationType::BackForward) => 2,
        _ => 3,
    };
    let matches_url = lines
        .take(trusted_url_count)
        .any(|saved_url| saved_url == url)
        && Form::from_link(&url).is_ok();
    matches_url.then(|| link.into())
}
