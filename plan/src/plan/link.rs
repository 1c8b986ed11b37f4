//! A plan in a URL. Every link that any release wrote must open with all its values.

use super::parameters::redact_key;
use super::{Form, Parameter, ParameterError, Plan, ValueError, migration};
use idempotency_calculator::formula::{Hours, Rate};
use idempotency_calculator::input::MAX_TEXT_BYTES;
use std::borrow::Cow;
use std::str::FromStr;

const VERSION: &str = "2";
/// Many servers refuse a request line over 8 KB. A longer plan goes after `#`, which is not sent.
const MAX_QUERY_BYTES: usize = 7000;
/// A longer text, padded with spaces, could make the article's URL too long for a server.
const MAX_ARTICLE_VALUE_BYTES: usize = 200;

/// A link's name and value pairs, with the fragment's before the query's.
fn parse_pairs(link: &str) -> Vec<(Cow<'_, str>, Cow<'_, str>)> {
    let (before, fragment) = link.trim().split_once('#').unwrap_or((link.trim(), ""));
    let query = before.split_once('?').map_or(before, |(_, query)| query);
    // A page's address, or a section's name, has no `=`.
    let parts = [fragment, query]
        .into_iter()
        .filter(|part| part.contains('='));
    parts
        .flat_map(|part| form_urlencoded::parse(part.as_bytes()))
        .collect()
}

/// The names in a link that are not parameters, which [`Form::from_link`] ignores.
pub fn find_unknown_names(link: &str) -> Vec<String> {
    let names = parse_pairs(link)
        .into_iter()
        .map(|(name, _)| name.into_owned());
    names
        .filter(|name| name != "v" && Parameter::from_name(name).is_none())
        .collect()
}

impl Form {
    /// The form that a link, or only its query, describes. It fails for a later release's link.
    pub fn from_link(link: &str) -> Result<Self, ParameterError> {
        let pairs = parse_pairs(link);
        let get_value = |name| {
            pairs
                .iter()
                .find(|(key, _)| key == name)
                .map(|(_, text)| text.as_ref())
        };
        let is_first_version = match get_value("v") {
            None | Some("1") => true,
            Some(VERSION) => false,
            Some(_) => {
                return Err(ParameterError {
                    name: "v".into(),
                    cause: ValueError::UnsupportedVersion,
                });
            }
        };
        let mut form = Self::default();
        for parameter in Parameter::all() {
            match get_value(parameter.name) {
                Some(text) if is_first_version => {
                    form.set(parameter, &migration::migrate_v1_text(parameter, text))
                }
                Some(text) => form.set(parameter, text),
                None => {}
            }
        }
        Ok(form)
    }

    /// This form as a link to the planner at `page`. Defaults are written out, so that the link does
    /// not depend on them.
    pub fn to_link(&self, page: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("v", VERSION);
        for parameter in Parameter::all() {
            // Truncate overlong text just past the limit, so that it stays invalid.
            let mut text: String = self
                .text(parameter)
                .chars()
                .take(MAX_TEXT_BYTES + 1)
                .collect();
            if parameter == Parameter::KeyBytes {
                text = redact_key(&text);
            }
            if !(text.is_empty() && parameter.default_text().is_empty()) {
                query.append_pair(parameter.name, &text);
            }
        }
        let query = query.finish();
        let page = page.split(['?', '#']).next().unwrap_or_default();
        let separator = if query.len() > MAX_QUERY_BYTES {
            "?#"
        } else {
            "?"
        };
        format!("{page}{separator}{query}")
    }

    /// A link to the article at `page`, with this form's TTL and rate as typed. The article's
    /// calculator has narrower limits, so a value that it would reject is omitted.
    pub fn to_article_link(&self, page: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (parameter, limits) in [
            (Parameter::Hours, Hours::LIMITS),
            (Parameter::Rate, Rate::LIMITS),
        ] {
            let text = self.text(parameter);
            if text.len() <= MAX_ARTICLE_VALUE_BYTES && limits.parse(text).is_ok() {
                query.append_pair(parameter.name, text);
            }
        }
        format!("{page}?{}", query.finish())
    }
}

/// Parses a link.
impl FromStr for Plan {
    type Err = ParameterError;

    fn from_str(link: &str) -> Result<Self, ParameterError> {
        Form::from_link(link)?.plan().cloned()
    }
}
