//! A total that is estimated from a sample, with its sampling error.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// The width of a confidence limit. A normal error exceeds it once in 740 estimates.
pub const STANDARD_ERRORS: f64 = 3.0;
/// The fewest sampled keys whose count has a lower confidence limit above zero.
pub const MIN_SIGNIFICANT_KEYS: usize = (STANDARD_ERRORS * STANDARD_ERRORS) as usize + 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub sum: f64,
    pub variance: f64,
}

impl Tally {
    /// One sampled key that represents `amount`. The number of such keys is Poisson.
    pub fn from_sample(amount: f64) -> Self {
        Self {
            sum: amount,
            variance: amount * amount,
        }
    }

    pub fn standard_error(self) -> f64 {
        self.variance.max(0.0).sqrt()
    }

    pub fn relative_error(self) -> f64 {
        if self.sum > 0.0 {
            self.standard_error() / self.sum
        } else {
            0.0
        }
    }

    pub fn lower_limit(self) -> f64 {
        (self.sum - STANDARD_ERRORS * self.standard_error()).max(0.0)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            variance: self.variance + other.variance,
        }
    }
}

impl Mul<f64> for Tally {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            sum: self.sum * factor,
            variance: self.variance * factor * factor,
        }
    }
}

impl Sum for Tally {
    fn sum<Items: Iterator<Item = Self>>(items: Items) -> Self {
        items.fold(Self::default(), Add::add)
    }
}
