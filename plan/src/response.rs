//! The character counts that decide how large each library stores a response. Only counts are kept, never text.
//!
//! ```
//! use idempotency_plan::response::Shape;
//!
//! let shape = Shape::from_text("{\n  \"paid\": true\n}");
//! assert_eq!(shape.bytes(), r#"{"paid":true}"#.len() as u32);
//! ```

use serde::de::IgnoredAny;
use std::fmt;

/// The counts of a response, minified if it is JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub(crate) bytes: u32,
    /// Quotes, backslashes and line ends: what gains a backslash inside a JSON string.
    pub(crate) escapable: u32,
    /// Commas and colons between JSON's values, after which Python puts a space.
    pub(crate) separators: u32,
    /// The `\uXXXX` escapes that it takes to write the response in ASCII.
    pub(crate) unicode_escapes: u32,
    /// The bytes that those escapes add.
    pub(crate) escape_growth_bytes: u32,
    /// The bytes that JavaScript saves, by writing the response's own escapes as characters.
    pub(crate) unescape_saving_bytes: u32,
}

const ESCAPE_BYTES: u32 = r"\uXXXX".len() as u32;

impl Shape {
    /// Counts `text`, which must be under 700 MB.
    pub fn from_text(text: &str) -> Self {
        let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
        let (mut shape, mut is_in_string, mut is_escaped) = (Self::default(), false, false);
        for (index, character) in text.char_indices() {
            let is_between_values = is_json && !is_in_string;
            match character {
                ' ' | '\t' | '\r' | '\n' if is_between_values => continue,
                ',' | ':' if is_between_values => shape.separators += 1,
                '"' | '\\' | '\t' | '\r' | '\n' => shape.escapable += 1,
                '/' if is_escaped => shape.unescape_saving_bytes += 1,
                'u' if is_escaped => {
                    shape.unescape_saving_bytes +=
                        count_unescape_saving(&text[index + 1..index + 5])
                }
                ' '..='~' => {}
                _ => {
                    let escapes = character.len_utf16() as u32;
                    shape.unicode_escapes += escapes;
                    shape.escape_growth_bytes +=
                        ESCAPE_BYTES * escapes - character.len_utf8() as u32;
                }
            }
            shape.bytes += character.len_utf8() as u32;
            is_in_string ^= character == '"' && !is_escaped;
            is_escaped = is_json && character == '\\' && !is_escaped;
        }
        shape
    }

    /// The size in UTF-8.
    pub fn bytes(self) -> u32 {
        self.bytes
    }

    /// For a response known only by its size: as dense as a payment API's JSON, and all ASCII.
    pub(crate) const TYPICAL: Self = Self {
        bytes: 30,
        escapable: 5,
        separators: 3,
        unicode_escapes: 0,
        escape_growth_bytes: 0,
        unescape_saving_bytes: 0,
    };

    /// The same proportions, scaled to `size` bytes.
    pub(crate) fn resized(self, size: u64) -> Self {
        let scale = |count: u32| (u64::from(count) * size).div_ceil(self.bytes.into()) as u32;
        Self::from_counts(self.counts().map(scale))
    }

    fn counts(self) -> [u32; 6] {
        [
            self.bytes,
            self.escapable,
            self.separators,
            self.unicode_escapes,
            self.escape_growth_bytes,
            self.unescape_saving_bytes,
        ]
    }

    fn from_counts(
        [
            bytes,
            escapable,
            separators,
            unicode_escapes,
            escape_growth_bytes,
            unescape_saving_bytes,
        ]: [u32; 6],
    ) -> Self {
        Self {
            bytes,
            escapable,
            separators,
            unicode_escapes,
            escape_growth_bytes,
            unescape_saving_bytes,
        }
    }

    /// Parses what `Display` writes, if some response could have those counts.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let counts: Option<Vec<u32>> = text
            .trim()
            .split('-')
            .map(|count| count.parse().ok())
            .collect();
        let shape = Self::from_counts(counts?.try_into().ok()?);
        let marked = [shape.escapable, shape.separators, shape.unicode_escapes].map(u64::from);
        let is_possible = shape.bytes > 0
            && marked.iter().sum::<u64>() <= shape.bytes.into()
            && shape.escape_growth_bytes / ESCAPE_BYTES <= shape.unicode_escapes
            && shape.unescape_saving_bytes <= shape.bytes;
        is_possible.then_some(shape)
    }
}

fn count_unescape_saving(hex: &str) -> u32 {
    match u32::from_str_radix(hex, 16).ok().and_then(char::from_u32) {
        // These stay escaped.
        Some(..' ' | '"' | '\\') => 0,
        Some(character) => ESCAPE_BYTES - character.len_utf8() as u32,
        // Half of a surrogate pair, which makes four bytes.
        None => ESCAPE_BYTES - 2,
    }
}

/// The counts, as a link holds them: `1135-186-108-0-0-0`.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.counts().map(|count| count.to_string()).join("-"))
    }
}
