//! The calculator's bounds, defaults and arithmetic, in integers.

use crate::format::{format_megabytes, format_with_separators, text, to_hundredths};
use crate::input::{bounded, syntax};
use crate::units::{HOUR_MS, MB};
use serde::{Deserialize, Serialize};

/// The common estimate for one key with its response. [`crate::sizing`] models real usage.
pub const BYTES_PER_KEY: u64 = 200;

bounded! {
    /// The retry window: how many hours a key is kept.
    Hours, 1..=168, default 24, "hours", syntax::scan_hours
}

bounded! {
    /// The peak rate of requests with a new key, per minute. A retry reuses its key.
    Rate, 1..=10_000, default 100, "keys a minute", syntax::scan_rate_per_minute
}

impl Hours {
    /// The window in milliseconds.
    pub fn millis(self) -> u64 {
        self.get() * HOUR_MS
    }
}

/// The key count and memory for one retry window.
///
/// ```
/// # use idempotency_calculator::formula::{Estimate, Hours, Rate};
/// let estimate = Estimate::new(Hours::default(), Rate::default());
/// assert_eq!(estimate.keys(), 144_000);
/// assert_eq!(estimate.megabytes(), 27.47);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    /// The retry window.
    pub hours: Hours,
    /// Unique keys per minute.
    pub rate: Rate,
}

impl Estimate {
    /// The estimate for a window and a rate.
    pub fn new(hours: Hours, rate: Rate) -> Self {
        Self { hours, rate }
    }

    /// The number of live keys when `rate` is sustained for the whole window.
    pub fn keys(self) -> u64 {
        self.rate.get() * self.hours.get() * 60
    }

    /// The size of those keys at [`BYTES_PER_KEY`].
    pub fn bytes(self) -> u64 {
        self.keys() * BYTES_PER_KEY
    }

    /// [`Self::bytes`] in megabytes, rounded to two decimals.
    pub fn megabytes(self) -> f64 {
        to_hundredths(self.bytes(), MB) as f64 / 100.0
    }

    /// Formats the calculation on one line.
    pub fn format_calculation(self) -> String {
        text!(
            format_with_separators(self.rate.get()),
            " × ",
            format_with_separators(self.hours.get()),
            " × 60 = ",
            format_with_separators(self.keys()),
            " keys; × ",
            format_with_separators(BYTES_PER_KEY),
            " ÷ ",
            format_with_separators(MB),
            " = ",
            format_megabytes(self.bytes()),
        )
    }
}
