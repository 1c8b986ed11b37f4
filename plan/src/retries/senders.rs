//! Separates the senders' names in a `retries` text from its waits and backoffs.

use super::{PRESETS, Preset};
use std::fmt;

/// The characters that end a word of a sender's name.
const DELIMITERS: [char; 11] = [' ', '\n', ',', ';', '|', '+', '&', '"', '\'', '[', ']'];
/// The words in the longest name: "Google Pub/Sub, at its longest retention".
const MAX_NAME_WORDS: usize = 6;

/// A `retries` text, with the senders taken out of it.
pub struct SplitText {
    /// The senders, in the text's order.
    pub senders: Vec<&'static Preset>,
    /// How many of them precede the first character of `remainder`.
    pub leading_count: usize,
    /// The waits and backoffs, which may be invalid.
    pub remainder: String,
}

impl SplitText {
    /// Splits normalized `text`.
    pub fn new(text: &str) -> Self {
        let (mut senders, mut leading_count, mut has_waits) = (Vec::new(), 0, false);
        let (mut remainder, mut rest) = (String::new(), text);
        while let Some(word) = rest.split_inclusive(DELIMITERS).next() {
            if let Some((sender, after)) = strip_sender(rest) {
                senders.push(sender);
                leading_count += usize::from(!has_waits);
                rest = after.trim_start_matches([' ', '\n', ',', ';', '+', '&']);
                rest = rest.strip_prefix("and ").unwrap_or(rest);
            } else {
                has_waits |= !is_list_syntax(word);
                remainder += word;
                rest = &rest[word.len()..];
            }
        }
        if !senders.is_empty() && !has_waits {
            remainder.clear();
        }
        let remainder = remainder.trim_matches([' ', '\n', ',', '|']).into();
        Self {
            senders,
            leading_count,
            remainder,
        }
    }
}

/// The senders' ids, and then the remainder.
impl fmt::Display for SplitText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<_> = self.senders.iter().map(|sender| sender.id).collect();
        if !self.remainder.is_empty() {
            parts.push(&self.remainder);
        }
        formatter.write_str(&parts.join(", "))
    }
}

/// Whether `text` has only the brackets, quotes, bullets and separators of a list.
fn is_list_syntax(text: &str) -> bool {
    text.chars().all(|character| {
        character == '•' || character.is_ascii() && !character.is_ascii_alphanumeric()
    })
}

/// The sender with the longest name that `text` starts with, and the text after that name.
fn strip_sender(text: &str) -> Option<(&'static Preset, &str)> {
    // A long list is parsed at every keystroke, so most words must be rejected cheaply.
    let prefix = text
        .get(..3)
        .filter(|_| text.starts_with(|first: char| first.is_ascii_alphabetic()))?;
    let has_prefix = |name: &str| name[..3].eq_ignore_ascii_case(prefix);
    if !PRESETS
        .iter()
        .any(|preset| has_prefix(preset.id) || has_prefix(preset.name))
    {
        return None;
    }
    let word_ends = text
        .match_indices(DELIMITERS)
        .map(|(index, _)| index)
        .chain([text.len()]);
    word_ends
        .filter(|&end| !text[..end].ends_with(DELIMITERS))
        .take(MAX_NAME_WORDS)
        .filter_map(|end| Some((Preset::from_name(&text[..end])?, &text[end..])))
        .last()
}
