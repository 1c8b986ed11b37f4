//! Parsers and formatters that the parameters' declarations share.

use crate::input::is_same_name;
use crate::libraries::LIBRARIES;
use crate::plan::{Budget, LibraryChoice, ValueError, is_key};
use crate::response::Shape;
use crate::retries::AttemptTimeout;
use idempotency_calculator::format::format_count;
use idempotency_calculator::input::syntax::normalize_text;
use idempotency_calculator::input::{InputError, Limits};
use std::str::FromStr;

/// One option of a choice: its value, its id and its label.
pub type Choice<T> = (T, &'static str, &'static str);

/// Stores `parsed` in `field`, unless it is an error.
pub fn assign_field<T>(field: &mut T, parsed: Result<T, ValueError>) -> Result<(), ValueError> {
    parsed.map(|value| *field = value)
}

/// `None` for blank text or `none`; otherwise the result of `parse`.
pub fn parse_optional<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, ValueError>,
) -> Result<Option<T>, ValueError> {
    let is_blank = normalize_text(text).is_ok_and(|text| text.trim_ascii().is_empty());
    match is_blank || is_same_name(text, "none") {
        true => Ok(None),
        false => parse(text).map(Some),
    }
}

pub fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn format_byte_count(count: u64) -> String {
    format_count(count, "byte", "bytes")
}

pub fn parse_integer<T: FromStr<Err = InputError>>(
    text: &str,
    limits: Limits,
) -> Result<T, ValueError> {
    text.parse()
        .map_err(|cause| ValueError::Integer(cause, limits))
}

pub fn parse_in_range<T: FromStr<Err = InputError>>(
    text: &str,
    range: &'static str,
) -> Result<T, ValueError> {
    text.parse()
        .map_err(|cause| ValueError::Quantity(cause, range))
}

pub fn parse_budget(text: &str) -> Result<Budget, ValueError> {
    text.parse().map_err(|cause| match cause {
        InputError::NotANumber => ValueError::UnknownSize,
        _ => ValueError::Quantity(cause, Budget::RANGE),
    })
}

pub fn parse_attempt_timeout(text: &str) -> Result<AttemptTimeout, ValueError> {
    let timeout = parse_optional(text, |text| {
        text.parse().map_err(|cause| match cause {
            InputError::MissingUnit => ValueError::MissingTimeoutUnit,
            _ => ValueError::Quantity(cause, AttemptTimeout::RANGE),
        })
    });
    timeout.map(Option::unwrap_or_default)
}

pub fn parse_shape(text: &str) -> Result<Shape, ValueError> {
    Shape::parse(text).ok_or(ValueError::InvalidShape)
}

/// Replaces an example key with its length, so that no link holds the key. Other text is unchanged.
pub fn redact_key(text: &str) -> String {
    match is_key(text) {
        true => text.trim().len().to_string(),
        false => text.into(),
    }
}

pub fn list_library_choices() -> impl Iterator<Item = Choice<LibraryChoice>> + Clone {
    let general = [
        (LibraryChoice::Unchosen, "", "Not chosen"),
        (LibraryChoice::Unknown, "unknown", "Not sure, or not listed"),
        (
            LibraryChoice::None,
            "none",
            "None: store exactly these sizes",
        ),
    ];
    let listed = LIBRARIES
        .iter()
        .map(|library| (LibraryChoice::Library(library), library.id, library.name));
    general.into_iter().chain(listed)
}

/// The value whose id or label is `text`, ignoring case, spaces and hyphens.
pub fn parse_choice<T>(
    text: &str,
    choices: impl Iterator<Item = Choice<T>> + Clone,
) -> Result<T, ValueError> {
    let found = choices
        .clone()
        .find(|(_, id, label)| is_same_name(text, id) || is_same_name(text, label));
    found.map(|(value, ..)| value).ok_or_else(|| {
        let ids = choices.map(|(_, id, _)| id).filter(|id| !id.is_empty());
        ValueError::UnknownChoice(ids.collect())
    })
}
