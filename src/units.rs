//! Units of size, in bytes, and of time, in milliseconds.

/// A kilobyte.
pub const KB: u64 = 1 << 10;
/// A megabyte, as `mb` means in `redis.conf`.
pub const MB: u64 = 1 << 20;
/// A gigabyte.
pub const GB: u64 = 1 << 30;

/// A second.
pub const SECOND_MS: u64 = 1000;
/// A minute.
pub const MINUTE_MS: u64 = 60 * SECOND_MS;
/// An hour.
pub const HOUR_MS: u64 = 60 * MINUTE_MS;
/// A day.
pub const DAY_MS: u64 = 24 * HOUR_MS;
/// A week.
pub const WEEK_MS: u64 = 7 * DAY_MS;
