//! The errors of a parameter in a link, a file or a form, and their messages.

use super::{Parameter, RequestRate};
use crate::retries::RetriesError;
use idempotency_calculator::input::{InputError, Limits};
use std::fmt;

/// An invalid parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterError {
    /// The parameter's name, as it was given.
    pub name: String,
    /// The reason that it is invalid.
    pub cause: ValueError,
}

/// The reason that a parameter is invalid. `Display` gives the cause and what to enter.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueError {
    /// An invalid integer, and its field's limits.
    Integer(InputError, Limits),
    /// An invalid duration, rate or size, and its field's range in words.
    Quantity(InputError, &'static str),
    /// An invalid retry schedule.
    Retries(RetriesError),
    /// An ambiguous value, with a sentence that lists its valid forms.
    Ambiguous(String),
    /// A plain number that is out of range as hours, with a valid form of it in a smaller unit.
    OutOfRangeAsHours(String),
    /// A duration where a rate is expected, with the rate that it may stand for.
    DurationAsRate(String),
    /// A value that would be valid without this word, or with a unit in its place.
    UnknownWord(String),
    /// A value that is none of these ids.
    UnknownChoice(Vec<&'static str>),
    /// A memory limit that is neither a size nor a listed node type.
    UnknownSize,
    /// A timeout with no unit.
    MissingTimeoutUnit,
    /// A `response-shape` that no response could have.
    InvalidShape,
    /// A peak rate below the base rate.
    PeakBelowRate {
        /// The peak rate.
        peak: RequestRate,
        /// The base rate.
        rate: RequestRate,
    },
    /// A name that is not a parameter, and the most similar parameter.
    UnknownParameter(Option<Parameter>),
    /// A link whose `v` is later than this release's.
    UnsupportedVersion,
}

impl ParameterError {
    /// The error for a `name` that is not a parameter.
    pub fn from_unknown_name(name: &str) -> Self {
        Self {
            name: name.into(),
            cause: ValueError::UnknownParameter(Parameter::find_similar(name)),
        }
    }
}

impl ValueError {
    /// The error of the number parser, if that is the cause.
    pub(super) fn input_error(&self) -> Option<InputError> {
        match *self {
            Self::Integer(cause, _) | Self::Quantity(cause, _) => Some(cause),
            _ => None,
        }
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message: &str = match self {
            Self::Integer(cause, limits) => &limits.format_error(*cause),
            Self::Quantity(cause, range) => &format!("{cause} Enter a value from {range}."),
            Self::Retries(cause) => return cause.fmt(formatter),
            Self::Ambiguous(suggestion) => suggestion,
            Self::OutOfRangeAsHours(example) => &format!(
                "A number with no unit is read as hours, and that many hours is out of range. Add the unit, as in {example}."
            ),
            Self::DurationAsRate(example) => &format!(
                "{} Write a rate such as {example}.",
                InputError::DurationAsRate
            ),
            Self::UnknownWord(word) => &format!("This field does not know the word “{word}”."),
            Self::UnknownChoice(ids) => {
                &format!("That is not listed. Choose one of {}.", ids.join(", "))
            }
            Self::UnknownSize => {
                "That is not a size, or a node type that is listed. Enter a size such as 6.38 GB."
            }
            Self::MissingTimeoutUnit => {
                "A number with no unit could be seconds or milliseconds. Give each number its unit, as in 30s or 500ms."
            }
            Self::InvalidShape => {
                "The link’s description of the response is damaged. Paste the response again."
            }
            Self::PeakBelowRate { peak, rate } => &format!(
                "A peak of {peak} is lower than the rate outside the peak, {rate}. Enter a higher peak, or leave this field empty."
            ),
            Self::UnknownParameter(None) => "There is no such parameter.",
            Self::UnknownParameter(Some(similar)) => {
                &format!("There is no such parameter. Did you mean {}?", similar.name)
            }
            Self::UnsupportedVersion => {
                "This link is from a later release, so its values may mean something else here."
            }
        };
        formatter.write_str(message)
    }
}

impl fmt::Display for ParameterError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.cause)
    }
}

impl std::error::Error for ValueError {}
impl std::error::Error for ParameterError {}
