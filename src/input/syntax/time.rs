//! Durations as people write them: `40h`, `1.5 days`, `1h 30m`.

use super::Ratio;
use super::scanner::{FIXED_POINT_SCALE, Number, Scanner, look_up_word};
use crate::input::InputError;
use crate::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, WEEK_MS};

/// The milliseconds in the time unit that lowercase `word` names.
pub fn look_up_unit_ms(word: &[u8]) -> Option<u64> {
    const fn to_seconds(millis: u64) -> u32 {
        (millis / SECOND_MS) as u32
    }
    const UNITS: &[(&str, u32)] = &[
        ("s sec second", 1),
        ("m min minute", to_seconds(MINUTE_MS)),
        ("h hr hour", to_seconds(HOUR_MS)),
        ("d day", to_seconds(DAY_MS)),
        ("w wk week", to_seconds(WEEK_MS)),
        ("mo month", to_seconds(30 * DAY_MS)),
        ("y yr year", to_seconds(365 * DAY_MS)),
    ];
    let singular = match word {
        [stem @ .., b's'] if !stem.is_empty() => stem,
        _ => word,
    };
    match word == b"ms" || look_up_word(singular, &[("msec millisecond", 0)]).is_some() {
        true => Some(1),
        false => look_up_word(singular, UNITS).map(|seconds| seconds * SECOND_MS),
    }
}

/// A duration, and how it was written.
pub struct ScannedDuration {
    /// The total of all parts, in millionths of a millisecond.
    pub millionths_of_ms: u64,
    /// The first number, and the milliseconds in its unit if it has one.
    pub first_part: (Number, Option<u64>),
    /// Like `1h 30m`, which in a list could also be two durations.
    pub has_spaced_parts: bool,
}

/// Consumes a duration. The default unit is hours. Parts in decreasing units are summed, and any
/// of `separators` may delimit them.
pub fn scan_duration(
    scanner: &mut Scanner,
    separators: &[u8],
) -> Result<ScannedDuration, InputError> {
    let first_part = scan_part(scanner)?;
    let mut duration = ScannedDuration {
        millionths_of_ms: first_part
            .0
            .millionths
            .saturating_mul(first_part.1.unwrap_or(HOUR_MS)),
        first_part,
        has_spaced_parts: false,
    };
    let mut previous_unit_ms = first_part.1.unwrap_or(0);
    loop {
        let mut lookahead = *scanner;
        lookahead.consume_symbol(separators);
        // The next line holds the next duration.
        if lookahead.rest.iter().find(|&&byte| byte != b' ') == Some(&b'\n') {
            return Ok(duration);
        }
        lookahead.consume_word(|word| (word == b"and").then_some(0));
        match scan_part(&mut lookahead) {
            Err(error @ InputError::ThousandsOrFraction(_)) => return Err(error),
            Ok((number, Some(unit_ms))) if unit_ms < previous_unit_ms => {
                let part = number.millionths.saturating_mul(unit_ms);
                duration.millionths_of_ms = duration.millionths_of_ms.saturating_add(part);
                duration.has_spaced_parts |= scanner.rest.first() == Some(&b' ');
                previous_unit_ms = unit_ms;
                *scanner = lookahead;
            }
            _ => return Ok(duration),
        }
    }
}

fn scan_part(scanner: &mut Scanner) -> Result<(Number, Option<u64>), InputError> {
    let number = scanner.consume_number()?;
    Ok((number, scan_unit_ms(scanner)))
}

/// Consumes a time unit and any abbreviation point, as in `24 hrs.`
pub fn scan_unit_ms(scanner: &mut Scanner) -> Option<u64> {
    let unit_ms = scanner.consume_word(look_up_unit_ms)?;
    if let [b'.'] | [b'.', b' ' | b'\n' | b',' | b';', ..] = scanner.rest {
        scanner.consume_symbol(b".");
    }
    Some(unit_ms)
}

/// Consumes a duration as hours. The numerator is in millionths of a millisecond.
pub fn scan_hours(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    let duration = scan_duration(scanner, b",")?;
    // The `30` of `1h30`.
    if duration.first_part.1.is_some()
        && scan_part(&mut { *scanner }).is_ok_and(|(_, unit)| unit.is_none())
    {
        return Err(InputError::MissingUnit);
    }
    Ok(Ratio {
        numerator: duration.millionths_of_ms,
        denominator: HOUR_MS * FIXED_POINT_SCALE,
    })
}
