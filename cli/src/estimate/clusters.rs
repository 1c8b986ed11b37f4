//! Finds the values, such as a TTL, on which far more keys agree than chance explains.

use super::tally::MIN_SIGNIFICANT_KEYS;
use crate::observation::SampledKey;
use crate::policy::TTL_TOLERANCE_SECONDS;

/// The distance on each side of a value within which the background density is measured.
const NEIGHBOURHOOD_SECONDS: f64 = 30.0;

pub struct Cluster {
    pub value_seconds: f64,
    /// The members' idle times, in ascending order.
    pub idle_seconds: Vec<f64>,
}

impl Cluster {
    /// The interquartile range of the members' idle times.
    pub fn idle_spread_seconds(&self) -> f64 {
        get_quantile(&self.idle_seconds, 0.75) - get_quantile(&self.idle_seconds, 0.25)
    }
}

/// The value at `fraction` of the non-empty `sorted_values`.
pub fn get_quantile(sorted_values: &[f64], fraction: f64) -> f64 {
    sorted_values[((sorted_values.len() - 1) as f64 * fraction).round() as usize]
}

pub fn sort_values(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The clusters of `get_seconds` among `keys`, in ascending order.
pub fn find_clusters(keys: &[&SampledKey], get_seconds: fn(&SampledKey) -> f64) -> Vec<Cluster> {
    let mut points: Vec<_> = (keys.iter())
        .filter_map(|key| Some((get_seconds(key), key.idle_seconds?)))
        .collect();
    points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let count_up_to = |limit: f64| points.partition_point(|point| point.0 <= limit);
    let mut clusters = Vec::new();
    let mut start = 0;
    while let Some(&(value, _)) = points.get(start) {
        let agreeing = count_up_to(value + TTL_TOLERANCE_SECONDS) - start;
        // The first value can be a background key, so the members reach one tolerance further.
        let end = count_up_to(value + 2.0 * TTL_TOLERANCE_SECONDS);
        let nearby =
            count_up_to(value + NEIGHBOURHOOD_SECONDS) - count_up_to(value - NEIGHBOURHOOD_SECONDS);
        let expected =
            (nearby - (end - start)) as f64 * TTL_TOLERANCE_SECONDS / (2.0 * NEIGHBOURHOOD_SECONDS);
        if (agreeing as f64) < MIN_SIGNIFICANT_KEYS as f64 * (1.0 + expected) {
            start += 1;
            continue;
        }
        let members = &points[start..end];
        let cluster = Cluster {
            value_seconds: members[members.len() / 2].0,
            idle_seconds: sort_values(members.iter().map(|point| point.1)),
        };
        // Keys that were written together and then read together agree by construction.
        if cluster.idle_spread_seconds() > TTL_TOLERANCE_SECONDS {
            clusters.push(cluster);
        }
        start = end;
    }
    clusters
}
