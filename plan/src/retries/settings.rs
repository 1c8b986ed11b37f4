//! Scans named retry settings, as prose or as a library's configuration: `maxAttempts: 3`.

use super::error::{BackoffError, take_excerpt};
use idempotency_calculator::input::syntax::{
    FIXED_POINT_SCALE, Scanner, look_up_word, scan_duration,
};
use idempotency_calculator::units::SECOND_MS;

/// The settings that a text gives. Factors are in millionths.
#[derive(Default)]
pub struct Settings {
    pub initial_wait_ms: Option<u64>,
    pub factor: Option<u64>,
    /// The factor that BullMQ's `type` implies.
    pub default_factor: Option<u64>,
    pub max_wait_ms: Option<u64>,
    pub retry_count: Option<u64>,
    pub period_ms: Option<u64>,
}

/// A word of a setting's name.
#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Wait,
    Max,
    Factor,
    Retries,
    Attempts,
    Period,
    /// The milliseconds in a unit that the name gives, as `delayMs` does.
    Unit(u64),
    Ignored,
}

const KEYWORDS: &[(&str, Keyword)] = &[
    (
        "first initial base wait delay interval duration",
        Keyword::Wait,
    ),
    ("max maximum cap", Keyword::Max),
    ("factor multiplier coefficient", Keyword::Factor),
    ("retries retry", Keyword::Retries),
    ("attempts attempt tries", Keyword::Attempts),
    ("over within", Keyword::Period),
    ("ms millis", Keyword::Unit(1)),
    ("seconds", Keyword::Unit(SECOND_MS)),
    ("and of with up to backoff exponential", Keyword::Ignored),
];

/// The index into [`KEYWORDS`] of lowercase `word`.
fn find_keyword_index(word: &[u8]) -> Option<u64> {
    let has_word = |words: &str| words.split(' ').any(|keyword| keyword.as_bytes() == word);
    let index = KEYWORDS.iter().position(|(words, _)| has_word(words))?;
    Some(index as u64)
}

fn consume_keyword(scanner: &mut Scanner) -> Option<Keyword> {
    scanner
        .consume_word(find_keyword_index)
        .map(|index| KEYWORDS[index as usize].1)
}

/// Whether normalized `text` names a setting, and so is not a list of waits.
pub fn has_setting_name(text: &str) -> bool {
    let text = split_camel_case(text);
    // A long list is parsed at every keystroke, and most of its words are one-letter units.
    text.split(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| word.len() > 2)
        .filter_map(|word| consume_keyword(&mut Scanner::new(word)))
        .any(|keyword| !matches!(keyword, Keyword::Unit(_) | Keyword::Ignored))
}

/// `maxAttempts` as `max Attempts`.
fn split_camel_case(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_uppercase()
            && output.ends_with(|last: char| last.is_ascii_lowercase())
        {
            output.push(' ');
        }
        output.push(character);
    }
    output
}

/// What the words before a value say about it.
struct SettingName {
    kind: Keyword,
    is_max: bool,
    unit_ms: Option<u64>,
}

impl SettingName {
    fn scan(scanner: &mut Scanner) -> Self {
        let mut name = Self {
            kind: Keyword::Wait,
            is_max: false,
            unit_ms: None,
        };
        loop {
            match consume_keyword(scanner) {
                Some(Keyword::Max) => name.is_max = true,
                Some(Keyword::Unit(unit_ms)) => name.unit_ms = Some(unit_ms),
                Some(Keyword::Ignored) => {}
                // The last noun decides: `retryDelay` is a wait, and `delayFactor` is a factor.
                Some(kind) => name.kind = kind,
                None if scanner.consume_symbol(b":=_") => {}
                None => return name,
            }
        }
    }
}

impl Settings {
    /// Parses normalized `text`, whose settings may come in any order.
    pub fn parse(text: &str) -> Result<Self, BackoffError> {
        let text = split_camel_case(text);
        let (mut scanner, mut settings) = (Scanner::new(&text), Self::default());
        loop {
            while scanner.consume_symbol(b",;") {}
            if scanner.is_at_end() {
                return Ok(settings);
            }
            settings.scan_setting(&mut scanner)?;
        }
    }

    fn scan_setting(&mut self, scanner: &mut Scanner) -> Result<(), BackoffError> {
        let start = scanner.rest;
        let build_error = |_| BackoffError::UnknownSetting(take_excerpt(start));
        let name = SettingName::scan(scanner);
        if let Some(factor) = scan_backoff_type(scanner) {
            self.default_factor = Some(factor * FIXED_POINT_SCALE);
            return Ok(());
        }

        let mut after_number = *scanner;
        let number = after_number
            .consume_number()
            .map_err(build_error)?
            .millionths;
        let mut kind = name.kind;
        // A count's name may follow it, as in `max 9 retries`.
        let mut after_noun = after_number;
        if kind == Keyword::Wait
            && let Some(noun @ (Keyword::Retries | Keyword::Attempts)) =
                consume_keyword(&mut after_noun)
        {
            (kind, after_number) = (noun, after_noun);
        }
        let (field, value) = match kind {
            Keyword::Factor | Keyword::Retries | Keyword::Attempts => {
                *scanner = after_number;
                match kind {
                    Keyword::Factor => (&mut self.factor, number),
                    _ => (&mut self.retry_count, to_retry_count(number, kind)?),
                }
            }
            _ => {
                let duration = scan_duration(scanner, b"").map_err(build_error)?;
                let millionths_of_ms = match (duration.first_part.1, name.unit_ms) {
                    (Some(_), _) => duration.millionths_of_ms,
                    (None, Some(unit_ms)) => number.saturating_mul(unit_ms),
                    (None, None) => return Err(BackoffError::MissingUnit { millionths: number }),
                };
                let field = match kind {
                    Keyword::Period => &mut self.period_ms,
                    _ if name.is_max => &mut self.max_wait_ms,
                    _ => &mut self.initial_wait_ms,
                };
                (field, millionths_of_ms.div_ceil(FIXED_POINT_SCALE))
            }
        };
        match field.replace(value) {
            Some(_) => Err(BackoffError::DuplicateSetting),
            None => Ok(()),
        }
    }
}

/// Consumes BullMQ's `type: exponential` or `type: fixed`, and returns its factor.
fn scan_backoff_type(scanner: &mut Scanner) -> Option<u64> {
    let mut lookahead = *scanner;
    lookahead.consume_word(|word| look_up_word(word, &[("type", 0)]))?;
    lookahead.consume_symbol(b":=");
    let factor =
        lookahead.consume_word(|word| look_up_word(word, &[("exponential", 2), ("fixed", 1)]))?;
    *scanner = lookahead;
    Some(factor)
}

/// Converts `millionths` of retries or attempts to retries. The first attempt is not a retry.
fn to_retry_count(millionths: u64, noun: Keyword) -> Result<u64, BackoffError> {
    // A saturated number is too large, not fractional.
    if !millionths.is_multiple_of(FIXED_POINT_SCALE) && millionths < u64::MAX {
        return Err(BackoffError::FractionalCount);
    }
    Ok((millionths / FIXED_POINT_SCALE).saturating_sub(u64::from(noun == Keyword::Attempts)))
}
