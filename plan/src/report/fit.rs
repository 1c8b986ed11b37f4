//! The longest TTL and the highest rate that fit the memory that the reader has.

use super::{Block, retries};
use crate::plan::{Form, Plan, RequestRate, Topic, Traffic, Ttl};
use idempotency_calculator::format::{
    format_bytes_rounded_up, format_decimal, format_duration, format_with_separators,
};
use idempotency_calculator::input::syntax::FIXED_POINT_SCALE;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS};

pub(super) fn build_summary(form: &Form) -> Vec<Block> {
    let plan = form.draft();
    let Some(limit_bytes) = plan.existing_maxmemory() else {
        return Vec::new();
    };
    let is_valid_except = |topic| form.is_valid_except(&[Topic::Retries, topic]);
    let (mut blocks, mut remarks) = (Vec::new(), Vec::new());
    if is_valid_except(Topic::Ttl) {
        let last_retry_ms = retries::get_retries_and_ttl(form)
            .0
            .map(|retries| retries.last_retry_ms());
        let ttl = plan.find_longest_ttl(limit_bytes, last_retry_ms);
        let hours = ttl.map_or(0, |ttl| ttl.millis() * FIXED_POINT_SCALE / HOUR_MS);
        blocks.push(build_limit_figure(
            "longest-hours",
            "Longest TTL that fits",
            hours,
            ttl,
        ));
        remarks.extend(describe_longest_ttl(plan, ttl, last_retry_ms));
    }
    if is_valid_except(Topic::Rate) {
        let rate = plan.highest_rate(limit_bytes);
        let per_minute = rate.map_or(0, |rate| rate.millionths_in(MINUTE_MS));
        blocks.push(build_limit_figure(
            "highest-rate",
            "Highest rate that fits",
            per_minute,
            rate,
        ));
        remarks.extend(describe_highest_rate(plan, rate));
    }
    if is_valid_except(Topic::Retries) && plan.provision().maxmemory() > limit_bytes.into() {
        remarks.push(describe_full_server(plan, limit_bytes));
    }
    blocks.extend(remarks.into_iter().map(Block::Text));
    blocks
}

/// A figure whose text the form accepts.
fn build_limit_figure(
    id: &'static str,
    label: &'static str,
    millionths: u64,
    limit: Option<impl ToString>,
) -> Block {
    let text = limit.map_or("none".into(), |limit| limit.to_string());
    Block::figure(
        id,
        label,
        format_decimal(millionths, FIXED_POINT_SCALE, ""),
        text,
    )
}

fn describe_longest_ttl(
    plan: &Plan,
    longest: Option<Ttl>,
    last_retry_ms: Option<u64>,
) -> Option<String> {
    match (longest, last_retry_ms) {
        (None, _) => {
            let traffic = Traffic {
                ttl: Ttl::MIN,
                ..plan.traffic
            };
            Some(explain_no_fit("TTL", &plan.with_traffic(traffic)))
        }
        (Some(ttl), Some(last_retry_ms)) if ttl.millis() <= last_retry_ms => Some(format!(
            "The longest TTL that fits is too short for the retries, which go on for {}.",
            format_duration(last_retry_ms)
        )),
        _ => None,
    }
}

fn describe_highest_rate(plan: &Plan, highest: Option<RequestRate>) -> Option<String> {
    let plan_at_rate = plan.with_traffic(Traffic {
        rate: highest.unwrap_or(RequestRate::MIN),
        ..plan.traffic
    });
    let daily_requests = format_with_separators(plan_at_rate.traffic.keys_after(DAY_MS));
    Some(match (highest, plan.traffic.peak_rate) {
        (None, _) => explain_no_fit("rate", &plan_at_rate),
        (Some(rate), Some(peak)) if rate == peak => {
            format!("The peak rate fits all day, which is {daily_requests} requests.")
        }
        (_, Some(_)) => {
            format!(
                "At the highest rate that fits, a day has {daily_requests} requests, peak included."
            )
        }
        _ if !plan_at_rate.is_within_throughput_limits() => {
            "The highest rate that fits needs more primaries for speed.".into()
        }
        _ => return None,
    })
}

/// Names the largest part of `smallest_plan`, which has the lowest value of `parameter_name`.
fn explain_no_fit(parameter_name: &str, smallest_plan: &Plan) -> String {
    let provision = smallest_plan.provision();
    let fixed_bytes = provision.clients + provision.replication + provision.empty_server;
    let keys_label = match smallest_plan.traffic.peak_rate {
        Some(_) => "the peak’s keys",
        None => "the keys",
    };
    let parts = [
        (provision.maxmemory() - fixed_bytes, keys_label),
        (provision.clients, "the connections’ buffers"),
        (provision.replication, "replication"),
        (provision.empty_server, "the empty server"),
    ];
    let (_, cause) = (parts.into_iter().max_by_key(|&(bytes, _)| bytes)).unwrap_or_default();
    format!(
        "No {parameter_name} fits. Even the lowest needs {}, and the largest part is for {cause}.",
        format_bytes_rounded_up(provision.maxmemory())
    )
}

fn describe_full_server(plan: &Plan, limit_bytes: u64) -> String {
    let held_keys = plan.count_keys_held(limit_bytes);
    if held_keys == plan.traffic.live_keys() {
        return "The keys alone fit, but larger responses, a rehash or busy clients would fill the server.".into();
    }
    let lifetime_ms = plan.traffic.find_arrival_time_ms(held_keys);
    let share = match lifetime_ms * 100 / plan.traffic.ttl.millis() {
        0 => "less than 1%".into(),
        percent => format!("only about {percent}%"),
    };
    format!(
        "Once full, the server would refuse payments. With eviction on, a key would last {share} of its TTL."
    )
}
