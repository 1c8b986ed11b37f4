//! Verdicts on the stored record, and how to measure the record of an unlisted library.

use super::{Block, Row, Severity};
use crate::libraries::{LIBRARIES, Library};
use crate::plan::{LibraryChoice, Plan, Record, Ttl};
use idempotency_calculator::format::{format_approximate_duration, format_bytes};
use idempotency_calculator::sizing::ResponseBytes;
use idempotency_calculator::units::DAY_MS;

const MEASUREMENT_TITLE: &str = "Measure your library";

/// The remedy for a library that adds every key to a set with no TTL.
pub const NON_EXPIRING_SET_FIX: &str = "Use another library. The set is this library’s lock, so trimming the set causes double charges.";

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    let verdict = match plan.record.library {
        LibraryChoice::Library(library) => check_library(plan, library),
        _ if plan.record.is_upper_bound() => Some(describe_ceiling(plan)),
        LibraryChoice::Unchosen
            if plan.record.measured.is_none() && !has_default_response(&plan.record) =>
        {
            Some(Block::verdict(
                Severity::Caution,
                "No library is chosen.",
                "The plan counts only the key and the response, and a library can store several times as much. Choose your library, “Not sure”, or “None”.",
            ))
        }
        _ => None,
    };
    let verdicts = [verdict, check_response_size(&plan.record)];
    verdicts.into_iter().flatten().collect()
}

/// Gives the range from a plain record to the upper bound that the plan uses.
fn describe_ceiling(plan: &Plan) -> Block {
    let mut plain = plan.clone();
    plain.record.library = LibraryChoice::None;
    let reason = format!(
        "The library is not known, so the keys need between {}, for a plain record, and {}, which the plan allows for. Some libraries keep keys for only minutes by default. Choose your library, or see “{MEASUREMENT_TITLE}”.",
        format_bytes(plain.provision().used),
        format_bytes(plan.provision().used),
    );
    Block::verdict(Severity::Caution, "The memory is a ceiling.", reason)
}

fn has_default_response(record: &Record) -> bool {
    record.response == ResponseBytes::default() && record.shape.is_none()
}

fn check_library(plan: &Plan, library: &Library) -> Option<Block> {
    let (headline, reason) = match library.defect {
        Some(defect) => (
            "This library can charge twice.",
            format!("{defect} No setting prevents that, so use another library."),
        ),
        None if library.non_expiring_set.is_some() => (
            "This library’s store grows for ever.",
            describe_unbounded_growth(plan),
        ),
        None => return None,
    };
    Some(Block::verdict(Severity::Bad, headline, reason))
}

/// Warns if the response size is still the default, or if a measured cost overrides it.
fn check_response_size(record: &Record) -> Option<Block> {
    let (headline, reason) = match (record.measured, has_default_response(record)) {
        (None, true) => (
            "The plan is sized for a tiny response.",
            "Real responses are often over 1 KB. Paste a response, or enter its size.",
        ),
        (Some(_), false) => (
            "The response size is not used.",
            "Clear the measured cost to plan by the response size.",
        ),
        _ => return None,
    };
    Some(Block::verdict(Severity::Caution, headline, reason))
}

fn describe_unbounded_growth(plan: &Plan) -> String {
    let member_bytes = u128::from(plan.footprint().non_expiring_bytes);
    let daily_bytes = member_bytes * u128::from(plan.traffic.keys_after(DAY_MS));
    // One node holds the whole set, and had only its share of one TTL's members counted.
    let provisioned_bytes = member_bytes * u128::from(plan.traffic.live_keys())
        / u128::from(plan.effective_deployment().primaries());
    let time_to_full_ms =
        (provisioned_bytes + plan.provision().headroom) * u128::from(DAY_MS) / daily_bytes;
    format!(
        "Every key joins a set that never expires and grows by {} a day, so the server can be full after about {}. {NON_EXPIRING_SET_FIX}",
        format_bytes(daily_bytes),
        format_approximate_duration(time_to_full_ms as u64),
    )
}

pub(super) fn build_measurement_guide(plan: &Plan) -> Vec<Block> {
    let row = |library: &Library| {
        Row::new(
            library.name,
            "",
            Ttl::format_duration(library.default_ttl_ms),
        )
    };
    vec![
        Block::Text(format!(
            "The plan allows for two copies of the response and a request of {}, all escaped or in base64. Three plain copies of the response also fit. For an exact figure, send a few test payments through your library to a local Redis, and run this command.",
            format_bytes(plan.record.request.get()),
        )),
        Block::code(
            "measure",
            MEASUREMENT_TITLE,
            "idempotency-calculator check redis://127.0.0.1:6379 --watch 0 | grep 'Memory per request'\n".into(),
        ),
        Block::Text(format!(
            "Enter the size that it prints as “Measured cost”, or pass it to `plan` as `--request-bytes`. Then set your library’s TTL to {}, and test that a key sent to two workers at once is charged once.",
            plan.traffic.ttl,
        )),
        Block::Table("Default TTLs", LIBRARIES.iter().map(row).collect()),
    ]
}
