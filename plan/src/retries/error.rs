//! The errors of parsing a retry schedule, and their messages.

use super::MAX_WAITS;
use idempotency_calculator::format::{format_decimal, format_with_separators};
use idempotency_calculator::input::MAX_TEXT_BYTES;
use idempotency_calculator::input::syntax::{Candidate, FIXED_POINT_SCALE};
use std::fmt;

const EXCERPT_CHARACTERS: usize = 30;
const BACKOFF_EXAMPLE: &str = "5s, factor 2, max 1m, 9 retries";

/// The reason that an input is not a retry schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RetriesError {
    /// More than 1,000 waits.
    TooMany,
    /// More than [`MAX_TEXT_BYTES`].
    TooLong,
    /// A list in which no number has a unit.
    MissingUnits {
        /// The text of the first number.
        first_wait: String,
    },
    /// An invalid backoff.
    Backoff(BackoffError),
    /// An invalid item in a list of waits.
    Item {
        /// Its position in the list, from 1.
        position: usize,
        /// The start of its text.
        excerpt: String,
        /// The reason that it is invalid.
        cause: ItemError,
    },
}

/// The reason that a backoff is invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Display` describes each variant")]
pub enum BackoffError {
    UnknownSetting(String),
    DuplicateSetting,
    MissingInitialWait,
    MissingFactor,
    MissingCount,
    MissingUnit { millionths: u64 },
    FractionalCount,
    FactorBelowOne,
    MaxBelowInitialWait,
    PeriodTooLong,
    WaitTooLong,
}

/// The reason that an item in a list of waits is invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Display` describes each variant")]
pub enum ItemError {
    NotADuration,
    NotASenderOrDuration,
    MissingUnit,
    AmbiguousNumber(Vec<Candidate>),
    AmbiguousList,
    WaitTooLong,
}

impl From<BackoffError> for RetriesError {
    fn from(cause: BackoffError) -> Self {
        Self::Backoff(cause)
    }
}

impl fmt::Display for RetriesError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let max_waits = format_with_separators(MAX_WAITS as u64);
        match self {
            Self::TooMany => write!(formatter, "That is more than {max_waits} waits."),
            Self::TooLong => write!(
                formatter,
                "That text is over {} bytes. Enter at most {max_waits} waits.",
                format_with_separators(MAX_TEXT_BYTES as u64)
            ),
            Self::MissingUnits { first_wait } => write!(
                formatter,
                "A wait with no unit could be seconds or milliseconds. Give each wait its unit, such as {first_wait}s or {first_wait}ms. Write a backoff like {BACKOFF_EXAMPLE}."
            ),
            Self::Backoff(cause) => write!(
                formatter,
                "That backoff {cause}. Write it like {BACKOFF_EXAMPLE}."
            ),
            Self::Item {
                position,
                excerpt,
                cause,
            } => write!(
                formatter,
                "Item {position} of the list, “{excerpt}”, {cause}."
            ),
        }
    }
}

/// The predicate of a sentence whose subject is the backoff.
impl fmt::Display for BackoffError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UnknownSetting(excerpt) => {
                return write!(
                    formatter,
                    "has a part that is not a first wait, a factor, a max or a count: “{excerpt}”"
                );
            }
            Self::DuplicateSetting => "gives one of its parts twice",
            Self::MissingInitialWait => "needs a first wait",
            Self::MissingFactor => "needs a factor, which is 1 for equal waits",
            Self::MissingCount => "needs a number of retries",
            Self::MissingUnit { millionths } => {
                let number = format_decimal(*millionths, FIXED_POINT_SCALE, "");
                return write!(
                    formatter,
                    "needs a unit on each wait, because {number} could be {number}s or {number}ms"
                );
            }
            Self::PeriodTooLong => "lasts longer than 365 days",
            Self::FractionalCount => "needs a whole number of retries",
            Self::FactorBelowOne => "needs a factor of at least 1",
            Self::MaxBelowInitialWait => "has a max below its first wait",
            Self::WaitTooLong => "grows too far, so it needs a lower factor or max",
        })
    }
}

/// The predicate of a sentence whose subject is the item.
impl fmt::Display for ItemError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotADuration => "is not a duration such as 30s, 5m, 2h or 1d",
            Self::NotASenderOrDuration => {
                "is not a listed sender or a duration such as 30s, 5m, 2h or 1d"
            }
            Self::MissingUnit => "needs a unit after each number: ms, s, m, h or d",
            Self::AmbiguousNumber(candidates) if candidates.is_empty() => {
                "has an ambiguous number. Write each wait as a whole number with its unit"
            }
            Self::AmbiguousNumber(candidates) => {
                let format_candidate =
                    |(text, meaning): &Candidate| format!("“{text}” for {meaning}");
                let candidates: Vec<_> = candidates.iter().map(format_candidate).collect();
                return write!(
                    formatter,
                    "is ambiguous: write {}",
                    candidates.join(", or ")
                );
            }
            Self::AmbiguousList => "could be one wait or two. Put commas between the waits",
            Self::WaitTooLong => "is longer than 365 days",
        })
    }
}

impl std::error::Error for RetriesError {}

/// The start of `rest`, up to the first list separator that is not inside a number.
pub(super) fn take_excerpt(rest: &[u8]) -> String {
    let rest = str::from_utf8(rest).unwrap_or_default();
    let mut characters = rest.chars().peekable();
    let mut excerpt = String::new();
    for length in 0.. {
        let Some(character) = characters.next() else {
            break;
        };
        let is_in_number = excerpt.ends_with(|last: char| last.is_ascii_digit())
            && characters.peek().is_some_and(char::is_ascii_digit);
        if matches!(character, ';' | '\n') || character == ',' && !is_in_number {
            break;
        }
        if length == EXCERPT_CHARACTERS {
            excerpt.push('…');
            break;
        }
        excerpt.push(character);
    }
    excerpt.truncate(excerpt.trim_ascii_end().len());
    excerpt
}
