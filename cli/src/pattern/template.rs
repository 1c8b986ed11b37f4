//! Finds the ids in one key name, from their form alone.

use std::ops::Range;

pub const WILDCARD: &str = "*";
const UUID_FORM: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
/// The text after this many bytes of a template counts as one id, which bounds its size.
const MAX_TEMPLATE_BYTES: usize = 120;
const MAX_WORD_BYTES: usize = 32;

/// Separates the segments of a name.
pub fn is_segment_separator(character: char) -> bool {
    matches!(
        character,
        ':' | '#' | '|' | '/' | '{' | '}' | ' ' | '=' | ',' | ';'
    )
}

/// Separates the words of a segment. An id can contain these.
fn is_word_separator(character: char) -> bool {
    matches!(character, '_' | '.' | '-')
}

pub fn is_separator(character: char) -> bool {
    is_segment_separator(character) || is_word_separator(character)
}

/// Whether `character` is a token of its own in a template.
pub fn is_delimiter(character: char) -> bool {
    is_separator(character) || character == '*'
}

/// Splits `template` into words, single separators and wildcards.
pub fn split_tokens(template: &str) -> impl Iterator<Item = &str> {
    let pieces = template.split_inclusive(is_delimiter).flat_map(|piece| {
        let word = piece.trim_end_matches(is_delimiter);
        [word, &piece[word.len()..]]
    });
    pieces.filter(|token| !token.is_empty())
}

/// Joins `tokens`. Wildcards absorb the word separators that join them to no word: `-*_*` is `*`.
pub fn join_tokens(tokens: &[&str]) -> String {
    let is_word = |token: &str| !token.starts_with(is_delimiter);
    let is_id_part = |token: &str| token == WILDCARD || token.starts_with(is_word_separator);
    let mut template = String::new();
    let mut start = 0;
    for run in tokens.chunk_by(|a, b| is_id_part(a) && is_id_part(b)) {
        let text = run.concat();
        let end = start + run.len();
        match text.split_once(WILDCARD).zip(text.rsplit_once(WILDCARD)) {
            Some(((leading, _), (_, trailing))) => {
                let follows_word = tokens[..start].last().is_some_and(|token| is_word(token));
                let precedes_word = tokens.get(end).is_some_and(|token| is_word(token));
                template += if follows_word { leading } else { "" };
                template += WILDCARD;
                template += if precedes_word { trailing } else { "" };
            }
            None => template += &text,
        }
        start = end;
    }
    template
}

fn starts_with_uuid(bytes: &[u8]) -> bool {
    let matches_form = |(byte, form): (&u8, &u8)| match form {
        b'x' => byte.is_ascii_hexdigit(),
        _ => byte == form,
    };
    bytes.len() >= UUID_FORM.len() && bytes.iter().zip(UUID_FORM).all(matches_form)
}

fn is_id(word: &str) -> bool {
    let count = |predicate: fn(&u8) -> bool| word.bytes().filter(predicate).count();
    let length = word.len();
    // `v2` and `db10` name a namespace.
    let is_short_label = length <= 4 && word.starts_with(char::is_alphabetic);
    length > MAX_WORD_BYTES
        || word.contains(|character: char| character.is_ascii_digit()) && !is_short_label
        || word.contains(['*', char::REPLACEMENT_CHARACTER])
        || length >= 8 && count(u8::is_ascii_hexdigit) == length
        || length >= 12
            && 3 * count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) >= length
}

/// The byte range of the id in the word at `start`, if it has one, and the end of that id or word.
fn find_id(name: &str, start: usize) -> (Option<Range<usize>>, usize) {
    let rest = &name[start..];
    let word = rest.split(is_separator).next().unwrap_or(rest);
    // A UUID's first hyphen ends the word, which can have a prefix with no separator.
    if let Some(offset) = word.len().checked_sub(8)
        && starts_with_uuid(&rest.as_bytes()[offset..])
    {
        let end = start + offset + UUID_FORM.len();
        let prefix_length = if is_id(&word[..offset]) { 0 } else { offset };
        return (Some(start + prefix_length..end), end);
    }
    let end = start + word.len();
    (is_id(word).then_some(start..end), end)
}

/// The byte ranges of the ids in `name`. Ids with only word separators between them are one id.
fn find_ids(name: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let (mut start, mut id_bytes) = (0, 0);
    let has_email = name.contains('@');
    while let Some(offset) = name[start..].find(|character| !is_separator(character)) {
        start += offset;
        let rest = &name[start..];
        let email = has_email.then(|| rest.split(is_segment_separator).next().unwrap_or(rest));
        let (range, end) = match email.filter(|segment| segment.contains('@')) {
            _ if start - id_bytes > MAX_TEMPLATE_BYTES => (Some(start..name.len()), name.len()),
            Some(email) => (Some(start..start + email.len()), start + email.len()),
            None => find_id(name, start),
        };
        start = end;
        let Some(range) = range else { continue };
        id_bytes += range.len() - 1;
        match ranges.last_mut() {
            Some(last) if name[last.end..range.start].chars().all(is_word_separator) => {
                last.end = range.end;
            }
            _ => ranges.push(range),
        }
    }
    ranges
}

/// Replaces each id in `name` with `*`.
pub fn build_template(name: &str) -> String {
    let mut template = String::with_capacity(MAX_WORD_BYTES);
    let mut copied = 0;
    for range in find_ids(name) {
        template.push_str(&name[copied..range.start]);
        template.push_str(WILDCARD);
        copied = range.end;
    }
    template + &name[copied..]
}

/// Fills `template` with the ids of `name`; `None` if their numbers differ.
pub fn fill_template(template: &str, name: &str) -> Option<String> {
    let mut ids = find_ids(name).into_iter();
    let mut literals = template.split(WILDCARD);
    let mut filled = literals.next()?.to_owned();
    for literal in literals {
        filled = filled + &name[ids.next()?] + literal;
    }
    ids.next().is_none().then_some(filled)
}
