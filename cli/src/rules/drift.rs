//! The differences between a store and the user's plan.

use super::context::CheckContext;
use super::memory::add_memory_fix;
use super::table::PLAN_DRIFT;
use crate::estimate::{PLAN_TOLERANCE, Tally, compute_plan_allowance};
use crate::finding::Finding;
use crate::observation::Node;
use crate::suggestion::{Suggestion, compute_request_bytes, exceeds_rate, find_lowest_maxmemory};
use idempotency_calculator::format::{
    format_bytes, format_bytes_rounded_up, format_with_separators,
};
use idempotency_calculator::units::{DAY_MS, MINUTE_MS};
use idempotency_plan::plan::{Parameter, Plan, RequestBytes, estimate_expired_keys};

pub fn find_drift(context: CheckContext, suggestion: &Suggestion) -> Vec<Finding> {
    let Some(plan) = context.policy.plan else {
        return Vec::new();
    };
    let provision = plan.provision();
    let mut findings = Vec::new();
    if let Some(bytes) = find_lowest_maxmemory(context.observation)
        .filter(|&bytes| u128::from(bytes) < provision.maxmemory())
    {
        let (actual, needed) = (
            format_bytes(bytes),
            format_bytes_rounded_up(provision.maxmemory()),
        );
        let finding = PLAN_DRIFT.raise(format!(
            "maxmemory is {actual}, and the plan needs {needed}."
        ));
        findings.push(add_memory_fix(context, suggestion, finding));
    }
    let is_measured = context.has_enough_keys() && suggestion.observed.record.measured.is_some();
    // The average of a young store can be mostly its peak, which the plan has allowed for.
    let may_exceed_plan = is_measured && !context.estimate.is_within_plan();
    let steady_bytes: Tally = (context.estimate.selected_streams())
        .map(|stream| stream.compute_average_rate() * stream.ttl_seconds)
        .sum();
    if may_exceed_plan
        && steady_bytes.lower_limit() > provision.used as f64 * compute_plan_allowance(plan)
    {
        let (actual, planned) = (
            format_bytes(steady_bytes.sum as u64),
            format_bytes(provision.used),
        );
        let finding = PLAN_DRIFT.raise(format!(
            "The keys will settle at {actual}, which is past the plan’s {planned} and its headroom."
        ));
        findings.push(add_memory_fix(context, suggestion, finding));
    }
    findings.extend(
        context.check_nodes(|node| Vec::from_iter(check_expire_effort(context, plan, node))),
    );

    let observed = &suggestion.observed;
    let mut differences = list_differences(observed, plan, is_measured);
    if is_measured && exceeds_rate(observed, plan, PLAN_TOLERANCE) {
        let [actual, planned] =
            [observed, plan].map(|plan| format_with_separators(plan.traffic.keys_after(DAY_MS)));
        differences.push(format!(
            "Rate: the store has {actual} a day, and the plan has {planned} a day."
        ));
    }
    findings.extend(
        differences
            .into_iter()
            .map(|message| PLAN_DRIFT.raise(message).downgrade_to_warning()),
    );
    findings
}

fn list_differences(observed: &Plan, plan: &Plan, is_measured: bool) -> Vec<String> {
    let (actual, deployment) = (&observed.deployment, plan.effective_deployment());
    let mut planned = Plan {
        deployment: deployment.into(),
        ..plan.clone()
    };
    planned.record.measured = RequestBytes::new(compute_request_bytes(plan));
    let exceeds =
        |actual: u64, planned: u64| is_measured && actual as f64 > PLAN_TOLERANCE * planned as f64;
    let request_bytes = observed.record.measured.map_or(0, RequestBytes::get);
    let comparisons = [
        (
            Parameter::Hours,
            exceeds(observed.traffic.ttl.millis(), plan.traffic.ttl.millis()),
        ),
        (
            Parameter::RequestBytes,
            exceeds(request_bytes, compute_request_bytes(plan)),
        ),
        (Parameter::Server, actual.server != deployment.server),
        (Parameter::Shards, actual.shards != deployment.shards),
        (Parameter::Replicas, actual.replicas != deployment.replicas),
        (
            Parameter::Connections,
            actual.connections > deployment.connections,
        ),
    ];
    let describe = |(parameter, _): (Parameter, bool)| {
        let (actual, planned) = (
            parameter.format_value(observed),
            parameter.format_value(&planned),
        );
        format!(
            "{}: the store has {actual}, and the plan has {planned}.",
            parameter.label
        )
    };
    comparisons
        .into_iter()
        .filter(|(_, differs)| *differs)
        .map(describe)
        .collect()
}

fn check_expire_effort(context: CheckContext, plan: &Plan, node: &Node) -> Option<Finding> {
    let deployment = plan.effective_deployment();
    let planned = deployment.expire_effort();
    let effort = node.expire_effort.filter(|&effort| effort < planned)?;
    let finding = PLAN_DRIFT
        .raise(format!("active-expire-effort is {effort}, and the plan is sized for {planned}, so more expired keys stay in memory than the plan allows for."))
        .with_fix(match context.observation.service {
            Some(_) => format!("Set active-expire-effort to {planned} in the service’s parameters."),
            None => format!("Run CONFIG SET active-expire-effort {planned} and then CONFIG REWRITE, on every node."),
        });
    let live_keys = plan.traffic.live_keys() / deployment.primaries();
    let keys_per_minute = plan
        .traffic
        .highest_rate()
        .keys_in(MINUTE_MS)
        .div_ceil(deployment.primaries());
    let [actual_keys, planned_keys] =
        [effort, planned].map(|effort| estimate_expired_keys(live_keys, keys_per_minute, effort));
    let extra_bytes = u128::from(actual_keys.saturating_sub(planned_keys))
        * u128::from(compute_request_bytes(plan));
    let has_room = (node.memory.limit_bytes)
        .is_some_and(|limit| u128::from(limit) >= plan.provision().maxmemory() + extra_bytes);
    Some(if has_room {
        finding.downgrade_to_warning()
    } else {
        finding
    })
}
