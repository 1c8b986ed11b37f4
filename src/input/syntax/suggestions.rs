//! Suggests unambiguous forms of an ambiguous input. Only forms that the field accepts are suggested.

use super::{Scanner, normalize_text};
use crate::format::{format_decimal, format_with_separators, text};
use crate::input::InputError;

/// A longer candidate is too long to quote in a message.
const MAX_CANDIDATE_BYTES: usize = 60;

/// A rewritten input, and the name of its interpretation, such as `thousands`.
pub type Candidate = (String, &'static str);
/// Returns whether a field accepts an input.
pub type Validator<'a> = &'a dyn Fn(&str) -> bool;

/// The message for an `input` with a separator that could mark thousands or decimals.
pub fn suggest_number_formats(input: &str, is_valid: Validator) -> Option<String> {
    let normalized = normalize_text(input).ok()?;
    let mut scanner = Scanner::new(normalized.trim_ascii());
    let (mut thousands, mut decimals) = (String::new(), String::new());
    while let [first, after_first @ ..] = scanner.rest {
        let before = scanner.rest;
        if !first.is_ascii_digit() {
            scanner.rest = after_first;
        } else if let Err(InputError::ThousandsOrFraction(number)) = scanner.consume_number() {
            thousands += &format_with_separators(number.into());
            decimals += &format_decimal(number.into(), 1000, "");
            continue;
        }
        for &byte in before.iter().take(before.len() - scanner.rest.len()) {
            let character = char::from(byte.max(b' '));
            thousands.push(character);
            decimals.push(character);
        }
    }
    if thousands == decimals {
        return None;
    }
    let candidates = [(thousands, "thousands"), (decimals, "decimals")];
    let suggestion = format_suggestion(&candidates, is_valid)?;
    let [(thousands, _), (decimals, _)] = &candidates;
    // As decimals, `1.000` is 1, which is no way to write decimals.
    Some(match decimals.bytes().any(|byte| byte == b'.') {
        true => suggestion,
        false => text!(
            "That is ambiguous: do you mean ",
            thousands,
            " or ",
            decimals,
            "?"
        ),
    })
}

/// A sentence that lists the valid `candidates`, or `None` if there are none.
pub fn format_suggestion(candidates: &[Candidate], is_valid: Validator) -> Option<String> {
    let (mut sentence, mut prefix) = (String::new(), "That is ambiguous: write ");
    for (candidate, interpretation) in candidates {
        if candidate.len() <= MAX_CANDIDATE_BYTES && is_valid(candidate) {
            sentence = text!(sentence, prefix, candidate, " for ", interpretation);
            prefix = ", or ";
        }
    }
    (!sentence.is_empty()).then(|| sentence + ".")
}
