//! Normalizes Unicode digits, spaces and separators to the ASCII that the scanner expects.

use crate::input::{InputError, MAX_TEXT_BYTES};

/// The zero of each run of ten decimal digits in Unicode's basic plane, except the ASCII and
/// full-width digits.
const ZERO_CODE_POINTS: [u16; 35] = [
    0x0660, 0x06F0, 0x07C0, 0x0966, 0x09E6, 0x0A66, 0x0AE6, 0x0B66, 0x0BE6, 0x0C66, 0x0CE6, 0x0D66,
    0x0DE6, 0x0E50, 0x0ED0, 0x0F20, 0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90,
    0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620, 0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0,
];

/// Drops invisible marks, and converts digits, spaces and separators to ASCII. Tabs and line
/// breaks, which delimit the cells of a table, all become `\n`.
pub fn normalize_text(input: &str) -> Result<String, InputError> {
    if input.len() > MAX_TEXT_BYTES {
        return Err(InputError::TooLong);
    }
    let mut normalized = String::with_capacity(input.len());
    for character in input.chars() {
        if let Some(replacement) = normalize_character(character) {
            normalized.push(replacement);
        }
    }
    Ok(normalized)
}

/// The ASCII equivalent of `character`, or `character` itself. `None` for an invisible mark.
pub fn normalize_character(character: char) -> Option<char> {
    let code = u32::from(character);
    let to_ascii_digit = |value: u32| char::from(b'0' + value as u8);
    Some(match code {
        0x20..=0x7E => character,
        // Soft hyphen, zero-width spaces and joiners, direction marks, variation selectors, BOM.
        0xAD | 0x061C | 0x180E | 0x200B..=0x200F | 0x202A..=0x202E => return None,
        0x2060..=0x2069 | 0xFE00..=0xFE0F | 0xFEFF => return None,
        0x09..=0x0D | 0x85 | 0x2028 | 0x2029 => '\n',
        0xA0 | 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000 => ' ',
        // Typographic apostrophes, and the Arabic thousands separator.
        0x02BC | 0x066C | 0x2018 | 0x2019 => '\'',
        0x066B | 0x3002 => '.',
        0x060C | 0x3001 => ',',
        0x2010..=0x2014 | 0x2212 => '-',
        0xD7 => 'x',
        // Full-width forms, from East Asian keyboards.
        0xFF01..=0xFF5E => char::from((code - 0xFEE0) as u8),
        // Mathematical bold, monospace and the like: five runs of ten.
        0x1D7CE..=0x1D7FF => to_ascii_digit((code - 0x1D7CE) % 10),
        _ => ZERO_CODE_POINTS
            .iter()
            .map(|&zero| code.wrapping_sub(zero.into()))
            .find(|&value| value < 10)
            .map_or(character, to_ascii_digit),
    })
}
