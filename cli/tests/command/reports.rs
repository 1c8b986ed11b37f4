//! The text and Prometheus formats of `check`.

use crate::support::stores::{generate_day, generate_traffic, set_config, start_server};
use crate::support::{
    HOUR_SECONDS, LONG_TTL_SECONDS, SHOPIFY, assert_single_error, build_shell, capture_output,
    check_stored, get_planned_bytes, run_command,
};
use harness::{TestServer, reserve_port};

/// A store with a short TTL on one pattern, and too little memory.
fn start_unsafe_server() -> TestServer {
    let young = generate_traffic(4.0, LONG_TTL_SECONDS, (0.0, 30.0 * HOUR_SECONDS));
    let server = start_server(young.chain(generate_day("refund:", 500)));
    set_config(&server, "maxmemory", "6mb");
    server
}

#[test]
fn text_has_pattern_table_and_plan_command_that_passes() {
    let server = start_unsafe_server();
    let text = run_command(&["check", &server.url(), "--retries=shopify", "--watch=0"]).stdout;
    let table = text
        .lines()
        .skip_while(|line| !line.starts_with("Pattern"))
        .take(3);
    let first_columns: Vec<_> = table
        .map(|line| line.split_whitespace().take(2).collect::<Vec<_>>())
        .collect();
    assert_eq!(
        first_columns,
        [
            ["Pattern", "Keys"],
            ["idem:*", "7,200"],
            ["refund:*", "500"]
        ],
        "{text}"
    );
    assert!(!text.contains("http"), "{text}");
    let command = text
        .lines()
        .find(|line| line.starts_with("  idempotency-calculator plan"))
        .expect(&text);
    let output = capture_output(&mut build_shell(
        server.directory(),
        &format!("{command} --json"),
    ));
    assert_eq!(output.status, 0, "{output:?}");
    let plan: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(
        plan["used_bytes"],
        get_planned_bytes(&check_stored(&server, SHOPIFY))
    );

    let link = "https://example.com/planner.html?v=2&retries=shopify";
    let text = run_command(&["check", &server.url(), "--plan", link, "--watch=0"]).stdout;
    assert!(
        text.contains("A plan for this store:\nhttps://example.com/planner.html?"),
        "{text}"
    );
}

#[test]
fn terminal_gets_progress_and_wrapped_text() {
    let server = start_unsafe_server();
    set_config(&server, "client-output-buffer-limit", "pubsub 512kb 0 0");
    let check = format!(
        "stty cols 40 rows 24; NO_COLOR=1 idempotency-calculator check {} --retries stripe --watch 1",
        server.url()
    );
    let output = capture_output(&mut build_shell(
        server.directory(),
        &format!("script -qc '{check}' /dev/null"),
    ));
    let (progress, text) = output.stdout.rsplit_once("\r\x1b[K").expect(&output.stdout);
    assert!(progress.contains("Watched 0 writes in "), "{progress}");
    assert!(
        text.starts_with("Unsafe.") && text.contains("refund:*"),
        "{text}"
    );
    assert!(
        text.lines().all(|line| line.chars().count() <= 40),
        "{text}"
    );
}

#[test]
fn prometheus_output_passes_promtool() {
    let server = start_unsafe_server();
    let unreachable = format!("127.0.0.1:{}", reserve_port().unwrap());
    for (address, statuses) in [(server.address(), [0, 0, 0, 1, 1]), (unreachable, [2; 5])] {
        let text = run_command(&[
            "check",
            &address,
            "--retries=stripe",
            "--watch=0",
            "--prometheus",
        ])
        .stdout;
        for (check, status) in ["eviction", "persistence", "replication", "ttl", "capacity"]
            .iter()
            .zip(statuses)
        {
            assert!(
                text.contains(&format!(
                    "\nidempotency_check_status{{check=\"{check}\"}} {status}\n"
                )),
                "{text}"
            );
        }
        assert_eq!(
            text.contains("\nidempotency_stored_keys 7700\n"),
            statuses[0] == 0,
            "{text}"
        );
        assert_eq!(
            server.run_shell("promtool check metrics 2>&1; echo $?", &text),
            "0"
        );
    }
}

#[test]
fn unwritable_output_exits_with_error() {
    let server = start_server(generate_day("idem:", 500));
    for destination in ["> /dev/full", "--repair-commands missing/repair.txt"] {
        let script = format!(
            "idempotency-calculator check {} --retries shopify --watch 0 {destination}",
            server.url()
        );
        assert_single_error(
            capture_output(&mut build_shell(server.directory(), &script)),
            "Cannot write",
        );
    }
}
