//! The grammar of numbers and units, for building the parser of another field.
//!
//! A `scan_*` function consumes one quantity from a [`Scanner`]. [`parse_quantity`] applies such a
//! function to a whole input.
//!
//! ```
//! use idempotency_calculator::input::syntax::{parse_quantity, scan_hours};
//!
//! let hours = parse_quantity("1 day and 12 hours", scan_hours)?;
//! assert_eq!(hours.numerator / hours.denominator, 36);
//! # Ok::<(), idempotency_calculator::input::InputError>(())
//! ```

mod characters;
mod quantities;
mod scanner;
mod suggestions;
mod time;

pub use characters::{normalize_character, normalize_text};
pub(crate) use quantities::scan_rate_per_minute;
pub use quantities::{scan_bytes, scan_rate, scan_size};
pub use scanner::{FIXED_POINT_SCALE, Number, Scanner, look_up_word};
pub use suggestions::{Candidate, Validator, format_suggestion, suggest_number_formats};
pub use time::{ScannedDuration, look_up_unit_ms, scan_duration, scan_hours};

use super::InputError;

/// An exact quantity in a field's own unit.
pub struct Ratio {
    /// The dividend.
    pub numerator: u64,
    /// The divisor.
    pub denominator: u64,
}

/// Consumes one kind of quantity from a scanner.
pub type QuantityScanner = fn(&mut Scanner) -> Result<Ratio, InputError>;

/// Parses an `input` that holds exactly one non-negative quantity.
pub fn parse_quantity(input: &str, scan: QuantityScanner) -> Result<Ratio, InputError> {
    let text = normalize_text(input)?;
    let mut scanner = Scanner::new(&text);
    if scanner.is_at_end() {
        return Err(InputError::Empty);
    }
    let mut from_first_digit = text.bytes().skip_while(|byte| !byte.is_ascii_digit());
    if from_first_digit.any(|byte| byte == b'\n')
        && from_first_digit.any(|byte| byte.is_ascii_digit())
    {
        return Err(InputError::TwoNumbers);
    }
    let is_negative = scanner.consume_symbol(b"-");
    if !is_negative {
        scanner.consume_symbol(b"+");
    }
    let ratio = scan(&mut scanner)?;
    scanner.skip_spaces();
    match scanner.rest {
        [] if is_negative => Err(InputError::OutOfRange),
        [] => Ok(ratio),
        // A letter that digits follow is an exponent or a radix prefix, not a unit.
        [b'a'..=b'z' | b'A'..=b'Z' | b'/', rest @ ..] if !rest.iter().any(u8::is_ascii_digit) => {
            Err(InputError::UnknownUnit)
        }
        _ => Err(InputError::NotANumber),
    }
}
