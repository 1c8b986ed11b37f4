//! Input syntax that a plan accepts beyond the widget's.

mod quantities;
mod suggestions;

pub use quantities::{scan_count, scan_memory, scan_percent};
pub use suggestions::{find_unknown_word, suggest_rate, suggest_time_unit, suggest_units};

use idempotency_calculator::input::syntax::normalize_character;

/// Whether `input` equals `name`, ignoring case, spaces, hyphens and invisible marks.
pub fn is_same_name(input: &str, name: &str) -> bool {
    fn normalize_name(text: &str) -> impl Iterator<Item = char> {
        text.chars()
            .filter_map(normalize_character)
            .filter(|character| !matches!(character, ' ' | '\n' | '-' | '_'))
            .map(|character| character.to_ascii_lowercase())
    }
    normalize_name(input).eq(normalize_name(name))
}

/// Converts an ISO 8601 or .NET duration to the scanner's syntax.
pub fn convert_duration_literal(word: &str) -> Option<String> {
    convert_iso_8601(word).or_else(|| convert_time_span(word))
}

/// `1.02:30:00` as `1d2h30m0.0000s`.
fn convert_time_span(word: &str) -> Option<String> {
    let (start, rest) = word.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let (days, hours) = start.split_once('.').unwrap_or(("0", start));
    let (seconds, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
    let parse_below =
        |digits: &str, limit: u32| digits.parse().ok().filter(|&value: &u32| value < limit);
    parse_below(fraction, 10_000_000)?;
    // .NET parses `24:00:00` as 24 days, so 24 hours or more is ambiguous.
    Some(format!(
        "{}d{}h{}m{}.{fraction:0<4}s",
        parse_below(days, u32::MAX)?,
        parse_below(hours, 24)?,
        parse_below(minutes, 60)?,
        parse_below(seconds, 60)?,
    ))
}

/// `P1DT2H` as `1d2h`.
fn convert_iso_8601(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['P', 'p'])?;
    let (date, time) = rest.split_once(['T', 't']).unwrap_or((rest, ""));
    let joined = format!("{date}{time}");
    // Before the `T`, an `M` is months, which have no fixed length.
    let is_duration =
        joined.starts_with(|first: char| first.is_ascii_digit()) && !date.contains(['M', 'm']);
    is_duration.then(|| joined.to_ascii_lowercase())
}
