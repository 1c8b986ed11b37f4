//! `check`: reads a deployment, and prints the report on it.

use super::{Output, plan_source};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use idempotency_calculator_cli::report::{format_json, format_prometheus, format_text};
use idempotency_calculator_cli::{
    Address, CheckError, CheckOptions, Progress, RULES, Rule, examine_store, terminal,
};
use idempotency_plan::plan::{Form, Parameter, Ttl};
use idempotency_plan::retries::SCHEDULE_SEPARATOR;
use std::env;
use std::error::Error;
use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  idempotency-calculator check 127.0.0.1:6379 --retries stripe
  idempotency-calculator check unix:///run/redis.sock --match 'idem:*' --retries '5s, 5m, 2h' --full
  REDISCLI_AUTH=… idempotency-calculator check rediss://checker@host:26379 --cacert ca.pem --plan plan.json

The check never writes, and never reads a value. The exit status is 0 for safe, 1 for unsafe, and 2 for unknown.";

/// Returns the cursor to the start of the line, and erases the line.
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A primary, a replica, a Sentinel or a cluster node: host:port, redis://, rediss:// or unix://.
    /// REDISCLI_AUTH may hold the password
    address: String,

    /// The sender, or the waits between attempts, that the TTL must outlast: stripe, '5s, 5m, 2h'. Repeatable
    #[arg(long, value_name = "SCHEDULE", help_heading = "What to expect")]
    retries: Vec<String>,
    /// The longest that one attempt takes before its wait begins
    #[arg(long, value_name = "TIME", help_heading = "What to expect")]
    attempt_timeout: Option<String>,
    /// The plan that the deployment must match: a file from plan --json, or a planner link in quotes
    #[arg(long, value_name = "FILE|LINK", help_heading = "What to expect")]
    plan: Option<String>,
    /// A TTL that is short on purpose, such as that of locks or stored errors: 60s. Repeatable
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "What to expect")]
    ignore_ttl: Vec<Duration>,

    /// Which keys are idempotency keys, as SCAN takes it: 'idem:*'. The others still count for capacity
    #[arg(long = "match", value_name = "PATTERN", help_heading = "What to read")]
    match_text: Option<String>,
    /// Read every key, rather than a sample
    #[arg(long, help_heading = "What to read")]
    full: bool,
    /// How long to watch writes; 0 reads only the stored keys [default: 5s, or up to 30s in doubt]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "What to read")]
    watch: Option<Duration>,
    /// The primary's name, for a Sentinel that watches more than one
    #[arg(long, value_name = "NAME", help_heading = "What to read")]
    master: Option<String>,

    /// Verify TLS against this authority's PEM file, rather than the system's authorities
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    cacert: Option<PathBuf>,
    /// A client certificate's PEM file
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    cert: Option<PathBuf>,
    /// The PEM file of the client certificate's key
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    key: Option<PathBuf>,
    /// The longest to wait for any one answer
    #[arg(long = "timeout", value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=3600), help_heading = "Connection")]
    timeout_seconds: u64,

    /// Accept one kind of finding, which is still listed but does not affect the exit status. Repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = build_rule_parser(), hide_possible_values = true, help_heading = "Output and exit status")]
    allow: Vec<&'static Rule>,
    /// Fail on a warning too
    #[arg(long, help_heading = "Output and exit status")]
    strict: bool,
    /// Print every word of each key pattern, which may name a customer
    #[arg(long, help_heading = "Output and exit status")]
    show_names: bool,
    /// Print one JSON document
    #[arg(long, help_heading = "Output and exit status")]
    json: bool,
    /// Print Prometheus's text format, for node_exporter's textfile collector
    #[arg(long, conflicts_with = "json", help_heading = "Output and exit status")]
    prometheus: bool,
    /// Write redis-cli commands that extend each key with no TTL or a short TTL. Reads every key, and runs nothing
    #[arg(long, value_name = "FILE", help_heading = "Output and exit status")]
    repair_commands: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("give 0, or a duration from 1 second to 400 days, such as 30s or 5min")]
struct InvalidDuration;

/// A number with no unit is in seconds, as it is for `--timeout` and for `EXPIRE`.
fn parse_duration(text: &str) -> Result<Duration, InvalidDuration> {
    let ttl = match text.trim().trim_end_matches('s').parse::<f64>() {
        Ok(0.0) => return Ok(Duration::ZERO),
        Ok(seconds) => format!("{seconds}s").parse::<Ttl>(),
        Err(_) => text.parse(),
    };
    ttl.map(|ttl| Duration::from_millis(ttl.millis()))
        .map_err(|_| InvalidDuration)
}

fn build_rule_parser() -> impl TypedValueParser<Value = &'static Rule> {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.id)).map(|id| {
        *RULES
            .iter()
            .find(|rule| rule.id == id)
            .expect("each possible value is a rule's id")
    })
}

fn parse_address(arguments: &Arguments) -> Result<Address, CheckError> {
    let password = env::var("REDISCLI_AUTH")
        .ok()
        .filter(|password| !password.is_empty());
    let mut address = Address::parse(&arguments.address, password)?;
    address.add_tls_files([&arguments.cacert, &arguments.cert, &arguments.key])?;
    for option in &address.ignored_options {
        eprintln!("The address’s ?{option}= only tunes a client, and is not used.");
    }
    Ok(address)
}

pub fn run(arguments: &Arguments) -> Result<Output, Box<dyn Error>> {
    let (mut form, planner_url) = plan_source::open(arguments.plan.as_deref())?;
    if !arguments.retries.is_empty() {
        form.set(
            Parameter::Retries,
            &arguments.retries.join(SCHEDULE_SEPARATOR),
        );
    }
    if let Some(timeout) = &arguments.attempt_timeout {
        form.set(Parameter::AttemptTimeout, timeout);
    }
    let options = CheckOptions {
        plan: form.plan()?,
        has_plan: arguments.plan.is_some(),
        address: &parse_address(arguments)?,
        timeout: Duration::from_secs(arguments.timeout_seconds),
        master_name: arguments.master.as_deref(),
        match_text: arguments.match_text.as_deref(),
        is_full_scan: arguments.full,
        watch_duration: arguments.watch,
        ignored_ttls: &arguments.ignore_ttl,
        allowed_rules: &arguments.allow,
        is_strict: arguments.strict,
        shows_names: arguments.show_names,
        repair_path: arguments.repair_commands.as_deref(),
    };
    let shows_progress = stderr().is_terminal();
    let result = examine_store(&options, &mut |progress: Progress| {
        if shows_progress {
            eprint!("{CLEAR_LINE}{progress}");
        }
    });
    if shows_progress {
        eprint!("{CLEAR_LINE}");
    }
    let report = result?;
    let link = Form::from(report.suggested_plan()).to_link(planner_url);
    let text = if arguments.json {
        format_json(&report, &link)
    } else if arguments.prometheus {
        format_prometheus(&report)
    } else {
        let is_user_planner = arguments
            .plan
            .as_ref()
            .is_some_and(|source| source.contains(planner_url));
        format_text(
            &report,
            is_user_planner.then_some(&link),
            terminal::get_width(),
        )
    };
    Ok(Output {
        text,
        verdict: report.verdict(),
    })
}
