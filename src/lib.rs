//! How many idempotency keys pile up in Redis, and how much memory they take.
//!
//! ```
//! use idempotency_calculator::formula::Estimate;
//!
//! let estimate = Estimate::new("7 days".parse()?, "10,000".parse()?);
//! assert_eq!(estimate.keys(), 100_800_000);
//! # Ok::<(), idempotency_calculator::input::InputError>(())
//! ```

pub mod format;
pub mod formula;
pub mod input;
pub mod sizing;
pub mod units;

#[cfg(feature = "ui")]
pub mod ui;
