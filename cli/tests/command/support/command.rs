//! Runs the built command.

use harness::TestServer;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

const PROGRAM: &str = env!("CARGO_BIN_EXE_idempotency-calculator");
const MANUALS: [&str; 3] = [
    include_str!("../../../../docs/command.md"),
    include_str!("../../../../docs/check.md"),
    include_str!("../../../../docs/operations.md"),
];

pub fn build_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command
        .args(arguments)
        .env_remove("REDISCLI_AUTH")
        .env_remove("CLICOLOR_FORCE");
    command
}

pub fn capture_output(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output {
        status: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

pub fn run_command(arguments: &[&str]) -> Output {
    capture_output(&mut build_command(arguments))
}

/// A shell in `directory` that runs `script`, with the command on its `PATH`.
pub fn build_shell(directory: &Path, script: &str) -> Command {
    let path = format!(
        "{}:{}",
        Path::new(PROGRAM).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-c", script])
        .current_dir(directory)
        .env("PATH", path)
        .env_remove("REDISCLI_AUTH");
    shell
}

/// The first code block in the command's manual that contains `needle`.
pub fn get_documented(needle: &str) -> &'static str {
    let blocks = MANUALS
        .into_iter()
        .flat_map(|manual| manual.split("```").skip(1).step_by(2));
    blocks
        .map(|block| block.split_once('\n').unwrap().1)
        .find(|block| block.contains(needle))
        .unwrap()
}

/// Returns the command's JSON and its exit status.
pub fn run_json(arguments: &[&str]) -> (Value, i32) {
    let output = run_command(&[arguments, &["--json"]].concat());
    (
        serde_json::from_str(&output.stdout).expect(&output.stderr),
        output.status,
    )
}

/// Checks `server` with `flags`, and asserts that the exit status is the verdict.
pub fn check_live(server: &TestServer, flags: &[&str]) -> Value {
    // A loaded machine can starve a server for longer than the default timeout.
    let timeout: &[&str] = if flags.contains(&"--timeout") {
        &[]
    } else {
        &["--timeout", "120"]
    };
    let (report, status) = run_json(&[&["check", &server.url()], timeout, flags].concat());
    assert_eq!(
        report["verdict"],
        ["safe", "unsafe", "unknown"][status as usize],
        "{report:#}"
    );
    assert_eq!(report["safe"], status == 0);
    report
}

/// As [`check_live`], without the watch.
pub fn check_stored(server: &TestServer, flags: &[&str]) -> Value {
    check_live(server, &[flags, &["--watch=0"]].concat())
}

/// The `used_bytes` of the plan that `report` links to.
pub fn get_planned_bytes(report: &Value) -> Value {
    run_json(&["plan", report["link"].as_str().unwrap()]).0["used_bytes"].clone()
}
