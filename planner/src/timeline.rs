//! The timeline of the retries against the key's TTL, on a logarithmic axis.

use crate::diagram::Diagram;
use idempotency_calculator::format::format_count;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
use idempotency_plan::plan::{Form, Ttl};
use idempotency_plan::report;
use idempotency_plan::retries::Retries;

const TICKS: [(u64, &str); 5] = [
    (SECOND_MS, "1 s"),
    (MINUTE_MS, "1 min"),
    (HOUR_MS, "1 h"),
    (DAY_MS, "1 day"),
    (30 * DAY_MS, "30 days"),
];
const AXIS_END_MS: u64 = 400 * DAY_MS;
const REPLAYED_Y: u64 = 69;
const REPEATED_Y: u64 = 109;

pub fn build_timeline(form: &Form) -> Option<Diagram> {
    let (retries, ttl) = report::retries::get_retries_and_ttl(form);
    let ttl_ms = ttl?.millis();
    let ((replayed, replayed_label), (repeated, repeated_label)) = build_lanes(retries?, ttl_ms);
    let (expiry_x, mut grid) = (scale_x(ttl_ms), format!("M0 124H{}", Diagram::WIDTH));
    let mut labels = vec![
        (
            0,
            16,
            format!("The key lasts {}", Ttl::format_duration(ttl_ms)),
        ),
        (0, 56, format!("● Replayed: {replayed_label}")),
        (0, 96, format!("■ Processed again: {repeated_label}")),
    ];
    for (time_ms, name) in TICKS {
        grid += &format!("M{} 124v5", scale_x(time_ms));
        labels.push((scale_x(time_ms), 142, name.into()));
    }
    Some(Diagram {
        title: "The retries on a timeline, before and after the key expires",
        height: 148,
        paths: vec![
            ("grid", grid),
            ("life", format!("M0 29H{expiry_x}")),
            // Three segments, so that the line does not cross the labels.
            ("expiry", format!("M{expiry_x} 21v17m0 23v17m0 23v23")),
            ("replayed", replayed),
            ("repeated", repeated),
        ],
        labels,
        caption: "Time since the first attempt, on a logarithmic scale.".into(),
    })
}

/// The path data and the label of a lane.
type Lane = (String, String);

/// Builds the lanes of the retries before and after expiry.
fn build_lanes(retries: &Retries, ttl_ms: u64) -> (Lane, Lane) {
    let (last_retry_ms, times_ms) = (retries.last_retry_ms(), retries.retry_times_ms());
    if times_ms.is_empty() {
        // Only the last retry's time is published, so a segment represents the whole period.
        let format_segment =
            |start_ms, end_ms, y| format!("M{} {y}H{}.01", scale_x(start_ms), scale_x(end_ms));
        return match last_retry_ms < ttl_ms {
            true => (
                (
                    format_segment(0, last_retry_ms, REPLAYED_Y),
                    "every retry".into(),
                ),
                (String::new(), "none".into()),
            ),
            false => (
                (
                    format_segment(0, ttl_ms, REPLAYED_Y),
                    format!("retries before {}", Ttl::format_duration(ttl_ms)),
                ),
                (
                    format_segment(ttl_ms, last_retry_ms, REPEATED_Y),
                    "every later retry".into(),
                ),
            ),
        };
    }
    let build_lane = |times_ms: &[u64], y| {
        (
            build_markers(times_ms, y),
            format_count(times_ms.len() as u64, "retry", "retries"),
        )
    };
    let (before, after) = times_ms.split_at(retries.count_protected(ttl_ms));
    (
        build_lane(before, REPLAYED_Y),
        build_lane(after, REPEATED_Y),
    )
}

fn scale_x(time_ms: u64) -> u64 {
    let log_seconds =
        |time_ms: u64| (time_ms.clamp(SECOND_MS, AXIS_END_MS) as f64 / SECOND_MS as f64).log2();
    (Diagram::WIDTH as f64 * log_seconds(time_ms) / log_seconds(AXIS_END_MS) + 0.5) as u64
}

/// Builds a near-zero-length segment for each retry, which the line cap renders as a dot or square.
fn build_markers(mut times_ms: &[u64], y: u64) -> String {
    let mut path = String::new();
    while let [first, ..] = times_ms {
        let x = scale_x(*first);
        path += &format!("M{x} {y}h.01");
        // Retries within 19% of each other (1% of the axis) would overlap, so they share a marker.
        let min_next_ms = first.max(&SECOND_MS) * 119 / 100;
        times_ms = &times_ms[times_ms.partition_point(|&time_ms| time_ms <= min_next_ms)..];
    }
    path
}
