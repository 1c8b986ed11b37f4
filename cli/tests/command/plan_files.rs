//! Plan links and plan files as input.

use crate::support::{run_command, run_json};
use serde_json::Value;
use std::fs;

#[test]
fn plan_rejects_unknown_parameter_and_suggests_nearest() {
    for (query, meant) in [
        ("retires=paypal", "retries"),
        ("Retries=paypal", "retries"),
        ("hours=1&amp;retries=paypal", "retries"),
        ("budget_mb=10", "budget-mb"),
    ] {
        let output = run_command(&["plan", &format!("planner.html?v=2&{query}")]);
        assert!(
            output.status == 2 && output.stderr.contains(&format!("Did you mean {meant}?")),
            "{}",
            output.stderr
        );
    }
    assert!(
        run_command(&["plan", "planner.html?v=2&utm_source=x"])
            .stderr
            .contains("utm_source: There is no such parameter.")
    );
}

/// The plan that a file with these bytes opens as, or the message.
fn open_plan_bytes(bytes: impl AsRef<[u8]>) -> Result<Value, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let (report, _) = run_json(&["plan", file.path().to_str().unwrap()]);
    report["error"]
        .as_str()
        .map_or(Ok(report["plan"].clone()), |error| Err(error.into()))
}

#[test]
fn plan_file_opens_in_every_encoding() {
    let link = "?v=2&retries=stripe&hours=90&peak-rate=900&library=unknown&response-bytes=1135&response-shape=1135-186-108-0-0-0&attempt-timeout=30s";
    let (text, plan) = (
        run_command(&["plan", link, "--json"]).stdout,
        run_json(&["plan", link]).0["plan"].clone(),
    );
    let windows = text.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<u8>>()
    };
    let ansi: Vec<u8> = windows
        .chars()
        .map(|item| if item.is_ascii() { item as u8 } else { 0x92 })
        .collect();
    let edited = text
        .replace("\"replicas\": \"1\"", "\"replicas\": 1")
        .replace("\"live_keys\": ", "\"live_keys\": 9");
    for saved in [
        text.clone().into_bytes(),
        format!("\u{feff}{windows}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        ansi,
        edited.into(),
    ] {
        assert_eq!(open_plan_bytes(saved), Ok(plan.clone()));
    }
    for (saved, cause) in [
        (
            text.replace("\"retries\":", "\"retires\":"),
            "Did you mean retries?",
        ),
        (
            text.replace("\"hours\":", "\"hours\": \"1\", \"hours\":"),
            "gives hours twice",
        ),
        (
            text.replace("\"format\": 1", "\"format\": 2"),
            "later release",
        ),
        (text.replace("\"format\": 1,", ""), "needs \"format\": 1"),
        (text[..200].into(), "line "),
        (String::new(), "not the JSON"),
    ] {
        assert!(
            open_plan_bytes(&saved).unwrap_err().contains(cause),
            "{cause}: {:?}",
            open_plan_bytes(&saved)
        );
    }
}

/// Files are only ever added to this directory.
#[test]
fn released_plan_files_open_unchanged() {
    let files: Vec<_> = fs::read_dir("tests/plans")
        .unwrap()
        .map(|entry| fs::read(entry.unwrap().path()).unwrap())
        .collect();
    assert!(!files.is_empty());
    for bytes in files {
        let saved: Value = serde_json::from_slice(&bytes).unwrap();
        let opened = open_plan_bytes(&bytes).unwrap();
        assert!(
            saved["plan"]
                .as_object()
                .unwrap()
                .iter()
                .all(|(name, text)| opened[name] == *text),
            "{opened:#}"
        );
    }
}
