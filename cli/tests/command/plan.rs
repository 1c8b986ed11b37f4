//! `plan`, and what is common to both commands. The browser tests hold it to the page.

use crate::support::stores::{generate_uuid, start_server};
use crate::support::{build_command, build_shell, capture_output, run_command, run_json};
use idempotency_plan::plan::Parameter;

#[test]
fn flags_match_link_and_override_its_values() {
    let (from_flags, status) = run_json(&[
        "plan",
        "--rate",
        "400/s",
        "--peak-rate",
        "2,500/s",
        "--peak-hours",
        "4",
        "--hours",
        "90",
    ]);
    assert_eq!((&from_flags["live_keys"], status), (&250_560_000.into(), 0));
    let link = from_flags["link"].as_str().unwrap();
    assert_eq!(run_json(&["plan", link]).0, from_flags);
    assert_eq!(
        run_json(&["plan", link, "--hours", "1s"]).0["live_keys"],
        2500
    );
}

#[test]
fn the_largest_plan_keeps_every_digit() {
    let text = run_command(&[
        "plan",
        "--rate",
        "6M",
        "--hours",
        "400d",
        "--request-bytes",
        "100000000",
        "--json",
    ])
    .stdout;
    assert!(
        text.contains("\"used_bytes\": 345600000000000000000,"),
        "{text}"
    );
}

#[test]
fn exit_status_is_verdict() {
    for (flags, status, expected) in [
        (
            &["--retries", "stripe", "--hours", "90", "--budget-mb", "1GB"][..],
            0,
            "The TTL covers the retries.",
        ),
        (
            &["--retries", "stripe"],
            1,
            "The TTL does not cover the retries.",
        ),
        (
            &["--budget-mb", "27.47"],
            1,
            "The memory limit is too small.",
        ),
        (
            &["--host", "elasticache-serverless"],
            1,
            "This service is not safe",
        ),
        (&["--rate", "1.667"], 2, "rate: That is ambiguous"),
        (&["--hours", "-5"], 2, "hours: That is out of range"),
        (&["planner.html?v=3"], 2, "later release"),
        (&["stripe"], 2, "not a planner link"),
    ] {
        let output = run_command(&[&["plan"], flags].concat());
        assert_eq!(output.status, status, "{flags:?}");
        let first_line = output.stdout.lines().next().unwrap_or_default();
        assert_eq!(
            first_line.starts_with("This plan is not safe"),
            status == 1,
            "{first_line}"
        );
        assert!(
            (output.stdout + &output.stderr).contains(expected),
            "{flags:?}"
        );
    }
}

#[test]
fn help_has_every_flag_and_examples_that_run() {
    let help = run_command(&["plan", "--help"]).stdout;
    assert!(
        Parameter::all()
            .filter(|parameter| parameter.is_shown())
            .all(|parameter| help.contains(&format!("--{} ", parameter.name)))
    );
    let all = help + &run_command(&["--help"]).stdout;
    let examples: Vec<_> = all
        .lines()
        .filter(|line| line.starts_with("  idempotency-calculator plan"))
        .collect();
    assert_eq!(examples.len(), 4);
    let directory = tempfile::tempdir().unwrap();
    for example in examples {
        assert_eq!(
            capture_output(&mut build_shell(directory.path(), example)).status,
            0,
            "{example}"
        );
    }
}

#[test]
fn output_has_colour_only_in_terminal_or_when_forced() {
    assert!(!run_command(&["plan"]).stdout.contains('\x1b'));
    assert!(
        capture_output(
            build_command(&["plan"])
                .env_remove("NO_COLOR")
                .env("CLICOLOR_FORCE", "1")
        )
        .stdout
        .contains('\x1b')
    );
}

#[test]
fn ttl_over_1000_needs_unit_but_hours_does_not() {
    let run_strict = |flags: &[&str]| {
        let common = [
            "plan",
            "--retries",
            "30s, factor 2, 10 retries",
            "--library",
            "article",
            "--response-bytes",
            "1214",
            "--strict",
        ];
        run_command(&[&common[..], flags].concat())
    };
    let refused = run_strict(&["--ttl", "3600"]);
    assert!(
        refused.status == 2 && refused.stderr.contains("--ttl 3600 needs a unit"),
        "{}",
        refused.stderr
    );
    assert!(refused.stderr.contains("3600s for seconds"));
    for (flags, status) in [
        (&["--ttl", "3600s"][..], 1),
        (&["--ttl", "1000"], 0),
        (&["--hours", "3600"], 0),
        (&["?v=2&hours=3600"], 1),
    ] {
        assert_eq!(run_strict(flags).status, status, "{flags:?}");
    }
    assert_eq!(
        run_json(&["plan", "?v=2&hours=3600"]).0["plan"]["hours"],
        "150 days"
    );
}

#[test]
fn repeated_retries_are_separate_schedules() {
    let (document, status) = run_json(&[
        "plan",
        "--retries",
        "10h, 10h",
        "--retries",
        "shopify",
        "--retries",
        "23h",
    ]);
    assert_eq!((&document["safe_hours"], status), (&24.into(), 0));
    assert_eq!(document["plan"]["retries"], "shopify, 10 h, 10 h | 23 h");
    assert_eq!(
        run_json(&["plan", document["link"].as_str().unwrap()]).0,
        document
    );
}

#[test]
fn plan_file_is_read_from_pipe_up_to_limit() {
    let directory = tempfile::tempdir().unwrap();
    for (pipeline, status, expected) in [
        (
            "idempotency-calculator plan --ttl 7d --json | idempotency-calculator plan -",
            0,
            "TTL: 7 days",
        ),
        (
            "yes | idempotency-calculator plan -",
            2,
            "over the limit of 1 MB",
        ),
        (
            "idempotency-calculator plan <(yes)",
            2,
            "over the limit of 1 MB",
        ),
        (
            r#"echo '{"format":1,"plan":{"hours":1.125}}' | idempotency-calculator plan -"#,
            0,
            "TTL: 1 h 7 min 30 s",
        ),
        (
            r#"echo '{"format":1,"retries":"stripe","plan":{"hours":1}}' | idempotency-calculator plan -"#,
            2,
            r#""retries" is outside "plan""#,
        ),
    ] {
        let result = capture_output(&mut build_shell(directory.path(), pipeline));
        let text = result.stdout + &result.stderr;
        assert!(
            result.status == status && text.contains(expected),
            "{pipeline}: {text}"
        );
    }
}

#[test]
fn measurement_command_prints_size_of_five_payments() {
    let server = start_server([]);
    let response = "x".repeat(1800);
    for seed in 0..5 {
        let key = format!("idem:{}", generate_uuid(seed));
        server
            .query::<()>(&["SET", &key, &response, "EX", "86400"])
            .unwrap();
    }
    let (document, _) = run_json(&["plan", "--library", "unknown"]);
    let script = document["measure"]
        .as_str()
        .unwrap()
        .replace("redis://127.0.0.1:6379", &server.url());
    let printed = capture_output(&mut build_shell(server.directory(), &script)).stdout;
    let size = printed
        .strip_prefix("Memory per request")
        .expect(&printed)
        .trim();
    let (measured, _) = run_json(&["plan", "--request-bytes", size]);
    let request_bytes =
        measured["used_bytes"].as_u64().unwrap() / measured["live_keys"].as_u64().unwrap();
    // The value takes the allocator's size class of 2,048 bytes.
    assert!((2048..2300).contains(&request_bytes), "{printed}");
}
