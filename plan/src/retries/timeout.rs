//! How long one attempt can take.

use crate::input::convert_duration_literal;
use idempotency_calculator::format::format_duration;
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{
    FIXED_POINT_SCALE, Ratio, Scanner, parse_quantity, scan_duration, scan_hours,
};
use idempotency_calculator::units::DAY_MS;
use std::{fmt, str::FromStr};

/// The longest that one attempt takes before its wait begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AttemptTimeout(u64);

impl AttemptTimeout {
    /// The limits, in words.
    pub(crate) const RANGE: &str = "0 to 30 days";

    /// The timeout in milliseconds.
    pub fn millis(self) -> u64 {
        self.0
    }
}

/// Clients count timeouts in seconds or in milliseconds, so only 0 may go without a unit.
fn scan_duration_with_unit(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    let mut lookahead = *scanner;
    let (number, unit) = scan_duration(&mut lookahead, b"")?.first_part;
    // Any text after the number is an unknown unit, which `parse_quantity` reports.
    match unit.is_none() && number.millionths > 0 && lookahead.is_at_end() {
        true => Err(InputError::MissingUnit),
        false => scan_hours(scanner),
    }
}

impl FromStr for AttemptTimeout {
    type Err = InputError;

    fn from_str(input: &str) -> Result<Self, InputError> {
        let converted = convert_duration_literal(input.trim());
        let millionths = parse_quantity(
            converted.as_deref().unwrap_or(input),
            scan_duration_with_unit,
        )?
        .numerator;
        match millionths.div_ceil(FIXED_POINT_SCALE) {
            millis if millis <= 30 * DAY_MS => Ok(Self(millis)),
            _ => Err(InputError::OutOfRange),
        }
    }
}

/// Exact, and accepted by `from_str`.
impl fmt::Display for AttemptTimeout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format_duration(self.0))
    }
}
