//! The plan and the `maxmemory` that fit the observed traffic.

use crate::escape::quote_for_shell;
use crate::estimate::{
    CapacityStatus, Estimate, MIN_SAMPLED_KEYS, PLAN_TOLERANCE, find_limit_bytes,
};
use crate::observation::Observation;
use crate::policy::TtlPolicy;
use crate::time::{DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, to_millis};
use idempotency_plan::plan::{
    Budget, Connections, Headroom, Parameter, Plan, Replicas, RequestBytes, RequestRate, Shards,
    Ttl,
};

pub struct Suggestion {
    /// A plan of only what was observed.
    pub observed: Plan,
    /// The user's plan, raised to `observed` and never lowered; or `observed`, if there is none.
    pub plan: Plan,
    /// The shell command that prints `plan`.
    pub command: String,
    /// A limit for every node with which the capacity check passes; `None` with too few keys.
    pub maxmemory_bytes: Option<u64>,
}

/// All that one request of `plan` takes.
pub fn compute_request_bytes(plan: &Plan) -> u64 {
    plan.provision()
        .used
        .div_ceil(plan.traffic.live_keys().into()) as u64
}

pub fn find_lowest_maxmemory(observation: &Observation) -> Option<u64> {
    observation
        .nodes()
        .filter_map(|node| node.memory.limit_bytes)
        .filter(|&bytes| bytes > 0)
        .min()
}

/// Whether `observed` has over `ratio` times the requests of `plan` in one TTL, peak included.
pub fn exceeds_rate(observed: &Plan, plan: &Plan, ratio: f64) -> bool {
    observed.traffic.live_keys() as f64
        > ratio * plan.traffic.keys_after(observed.traffic.ttl.millis()) as f64
}

impl Suggestion {
    /// `base` has the retries and their timeout, and is the user's plan if `policy` has one.
    pub fn new(
        observation: &Observation,
        estimate: &Estimate,
        policy: TtlPolicy,
        base: &Plan,
    ) -> Self {
        let has_rate = observation.count_sampled_keys() >= MIN_SAMPLED_KEYS;
        let mut observed = build_observed_plan(observation, estimate, base, has_rate);
        // Within a plan, the keys of under a day can be mostly those of its peak.
        if let Some(plan) = policy.plan
            && estimate.is_within_plan()
            && !estimate
                .selected_streams()
                .any(|stream| stream.covers_a_day())
        {
            observed.traffic.rate = observed.traffic.rate.min(plan.traffic.rate);
        }
        let mut plan = policy.plan.unwrap_or(&observed).clone();
        if observed.record.measured.is_some() {
            raise_traffic(&mut plan, &observed, has_rate);
        }
        let deployment = &mut plan.deployment;
        deployment.shards = deployment.shards.max(observed.deployment.shards);
        deployment.replicas = deployment.replicas.max(observed.deployment.replicas);
        deployment.connections = observed
            .deployment
            .connections
            .max(base.deployment.connections);

        let headroom = 1.0 + Headroom::default().get() as f64 / 100.0;
        let needed = (estimate.capacities.iter())
            .filter(|capacity| capacity.status != CapacityStatus::FitsWithPlan)
            .map(|capacity| (headroom * capacity.passing_bytes) as u64);
        // The amount is for every node, so it must not lower any node's limit.
        let current = observation
            .nodes()
            .filter_map(|node| find_limit_bytes(node, None));
        let planned_bytes = plan.provision().maxmemory() as u64;
        let has_amount = has_rate && !estimate.capacities.is_empty() || policy.plan.is_some();
        let maxmemory_bytes =
            has_amount.then(|| needed.chain(current).fold(planned_bytes, u64::max));

        // On a service, a budget is a node's size, of which the server shows only a part.
        if plan.deployment.host.service.is_none() {
            plan.budget = find_lowest_maxmemory(observation)
                .map(Budget::Size)
                .or(plan.budget);
        }
        // A plan without a budget sizes the store, where one with too small a budget is unsafe.
        plan.budget = plan
            .budget
            .filter(|budget| budget.maxmemory(plan.deployment.host) >= planned_bytes);
        Self {
            command: format_plan_command(&plan),
            observed,
            plan,
            maxmemory_bytes,
        }
    }
}

/// The nearest rate to `per_second` that a plan can hold, in whole keys.
fn to_request_rate(per_second: f64) -> RequestRate {
    let (period_seconds, out_of_range) = match per_second * MINUTE_SECONDS {
        100.0.. => (MINUTE_SECONDS, RequestRate::MAX),
        _ => (DAY_SECONDS, RequestRate::MIN),
    };
    RequestRate::new(
        (per_second * period_seconds).round() as u64,
        to_millis(period_seconds),
    )
    .unwrap_or(out_of_range)
}

fn build_observed_plan(
    observation: &Observation,
    estimate: &Estimate,
    base: &Plan,
    has_rate: bool,
) -> Plan {
    let mut plan = Plan {
        retries: base.retries.clone(),
        attempt_timeout: base.attempt_timeout,
        ..Plan::default()
    };
    let (live_requests, requests_per_second) = estimate.compute_peak_requests();
    let main_ttl_seconds = estimate
        .patterns
        .iter()
        .find_map(|pattern| pattern.main_ttl_seconds);
    if let Some(main_seconds) = main_ttl_seconds.filter(|_| live_requests > 0.0) {
        // A plan has one TTL. The mean of different TTLs preserves both the rate and the memory.
        let mean_seconds = live_requests / requests_per_second;
        let ttl_seconds = match mean_seconds {
            mean if mean.max(main_seconds) <= PLAN_TOLERANCE * mean.min(main_seconds) => {
                main_seconds
            }
            HOUR_SECONDS.. => (mean_seconds / HOUR_SECONDS).round() * HOUR_SECONDS,
            _ => mean_seconds.round(),
        };
        plan.traffic.ttl = Ttl::from_millis(to_millis(ttl_seconds)).unwrap_or(Ttl::MAX);
        if !observation.are_sizes_hidden() {
            plan.record.measured =
                RequestBytes::new((estimate.compute_peak_bytes() / live_requests).round() as u64);
        }
        // A few test payments have a size, but no rate.
        if has_rate {
            plan.traffic.rate = to_request_rate(live_requests / ttl_seconds);
        }
    }
    let (deployment, shards) = (&mut plan.deployment, &observation.shards);
    let replica_count = shards
        .iter()
        .map(|shard| shard.links.len() as u64)
        .min()
        .unwrap_or(0);
    let connection_count = observation
        .nodes()
        .map(|node| node.connection_count)
        .fold(1, u64::max);
    deployment.server = observation.identity.server;
    deployment.shards = observation
        .is_cluster
        .then(|| Shards::new(shards.len() as u64).unwrap_or(Shards::MAX));
    deployment.replicas = Replicas::new(replica_count).unwrap_or(Replicas::MAX);
    deployment.connections = Connections::new(connection_count).unwrap_or(Connections::MAX);
    plan
}

fn raise_traffic(plan: &mut Plan, observed: &Plan, has_rate: bool) {
    plan.traffic.ttl = plan.traffic.ttl.max(observed.traffic.ttl);
    if has_rate && exceeds_rate(observed, plan, 1.0) {
        plan.traffic.rate = observed.traffic.rate;
        plan.traffic.peak_rate = plan
            .traffic
            .peak_rate
            .map(|peak| peak.max(observed.traffic.rate));
    }
    if observed
        .record
        .measured
        .is_some_and(|bytes| bytes.get() > compute_request_bytes(plan))
    {
        plan.record.measured = observed.record.measured;
    }
}

fn format_plan_command(plan: &Plan) -> String {
    let default_plan = Plan::default();
    let changed = Parameter::all()
        .filter(|parameter| parameter.format_text(plan) != parameter.format_text(&default_plan));
    let flags = changed.map(|parameter| {
        let text = match plan.record.measured {
            Some(bytes) if parameter == Parameter::RequestBytes => bytes.get().to_string(),
            _ => parameter.format_text(plan),
        };
        format!(" --{} {}", parameter.name, quote_for_shell(&text))
    });
    format!("idempotency-calculator plan{}", flags.collect::<String>())
}
