//! Number formatting. Nothing here uses `core::fmt`, which would add kilobytes to the widget.

use crate::units::{DAY_MS, HOUR_MS, MB, MINUTE_MS, SECOND_MS};

/// Joins string slices into a `String`: `format!` without the formatting machinery.
macro_rules! text {
    ($($part:expr),+ $(,)?) => { $crate::format::concat(&[$(&$part),+]) };
}
pub(crate) use text;

pub(crate) fn concat(parts: &[&str]) -> String {
    parts.iter().copied().collect()
}

/// Appends `number` in decimal, with `separator` between groups of three digits.
pub(crate) fn push_number(text: &mut String, number: u64, separator: &str) {
    let mut exponent = number.checked_ilog10().unwrap_or(0);
    let mut power = 10u64.pow(exponent);
    while power > 0 {
        text.push(char::from(b'0' + (number / power % 10) as u8));
        if exponent > 0 && exponent.is_multiple_of(3) {
            text.push_str(separator);
        }
        power /= 10;
        exponent = exponent.saturating_sub(1);
    }
}

/// `144000`, for URLs, attributes and config files.
pub fn format_plain(number: u64) -> String {
    let mut text = String::new();
    push_number(&mut text, number, "");
    text
}

/// `144,000`.
pub fn format_with_separators(number: u64) -> String {
    let mut text = String::new();
    push_number(&mut text, number, ",");
    text
}

/// `1 key`, `2,000 keys`.
pub fn format_count(number: u64, singular: &str, plural: &str) -> String {
    let noun = if number == 1 { singular } else { plural };
    text!(format_with_separators(number), " ", noun)
}

/// `1 hour`, `90 hours`.
pub fn format_hours(number: u64) -> String {
    format_count(number, "hour", "hours")
}

/// Converts `bytes` to hundredths of `unit`, rounding half up.
pub(crate) fn to_hundredths(bytes: u64, unit: u64) -> u64 {
    bytes / unit * 100 + (bytes % unit * 100 + unit / 2) / unit
}

fn format_two_decimals(hundredths: u64, unit: &str) -> String {
    let mut text = format_with_separators(hundredths / 100);
    text.push('.');
    push_number(&mut text, hundredths / 10 % 10, "");
    push_number(&mut text, hundredths % 10, "");
    text + unit
}

/// Formats `bytes` as megabytes with two decimals, rounding half up.
///
/// ```
/// # use idempotency_calculator::format::format_megabytes;
/// assert_eq!(format_megabytes(147_456_000), "140.63 MB");
/// ```
pub fn format_megabytes(bytes: u64) -> String {
    format_two_decimals(to_hundredths(bytes, MB), " MB")
}

/// Formats `bytes` with three significant digits, in the largest unit that fits.
///
/// ```
/// # use idempotency_calculator::format::format_bytes;
/// assert_eq!(format_bytes(31_833_236_439_u64), "29.6 GB");
/// ```
pub fn format_bytes(bytes: impl Into<u128>) -> String {
    format_three_digits(bytes.into(), |number, unit| (number + unit / 2) / unit)
}

/// Like [`format_bytes`], but rounds up, for a capacity to configure or to order.
pub fn format_bytes_rounded_up(bytes: impl Into<u128>) -> String {
    format_three_digits(bytes.into(), u128::div_ceil)
}

fn format_three_digits(bytes: u128, divide: fn(u128, u128) -> u128) -> String {
    const UNITS: [&str; 7] = ["bytes", "KB", "MB", "GB", "TB", "PB", "EB"];
    let power = (bytes.max(1).ilog2() / 10).min(UNITS.len() as u32 - 1);
    let unit = 1 << (10 * power);
    let scale: u64 = match bytes / unit {
        0 => 1,
        1..10 => 100,
        10..100 => 10,
        _ => 1,
    };
    let scaled = divide(bytes * u128::from(scale), unit) as u64;
    let name = if bytes == 1 {
        "byte"
    } else {
        UNITS[power as usize]
    };
    text!(format_decimal(scaled, scale, ","), " ", name)
}

/// Formats `scaled ÷ scale` without trailing zeros, in a form that the input fields parse. `scale`
/// is a power of ten.
pub fn format_decimal(scaled: u64, scale: u64, separator: &str) -> String {
    let mut text = String::new();
    push_number(&mut text, scaled / scale, separator);
    let (mut remainder, mut digit_count) = (scaled % scale, 0);
    // `1.125` could be parsed as 1,125, so three decimals get a trailing zero.
    while remainder > 0 || digit_count == 3 {
        if digit_count == 0 {
            text.push('.');
        }
        push_number(&mut text, remainder * 10 / scale, "");
        (remainder, digit_count) = (remainder * 10 % scale, digit_count + 1);
    }
    text
}

/// Formats `duration_ms` exactly, in a form that the input fields parse.
///
/// ```
/// # use idempotency_calculator::format::format_duration;
/// assert_eq!(format_duration(99_305_000), "27 h 35 min 5 s");
/// assert_eq!(format_duration(259_200_000), "3 days");
/// ```
pub fn format_duration(duration_ms: u64) -> String {
    const UNITS: [(u64, &str); 5] = [
        (DAY_MS, " days "),
        (HOUR_MS, " h "),
        (MINUTE_MS, " min "),
        (SECOND_MS, " s "),
        (1, " ms "),
    ];
    if duration_ms == 0 {
        return "0 s".into();
    }
    let (mut text, mut remainder) = (String::new(), duration_ms);
    // TTLs are set in hours, so "27 h" is easier to compare than "1 day 3 h".
    for (size, name) in UNITS
        .into_iter()
        .skip(usize::from(duration_ms < 2 * DAY_MS))
    {
        if remainder >= size {
            push_number(&mut text, remainder / size, ",");
            text.push_str(name);
            remainder %= size;
        }
    }
    text.pop();
    text
}

/// Formats `duration_ms` in its largest unit, for estimates: `40 s`, `14.4 h`, `12 days`.
pub fn format_approximate_duration(duration_ms: u64) -> String {
    let (unit, name) = match duration_ms {
        _ if duration_ms >= 2 * DAY_MS => (DAY_MS, " days"),
        _ if duration_ms >= 2 * HOUR_MS => (HOUR_MS, " h"),
        _ if duration_ms >= 2 * MINUTE_MS => (MINUTE_MS, " min"),
        _ => (SECOND_MS, " s"),
    };
    let scale = if duration_ms / unit < 30 { 10 } else { 1 };
    text!(
        format_decimal((duration_ms * scale + unit / 2) / unit, scale, ","),
        name
    )
}
