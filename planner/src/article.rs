//! Keeps the plan across a visit to the article, whose calculator has only a TTL and a rate.

use idempotency_plan::plan::{Form, Parameter};
use leptos::prelude::*;

const ARTICLE_PATH: &str = "index.html";
const SHARED_PARAMETERS: [Parameter; 2] = [Parameter::Hours, Parameter::Rate];

/// Points the header's link at the article, with the values of `form` that its calculator accepts.
pub fn update_article_link(form: &Form) {
    if let Some(anchor) = document().get_element_by_id("article") {
        _ = anchor.set_attribute("href", &form.to_article_link(ARTICLE_PATH));
    }
}

/// Whether the previous page is the article beside the planner at `page_url`.
pub fn is_referred_by_article(page_url: &str) -> bool {
    let referrer = document().referrer();
    let [referrer, page_url] =
        [&referrer, page_url].map(|url| url.split(['?', '#']).next().unwrap_or_default());
    let directory = page_url.trim_end_matches(|character| character != '/');
    matches!(referrer.strip_prefix(directory), Some("" | ARTICLE_PATH))
}

/// Returns the plan of `saved_link`, with each value that the user changed in the article.
/// Returns `None` if `article_link` sets any other parameter, and so is an example of its own.
pub fn merge_article_values(saved_link: &str, article_link: &str) -> Option<String> {
    let mut saved = Form::from_link(saved_link).ok()?;
    let received = Form::from_link(article_link).ok()?;
    let sent = Form::from_link(&saved.to_article_link(ARTICLE_PATH)).ok()?;
    for parameter in Parameter::all() {
        let is_unchanged = received.validation_error(parameter).is_none()
            && parameter.format_text(received.draft()) == parameter.format_text(sent.draft());
        match (is_unchanged, SHARED_PARAMETERS.contains(&parameter)) {
            (true, _) => {}
            (false, true) => saved.set(parameter, received.text(parameter)),
            (false, false) => return None,
        }
    }
    Some(saved.to_link(article_link))
}
