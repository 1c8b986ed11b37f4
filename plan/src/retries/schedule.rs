//! The retry times of one sender.

use super::backoff::{self, Backoff, Policy};
use super::{AttemptTimeout, Preset, RetriesError, code, waits};
use idempotency_calculator::format::format_duration;
use std::fmt;

/// One sender's retries. Times are milliseconds after the first attempt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(super) retry_times_ms: Vec<u64>,
    last_retry_ms: u64,
    timeout_ms: u64,
    origin: Origin,
}

/// The form in which a schedule was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Preset(&'static Preset),
    Backoff(Backoff),
    List,
    /// Only the time of the last retry.
    Period,
}

impl Schedule {
    /// Parses a backoff or a list of waits from normalized `text`. Blank text is `None`.
    /// `first_position` is the position of its first item in error messages.
    pub(super) fn parse(text: &str, first_position: usize) -> Result<Option<Self>, RetriesError> {
        let text = code::strip_code_syntax(text);
        let schedule = match backoff::parse_policy(&text).transpose()? {
            Some(Policy::Backoff(backoff)) => {
                Self::from_waits(backoff.waits_ms().collect(), Origin::Backoff(backoff))
            }
            Some(Policy::Period { period_ms }) => Self::from_period(period_ms, Origin::Period),
            None => match waits::parse_waits(&text, first_position)? {
                waits_ms if waits_ms.is_empty() => return Ok(None),
                waits_ms => Self::from_waits(waits_ms, Origin::List),
            },
        };
        Ok(Some(schedule))
    }

    pub(super) fn from_waits(waits_ms: Vec<u64>, origin: Origin) -> Self {
        let (mut retry_times_ms, mut last_retry_ms) = (waits_ms, 0);
        for time_ms in &mut retry_times_ms {
            last_retry_ms += *time_ms;
            *time_ms = last_retry_ms;
        }
        Self {
            retry_times_ms,
            last_retry_ms,
            timeout_ms: 0,
            origin,
        }
    }

    /// A schedule whose retries stop after `period_ms`, at unknown times.
    pub(super) fn from_period(period_ms: u64, origin: Origin) -> Self {
        Self {
            last_retry_ms: period_ms,
            ..Self::from_waits(Vec::new(), origin)
        }
    }

    /// Delays each retry by one `timeout` for every earlier attempt. A period does not change.
    pub(super) fn set_timeout(&mut self, timeout: AttemptTimeout) {
        for (time_ms, attempts) in self.retry_times_ms.iter_mut().zip(1..) {
            *time_ms = *time_ms - attempts * self.timeout_ms + attempts * timeout.millis();
            self.last_retry_ms = *time_ms;
        }
        self.timeout_ms = timeout.millis();
    }

    /// The time of each retry; empty where only the last one is published.
    pub fn retry_times_ms(&self) -> &[u64] {
        &self.retry_times_ms
    }

    /// The time of the last retry.
    pub fn last_retry_ms(&self) -> u64 {
        self.last_retry_ms
    }

    /// The sender, if it is a listed one.
    pub fn preset(&self) -> Option<&'static Preset> {
        match self.origin {
            Origin::Preset(preset) => Some(preset),
            _ => None,
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        self.origin
    }

    /// Whether the time of each retry is known, and not only that of the last.
    pub(crate) fn has_retry_times(&self) -> bool {
        !self.retry_times_ms.is_empty()
    }
}

/// The sender's id, the backoff or the waits, in a form that [`super::Retries::parse`] accepts.
impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin {
            Origin::Preset(preset) => formatter.write_str(preset.id),
            Origin::Backoff(backoff) => backoff.fmt(formatter),
            Origin::Period => write!(
                formatter,
                "retries over {}",
                format_duration(self.last_retry_ms)
            ),
            Origin::List => {
                let (mut separator, mut previous_ms) = ("", 0);
                for &time_ms in &self.retry_times_ms {
                    let wait = format_duration(time_ms - previous_ms - self.timeout_ms);
                    write!(formatter, "{separator}{wait}")?;
                    (separator, previous_ms) = (", ", time_ms);
                }
                Ok(())
            }
        }
    }
}
