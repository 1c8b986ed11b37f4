//! Parses the waits between attempts: `5s, 5m, 2h`, `30 seconds; 1 day`, `3 × 180 s`, one to a line.

use super::error::{ItemError, RetriesError, take_excerpt};
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{
    Candidate, FIXED_POINT_SCALE, Number, Scanner, look_up_unit_ms, scan_duration,
};
use idempotency_calculator::units::DAY_MS;

/// The most waits in all the entered lists and backoffs together.
pub const MAX_WAITS: usize = 1000;
pub const MAX_WAIT_MS: u64 = 365 * DAY_MS;
const MULTIPLICATION_SIGNS: &[u8] = b"xX*";

/// Parses normalized `text` into waits in milliseconds, rounded up. Error messages number the items
/// from `first_position`.
pub fn parse_waits(text: &str, first_position: usize) -> Result<Vec<u64>, RetriesError> {
    // With no unit at all, `5,60,600` is a list, and its commas are not the cause.
    let is_unitless = |character: char| character.is_ascii_digit() || " \n,;.".contains(character);
    if text.chars().all(is_unitless)
        && let Some(first) = text
            .split([' ', '\n', ',', ';'])
            .find(|item| !item.is_empty())
        && first.starts_with(|digit: char| digit.is_ascii_digit())
    {
        return Err(RetriesError::MissingUnits {
            first_wait: take_excerpt(first.as_bytes()),
        });
    }
    let has_semicolons = text.as_bytes().contains(&b';');
    let mut scanner = Scanner::new(text);
    let mut waits = Vec::new();
    let (mut has_space_separator, mut spaced_wait) = (false, None);
    loop {
        let is_separated = consume_separators(&mut scanner);
        if scanner.is_at_end() {
            break;
        }
        has_space_separator |= !is_separated && !waits.is_empty();
        let location = (first_position + waits.len(), scanner.rest);
        let wait = scan_wait(&mut scanner, waits.is_empty(), has_semicolons)
            .map_err(|cause| build_item_error(location, cause))?;
        if wait.has_spaced_parts {
            spaced_wait.get_or_insert(location);
        }
        if wait.repeat_count > (MAX_WAITS - waits.len()) as u64 {
            return Err(RetriesError::TooMany);
        }
        waits.resize(waits.len() + wait.repeat_count as usize, wait.millis);
    }
    match spaced_wait {
        Some(location) if has_space_separator => {
            Err(build_item_error(location, ItemError::AmbiguousList))
        }
        _ => Ok(waits),
    }
}

fn consume_separators(scanner: &mut Scanner) -> bool {
    let look_up_conjunction = |word: &[u8]| matches!(word, b"and" | b"then").then_some(0);
    let mut found = scanner.rest.iter().find(|&&byte| byte != b' ') == Some(&b'\n');
    while scanner.consume_symbol(b",;") || scanner.consume_word(look_up_conjunction).is_some() {
        found = true;
    }
    found
}

struct Wait {
    millis: u64,
    repeat_count: u64,
    has_spaced_parts: bool,
}

fn scan_wait(
    scanner: &mut Scanner,
    is_first: bool,
    has_semicolons: bool,
) -> Result<Wait, ItemError> {
    let leading = scan_repeat_count(scanner, |lookahead| {
        lookahead
            .consume_number()
            .ok()
            .filter(|_| lookahead.consume_symbol(MULTIPLICATION_SIGNS))
    });
    let duration = scan_duration(scanner, b"").map_err(|error| match error {
        InputError::Ambiguous | InputError::ThousandsOrFraction(_) => {
            ItemError::AmbiguousNumber(Vec::new())
        }
        _ if is_first => ItemError::NotASenderOrDuration,
        _ => ItemError::NotADuration,
    })?;
    let trailing = || {
        scan_repeat_count(scanner, |lookahead| {
            lookahead
                .consume_symbol(MULTIPLICATION_SIGNS)
                .then(|| lookahead.consume_number().ok())?
        })
    };
    let repeat_count = leading.or_else(trailing).unwrap_or(1);
    let (number, unit) = duration.first_part;
    let millis = duration.millionths_of_ms.div_ceil(FIXED_POINT_SCALE);

    let mut lookahead = *scanner;
    let (is_separated, is_last) = (consume_separators(&mut lookahead), lookahead.is_at_end());
    let has_unknown_unit = unit.is_none()
        && !is_separated
        && lookahead.rest.first().is_some_and(u8::is_ascii_alphabetic);
    // Where semicolons make the list, a comma is free to mark decimals or thousands.
    let may_be_a_list = !has_semicolons
        && (number.has_short_comma_group || number.is_grouped_like_list && is_first && is_last);
    if has_unknown_unit || !matches!(scanner.rest, [] | [b' ' | b'\n' | b',' | b';', ..]) {
        Err(ItemError::NotADuration)
    } else if unit.is_none() {
        Err(ItemError::MissingUnit)
    } else if may_be_a_list {
        Err(ItemError::AmbiguousNumber(Vec::new()))
    } else if millis > MAX_WAIT_MS {
        Err(ItemError::WaitTooLong)
    } else {
        Ok(Wait {
            millis,
            repeat_count,
            has_spaced_parts: duration.has_spaced_parts,
        })
    }
}

/// Consumes the count of `3 × 180 s` or `180 s × 3`, if `scan` finds a positive integer.
fn scan_repeat_count(
    scanner: &mut Scanner,
    scan: fn(&mut Scanner) -> Option<Number>,
) -> Option<u64> {
    let mut lookahead = *scanner;
    let count = scan(&mut lookahead)?.millionths;
    if count == 0 || count % FIXED_POINT_SCALE != 0 && count < u64::MAX {
        return None;
    }
    *scanner = lookahead;
    Some(count / FIXED_POINT_SCALE)
}

/// Builds the error for the item at `position`, whose text starts `rest`.
fn build_item_error((position, rest): (usize, &[u8]), mut cause: ItemError) -> RetriesError {
    let excerpt = take_excerpt(rest);
    if let ItemError::AmbiguousNumber(candidates) = &mut cause {
        *candidates = list_interpretations(&excerpt);
    }
    RetriesError::Item {
        position,
        excerpt,
        cause,
    }
}

/// The unambiguous forms of an `item` that is an ambiguous number and a unit, such as `30,60s`.
fn list_interpretations(item: &str) -> Vec<Candidate> {
    let number = item.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let (number, unit) = (number.trim_end(), &item[number.len()..]);
    let groups: Vec<_> = number.split([',', ' ', '.']).collect();
    let is_digits = |group: &&str| group.parse::<u32>().is_ok();
    if look_up_unit_ms(unit.to_ascii_lowercase().as_bytes()).is_none()
        || !groups.iter().all(is_digits)
    {
        return Vec::new();
    }
    let mut candidates = Vec::new();
    if !number.contains('.') {
        candidates.push((groups.join(&format!("{unit}, ")) + unit, "separate waits"));
    }
    if groups[1..].iter().all(|group| group.len() == 3) {
        candidates.push((groups.concat() + unit, "thousands"));
    }
    if let [integer, fraction] = groups[..]
        && !number.contains(' ')
    {
        let decimal = format!("{integer}.{fraction}");
        let decimal = decimal.trim_end_matches('0').trim_end_matches('.');
        // Exactly three decimal places would be ambiguous again.
        let padding = if decimal.len() == integer.len() + 4 {
            "0"
        } else {
            ""
        };
        candidates.push((format!("{decimal}{padding}{unit}"), "decimals"));
    }
    candidates
}
