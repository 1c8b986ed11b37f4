//! Both commands as a gate in CI: plan files, accepted findings, and JSON on every path.

use crate::support::deployments::{start_replicated, start_sentinel};
use crate::support::stores::{generate_day, generate_keys, restore_keys, set_config, start_server};
use crate::support::{
    HOUR_SECONDS, build_shell, capture_output, check_stored, get_documented, run_command, run_json,
};
use harness::reserve_port;
use idempotency_calculator_cli::RULES;

#[test]
fn documented_gate_passes_with_allowed_finding_and_fails_on_replica_eviction() {
    let (primary, replicas) = start_replicated(["", ""]);
    primary.query::<()>(&["FLUSHALL"]).unwrap();
    restore_keys(
        &primary,
        0,
        generate_keys(
            "idem:",
            9000,
            90.0 * HOUR_SECONDS,
            (0.0, 90.0 * HOUR_SECONDS),
        ),
    );
    let sentinel = start_sentinel(&[("payments", &primary)], 2);
    for node in replicas.iter().chain([&primary]) {
        assert_eq!(
            node.run_shell("redis-cli", get_documented("+pttl")),
            "OK\nOK"
        );
    }
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(
        capture_output(&mut build_shell(
            directory.path(),
            get_documented("> plan.json")
        ))
        .status,
        0
    );
    let run_gate = || {
        let mut gate = build_shell(
            directory.path(),
            get_documented("--allow failover-can-lose"),
        );
        capture_output(
            gate.env("SENTINEL", format!("127.0.0.1:{}", sentinel.port))
                .env("CHECKER_PASSWORD", "choose-a-password"),
        )
    };
    let passed = run_gate();
    assert!(
        passed.status == 0 && passed.stdout.contains("allowed (failover-can-lose)"),
        "{}{}",
        passed.stdout,
        passed.stderr
    );
    // A Sentinel with users of its own.
    assert_eq!(
        sentinel.run_shell("redis-cli", get_documented("+sentinel|masters")),
        "OK\nOK"
    );
    assert_eq!(run_gate().status, 0);

    set_config(&replicas[1], "maxmemory-policy", "allkeys-lru");
    let failed = run_gate();
    assert!(
        failed.status == 1 && failed.stdout.starts_with("Unsafe. Failed: Eviction."),
        "{}",
        failed.stdout
    );
}

#[test]
fn allow_accepts_one_rule_and_strict_fails_on_warnings() {
    let server = start_server(generate_day("idem:", 2000));
    set_config(&server, "appendfsync", "everysec");
    let persistence = |flags: &[&str]| {
        let report = check_stored(&server, &[&["--retries", "shopify"], flags].concat());
        assert_eq!(report["findings"][0]["id"], "lazy-fsync");
        (
            report["verdict"].as_str().unwrap().to_owned(),
            report["checks"][1]["status"].as_str().unwrap().to_owned(),
        )
    };
    assert_eq!(persistence(&[]), ("safe".into(), "pass".into()));
    assert_eq!(persistence(&["--strict"]), ("unsafe".into(), "fail".into()));
    assert_eq!(
        persistence(&["--strict", "--allow", "lazy-fsync"]),
        ("safe".into(), "allowed".into())
    );
    assert_eq!(
        persistence(&["--strict", "--allow", "will-fill"]),
        ("unsafe".into(), "fail".into())
    );
    let summary = &check_stored(&server, &["--retries=shopify", "--strict"])["summary"];
    assert!(
        summary
            .as_str()
            .unwrap()
            .starts_with("Failed only because --strict counts warnings: Persistence."),
        "{summary}"
    );
    let refused = run_command(&["check", &server.url(), "--allow", "lazy-sync"]);
    assert!(
        refused.status == 2
            && refused
                .stderr
                .contains("similar value exists: 'lazy-fsync'"),
        "{}",
        refused.stderr
    );

    let (lenient, strict) = (run_json(&["plan"]), run_json(&["plan", "--strict"]));
    assert_eq!(
        (lenient.1, strict.1, &strict.0["verdict"]),
        (0, 1, &"unsafe".into())
    );
}

#[test]
fn json_flag_reports_every_error_as_one_document() {
    let down = format!("127.0.0.1:{}", reserve_port().unwrap());
    for (arguments, cause) in [
        (&["check", &down][..], "refused"),
        (&["check", &down, "--retires", "stripe"], "--retires"),
        (&["check"], "<ADDRESS>"),
        (&["check", &down, "--watch", "soon"], "such as 30s"),
        (&["plan", "--rate", "x"], "rate: "),
        (
            &["plan", "missing.json"],
            "Cannot open the plan missing.json",
        ),
        (&["plna"], "plna"),
    ] {
        let (report, status) = run_json(arguments);
        assert_eq!(
            (&report["safe"], &report["verdict"], status),
            (&false.into(), &"unknown".into(), 2)
        );
        assert!(
            report["error"].as_str().unwrap().contains(cause),
            "{report}"
        );
    }
}

#[test]
fn bash_completions_complete_subcommand_flags() {
    let directory = tempfile::tempdir().unwrap();
    let complete = "COMP_WORDS=(idempotency-calculator check --all); COMP_CWORD=2
        $(complete -p idempotency-calculator | awk '{print $(NF-1)}') idempotency-calculator --all check; echo $COMPREPLY";
    let completed = capture_output(&mut build_shell(
        directory.path(),
        &format!("{}{complete}", get_documented("completions")),
    ));
    assert_eq!(completed.stdout, "--allow\n", "{}", completed.stderr);
}

#[test]
fn documented_findings_match_rules() {
    let rows = include_str!("../../../docs/check.md")
        .split("## Findings")
        .nth(1)
        .unwrap()
        .lines();
    let documented: Vec<_> = rows
        .filter_map(|row| row.strip_prefix("| `"))
        .map(|row| row.rsplit_once(" | ").unwrap().0)
        .collect();
    let expected: Vec<_> = RULES
        .iter()
        .map(|rule| format!("{}` | {:?}", rule.id, rule.effect))
        .collect();
    assert_eq!(documented, expected);
}
