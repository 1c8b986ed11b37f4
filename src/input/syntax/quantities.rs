//! Rates and sizes as people write them: `1.2k/min`, `20 rps`, `2 KB`, `1.5 GB`.

use super::Ratio;
use super::scanner::{FIXED_POINT_SCALE, Number, Scanner, look_up_word};
use super::time;
use crate::input::InputError;
use crate::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, WEEK_MS};

/// Consumes a rate as millionths of a key over milliseconds. The default period is a minute.
pub fn scan_rate(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    const MULTIPLIERS: &[(&str, u32)] = &[("k thousand", 1000), ("m million", 1_000_000)];
    const NOUNS: &str =
        "key req request payment event tx txn transaction order charge call message webhook job";
    const PERIODS_MS: &[(&str, u32)] = &[
        ("rpm tpm qpm", MINUTE_MS as u32),
        ("rps tps qps", SECOND_MS as u32),
        ("hourly", HOUR_MS as u32),
        ("daily", DAY_MS as u32),
        ("weekly", WEEK_MS as u32),
        ("monthly", (30 * DAY_MS) as u32),
    ];

    let count = scanner.consume_number()?.millionths;
    // `40h` is a duration, and so is `5m`, unlike `5M` and `5m/day`.
    let mut lookahead = *scanner;
    if !lookahead.consume_symbol(b"M")
        && time::scan_unit_ms(&mut lookahead).is_some()
        && lookahead.is_at_end()
    {
        return Err(InputError::DurationAsRate);
    }
    let multiplier = scanner.consume_word(|word| look_up_word(word, MULTIPLIERS));
    let noun = scanner
        .consume_word(|word| look_up_word(word.strip_suffix(b"s").unwrap_or(word), &[(NOUNS, 0)]));
    let has_per = scanner.consume_symbol(b"/")
        || scanner
            .consume_word(|word| look_up_word(word, &[("per a an each every", 0)]))
            .is_some();
    // After a noun, `per` is optional, as in `100 orders day`.
    let period_ms = if (has_per || noun.is_some())
        && let Some(unit_ms) = time::scan_unit_ms(scanner)
    {
        unit_ms
    } else if has_per {
        return Err(InputError::UnknownUnit);
    } else {
        scanner
            .consume_word(|word| look_up_word(word, PERIODS_MS))
            .unwrap_or(MINUTE_MS)
    };
    Ok(Ratio {
        numerator: count.saturating_mul(multiplier.unwrap_or(1)),
        denominator: period_ms,
    })
}

/// Consumes a rate as keys per minute.
pub fn scan_rate_per_minute(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    // A thousand is cancelled from both sides, so that a yearly count does not overflow.
    let rate = scan_rate(scanner)?;
    Ok(Ratio {
        numerator: rate.numerator.saturating_mul(MINUTE_MS / 1000),
        denominator: rate.denominator * (FIXED_POINT_SCALE / 1000),
    })
}

/// Consumes a size: its number, and the bytes in its unit if it has one.
pub fn scan_size(scanner: &mut Scanner) -> Result<(Number, Option<u64>), InputError> {
    const SHIFTS: &[(&str, u32)] = &[
        ("b byte bytes chars characters", 0),
        ("kb ki kib kilobyte kilobytes", 10),
        ("mb mi mib megabyte megabytes", 20),
        ("gb gi gib gigabyte gigabytes", 30),
        ("tb ti tib terabyte terabytes", 40),
    ];
    let number = scanner.consume_number()?;
    if scanner
        .consume_word(|word| look_up_word(word, &[("k m g", 0)]))
        .is_some()
    {
        return Err(InputError::AmbiguousUnit);
    }
    let unit = scanner
        .consume_word(|word| look_up_word(word, SHIFTS))
        .map(|shift| 1 << shift);
    Ok((number, unit))
}

/// Consumes a size as bytes, which are the default unit.
pub fn scan_bytes(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    let (numerator, denominator) = match scan_size(scanner)? {
        (number, None | Some(1)) => (number.millionths, FIXED_POINT_SCALE),
        // `1.2 KB` is itself a rounded figure, so it is rounded up rather than refused.
        (number, Some(unit)) => (
            number
                .millionths
                .saturating_mul(unit)
                .div_ceil(FIXED_POINT_SCALE),
            1,
        ),
    };
    Ok(Ratio {
        numerator,
        denominator,
    })
}
