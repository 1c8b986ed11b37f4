//! Whether a key outlives the last retry. Times are milliseconds after the first attempt.
//!
//! ```
//! use idempotency_plan::retries::{Retries, Coverage};
//!
//! let retries = Retries::parse("5s, 10s, 45s")?.expect("not empty");
//! assert_eq!(retries.coverage(30_000), Coverage::Unprotected { retry: 3, time_ms: 60_000 });
//! # Ok::<(), idempotency_plan::retries::RetriesError>(())
//! ```

mod backoff;
mod code;
mod error;
mod presets;
mod schedule;
mod senders;
mod settings;
mod timeout;
mod waits;

pub use error::{BackoffError, ItemError, RetriesError};
pub use presets::{PRESETS, Preset, SenderKind};
pub(crate) use schedule::Origin;
pub use schedule::Schedule;
pub(crate) use senders::SplitText;
pub use timeout::AttemptTimeout;
pub(crate) use waits::MAX_WAITS;

use idempotency_calculator::input::syntax::normalize_text;
use idempotency_calculator::units::HOUR_MS;
use std::fmt;

/// Joins the texts of several schedules. Commas would merge two lists of waits into one.
pub const SCHEDULE_SEPARATOR: &str = " | ";

/// The schedules of every sender that a store serves. The one with the latest retry decides the TTL,
/// and the methods about times describe that schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retries {
    /// Never empty. Listed senders come first.
    schedules: Vec<Schedule>,
}

/// How a key's life compares with the retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Every retry finds the key.
    Covered {
        /// How long the key outlives the last.
        margin_ms: u64,
    },
    /// A retry comes at or after expiry.
    Unprotected {
        /// The first that does, counted from 1.
        retry: u64,
        /// When it comes.
        time_ms: u64,
    },
    /// Retries go on until expiry or later, at times that are not published.
    UnprotectedAtUnknownTime,
}

impl Retries {
    /// Parses any number of senders' ids or names, backoffs and lists of waits. Blank text is `None`.
    pub fn parse(input: &str) -> Result<Option<Self>, RetriesError> {
        let text = normalize_text(input).map_err(|_| RetriesError::TooLong)?;
        let split = SplitText::new(strip_final_period(&text));
        let mut schedules = Vec::new();
        for sender in split.senders {
            let schedule = sender.build_schedule();
            if !schedules.contains(&schedule) {
                schedules.push(schedule);
            }
        }
        let (mut first_position, mut wait_count) = (split.leading_count + 1, 0);
        for part in split.remainder.split('|') {
            if let Some(schedule) = Schedule::parse(strip_final_period(part), first_position)? {
                wait_count += schedule.retry_times_ms.len().max(1);
                schedules.push(schedule);
            }
            if wait_count > MAX_WAITS {
                return Err(RetriesError::TooMany);
            }
            first_position = 1;
        }
        Ok((!schedules.is_empty()).then_some(Self { schedules }))
    }

    /// The same schedules, where every attempt takes `timeout` before its wait begins. A sender that
    /// publishes only when it stops does so by the clock, however long its attempts take.
    pub fn with_timeout(mut self, timeout: AttemptTimeout) -> Self {
        for schedule in &mut self.schedules {
            schedule.set_timeout(timeout);
        }
        self
    }

    /// Every schedule, with the listed senders first.
    pub fn schedules(&self) -> &[Schedule] {
        &self.schedules
    }

    /// Every listed sender.
    pub fn senders(&self) -> impl Iterator<Item = &'static Preset> {
        self.schedules.iter().filter_map(Schedule::preset)
    }

    /// The schedule with the latest retry; the first such schedule if several tie.
    pub fn deciding_schedule(&self) -> &Schedule {
        let schedules = self.schedules.iter().rev();
        schedules
            .max_by_key(|schedule| schedule.last_retry_ms())
            .expect("`schedules` is never empty")
    }

    /// The time of each retry; empty where only [`Self::last_retry_ms`] is known.
    pub fn retry_times_ms(&self) -> &[u64] {
        &self.deciding_schedule().retry_times_ms
    }

    /// The time of the last retry.
    pub fn last_retry_ms(&self) -> u64 {
        self.deciding_schedule().last_retry_ms()
    }

    /// How many of [`Self::retry_times_ms`] come before a key that lives for `ttl_ms` expires.
    pub fn count_protected(&self, ttl_ms: u64) -> usize {
        self.retry_times_ms().partition_point(|&time| time < ttl_ms)
    }

    /// The verdict on a key that lives for `ttl_ms`.
    pub fn coverage(&self, ttl_ms: u64) -> Coverage {
        let protected = self.count_protected(ttl_ms);
        match self.retry_times_ms().get(protected) {
            Some(&time_ms) => Coverage::Unprotected {
                retry: protected as u64 + 1,
                time_ms,
            },
            None if self.last_retry_ms() < ttl_ms => Coverage::Covered {
                margin_ms: ttl_ms - self.last_retry_ms(),
            },
            None => Coverage::UnprotectedAtUnknownTime,
        }
    }

    /// The fewest whole hours that outlast the last retry.
    pub fn safe_hours(&self) -> u64 {
        self.last_retry_ms() / HOUR_MS + 1
    }

    /// Whole hours, a quarter longer than the schedule, for queues and outages.
    pub fn suggested_hours(&self) -> u64 {
        (self.last_retry_ms() + self.last_retry_ms() / 4)
            .div_ceil(HOUR_MS)
            .max(self.safe_hours())
    }
}

/// `text` without the period that ends a sentence, as in `9 retries.`
fn strip_final_period(text: &str) -> &str {
    text.trim_ascii_end()
        .strip_suffix('.')
        .filter(|rest| rest.ends_with(|last: char| last.is_ascii_alphanumeric()))
        .unwrap_or(text)
}

/// Every schedule, in a form that [`Retries::parse`] accepts.
impl fmt::Display for Retries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for schedule in &self.schedules {
            write!(formatter, "{separator}{schedule}")?;
            separator = match schedule.preset() {
                Some(_) => ", ",
                None => SCHEDULE_SEPARATOR,
            };
        }
        Ok(())
    }
}
