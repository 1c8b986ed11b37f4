//! Finds a small change that makes an invalid input valid, so that its message names the cause.

use idempotency_calculator::input::syntax::{
    Validator, format_suggestion, look_up_unit_ms, normalize_text,
};

/// A longer input is not a typo in one value, and is too long to quote.
const MAX_INPUT_BYTES: usize = 60;

/// The message for an `input` that ends in an ambiguous one-letter unit.
pub fn suggest_units(input: &str, is_valid: Validator) -> Option<String> {
    let normalized = normalize_short_input(input)?;
    let stem = normalized.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G'])?;
    let (letter, stem) = (&normalized[stem.len()..], stem.trim_ascii_end());
    let space = if stem.ends_with('/') { "" } else { " " };
    let size_unit = letter.to_ascii_uppercase() + "B";
    let mut candidates = vec![(format!("{stem}{space}{size_unit}"), "powers of 1,024")];
    if letter == "M" {
        candidates.push((format!("{stem}{space}min"), "minutes"));
        candidates.push((format!("{stem}{space}month"), "months"));
    }
    format_suggestion(&candidates, is_valid)
}

/// The valid rate that a duration may stand for: `20/sec` for `20 sec`.
pub fn suggest_rate(input: &str, is_valid: Validator) -> Option<String> {
    let normalized = normalize_short_input(input)?;
    let (count, unit) =
        normalized.split_at(normalized.find(|character: char| character.is_ascii_alphabetic())?);
    let unit = unit.trim_end_matches('.');
    Some(format!("{}/{unit}", count.trim_end())).filter(|rate| is_valid(rate))
}

/// The plain number `input` with the first of seconds and milliseconds that makes it valid.
pub fn suggest_time_unit(input: &str, is_valid: Validator) -> Option<String> {
    let number = normalize_short_input(input)
        .filter(|text| !text.contains(|character: char| character.is_ascii_alphabetic()))?;
    ["s", "ms"]
        .into_iter()
        .map(|unit| format!("{number}{unit}"))
        .find(|duration| is_valid(duration))
}

fn normalize_short_input(input: &str) -> Option<String> {
    let normalized = normalize_text(input).ok()?;
    (input.len() <= MAX_INPUT_BYTES).then(|| normalized.trim_ascii().replace('\n', " "))
}

/// The word that makes `input` valid when it is removed, or replaced with a unit of time.
pub fn find_unknown_word<'a>(input: &'a str, is_valid: Validator) -> Option<&'a str> {
    if input.len() > MAX_INPUT_BYTES {
        return None;
    }
    let mut start = 0;
    input
        .split(|character: char| !character.is_ascii_alphabetic())
        .find(|word| {
            let word_start = start + input[start..].find(word).unwrap_or(0);
            start = word_start + word.len();
            let replace_word = |unit| [&input[..word_start], unit, &input[start..]].concat();
            let is_unit = look_up_unit_ms(word.to_ascii_lowercase().as_bytes()).is_some();
            !word.is_empty()
                && !is_unit
                && ["", "min"]
                    .into_iter()
                    .any(|unit| is_valid(&replace_word(unit)))
        })
}
