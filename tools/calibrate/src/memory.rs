//! Measures how much `used_memory` grows when a store takes keys.

use crate::Result;
use crate::cases::Case;
use harness::Primaries;
use harness::traffic;
use std::path::Path;

/// A faster timer finishes rehashing sooner. Latency histograms are no part of a key's cost.
const CONFIG: &str = "save \"\"\nhz 100\nlatency-tracking no";

/// The growth of `used_memory` on fresh servers while `fill` runs, once their tables have settled.
pub fn measure_growth(
    binary: &Path,
    shards: Option<u64>,
    fill: impl FnOnce(&Primaries) -> Result<()>,
) -> Result<u64> {
    let primaries = Primaries::start(binary, CONFIG, shards)?;
    let empty = primaries.measure_used_memory()?;
    fill(&primaries)?;
    Ok(primaries.measure_used_memory()? - empty)
}

/// [`measure_growth`] for one case.
pub fn measure(binary: &Path, case: &Case) -> Result<u64> {
    measure_growth(binary, case.shards, |primaries| {
        primaries.write_keys(traffic::generate_requests(
            0..case.keys,
            case.key,
            case.value,
        ))?;
        match primaries.count_keys() == case.keys {
            true => Ok(()),
            false => Err("the store does not hold the keys that were written".into()),
        }
    })
}
