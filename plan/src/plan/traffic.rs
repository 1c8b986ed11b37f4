//! How many keys are alive at once.

use super::{RequestRate, Ttl};
use idempotency_calculator::formula::Estimate;
use idempotency_calculator::input::InputError;
use idempotency_calculator::units::{DAY_MS, HOUR_MS};
use std::{fmt, str::FromStr};

/// How long each day's peak lasts, from 1 second to 24 hours. It is typed and shown as a TTL is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeakLength(u64);

impl PeakLength {
    /// The limits, in words.
    pub(crate) const RANGE: &str = "1 second to 24 hours";

    /// The length in milliseconds.
    pub fn millis(self) -> u64 {
        self.0
    }
}

impl FromStr for PeakLength {
    type Err = InputError;

    fn from_str(input: &str) -> Result<Self, InputError> {
        let without_suffix =
            [" a day", " per day", "/day"].map(|suffix| input.trim_end().strip_suffix(suffix));
        let length: Ttl = without_suffix
            .into_iter()
            .flatten()
            .next()
            .unwrap_or(input)
            .parse()?;
        match length.millis() {
            millis @ ..=DAY_MS => Ok(Self(millis)),
            _ => Err(InputError::OutOfRange),
        }
    }
}

impl fmt::Display for PeakLength {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ttl::from_millis(self.0).ok_or(fmt::Error)?.fmt(formatter)
    }
}

/// Requests with new keys, and how long each key is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// How long a key is kept.
    pub ttl: Ttl,
    /// The rate outside the peak.
    pub rate: RequestRate,
    /// The rate of each day's peak. One under `rate` counts as `rate`.
    pub peak_rate: Option<RequestRate>,
    /// The length of the peak.
    pub peak_length: PeakLength,
}

impl Traffic {
    /// The most keys alive at once, rounded up.
    pub fn live_keys(&self) -> u64 {
        self.keys_after(self.ttl.millis())
    }

    /// The keys that come in `millis`, from the start of a peak, rounded up.
    pub fn keys_after(&self, millis: u64) -> u64 {
        let peak_ms = self.peak_length.millis();
        let total_peak_ms = millis / DAY_MS * peak_ms + (millis % DAY_MS).min(peak_ms);
        (self.highest_rate().scaled_keys_in(total_peak_ms)
            + self.rate.scaled_keys_in(millis - total_peak_ms))
        .div_ceil(RequestRate::SCALED_KEY) as u64
    }

    /// The rate at the busiest time.
    pub fn highest_rate(&self) -> RequestRate {
        self.peak_rate.unwrap_or(self.rate).max(self.rate)
    }
}

impl Default for Traffic {
    fn default() -> Self {
        Estimate::default().into()
    }
}

impl From<Estimate> for Traffic {
    fn from(estimate: Estimate) -> Self {
        Self {
            ttl: estimate.hours.into(),
            rate: estimate.rate.into(),
            peak_rate: None,
            peak_length: PeakLength(HOUR_MS),
        }
    }
}
