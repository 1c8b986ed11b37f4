//! Parses user input into range-checked integers.
//!
//! ```
//! use idempotency_calculator::{formula::Hours, input::InputError};
//!
//! assert_eq!("2 days".parse().map(Hours::get), Ok(48));
//! assert_eq!("90m".parse::<Hours>(), Err(InputError::NotWhole));
//! ```

mod error;
pub mod syntax;

pub use error::InputError;

use crate::format::{format_with_separators, text};
use syntax::{QuantityScanner, parse_quantity, suggest_number_formats};

/// The longest text, in bytes, that any field parses.
pub const MAX_TEXT_BYTES: usize = 32_000;

/// The range and the unit of an integer field.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The smallest value.
    pub min: u32,
    /// The largest value.
    pub max: u32,
    /// The unit's name, in the plural.
    pub unit: &'static str,
    /// Scans a number with any of the field's units.
    pub scan: QuantityScanner,
}

impl Limits {
    /// Parses `input` as an integer from `min` to `max`.
    pub fn parse(&self, input: &str) -> Result<u32, InputError> {
        let ratio = parse_quantity(input, self.scan)?;
        let integer = ratio.numerator / ratio.denominator;
        if ratio.numerator > ratio.denominator * u64::from(self.max) {
            Err(InputError::OutOfRange)
        } else if ratio.numerator % ratio.denominator != 0 {
            Err(InputError::NotWhole)
        } else if integer < self.min.into() {
            Err(InputError::OutOfRange)
        } else {
            Ok(integer as u32)
        }
    }

    /// `1 to 10,000`.
    pub fn format_range(&self) -> String {
        text!(
            format_with_separators(self.min.into()),
            " to ",
            format_with_separators(self.max.into())
        )
    }

    /// The message for `error`: the cause, then the valid range.
    pub fn format_error(&self, error: InputError) -> String {
        let cause = match error {
            // `90m` and `100/hour` look whole, so say in which unit they are not.
            InputError::NotWhole => text!("That is not a whole number of ", self.unit, "."),
            _ => error.cause().into(),
        };
        self.append_range(&cause)
    }

    /// The message for `input` if it is invalid, with any unambiguous forms that the field accepts.
    pub fn validation_error(&self, input: &str) -> Option<String> {
        let error = self.parse(input).err()?;
        Some(
            match suggest_number_formats(input, &|text| self.parse(text).is_ok()) {
                Some(suggestion) => self.append_range(&suggestion),
                None => self.format_error(error),
            },
        )
    }

    fn append_range(&self, cause: &str) -> String {
        text!(cause, " Enter ", self.format_range(), " ", self.unit, ".")
    }
}

impl PartialEq for Limits {
    fn eq(&self, other: &Self) -> bool {
        (self.min, self.max, self.unit) == (other.min, other.max, other.unit)
    }
}

/// Declares an integer newtype that cannot be constructed out of range, with `FromStr` and serde.
#[macro_export]
macro_rules! bounded {
    (
        $(#[$doc:meta])*
        $name:ident, $min:literal..=$max:literal, default $default:literal, $unit:literal, $scan:path
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "u64")]
        pub struct $name(u32);

        impl $name {
            /// The smallest value.
            pub const MIN: Self = Self($min);
            /// The largest value.
            pub const MAX: Self = Self($max);
            /// The range and the accepted units.
            pub const LIMITS: $crate::input::Limits = $crate::input::Limits {
                min: $min,
                max: $max,
                unit: $unit,
                scan: $scan,
            };

            /// The value, if it is in range.
            pub fn new(value: u64) -> Option<Self> {
                ($min..=$max).contains(&value).then_some(Self(value as u32))
            }

            /// The plain number.
            pub fn get(self) -> u64 {
                self.0.into()
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self($default)
            }
        }

        impl TryFrom<u64> for $name {
            type Error = $crate::input::InputError;

            fn try_from(value: u64) -> Result<Self, Self::Error> {
                Self::new(value).ok_or(Self::Error::OutOfRange)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::input::InputError;

            fn from_str(input: &str) -> Result<Self, Self::Err> {
                Self::LIMITS.parse(input).map(Self)
            }
        }
    };
}
pub use bounded;
