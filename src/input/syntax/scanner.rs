//! Consumes numbers, words and symbols from normalized text.

use crate::input::InputError;

/// Numbers are counted in millionths, so that `1.5 days` is exact without floating point.
pub const FIXED_POINT_SCALE: u64 = 1_000_000;

/// A fixed-point number, and how its separators were written.
#[derive(Clone, Copy)]
pub struct Number {
    /// Saturates, so a huge number is out of range rather than wrapped.
    pub millionths: u64,
    /// Like `120,300` or `30 120`: read as thousands, though it is also a list.
    pub is_grouped_like_list: bool,
    /// Like `30,60` or `5,60,600`: read as a fraction or as lakhs, though it is also a list.
    pub has_short_comma_group: bool,
}

/// Finds `word` in a table whose rows are space-separated names and their value.
pub fn look_up_word(word: &[u8], table: &[(&str, u32)]) -> Option<u64> {
    let (_, value) = table.iter().find(|(names, _)| {
        let mut names = names.as_bytes().split(|&byte| byte == b' ');
        names.any(|name| name == word)
    })?;
    Some((*value).into())
}

/// A position in a text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    /// The bytes that have not been consumed.
    pub rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    /// A scanner at the start of `text`, which [`super::normalize_text`] returned.
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text.as_bytes(),
        }
    }

    /// Skips whitespace, and returns whether no text remains.
    pub fn is_at_end(&mut self) -> bool {
        self.skip_spaces();
        self.rest.is_empty()
    }

    /// Consumes spaces and line breaks.
    pub fn skip_spaces(&mut self) {
        while let [b' ' | b'\n', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    /// Consumes one of `symbols`, if it comes next.
    pub fn consume_symbol(&mut self, symbols: &[u8]) -> bool {
        let mut lookahead = *self;
        lookahead.skip_spaces();
        match lookahead.rest {
            [first, rest @ ..] if symbols.iter().any(|symbol| symbol == first) => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    /// Consumes the next word if `look_up` returns a value for its lowercase form.
    pub fn consume_word(&mut self, look_up: fn(&[u8]) -> Option<u64>) -> Option<u64> {
        let mut lookahead = *self;
        lookahead.skip_spaces();
        // Longer than any keyword, so a truncated word matches none.
        let mut word = [0; 16];
        let mut length = 0;
        while let ([first, rest @ ..], Some(slot)) = (lookahead.rest, word.get_mut(length))
            && first.is_ascii_alphabetic()
        {
            *slot = first.to_ascii_lowercase();
            length += 1;
            lookahead.rest = rest;
        }
        let value = look_up(word.get(..length)?)?;
        *self = lookahead;
        Some(value)
    }

    /// Consumes a number. A separator groups thousands only where exactly three digits follow,
    /// or in the Indian form `1,00,000`.
    /// An ambiguous number is consumed too, and returns an error.
    pub fn consume_number(&mut self) -> Result<Number, InputError> {
        self.skip_spaces();
        let (mut integer, leading_digits) = self.consume_digits();
        let (mut group_separator, mut group_count, mut short_group_count) = (None, 0, 0);
        // `0.500` and `1234.567` cannot be the start of a grouped number.
        while (group_count > 0 || leading_digits <= 3 && integer > 0)
            && let [separator @ (b',' | b'.' | b' ' | b'\'' | b'_'), rest @ ..] = self.rest
            && group_separator.is_none_or(|previous| previous == separator)
        {
            let mut lookahead = Self { rest };
            let (group, length) = lookahead.consume_digits();
            let is_short_group = length == 2
                && short_group_count == group_count
                && leading_digits <= 2
                && *separator == b','
                && matches!(lookahead.rest, [b',', b'0'..=b'9', ..]);
            if length != 3 && !is_short_group {
                break;
            }
            let radix = if is_short_group { 100 } else { 1000 };
            integer = integer.saturating_mul(radix).saturating_add(group);
            short_group_count += u32::from(is_short_group);
            (group_separator, group_count) = (Some(separator), group_count + 1);
            *self = lookahead;
        }

        let (mut fraction, mut decimal_places, mut has_decimal_comma) = (0, 0, false);
        if let [separator @ (b',' | b'.'), rest @ ..] = self.rest {
            self.rest = rest;
            (fraction, decimal_places) = self.consume_fraction();
            has_decimal_comma = *separator == b',' && decimal_places > 0;
            // `1,0000` is likelier a zero added to `1,000` than a way to write 1.
            if decimal_places > 0 && group_separator == Some(separator)
                || has_decimal_comma && decimal_places > 3 && fraction == 0
            {
                return Err(InputError::Ambiguous);
            }
        }
        if group_count == 1 && group_separator == Some(&b'.') && decimal_places == 0 {
            return Err(InputError::ThousandsOrFraction(integer as u32));
        }
        // `2,50` is as likely `2,500` less a digit; `1,23` is not, and nor is `0,50`.
        let ends_in_zero = decimal_places == 2 && fraction % (FIXED_POINT_SCALE / 10) == 0;
        if has_decimal_comma && ends_in_zero && group_count == 0 && (1..1000).contains(&integer) {
            let thousands = integer * 1000 + fraction / 1000;
            return Err(InputError::ThousandsOrFraction(thousands as u32));
        }
        if leading_digits + decimal_places == 0 {
            return Err(InputError::NotANumber);
        }
        Ok(Number {
            millionths: integer
                .saturating_mul(FIXED_POINT_SCALE)
                .saturating_add(fraction),
            is_grouped_like_list: matches!(group_separator, Some(b',' | b' '))
                && integer >= 10_000
                && integer % 1000 >= 100,
            has_short_comma_group: has_decimal_comma || short_group_count > 0,
        })
    }

    fn consume_digit(&mut self) -> Option<u64> {
        let [digit @ b'0'..=b'9', rest @ ..] = self.rest else {
            return None;
        };
        self.rest = rest;
        Some((digit - b'0').into())
    }

    /// The value and the length of a run of digits.
    fn consume_digits(&mut self) -> (u64, usize) {
        let (mut value, mut length) = (0u64, 0);
        while let Some(digit) = self.consume_digit() {
            value = value.saturating_mul(10).saturating_add(digit);
            length += 1;
        }
        (value, length)
    }

    /// The millionths and the length of the digits after a decimal separator.
    fn consume_fraction(&mut self) -> (u64, usize) {
        let (mut value, mut length, mut weight) = (0, 0, FIXED_POINT_SCALE);
        while let Some(digit) = self.consume_digit() {
            weight /= 10;
            // A non-zero digit past the sixth decimal place must still make the number a non-integer.
            value = (value + digit * weight) | u64::from(weight == 0 && digit > 0);
            length += 1;
        }
        (value, length)
    }
}
