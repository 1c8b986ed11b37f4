//! Quantities that only a plan has: `1.5 GB`, `2 replicas`, `30%`.

use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{
    FIXED_POINT_SCALE, Ratio, Scanner, look_up_word, scan_size,
};
use idempotency_calculator::units::MB;

/// Consumes a size in millionths of a byte. The default unit is MB, or bytes above 10,000,000.
pub fn scan_memory(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    let (number, unit) = scan_size(scanner)?;
    let unit = match (unit, number.millionths / FIXED_POINT_SCALE) {
        (Some(unit), _) => unit,
        (None, ..MB) => MB,
        // In range both as bytes (at least 1 MB) and as MB (at most 10 TB).
        (None, ..=10_000_000) => return Err(InputError::BytesOrMegabytes),
        (None, _) => 1,
    };
    Ok(Ratio {
        numerator: number.millionths.saturating_mul(unit),
        denominator: FIXED_POINT_SCALE,
    })
}

/// Consumes a count of replicas, shards or connections.
pub fn scan_count(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    const WORDS: &[(&str, u32)] = &[
        ("k", 1000),
        (
            "replica replicas shard shards primary primaries connection connections",
            1,
        ),
    ];
    let number = scanner.consume_number()?;
    let multiplier = scanner.consume_word(|word| look_up_word(word, WORDS));
    Ok(Ratio {
        numerator: number.millionths.saturating_mul(multiplier.unwrap_or(1)),
        denominator: FIXED_POINT_SCALE,
    })
}

/// Consumes a percentage.
pub fn scan_percent(scanner: &mut Scanner) -> Result<Ratio, InputError> {
    let number = scanner.consume_number()?;
    if !scanner.consume_symbol(b"%") {
        scanner.consume_word(|word| look_up_word(word, &[("percent", 0)]));
    }
    Ok(Ratio {
        numerator: number.millionths,
        denominator: FIXED_POINT_SCALE,
    })
}
