//! The formula, against a calculation that shares none of its code.

use crate::support::load;
use idempotency_calculator::format::{
    format_bytes, format_bytes_rounded_up, format_duration, format_megabytes,
    format_with_separators,
};
use idempotency_calculator::formula::{Estimate, Hours, Rate};

fn insert_commas(number: u128) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", insert_commas(number / 1000), number % 1000),
    }
}

#[test]
fn estimate_is_exact_for_all_inputs() {
    for hours in 1..=168 {
        for rate in 1..=10_000 {
            let estimate = load(hours, rate);
            let keys = u128::from(hours * rate * 60);
            // Dividing by 2²⁰ is multiplying by 5²⁰ and moving the point 20 places: nothing is lost.
            let exact = keys * 200 * 5u128.pow(20);
            let third_decimal = exact / 10u128.pow(17) % 10;
            let hundredths = exact / 10u128.pow(18) + u128::from(third_decimal >= 5);
            let (whole, hundredths) = (hundredths / 100, hundredths % 100);

            assert_eq!(format_with_separators(estimate.keys()), insert_commas(keys));
            assert_eq!(
                format_megabytes(estimate.bytes()),
                format!("{}.{hundredths:02} MB", insert_commas(whole))
            );
            assert_eq!(
                Ok(estimate.megabytes()),
                format!("{whole}.{hundredths:02}").parse()
            );
        }
    }
}

#[test]
fn estimate_matches_documented_examples() {
    for (hours, rate, keys, memory) in [
        (24, 100, "144,000", "27.47 MB"),
        (1, 1, "60", "0.01 MB"),
        (24, 1000, "1,440,000", "274.66 MB"),
        (3, 4096, "737,280", "140.63 MB"),
        (168, 10_000, "100,800,000", "19,226.07 MB"),
    ] {
        assert_eq!(format_with_separators(load(hours, rate).keys()), keys);
        assert_eq!(format_megabytes(load(hours, rate).bytes()), memory);
    }
    assert_eq!(
        Estimate::default().format_calculation(),
        "100 × 24 × 60 = 144,000 keys; × 200 ÷ 1,048,576 = 27.47 MB"
    );
}

#[test]
fn constructor_and_deserializer_reject_out_of_range_values() {
    assert_eq!([0, 169, (1 << 32) + 24].map(Hours::new), [None; 3]);
    assert_eq!([0, 10_001].map(Rate::new), [None; 2]);
    let json = serde_json::to_string(&load(48, 500)).unwrap();
    assert_eq!(json, r#"{"hours":48,"rate":500}"#);
    assert_eq!(
        serde_json::from_str::<Estimate>(&json).unwrap(),
        load(48, 500)
    );
    assert!(serde_json::from_str::<Estimate>(r#"{"hours":169,"rate":1}"#).is_err());
}

#[test]
fn format_bytes_rounds_to_three_digits_or_up() {
    let sizes: [u128; 7] = [
        0,
        1,
        1536,
        46_818_304,
        (1 << 30) + 1,
        31_833_236_439,
        3 << 69,
    ];
    assert_eq!(
        sizes.map(format_bytes),
        [
            "0 bytes", "1 byte", "1.5 KB", "44.6 MB", "1 GB", "29.6 GB", "1,536 EB"
        ]
    );
    assert_eq!(
        sizes.map(format_bytes_rounded_up)[3..6],
        ["44.7 MB", "1.01 GB", "29.7 GB"]
    );
}

#[test]
fn format_duration_is_exact() {
    let durations_ms = [0, 1500, 86_400_000, 172_800_000, 1_766_620_000];
    assert_eq!(
        durations_ms.map(format_duration),
        [
            "0 s",
            "1 s 500 ms",
            "24 h",
            "2 days",
            "20 days 10 h 43 min 40 s"
        ]
    );
}
