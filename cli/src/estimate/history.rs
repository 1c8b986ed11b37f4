//! The arrivals that stored keys record, and the bound on what can be alive at once.

use super::tally::Tally;
use crate::time::{DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS};

/// A rate is clearly above an earlier one from this ratio, since days differ by up to a quarter.
const SURGE_RATIO: f64 = 1.25;
/// A steep surge shows in a short window, and a mild one needs the keys of a long window.
pub const SURGE_WINDOWS_SECONDS: [f64; 4] = [
    MINUTE_SECONDS,
    4.0 * MINUTE_SECONDS,
    15.0 * MINUTE_SECONDS,
    HOUR_SECONDS,
];

/// Amounts, such as bytes, by the time since they arrived.
#[derive(Clone, Debug)]
pub struct History {
    /// In ascending order.
    ages_seconds: Vec<f64>,
    /// The total of the amounts before each index, and then of all amounts.
    cumulative: Vec<Tally>,
    span_seconds: f64,
}

impl History {
    /// `arrivals` has an age in seconds and an amount for each arrival of the last `span_seconds`.
    pub fn new(mut arrivals: Vec<(f64, f64)>, span_seconds: f64) -> Self {
        arrivals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let totals = arrivals
            .iter()
            .scan(Tally::default(), |total, &(_, amount)| {
                *total = *total + Tally::from_sample(amount);
                Some(*total)
            });
        Self {
            cumulative: [Tally::default()].into_iter().chain(totals).collect(),
            ages_seconds: arrivals.into_iter().map(|(age, _)| age).collect(),
            span_seconds,
        }
    }

    pub(crate) fn span_seconds(&self) -> f64 {
        self.span_seconds
    }

    pub(crate) fn total(&self) -> Tally {
        self.cumulative[self.ages_seconds.len()]
    }

    fn count_newer(&self, age_seconds: f64) -> usize {
        self.ages_seconds.partition_point(|&age| age < age_seconds)
    }

    fn sum_indices(&self, start: usize, end: usize) -> Tally {
        let (before, through) = (self.cumulative[start], self.cumulative[end]);
        Tally {
            sum: through.sum - before.sum,
            variance: through.variance - before.variance,
        }
    }

    /// The total of the `window_seconds` that end `age_seconds` ago.
    pub(crate) fn sum_window(&self, age_seconds: f64, window_seconds: f64) -> Tally {
        self.sum_indices(
            self.count_newer(age_seconds),
            self.count_newer(age_seconds + window_seconds),
        )
    }

    /// The largest total of any `window_seconds` that end at least `min_age_seconds` ago.
    fn find_busiest(&self, window_seconds: f64, min_age_seconds: f64) -> Tally {
        let (ages, mut end) = (&self.ages_seconds, 0);
        let totals = (self.count_newer(min_age_seconds)..ages.len()).map(|start| {
            end = end.max(start);
            end += ages[end..]
                .iter()
                .take_while(|&&age| age < ages[start] + window_seconds)
                .count();
            self.sum_indices(start, end)
        });
        totals
            .max_by(|a, b| a.sum.total_cmp(&b.sum))
            .unwrap_or_default()
    }

    /// The amount a second over the last `window_seconds`, or over the whole span if that is shorter.
    pub(crate) fn compute_rate(&self, window_seconds: f64) -> Tally {
        if window_seconds < self.span_seconds {
            self.sum_window(0.0, window_seconds) * window_seconds.recip()
        } else {
            self.total() * self.span_seconds.recip()
        }
    }

    /// The amount a second on the busiest day, or over the whole span if that is shorter.
    pub(crate) fn compute_busiest_rate(&self) -> Tally {
        if DAY_SECONDS < self.span_seconds {
            self.find_busiest(DAY_SECONDS, 0.0) * DAY_SECONDS.recip()
        } else {
            self.compute_rate(DAY_SECONDS)
        }
    }

    /// The most that is alive at once with `ttl_seconds`, if no day is busier than the busiest here.
    /// A history of under a day takes the place of that day.
    pub fn compute_bound(&self, ttl_seconds: f64) -> Tally {
        let period_seconds = self.span_seconds.min(DAY_SECONDS);
        let remainder_seconds = ttl_seconds % period_seconds;
        let periods = self.compute_busiest_rate() * (ttl_seconds - remainder_seconds);
        let remainder = self.find_busiest(remainder_seconds, 0.0);
        // The two windows can overlap, so their errors add.
        let variance = (periods.standard_error() + remainder.standard_error()).powi(2);
        Tally {
            sum: periods.sum + remainder.sum,
            variance,
        }
    }

    /// The current amount a second, if it has been clearly above any earlier rate for a minute.
    pub(crate) fn detect_surge(&self) -> Option<Tally> {
        // Three days reach back past any weekend, so the last day is not needed for comparison.
        let earlier_age_seconds = if self.span_seconds >= 3.0 * DAY_SECONDS {
            DAY_SECONDS
        } else {
            HOUR_SECONDS.min(self.span_seconds / 2.0)
        };
        let surges = SURGE_WINDOWS_SECONDS.into_iter().filter(|&window| {
            let earlier = self.find_busiest(window, earlier_age_seconds).sum;
            // A burst cannot raise every third of the window.
            let is_sustained = [0.0, 1.0, 2.0].into_iter().all(|third| {
                3.0 * self.sum_window(third * window / 3.0, window / 3.0).sum > earlier
            });
            window <= earlier_age_seconds
                && is_sustained
                && self.sum_window(0.0, window).lower_limit() > SURGE_RATIO * earlier
        });
        surges
            .map(|window| self.compute_rate(window))
            .max_by(|a, b| a.lower_limit().total_cmp(&b.lower_limit()))
    }
}
