//! The words of a template: which can be printed, and what they say about the keys' purpose.

use super::glob::Glob;
use super::template::{WILDCARD, is_delimiter, split_tokens};
use crate::escape::escape_controls;

const MASK: &str = "<name>";
const IDEMPOTENCY_WORDS: &str = "idem idemp idempotency idempotent idempotence dedup dedupe";
const CACHE_WORDS: &str = "cache cached session sessions sess basket cart ratelimit throttle";
/// No word here is a common surname or a likely customer's name.
const TECHNICAL_WORDS: &str = "adyen api app charge claim code data django error event evt express \
    hash http id index job key keys lock mail meta msg order payment payments payout paypal polling \
    prod queue record refund req request response responses result seen shop shopify staging state \
    status stripe svix tenant test token transfer user webhook webhooks";

/// What a key name's words say that the key is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Idempotency,
    Cache,
    Unknown,
}

pub fn infer_purpose(template: &str) -> Purpose {
    let template = template.to_lowercase();
    let has_word = |list: &str| {
        let mut words = template.split(|character: char| !character.is_alphabetic());
        words.any(|word| list.split(' ').any(|listed| listed == word))
    };
    if template.contains("idemp") || has_word(IDEMPOTENCY_WORDS) {
        Purpose::Idempotency
    } else if has_word(CACHE_WORDS) {
        Purpose::Cache
    } else {
        Purpose::Unknown
    }
}

/// Whether the lowercase `word` is a version, a listed word, or listed words joined: `idempapi`.
pub fn is_technical(word: &str) -> bool {
    let is_version = word
        .strip_prefix('v')
        .is_some_and(|digits| digits.parse::<u8>().is_ok());
    let mut listed = [IDEMPOTENCY_WORDS, CACHE_WORDS, TECHNICAL_WORDS]
        .into_iter()
        .flat_map(str::split_whitespace);
    is_version
        || listed.any(|prefix| {
            (word.strip_prefix(prefix)).is_some_and(|rest| rest.is_empty() || is_technical(rest))
        })
}

/// Decides which words of a template can be printed.
#[derive(Clone, Copy, Debug)]
pub struct Masking<'a> {
    /// `--show-names`.
    pub shows_names: bool,
    /// The text of `--match`, whose words the user already knows.
    pub match_text: Option<&'a str>,
}

impl Masking<'_> {
    fn is_printable(self, token: &str) -> bool {
        let match_text = self.match_text.unwrap_or_default();
        let mut match_words = match_text.split(is_delimiter);
        self.shows_names
            || token.starts_with(is_delimiter)
            || match_words.any(|word| word == token)
            || is_technical(&token.to_lowercase())
    }

    fn replace_names(self, template: &str, replacement: &'static str) -> String {
        let tokens = split_tokens(template);
        tokens
            .map(|token| {
                if self.is_printable(token) {
                    token
                } else {
                    replacement
                }
            })
            .collect()
    }

    /// `template` for a report, with `<name>` for each word that cannot be printed.
    pub fn format_label(self, template: &str) -> String {
        escape_controls(&self.replace_names(template, MASK))
    }

    /// A glob for `template`, with `*` for each word that cannot be printed.
    pub fn format_glob(self, template: &str) -> String {
        Glob::escape_template(&self.replace_names(template, WILDCARD))
    }

    pub fn is_masked(label: &str) -> bool {
        label.contains(MASK)
    }
}
