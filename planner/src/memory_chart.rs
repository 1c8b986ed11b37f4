//! The chart of one node's memory over one TTL plus a day, against its `maxmemory`.

use crate::diagram::Diagram;
use idempotency_calculator::format::{format_bytes, format_bytes_rounded_up};
use idempotency_plan::plan::{Form, Ttl};
use idempotency_plan::report::get_sizable_plan;

const TOP_Y: u64 = 22;
const BOTTOM_Y: u64 = 182;

pub fn build_memory_chart(form: &Form) -> Option<Diagram> {
    let curve = get_sizable_plan(form)?.curve();
    let peak_bytes = curve
        .points
        .iter()
        .map(|&(_, bytes)| bytes)
        .max()
        .unwrap_or(0);
    let axis_max_bytes = peak_bytes.max(curve.maxmemory);
    let scale_x = |time_ms: u64| time_ms * Diagram::WIDTH / curve.end_ms;
    let scale_y =
        |bytes: u128| BOTTOM_Y - (bytes * u128::from(BOTTOM_Y - TOP_Y) / axis_max_bytes) as u64;
    let points: String = curve
        .points
        .iter()
        .map(|&(time_ms, bytes)| format!("{} {} ", scale_x(time_ms), scale_y(bytes)))
        .collect();
    let line = format!("M{points}");
    let steady_state = curve
        .points
        .iter()
        .filter(|&&(time_ms, _)| time_ms >= curve.ttl_ms);
    let trough_bytes = steady_state.map(|&(_, bytes)| bytes).min().unwrap_or(0);
    let trend = match format_bytes(trough_bytes) == format_bytes(peak_bytes) {
        true => format!("stays at {}", format_bytes(peak_bytes)),
        false => format!(
            "moves between {} and {}",
            format_bytes(trough_bytes),
            format_bytes(peak_bytes)
        ),
    };
    let width = Diagram::WIDTH;
    Some(Diagram {
        title: "Memory over time; the caption gives the figures",
        height: 204,
        paths: vec![
            ("area", format!("{line}V{BOTTOM_Y}Z")),
            (
                "grid",
                format!(
                    "M0 {BOTTOM_Y}H{width}M{} {TOP_Y}V{BOTTOM_Y}",
                    scale_x(curve.ttl_ms)
                ),
            ),
            ("memory", line),
            ("limit", format!("M0 {}H{width}", scale_y(curve.maxmemory))),
        ],
        labels: vec![
            (
                0,
                14,
                format!(
                    "Memory needed: {}",
                    format_bytes_rounded_up(curve.maxmemory)
                ),
            ),
            (0, 199, "First key".into()),
            (width, 199, "A day after the TTL".into()),
        ],
        caption: format!(
            "The keys’ memory on one node grows for {}, up to the vertical line, and then {trend}. The gap below the dashed line holds headroom, expired keys and buffers.",
            Ttl::format_duration(curve.ttl_ms),
        ),
    })
}
