//! Lists of waits as they stand in code: `["5s", "30s"]`, `PT5S, PT5M`, `5 * time.Second`.

use crate::input::convert_duration_literal;

/// `text` without brackets and quotes, and with ISO 8601 and .NET durations in the scanner's syntax.
pub fn strip_code_syntax(text: &str) -> String {
    // Most lists need none of this, and a long one is parsed at every keystroke.
    let is_plain = |byte| matches!(byte, b' ' | b',' | b'0'..=b'9' | b'a'..=b'o' | b'q'..=b'z');
    if text.bytes().all(is_plain) {
        return text.into();
    }
    let stripped = replace_list_markers(text)
        .replace("time.Duration", "")
        .replace("* time.", "")
        .replace("*time.", "")
        .replace(['[', ']', '(', ')', '{', '}', '"', '\'', '`'], "");
    let mut output = String::with_capacity(stripped.len());
    for word in stripped.split_inclusive([' ', '\n', ',', ';']) {
        let literal = word.trim_end_matches([' ', '\n', ',', ';']);
        output += convert_duration_literal(literal)
            .as_deref()
            .unwrap_or(literal);
        output += &word[literal.len()..];
    }
    output
}

/// `text` with a comma for each bullet or number of a list in YAML or Markdown.
fn replace_list_markers(text: &str) -> String {
    let (mut output, mut item_count, mut starts_line) =
        (String::with_capacity(text.len()), 0, true);
    for word in text.split_inclusive([' ', '\n']) {
        let stripped = word.trim_ascii_end();
        // Markdown lets every item be numbered 1.
        let number = stripped
            .strip_suffix(['.', ')'])
            .and_then(|number| number.parse().ok());
        let is_numbered = number == Some(item_count + 1) || starts_line && number == Some(1_u32);
        let is_bullet = stripped == "•" || starts_line && matches!(stripped, "-" | "*" | "+");
        let is_marker = (is_numbered || is_bullet) && stripped != word;
        item_count += u32::from(is_marker);
        output += if is_marker { ", " } else { word };
        starts_line = word.ends_with('\n') || starts_line && stripped.is_empty();
    }
    output
}
