//! Parses a retry policy's settings: `5s, factor 2, max 1m, 9 retries`, `16 attempts over 3 days`.

use super::error::{BackoffError, RetriesError};
use super::settings::{Settings, has_setting_name};
use super::waits::{MAX_WAIT_MS, MAX_WAITS};
use idempotency_calculator::format::{format_count, format_decimal, format_duration};
use idempotency_calculator::input::syntax::FIXED_POINT_SCALE;
use std::fmt;

const MAX_FACTOR: u64 = 1000 * FIXED_POINT_SCALE;

/// What a text of settings describes.
pub enum Policy {
    Backoff(Backoff),
    /// Retries that stop after a period, whatever their waits.
    Period {
        period_ms: u64,
    },
}

/// An exponential backoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    initial_wait_ms: u64,
    /// In millionths.
    factor: u64,
    max_wait_ms: Option<u64>,
    retry_count: u64,
}

/// Parses normalized `text`. `None` if it names no setting, and so is a list of waits.
pub fn parse_policy(text: &str) -> Option<Result<Policy, RetriesError>> {
    has_setting_name(text).then(|| {
        let settings = Settings::parse(text)?;
        match settings.period_ms {
            Some(period_ms @ ..=MAX_WAIT_MS) => Ok(Policy::Period { period_ms }),
            Some(_) => Err(BackoffError::PeriodTooLong.into()),
            None => Backoff::from_settings(&settings).map(Policy::Backoff),
        }
    })
}

impl Backoff {
    fn from_settings(settings: &Settings) -> Result<Self, RetriesError> {
        let retry_count = settings.retry_count.filter(|&count| count > 0);
        let backoff = Self {
            initial_wait_ms: settings
                .initial_wait_ms
                .ok_or(BackoffError::MissingInitialWait)?,
            factor: settings
                .factor
                .or(settings.default_factor)
                .ok_or(BackoffError::MissingFactor)?,
            max_wait_ms: settings.max_wait_ms,
            retry_count: retry_count.ok_or(BackoffError::MissingCount)?,
        };
        let mut waits_ms = backoff.waits_ms().chain(backoff.max_wait_ms);
        if backoff.factor < FIXED_POINT_SCALE {
            Err(BackoffError::FactorBelowOne.into())
        } else if backoff.retry_count > MAX_WAITS as u64 {
            Err(RetriesError::TooMany)
        } else if backoff
            .max_wait_ms
            .is_some_and(|max_ms| max_ms < backoff.initial_wait_ms)
        {
            Err(BackoffError::MaxBelowInitialWait.into())
        } else if backoff.factor > MAX_FACTOR || waits_ms.any(|wait_ms| wait_ms > MAX_WAIT_MS) {
            Err(BackoffError::WaitTooLong.into())
        } else {
            Ok(backoff)
        }
    }

    /// Each wait, rounded up.
    pub(super) fn waits_ms(self) -> impl Iterator<Item = u64> {
        let to_millionths = |millis: u64| u128::from(millis) * u128::from(FIXED_POINT_SCALE);
        let limit = to_millionths(self.max_wait_ms.unwrap_or(MAX_WAIT_MS + 1));
        let next = move |wait: &u128| {
            Some(
                (wait.saturating_mul(self.factor.into()) / u128::from(FIXED_POINT_SCALE))
                    .min(limit),
            )
        };
        std::iter::successors(Some(to_millionths(self.initial_wait_ms)), next)
            .take(self.retry_count as usize)
            .map(|wait| wait.div_ceil(FIXED_POINT_SCALE.into()) as u64)
    }
}

/// In a form that [`parse_policy`] accepts.
impl fmt::Display for Backoff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (initial_wait, factor) = (
            format_duration(self.initial_wait_ms),
            format_decimal(self.factor, FIXED_POINT_SCALE, ""),
        );
        write!(formatter, "{initial_wait}, factor {factor}, ")?;
        if let Some(max_wait_ms) = self.max_wait_ms {
            write!(formatter, "max {}, ", format_duration(max_wait_ms))?;
        }
        formatter.write_str(&format_count(self.retry_count, "retry", "retries"))
    }
}
