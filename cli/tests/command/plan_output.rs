//! The output of `plan`: its summary, and the files of `--out`.

use crate::support::{Output, build_command, build_shell, capture_output, run_command, run_json};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const FLAGS: [&str; 9] = [
    "plan",
    "--retries",
    "stripe",
    "--ttl",
    "90",
    "--library",
    "article",
    "--response-bytes",
    "1214",
];

fn write_plan(directory: &Path, extra_flags: &[&str]) -> Output {
    run_command(
        &[
            &FLAGS[..],
            extra_flags,
            &["--out", directory.to_str().unwrap()],
        ]
        .concat(),
    )
}

fn read_files(directory: &Path) -> BTreeMap<String, String> {
    let read_entry = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        (
            entry.file_name().into_string().unwrap(),
            fs::read_to_string(entry.path()).unwrap(),
        )
    };
    fs::read_dir(directory).unwrap().map(read_entry).collect()
}

/// The files that `extra_flags` give in an empty directory.
fn build_fresh_files(extra_flags: &[&str]) -> BTreeMap<String, String> {
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(write_plan(directory.path(), extra_flags).status, 0);
    read_files(directory.path())
}

fn replace_in_file(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{text}");
    fs::write(path, text.replace(from, to)).unwrap();
}

#[test]
fn summary_is_under_50_lines_and_all_adds_the_files() {
    for link in [
        "?v=2",
        "?v=2&retries=stripe,shopify,1s,5s&hours=90&library=article&response-bytes=1214&replicas=2",
        "?v=2&retries=sidekiq&hours=1001&rate=9000/s&peak-rate=20000/s&library=unknown&shards=2&budget-mb=1GB&headroom=0",
        "?v=2&retries=stripe&host=elasticache&library=asgi-idempotency-header&budget-mb=1GB",
    ] {
        let summary = run_command(&["plan", link]).stdout;
        assert!(summary.lines().count() < 50, "{summary}");
        assert!(
            summary.contains("TTL: ") && summary.contains("--out"),
            "{summary}"
        );
        let alerts = run_json(&["plan", link]).0["alerts"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(
            !summary.contains(&alerts)
                && run_command(&["plan", link, "--all"])
                    .stdout
                    .contains(&alerts)
        );
    }
}

#[test]
fn summary_wraps_to_terminal_width() {
    let directory = tempfile::tempdir().unwrap();
    let plan = "stty cols 60 rows 24; NO_COLOR=1 idempotency-calculator plan --retries stripe --response-bytes 1214";
    let script = format!("script -qc '{plan}' /dev/null");
    let summary = capture_output(&mut build_shell(directory.path(), &script)).stdout;
    assert!(summary.starts_with("This plan is not safe."), "{summary}");
    assert!(
        summary.lines().all(|line| line.chars().count() <= 60),
        "{summary}"
    );
}

#[test]
fn failed_write_exits_2() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("file"), "").unwrap();
    for arguments in ["--json > /dev/full", "--out file/store"] {
        let script = format!("idempotency-calculator plan {arguments}");
        let result = capture_output(&mut build_shell(directory.path(), &script));
        assert!(
            result.status == 2 && result.stderr.contains("Cannot write"),
            "{arguments}: {}",
            result.stderr
        );
    }
}

#[test]
fn summary_suggests_flag_that_makes_plan_safe() {
    let summary = run_command(&["plan", "--retries", "stripe"]).stdout;
    assert!(
        summary.contains("Use 90 hours: --ttl '90 hours'\n"),
        "{summary}"
    );
    assert_eq!(
        run_command(&["plan", "--retries", "stripe", "--ttl", "90 hours"]).status,
        0
    );
}

#[test]
fn out_writes_plan_file_and_every_listing() {
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("new/store");
    let written = write_plan(&directory, &[]);
    assert!(
        written.status == 0 && written.stdout.contains("new/store/README.md"),
        "{}",
        written.stderr
    );
    let (files, (document, _)) = (read_files(&directory), run_json(&FLAGS));
    assert_eq!(
        files["plan.json"],
        run_command(&[&FLAGS[..], &["--json"]].concat()).stdout
    );
    for (name, id) in [
        ("redis.conf", "config"),
        ("apply.sh", "script"),
        ("sentinel.sh", "sentinel"),
        ("alerts.yml", "alerts"),
    ] {
        assert_eq!(files[name], document[id].as_str().unwrap());
        assert!(files["README.md"].contains(name));
    }
}

#[test]
fn out_updates_and_removes_unchanged_files() {
    let directory = tempfile::tempdir().unwrap();
    write_plan(directory.path(), &[]);
    let flags = ["--replicas", "0", "--rate", "500"];
    let written = write_plan(directory.path(), &flags);
    assert!(
        written.stdout.contains("sentinel.sh."),
        "{}",
        written.stdout
    );
    assert_eq!(read_files(directory.path()), build_fresh_files(&flags));
}

#[test]
fn out_writes_nothing_if_changed_file_would_be_replaced() {
    for (name, from, to) in [
        ("redis.conf", "maxmemory ", "port 7000\nmaxmemory "),
        ("plan.json", "\"replicas\": \"1\"", "\"replicas\": \"2\""),
        (
            "plan.json",
            "\"format\"",
            "\"owner\": \"payments\", \"format\"",
        ),
    ] {
        let directory = tempfile::tempdir().unwrap();
        write_plan(directory.path(), &[]);
        replace_in_file(&directory.path().join(name), from, to);
        let before = read_files(directory.path());
        let refused = write_plan(directory.path(), &["--rate", "500"]);
        assert!(
            refused.status == 2 && refused.stderr.contains(&format!(": {name}.")),
            "{}",
            refused.stderr
        );
        assert_eq!(read_files(directory.path()), before);
    }
}

#[test]
fn out_keeps_changed_file_that_new_plan_does_not_affect() {
    let directory = tempfile::tempdir().unwrap();
    write_plan(directory.path(), &[]);
    replace_in_file(
        &directory.path().join("redis.conf"),
        "maxmemory ",
        "port 7000\nmaxmemory ",
    );
    let before = read_files(directory.path());
    let written = write_plan(directory.path(), &[]);
    assert!(
        written.status == 0 && written.stdout.contains("redis.conf."),
        "{}",
        written.stdout
    );
    assert_eq!(read_files(directory.path()), before);
}

#[test]
fn out_never_replaces_foreign_file() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("README.md"), "Our project\n").unwrap();
    assert_eq!(write_plan(directory.path(), &[]).status, 2);
    assert_eq!(
        read_files(directory.path()),
        [("README.md".into(), "Our project\n".into())].into()
    );
}

#[test]
fn out_regenerates_directory_from_its_edited_plan_file() {
    let directory = tempfile::tempdir().unwrap();
    write_plan(directory.path(), &[]);
    replace_in_file(&directory.path().join("plan.json"), "100 a minute", "500");
    let written = capture_output(
        build_command(&["plan", "plan.json", "--out", "."]).current_dir(directory.path()),
    );
    assert_eq!(written.status, 0, "{}", written.stderr);
    assert_eq!(
        read_files(directory.path())["redis.conf"],
        build_fresh_files(&["--rate", "500"])["redis.conf"]
    );
}
