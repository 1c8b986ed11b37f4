//! The widget's link to a planner page, which carries the current values.

use super::binding::{Binding, DerivedText, derive_text, watch_text};
use super::effect::get_text_or_empty;
use super::field::{HOURS, RATE};
use crate::format::{format_plain, text};
use crate::formula::Estimate;
use leptos::prelude::*;
use std::sync::RwLock;
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{Url, UrlSearchParams};

/// Appends the link to an element while the planner URL and the estimate are both valid.
pub fn bind_planner_link(
    planner: ArcRwSignal<String>,
    estimate: ArcRwSignal<Option<Estimate>>,
) -> Binding {
    let href = derive_href(planner, estimate);
    Binding::new(move |parent| {
        let (parent, anchor) = (
            parent.clone(),
            document().create_element("a").unwrap_throw(),
        );
        anchor.set_text_content(Some("Plan a real server"));
        let update = move |href: &str| {
            _ = anchor.set_attribute("href", href);
            if href.is_empty() {
                anchor.remove();
            } else if anchor.parent_node().is_none() {
                _ = parent.append_child(&anchor);
            }
        };
        watch_text(href.clone(), Box::new(update))
    })
}

fn derive_href(
    planner: ArcRwSignal<String>,
    estimate: ArcRwSignal<Option<Estimate>>,
) -> DerivedText {
    // Parsing a URL costs more than the rest of a keystroke, so the result is cached.
    let cache = RwLock::new((String::new(), None));
    let link = move || {
        let planner_url = get_text_or_empty(&planner);
        let mut cache = cache.try_write().ok()?;
        if cache.0 != planner_url {
            cache.1 = split_url(&planner_url);
            cache.0 = planner_url;
        }
        let (prefix, suffix) = cache.1.as_ref()?;
        let estimate = estimate.get()?;
        let (hours, rate) = (
            format_plain(estimate.hours.get()),
            format_plain(estimate.rate.get()),
        );
        Some(text!(
            prefix, HOURS.id, "=", hours, "&", RATE.id, "=", rate, suffix
        ))
    };
    derive_text(move || link().unwrap_or_default())
}

/// Splits `planner_url` into the prefix and the suffix that surround `hours` and `rate`.
fn split_url(planner_url: &str) -> Option<(String, String)> {
    let url = Url::new_with_base(planner_url, &document().base_uri().ok()??).ok()?;
    let href = url.href();
    // A `javascript:` URL would run in the host page, and a blank URL resolves to that page.
    if planner_url.trim_ascii().is_empty()
        || !(href.starts_with("http:") || href.starts_with("https:"))
    {
        return None;
    }
    remove_values(&url.search_params());
    // The planner also parses its fragment, which takes precedence over its query.
    let fragment_parameters =
        UrlSearchParams::new_with_str(url.hash().get(1..).unwrap_or_default()).ok()?;
    if remove_values(&fragment_parameters) {
        url.set_hash(&String::from(fragment_parameters.to_string()));
    }
    let fragment = url.hash();
    url.set_hash("");
    let separator = if url.search().is_empty() { "?" } else { "&" };
    Some((url.href() + separator, fragment))
}

/// Deletes `hours` and `rate` from `parameters`, and returns whether either was present.
fn remove_values(parameters: &UrlSearchParams) -> bool {
    let mut found = false;
    for name in [HOURS.id, RATE.id] {
        found |= parameters.has(name);
        parameters.delete(name);
    }
    found
}
