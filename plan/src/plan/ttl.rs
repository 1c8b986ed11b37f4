//! How long a key is kept.

use crate::input::convert_duration_literal;
use idempotency_calculator::format::{format_decimal, format_duration, format_hours};
use idempotency_calculator::formula::Hours;
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{
    FIXED_POINT_SCALE, Scanner, normalize_text, parse_quantity, scan_hours,
};
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, WEEK_MS};
use std::{fmt, str::FromStr};

/// The largest number that is taken as hours without a question.
const MAX_PLAIN_HOURS: u64 = 1000;

/// How long a key is kept, from 1 second to 400 days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ttl(u64);

impl Ttl {
    /// The shortest.
    pub const MIN: Self = Self(SECOND_MS);
    /// The longest.
    pub const MAX: Self = Self(400 * DAY_MS);
    /// The limits, in words.
    pub(crate) const RANGE: &str = "1 second to 400 days";

    /// The TTL of this many milliseconds, if that is in range.
    pub fn from_millis(millis: u64) -> Option<Self> {
        (Self::MIN.0..=Self::MAX.0)
            .contains(&millis)
            .then_some(Self(millis))
    }

    /// Formats any duration as `Display` formats a TTL.
    pub fn format_duration(millis: u64) -> String {
        Self(millis).to_string()
    }

    /// The number in `input`, if it has no unit and is over 1,000. A plain number means hours, but
    /// such a number was more probably copied from a setting in seconds.
    pub fn find_probable_seconds(input: &str) -> Option<String> {
        let text = normalize_text(input).ok()?;
        let mut scanner = Scanner::new(&text);
        scanner.consume_symbol(b"+");
        let millionths = scanner.consume_number().ok()?.millionths;
        (scanner.is_at_end() && millionths > MAX_PLAIN_HOURS * FIXED_POINT_SCALE)
            .then(|| format_decimal(millionths, FIXED_POINT_SCALE, ""))
    }

    /// The TTL in milliseconds.
    pub fn millis(self) -> u64 {
        self.0
    }
}

impl From<Hours> for Ttl {
    fn from(hours: Hours) -> Self {
        Self(hours.millis())
    }
}

impl FromStr for Ttl {
    type Err = InputError;

    fn from_str(input: &str) -> Result<Self, InputError> {
        let converted = convert_duration_literal(input.trim());
        let millionths =
            parse_quantity(converted.as_deref().unwrap_or(input), scan_hours)?.numerator;
        let millis = millionths.div_ceil(FIXED_POINT_SCALE);
        // Dashboards write a month as `1M`. From 14 up, months are out of range.
        let letters = input.chars().filter(char::is_ascii_alphabetic);
        if millis < 14 * MINUTE_MS && letters.eq(['M']) {
            return Err(InputError::MinutesOrMonths);
        }
        Self::from_millis(millis).ok_or(InputError::OutOfRange)
    }
}

/// Exact, and accepted by `from_str`.
impl fmt::Display for Ttl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_days = self.0 >= WEEK_MS && self.0.is_multiple_of(DAY_MS);
        formatter.write_str(&match self.0.is_multiple_of(HOUR_MS) && !is_days {
            true => format_hours(self.0 / HOUR_MS),
            false => format_duration(self.0),
        })
    }
}
