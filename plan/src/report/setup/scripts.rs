//! Renders the shell scripts in `templates/` for a plan.

use super::node::{DOWN_AFTER_MS, list_settings};
use crate::plan::{EffectiveDeployment, Plan};

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/", $name))
    };
}

/// Each `.` command of a template, and the file that replaces it, so that a script stands alone.
const INCLUDES: [(&str, &str); 3] = [
    (". ./client.sh\n", template!("client.sh")),
    (". ./nodes.sh\n", template!("nodes.sh")),
    (". ./replicas.sh\n", template!("replicas.sh")),
];

fn render_template(template: &str, values: &[(&str, String)]) -> String {
    let mut script = template.to_owned();
    for (command, file) in INCLUDES {
        let (_shellcheck_directive, body) = file.split_once('\n').unwrap_or_default();
        script = script.replace(command, body);
    }
    for (name, value) in values {
        script = script.replace(&format!("@{name}@"), value);
    }
    script
}

pub fn render_apply(plan: &Plan) -> String {
    let settings: Vec<_> = (list_settings(plan).iter())
        .map(|setting| format!("{} {}", setting.name, setting.quote_value()))
        .collect();
    let deployment = plan.deployment;
    render_template(
        template!("apply.sh"),
        &[
            (
                "PLANNED_MAXMEMORY",
                plan.provision().maxmemory().to_string(),
            ),
            (
                "EXISTING_MAXMEMORY",
                plan.existing_maxmemory().unwrap_or(0).to_string(),
            ),
            ("HAS_REPLICAS", (deployment.replicas.get() > 0).to_string()),
            ("IS_CLUSTER", deployment.shards.is_some().to_string()),
            ("SETTINGS", settings.join(" \\\n    ")),
        ],
    )
}

pub fn render_password() -> String {
    render_template(template!("password.sh"), &[])
}

pub fn render_join(deployment: &EffectiveDeployment) -> String {
    let template = match deployment.shards {
        Some(_) => template!("cluster-join.sh"),
        None => template!("join.sh"),
    };
    let replica_count = deployment.nodes() - deployment.primaries();
    render_template(
        template,
        &[
            ("NODE_COUNT", deployment.nodes().to_string()),
            ("REPLICA_COUNT", replica_count.to_string()),
        ],
    )
}

pub fn render_sentinel(deployment: &EffectiveDeployment) -> String {
    let (product, _) = deployment.server.release();
    render_template(
        template!("sentinel.sh"),
        &[
            ("SERVER_PROGRAM", format!("{product}-server")),
            ("DOWN_AFTER_MS", DOWN_AFTER_MS.to_string()),
        ],
    )
}

pub fn render_failover(deployment: &EffectiveDeployment) -> String {
    let template = match deployment.shards {
        Some(_) => template!("cluster-failover.sh"),
        None => template!("failover.sh"),
    };
    render_template(
        template,
        &[("REPLICA_COUNT", deployment.replicas.get().to_string())],
    )
}
