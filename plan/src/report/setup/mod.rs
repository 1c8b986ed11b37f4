//! The numbered steps that put a plan in place, with their files.

mod cloud;
mod node;
mod scripts;

use super::{Block, Step, alerts, library};
use crate::plan::{EffectiveDeployment, Form, Plan};
use idempotency_calculator::format::format_count;

pub(super) fn build_details(form: &Form) -> Vec<Block> {
    let Some(plan) = super::sections::get_sizable_plan(form) else {
        return Vec::new();
    };
    let deployment = plan.effective_deployment();
    let server_steps = match deployment.host.service {
        Some(_) => vec![cloud::build_step(plan)],
        None => vec![
            build_node_step(plan),
            build_join_step(&deployment),
            build_sentinel_step(&deployment),
        ],
    };
    let other_steps = [
        Step::new(
            "Set up your library",
            library::build_step_blocks(form, plan),
        ),
        Step::new("Check and monitor the store", alerts::build_details(plan)),
        build_failover_step(&deployment),
    ];
    let steps: Vec<_> = (server_steps.into_iter().chain(other_steps))
        .filter(|step| !step.blocks.is_empty())
        .collect();
    match steps.is_empty() {
        true => Vec::new(),
        false => vec![Block::Steps(steps)],
    }
}

/// The text of the file `id` among the steps. The planner page lists the steps without calling
/// this function, which keeps the scripts out of its first download.
pub fn render_file(plan: &Plan, id: &str) -> Option<String> {
    let deployment = plan.effective_deployment();
    Some(match id {
        "config" => node::format_config(plan),
        "compose" => node::format_compose(plan),
        "script" => scripts::render_apply(plan),
        "password-script" => scripts::render_password(),
        "join" => scripts::render_join(&deployment),
        "sentinel" => scripts::render_sentinel(&deployment),
        "failover" => scripts::render_failover(&deployment),
        "settings" => cloud::render_script(plan)?,
        "alerts" => alerts::format_rules(plan)?,
        _ => return None,
    })
}

pub(super) fn render_deferred_files(plan: &Plan, block: &mut Block) {
    match block {
        Block::Steps(steps) => {
            let blocks = steps.iter_mut().flat_map(|step| &mut step.blocks);
            blocks.for_each(|block| render_deferred_files(plan, block));
        }
        Block::Code(code) if code.is_deferred() => {
            code.text = render_file(plan, code.id).expect("each listed file has a text");
        }
        _ => {}
    }
}

fn build_node_step(plan: &Plan) -> Step {
    let for_new_server = [
        Block::Text(
            "For a new server, fill in the commented lines of `redis.conf` and start the server from that file, or start a container from `compose.yaml`. Never use either file on a server that has keys.".into(),
        ),
        Block::deferred_file("config", "redis.conf", "Settings for a new server"),
        Block::deferred_file("compose", "compose.yaml", "A new server in a container"),
    ];
    let for_running_server = [
        Block::Text(
            match plan.deployment.shards {
                None => "For a running server, export its password as `REDISCLI_AUTH`, and run `sh apply.sh HOST:PORT`. If the server has no password, run `password.sh` too. Both scripts keep every key, and are safe to interrupt or to run twice.",
                Some(_) => "For a node of a running cluster, export its password as `REDISCLI_AUTH`, and run `sh apply.sh HOST:PORT`. A server outside cluster mode cannot become a shard. If the nodes have no password, run `password.sh` too.",
            }
            .into(),
        ),
        Block::deferred_file("script", "apply.sh", "Applies the plan to a running server"),
        Block::deferred_file("password-script", "password.sh", "Sets a password on running servers"),
    ];
    let blocks = match plan.budget {
        Some(_) => [for_running_server, for_new_server],
        None => [for_new_server, for_running_server],
    };
    Step::new("Set up each node", blocks.concat())
}

fn build_join_step(deployment: &EffectiveDeployment) -> Step {
    const TITLE: &str = "Join the nodes";
    if deployment.nodes() == 1 || deployment.has_too_few_shards() {
        return Step::new(TITLE, Vec::new());
    }
    let nodes = format_count(deployment.nodes(), "node", "nodes");
    let (instruction, purpose) = match deployment.shards {
        Some(_) => (
            format!(
                "Run `sh join.sh IP:PORT...` once, with the addresses of the {nodes}. The nodes must be new and empty. A running cluster needs no such step."
            ),
            "Creates the cluster",
        ),
        None => (
            format!(
                "Run `sh join.sh IP:PORT...` once, with the addresses of the {nodes}, and the primary’s first. Only the primary may have keys."
            ),
            "Makes the other nodes replicas",
        ),
    };
    let file = Block::deferred_file("join", "join.sh", purpose);
    Step::new(TITLE, vec![Block::Text(instruction), file])
}

fn build_sentinel_step(deployment: &EffectiveDeployment) -> Step {
    const TITLE: &str = "Start three Sentinels";
    if !deployment.needs_sentinels() {
        return Step::new(TITLE, Vec::new());
    }
    let instruction = "Keep `sh sentinel.sh PRIMARY_IP:PORT` running on each of three machines. Clients ask the Sentinels, on port 26379 and with the nodes’ password, for the primary named `idempotency`.";
    let file = Block::deferred_file("sentinel", "sentinel.sh", "Runs one Sentinel");
    Step::new(TITLE, vec![Block::Text(instruction.into()), file])
}

fn build_failover_step(deployment: &EffectiveDeployment) -> Step {
    const TITLE: &str = "Before maintenance, fail over";
    if deployment.host.service.is_some()
        || deployment.replicas.get() == 0
        || deployment.has_too_few_shards()
    {
        return Step::new(TITLE, Vec::new());
    }
    let target = match deployment.shards {
        Some(_) => "REPLICA",
        None => "SENTINEL",
    };
    let instruction = format!(
        "Run `sh failover.sh {target}_IP:PORT`. Writes pause for about 3 s, until a replica has caught up and is promoted. Never restart a primary on an empty disk, because it would erase its replicas."
    );
    let file = Block::deferred_file(
        "failover",
        "failover.sh",
        "Promotes a replica, and loses no key",
    );
    Step::new(TITLE, vec![Block::Text(instruction), file])
}
