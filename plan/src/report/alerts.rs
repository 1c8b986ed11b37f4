//! Prometheus rules over redis_exporter's metrics, and the command that checks a server.

use super::Block;
use crate::plan::Plan;

/// The share of `maxmemory` from which a server is nearly full.
pub const NEARLY_FULL_PERCENT: u64 = 90;

const CHECK_COMMAND: &str = "cargo install --locked --path cli\n\
    idempotency-calculator check \"${REDIS_URL:?}\" --plan plan.json\n";

pub(super) fn build_details(plan: &Plan) -> Vec<Block> {
    if plan.memory_limit().is_none() {
        return Vec::new();
    }
    vec![
        Block::code("check", "Check a live server, from a clone of this project", CHECK_COMMAND.into()),
        Block::Text(
            "Set `REDIS_URL` to any node or Sentinel, and give the path of this plan’s `plan.json`. The command only reads. It reports whether the store is safe, how much traffic the store holds, and where the store differs from this plan.".into(),
        ),
        Block::deferred_file("alerts", "alerts.yml", "Prometheus rules, for redis_exporter"),
    ]
}

/// In an expression, `[]` stands for the labels that select this store.
struct Alert {
    name: &'static str,
    expression: String,
    /// The rule's `for`.
    duration: &'static str,
    summary: &'static str,
}

impl Alert {
    fn new(
        name: &'static str,
        expression: &str,
        duration: &'static str,
        summary: &'static str,
    ) -> Self {
        let expression = expression.replace("[]", "{job=\"idempotency\"}");
        Self {
            name,
            expression,
            duration,
            summary,
        }
    }

    fn to_yaml(&self) -> String {
        let Self {
            name,
            expression,
            duration,
            summary,
        } = self;
        format!(
            "      - alert: Idempotency{name}\n        expr: {expression}\n        for: {duration}\n        annotations:\n          summary: {summary}\n"
        )
    }
}

/// A rule file with the plan's thresholds; `None` where no node is safe.
pub(super) fn format_rules(plan: &Plan) -> Option<String> {
    let mut alerts = list_availability_alerts(plan);
    alerts.extend(list_memory_alerts(plan)?);
    alerts.extend(list_key_alerts(plan));
    let header = "# Scrape one exporter for each node of this store, under the job name idempotency.\n\
        groups:\n  - name: idempotency-keys\n    rules:\n";
    Some(header.to_owned() + &alerts.iter().map(Alert::to_yaml).collect::<String>())
}

fn list_availability_alerts(plan: &Plan) -> Vec<Alert> {
    let mut alerts = vec![Alert::new(
        "Down",
        "redis_up[] == 0 or up[] == 0 or absent(up[])",
        "30s",
        "A node or its exporter is down",
    )];
    let replicas = plan.effective_deployment().replicas.get();
    // A service replaces its own replicas, and may not show them.
    if plan.deployment.host.service.is_none() && replicas > 0 {
        alerts.push(Alert::new(
            "ReplicaMissing",
            &format!("redis_connected_slaves[] < {replicas} and on (instance) redis_instance_info{{job=\"idempotency\", role=\"master\"}}"),
            "30s",
            "A primary has fewer replicas than the plan needs",
        ));
    }
    // An error's series starts at its first error, which `increase` does not count.
    let errors = "redis_errors_total{job=\"idempotency\", err=~\"OOM|NOREPLICAS|MISCONF\"}";
    alerts.push(Alert::new(
        "WritesRefused",
        &format!("increase({errors}[5m]) > 0 or ({errors} unless {errors} offset 5m)"),
        "0s",
        "The server is refusing writes, so payments fail",
    ));
    alerts
}

fn list_memory_alerts(plan: &Plan) -> Option<[Alert; 3]> {
    let provision = plan.provision();
    let needed_bytes = provision.maxmemory();
    let nearly_full_bytes = plan.memory_limit()? * u128::from(NEARLY_FULL_PERCENT) / 100;
    // A new store grows steadily for one TTL, so only growth into the headroom is a trend.
    let planned_bytes = needed_bytes - provision.headroom;
    Some([
        Alert::new(
            "NearlyFull",
            &format!(
                "redis_memory_used_bytes[] > {nearly_full_bytes} or 100 * redis_memory_used_bytes[] / (redis_memory_max_bytes[] > 0) > {NEARLY_FULL_PERCENT}"
            ),
            "1m",
            "Memory is nearly full, and a full server refuses payments",
        ),
        Alert::new(
            "FillingUp",
            &format!(
                "predict_linear(redis_memory_used_bytes[][6h], 3 * 86400) > (redis_memory_max_bytes[] > 0) and redis_memory_used_bytes[] > {planned_bytes}"
            ),
            "30m",
            "Memory has outgrown the plan, and its trend fills the server within 3 days",
        ),
        Alert::new(
            "LimitTooLow",
            &format!("0 < redis_memory_max_bytes[] < {needed_bytes}"),
            "1m",
            "maxmemory is lower than the plan needs",
        ),
    ])
}

fn list_key_alerts(plan: &Plan) -> [Alert; 5] {
    let aof_condition = match plan.deployment.host.service {
        None => "redis_aof_enabled[] == 0 or ",
        Some(_) => "",
    };
    [
        Alert::new(
            "EvictionPolicy",
            "redis_instance_info{job=\"idempotency\", maxmemory_policy!~\"noeviction|\"}",
            "0s",
            "The policy is not noeviction, so a full server will drop keys",
        ),
        Alert::new(
            "Evicted",
            "increase(redis_evicted_keys_total[][10m]) > 0",
            "0s",
            "Keys were evicted, so their retries are charged again",
        ),
        Alert::new(
            "KeysWithoutTtl",
            "redis_db_keys[] - redis_db_keys_expiring[] > 0",
            "15m",
            "Some keys have no TTL, so the store grows without end",
        ),
        Alert::new(
            "PersistenceFailing",
            &format!(
                "{aof_condition}redis_aof_last_bgrewrite_status[] == 0 or redis_rdb_last_bgsave_status[] == 0"
            ),
            "1m",
            "Keys are not reaching the disk, so a restart could lose them",
        ),
        // This series comes through node_exporter, under that exporter's job.
        Alert::new(
            "CheckFailed",
            "idempotency_check_status == 1",
            "0s",
            "idempotency-calculator check --prometheus found a fault, such as a short TTL",
        ),
    ]
}
