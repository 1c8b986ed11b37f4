//! Rewrites the texts of a link with no `v`, so that they mean today what they meant in version 1.
//!
//! That version read `1.000` as thousands, `10,00` as decimals, a tab or line end as a space, `/M` as
//! a minute, and every bare budget as megabytes.

use super::{Budget, Parameter};
use idempotency_calculator::formula::{Hours, Rate};
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{Scanner, look_up_unit_ms, normalize_text};
use idempotency_calculator::sizing::ResponseBytes;
use idempotency_calculator::units::MB;

pub fn migrate_v1_text(parameter: Parameter, input: &str) -> String {
    let Ok(normalized) = normalize_text(input) else {
        return input.into();
    };
    let spaced = normalized.replace('\n', " ");
    let thousands = disambiguate_numbers(&spaced, true, |_, _| true);
    // A text that version 1 refused keeps its point, and so is still refused.
    let to_thousands_if = |was_valid| match was_valid {
        true => thousands.clone(),
        false => disambiguate_numbers(&spaced, true, |_, _| false),
    };
    let migrated = match parameter {
        Parameter::Hours => to_thousands_if(thousands.parse::<Hours>().is_ok()),
        Parameter::Rate => to_thousands_if(thousands.parse::<Rate>().is_ok()).replace("/M", "/m"),
        Parameter::KeyBytes | Parameter::ResponseBytes => to_thousands_if(
            thousands
                .parse()
                .is_ok_and(|size: ResponseBytes| size.get() <= 65_536),
        ),
        Parameter::BudgetMb => match thousands.parse() {
            Err(InputError::BytesOrMegabytes) => format!("{thousands} MB"),
            parsed => {
                to_thousands_if(matches!(parsed, Ok(Budget::Size(bytes)) if bytes < 10_000 * MB))
            }
        },
        // Commas separated the waits unless semicolons did, and a wait could not start like `1.500s`.
        Parameter::Retries => {
            disambiguate_numbers(&spaced, spaced.contains(';'), |before, mut after| {
                before
                    .trim_end()
                    .ends_with(|last: char| last.is_ascii_alphabetic())
                    || after
                        .consume_word(look_up_unit_ms)
                        .is_none_or(|unit| unit == 1)
            })
        }
        _ => return input.into(),
    };
    // Keep the original text if only normalization changed it.
    if migrated == normalized {
        input.into()
    } else {
        migrated
    }
}

/// Rewrites each ambiguous number. `is_thousands` gets the text around one with a point.
fn disambiguate_numbers(
    text: &str,
    commas_are_decimal: bool,
    is_thousands: impl Fn(&str, Scanner) -> bool,
) -> String {
    let (mut output, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        output += &rest[..start];
        let mut after = Scanner::new(&rest[start..]);
        let parsed = after.consume_number();
        let end = rest.len() - after.rest.len();
        let number = &rest[start..end];
        output += &match parsed {
            Err(InputError::ThousandsOrFraction(_)) if number.contains('.') => {
                match is_thousands(&output, after) {
                    true => number.replace('.', ""),
                    false => number.into(),
                }
            }
            Err(InputError::ThousandsOrFraction(_)) if commas_are_decimal => {
                number.replace(',', ".")
            }
            _ => number.into(),
        };
        rest = &rest[end..];
    }
    output + rest
}
