//! The error of parsing a field.

/// The reason that an input does not parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputError {
    /// Nothing but spaces and invisible marks.
    Empty,
    /// No number, or a number with something after it that is no unit.
    NotANumber,
    /// Numbers on both sides of a tab or a line end, as from two cells of a spreadsheet.
    TwoNumbers,
    /// Like `1.667` or `10,00`: this number, or a thousandth of it.
    ThousandsOrFraction(u32),
    /// Like `1,0000`: separators that fit no way of writing numbers.
    Ambiguous,
    /// A size in `k`, `m` or `g`, on which `redis.conf` and container runtimes disagree.
    AmbiguousUnit,
    /// A bare number that is a likely size both in bytes and in megabytes.
    BytesOrMegabytes,
    /// A unit of time that is only a capital `M`.
    MinutesOrMonths,
    /// A word after the number that is not one of the field's units.
    UnknownUnit,
    /// Like `24 hours`, where a rate is expected.
    DurationAsRate,
    /// Like `1h30`: a later part with no unit.
    MissingUnit,
    /// A fraction of the field's unit.
    NotWhole,
    /// Below the minimum or above the maximum.
    OutOfRange,
    /// More than [`super::MAX_TEXT_BYTES`].
    TooLong,
}

impl InputError {
    /// The cause, as a sentence.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Empty => "This field is empty.",
            Self::NotANumber => "That is not a number.",
            Self::TwoNumbers => "That is two numbers.",
            Self::Ambiguous | Self::ThousandsOrFraction(_) => {
                "That is ambiguous: it could mean decimals or thousands."
            }
            Self::AmbiguousUnit => "That unit could count in 1,000s or in 1,024s.",
            Self::BytesOrMegabytes => "That could be bytes or MB, so add the unit.",
            Self::MinutesOrMonths => "That M could mean minutes or months.",
            Self::UnknownUnit => "That has a word or unit that this field does not know.",
            Self::DurationAsRate => "That is a duration, not a rate.",
            Self::MissingUnit => "The last number needs a unit too.",
            Self::NotWhole => "That is not a whole number.",
            Self::OutOfRange => "That is out of range.",
            Self::TooLong => "That text is too long.",
        }
    }
}

impl std::fmt::Display for InputError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.cause())
    }
}

impl std::error::Error for InputError {}
