//! What the planner and the article print, so that a measurement runs exactly that.

use super::Result;
use idempotency_plan::plan::{Form, Plan};
use idempotency_plan::report::{Block, Code, Report};
use redis::Connection;

/// Every listing in the report on `plan`.
pub fn render_listings(plan: &Plan) -> Vec<Code> {
    let report = Report::new(&Form::from(plan));
    let code = |block: &Block| match block {
        Block::Code(code) => Some(code.clone()),
        _ => None,
    };
    report.blocks().filter_map(code).collect()
}

/// The `redis.conf` lines of a self-hosted plan.
pub fn render_config(plan: &Plan) -> String {
    let config = render_listings(plan)
        .into_iter()
        .find(|code| code.id == "config");
    config.expect("a self-hosted plan").text
}

/// The article's script that claims a key.
pub const CLAIM_SCRIPT: &str = include_str!("../../../examples/claim.lua");
/// The article's script that stores a response or releases a claim.
pub const FINISH_SCRIPT: &str = include_str!("../../../examples/finish.lua");

/// Claims `key`, waits for `replica_count` replicas, and stores `response`, as the article's handlers do.
pub fn record_payment(
    connection: &mut Connection,
    key: &str,
    response: &str,
    ttl_seconds: u64,
    replica_count: u64,
) -> Result<()> {
    let run_script = |connection: &mut Connection, script: &str, last: &str, expected: &str| {
        let arguments = ("9f86d081884c7d65", "c1a7e0b2", ttl_seconds, last);
        let reply: String = redis::cmd("EVAL")
            .arg((script, 1, format!("idem:{key}"), arguments))
            .query(connection)?;
        match reply == expected {
            true => Result::Ok(()),
            false => Err(format!("a script answered {reply}, not {expected}").into()),
        }
    };
    run_script(connection, CLAIM_SCRIPT, "30", "claimed")?;
    if replica_count > 0 {
        redis::cmd("WAIT")
            .arg((replica_count, 0))
            .exec(connection)?;
    }
    run_script(
        connection,
        FINISH_SCRIPT,
        &format!("201 {response}"),
        "stored",
    )
}
