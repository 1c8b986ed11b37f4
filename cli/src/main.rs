//! `idempotency-calculator`: the planner in a terminal, and a read-only check of a live server.

mod command;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use command::{Output, check, plan};
use idempotency_calculator_cli::report::{format_error_json, format_error_prometheus};
use idempotency_calculator_cli::{Verdict, escape_controls};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

const NAME: &str = "idempotency-calculator";
const EXAMPLES: &str = "\
Examples:
  idempotency-calculator plan --rate 400/s --ttl 90 --retries stripe
  idempotency-calculator check 127.0.0.1:6379 --retries stripe

The exit status is 0 for safe, 1 for unsafe, and 2 for unknown.";

/// Plans a Redis or Valkey for idempotency keys, and checks a live one.
#[derive(Parser)]
#[command(name = NAME, version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print what the planner shows, for a link, a saved plan or flags
    Plan(plan::Arguments),
    /// Read a live deployment, and say whether it is safe
    Check(Box<check::Arguments>),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, thiserror::Error)]
enum UsageError {
    #[error("An argument is out of place. See --help.")]
    PossibleSecret,
    #[error("{kind}: {details}")]
    Invalid { kind: ErrorKind, details: String },
}

fn generate_completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), NAME, &mut script);
    // For Bash, clap spells a program's hyphen in two ways, and then completes no subcommand's flags.
    let text = String::from_utf8_lossy(&script)
        .replace("idempotency__subcmd__calculator", "idempotency__calculator");
    Output {
        text,
        verdict: Verdict::Safe,
    }
}

/// Reads the raw arguments, since an invalid flag must be reported in the requested format too.
fn has_flag(flag: &str) -> bool {
    std::env::args_os().any(|argument| argument == flag)
}

/// Lets clap print `error` and exit, unless its text is not safe or not in the requested format.
fn convert_usage_error(error: &clap::Error) -> UsageError {
    let kinds = [
        ContextKind::InvalidSubcommand,
        ContextKind::InvalidArg,
        ContextKind::InvalidValue,
    ];
    let mut details: Vec<_> = kinds
        .into_iter()
        .filter_map(|kind| Some(error.get(kind)?.to_string()))
        .collect();
    // A stray argument can be an address with its password.
    if details.iter().any(|text| {
        ["@", "pass", "://"]
            .iter()
            .any(|marker| text.contains(marker))
    }) {
        return UsageError::PossibleSecret;
    }
    if !error.use_stderr() || !has_flag("--json") && !has_flag("--prometheus") {
        error.exit();
    }
    details.extend(error.source().map(ToString::to_string));
    UsageError::Invalid {
        kind: error.kind(),
        details: details.join(": "),
    }
}

fn run_command() -> Result<Output, Box<dyn Error>> {
    let arguments = Arguments::try_parse().map_err(|error| convert_usage_error(&error))?;
    Ok(match arguments.command {
        Command::Plan(arguments) => plan::run(&arguments)?,
        Command::Check(arguments) => check::run(&arguments)?,
        Command::Completions { shell } => generate_completions(shell),
    })
}

fn report_error(error: &dyn Error) -> Output {
    let message = escape_controls(&error.to_string());
    eprintln!("{NAME}: {message}");
    let text = if has_flag("--json") {
        format_error_json(&message)
    } else if has_flag("--prometheus") {
        format_error_prometheus()
    } else {
        String::new()
    };
    Output {
        text,
        verdict: Verdict::Unknown,
    }
}

fn main() -> ExitCode {
    let output = run_command().unwrap_or_else(|error| report_error(&*error));
    let mut stdout = anstream::stdout();
    match stdout
        .write_all(output.text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // A reader that stops early, such as `head`, does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("{NAME}: Cannot write the output: {error}.");
            ExitCode::from(Verdict::Unknown as u8)
        }
        _ => ExitCode::from(output.verdict as u8),
    }
}
