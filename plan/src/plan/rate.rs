//! How fast requests with new keys arrive.

use idempotency_calculator::format::format_decimal;
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{FIXED_POINT_SCALE, parse_quantity, scan_rate};
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, WEEK_MS};
use std::{fmt, str::FromStr};

/// A rate, from 1 a day to 6,000,000 a minute.
// Millionths of a key a week: every shorter unit divides a week, so a rate in any of them is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestRate(u64);

impl RequestRate {
    /// The slowest.
    pub const MIN: Self = Self(FIXED_POINT_SCALE * (WEEK_MS / DAY_MS));
    /// The fastest.
    pub const MAX: Self = Self(6_000_000 * FIXED_POINT_SCALE * (WEEK_MS / MINUTE_MS));
    /// The limits, in words.
    pub(crate) const RANGE: &str = "1 a day to 6,000,000 a minute";
    /// What [`Self::scaled_keys_in`] counts as one key.
    pub(super) const SCALED_KEY: u128 = FIXED_POINT_SCALE as u128 * WEEK_MS as u128;

    /// `keys` in each `period_ms` of milliseconds, if that is in range.
    pub fn new(keys: u64, period_ms: u64) -> Option<Self> {
        Self::from_millionths(keys.checked_mul(FIXED_POINT_SCALE)?, period_ms)
    }

    fn from_millionths(millionths: u64, period_ms: u64) -> Option<Self> {
        let weekly =
            (u128::from(millionths) * u128::from(WEEK_MS)).checked_div(period_ms.into())?;
        let rate = Self(weekly.try_into().ok()?);
        (Self::MIN..=Self::MAX).contains(&rate).then_some(rate)
    }

    /// The keys that come in `duration_ms`, in units of [`Self::SCALED_KEY`].
    pub(super) fn scaled_keys_in(self, duration_ms: u64) -> u128 {
        u128::from(self.0) * u128::from(duration_ms)
    }

    /// The keys that come in `duration_ms`, rounded up.
    pub fn keys_in(self, duration_ms: u64) -> u64 {
        self.scaled_keys_in(duration_ms).div_ceil(Self::SCALED_KEY) as u64
    }

    /// The millionths of a key that come in each `period_ms`, rounded down.
    pub(crate) fn millionths_in(self, period_ms: u64) -> u64 {
        self.0 / (WEEK_MS / period_ms)
    }
}

impl Default for RequestRate {
    fn default() -> Self {
        idempotency_calculator::formula::Rate::default().into()
    }
}

impl From<idempotency_calculator::formula::Rate> for RequestRate {
    fn from(per_minute: idempotency_calculator::formula::Rate) -> Self {
        Self(per_minute.get() * FIXED_POINT_SCALE * (WEEK_MS / MINUTE_MS))
    }
}

impl FromStr for RequestRate {
    type Err = InputError;

    fn from_str(input: &str) -> Result<Self, InputError> {
        let ratio = parse_quantity(input, scan_rate)?;
        if input.trim_end().ends_with("/M") {
            return Err(InputError::MinutesOrMonths);
        }
        Self::from_millionths(ratio.numerator, ratio.denominator).ok_or(InputError::OutOfRange)
    }
}

/// Exact, in the shortest unit that gives an integer where one does, and accepted by `from_str`.
impl fmt::Display for RequestRate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(u64, &str); 4] = [
            (SECOND_MS, "a second"),
            (MINUTE_MS, "a minute"),
            (HOUR_MS, "an hour"),
            (DAY_MS, "a day"),
        ];
        let is_multiple_of = |step: u64| {
            move |&(period_ms, _): &(u64, &str)| self.0.is_multiple_of(step * (WEEK_MS / period_ms))
        };
        // Rates under 200 a second are shown per minute.
        let units = || {
            UNITS
                .into_iter()
                .skip(usize::from(self.keys_in(SECOND_MS) < 200))
        };
        let (period_ms, name) = (units().find(is_multiple_of(FIXED_POINT_SCALE)))
            .or_else(|| units().find(is_multiple_of(1)))
            .unwrap_or((WEEK_MS, "a week"));
        write!(
            formatter,
            "{} {name}",
            format_decimal(self.millionths_in(period_ms), FIXED_POINT_SCALE, ",")
        )
    }
}
