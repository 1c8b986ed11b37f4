//! Whether the TTL outlasts the retries.

use super::{Block, Row, Severity};
use crate::libraries::keys::get_key_advice;
use crate::plan::{Form, LibraryChoice, Parameter, Topic, Ttl};
use crate::retries::{Coverage, Origin, Preset, Retries, Schedule, SplitText};
use idempotency_calculator::format::{format_duration, format_with_separators};
use idempotency_calculator::units::HOUR_MS;

const PROCESSED_AGAIN: &str = "would be processed again";

/// The form's schedule and TTL, each if it is valid.
pub fn get_retries_and_ttl(form: &Form) -> (Option<&Retries>, Option<Ttl>) {
    let plan = form.draft();
    (
        plan.retries
            .as_ref()
            .filter(|_| form.is_valid(&[Topic::Retries])),
        form.is_valid(&[Topic::Ttl]).then_some(plan.traffic.ttl),
    )
}

pub(super) fn build_summary(form: &Form) -> Vec<Block> {
    [check_ttl_unit(form), check_coverage(form)].concat()
}

/// Questions a TTL that is valid as hours, but was probably given in seconds.
fn check_ttl_unit(form: &Form) -> Vec<Block> {
    let number = Ttl::find_probable_seconds(form.text(Parameter::Hours));
    let (Some(number), (_, Some(ttl))) = (number, get_retries_and_ttl(form)) else {
        return Vec::new();
    };
    let reason = format!(
        "A number with no unit is read as hours, so the plan keeps each key for {}. Write {number}s for seconds, or {number}h for hours.",
        format_duration(ttl.millis()),
    );
    vec![
        Block::verdict(Severity::Caution, "The TTL may be in seconds.", reason),
        Block::suggestion(
            format!("Use {number} seconds"),
            Parameter::Hours,
            format!("{number}s"),
        ),
        Block::suggestion(
            format!("Use {number} hours"),
            Parameter::Hours,
            format!("{number}h"),
        ),
    ]
}

fn check_coverage(form: &Form) -> Vec<Block> {
    let consequence = match form.draft().record.library {
        LibraryChoice::Library(library) if library.non_expiring_set.is_some() => {
            "would get 409, and never its response"
        }
        _ => PROCESSED_AGAIN,
    };
    match get_retries_and_ttl(form) {
        (Some(retries), Some(ttl)) => {
            let (severity, headline) = match retries.coverage(ttl.millis()) {
                Coverage::Covered { .. } => (Severity::Good, "The TTL covers the retries."),
                _ => (Severity::Bad, "The TTL does not cover the retries."),
            };
            let verdict = Block::verdict(
                severity,
                headline,
                format_coverage(retries, ttl.millis(), consequence),
            );
            let longer = suggest_ttl(retries).filter(|&suggested| suggested > ttl);
            let suggestion =
                longer.map(|ttl| Block::suggestion(format!("Use {ttl}"), Parameter::Hours, ttl));
            [verdict].into_iter().chain(suggestion).collect()
        }
        (None, _) if form.is_valid(&[Topic::Retries]) => vec![Block::verdict(
            Severity::Caution,
            "No retries are entered.",
            format!(
                "A retry that comes after its key has expired {consequence}. Enter the retries."
            ),
        )],
        _ => Vec::new(),
    }
}

pub(super) fn build_details(form: &Form) -> Vec<Block> {
    let (Some(retries), ttl) = get_retries_and_ttl(form) else {
        return Vec::new();
    };
    let mut blocks = Vec::new();
    if let Some(ttl) = ttl.filter(|_| !retries.retry_times_ms().is_empty()) {
        let (retry_number, text) = match retries.coverage(ttl.millis()) {
            Coverage::Unprotected { retry, .. } => (retry, format_with_separators(retry)),
            _ => (0, "none".into()),
        };
        blocks.push(Block::figure(
            "first-unprotected-retry",
            "First retry after expiry",
            retry_number,
            text,
        ));
    }
    let safe_hours = retries.safe_hours();
    blocks.push(Block::figure(
        "safe-hours",
        "Shortest safe TTL",
        safe_hours,
        Ttl::format_duration(safe_hours * HOUR_MS),
    ));
    blocks.push(Block::Text(recommend_ttl(retries)));
    if retries.schedules().len() > 1 {
        blocks.push(build_schedule_table(retries));
    }
    if retries.schedules().iter().any(Schedule::has_retry_times)
        && form.draft().attempt_timeout.millis() == 0
    {
        blocks.push(Block::Note(
            "These times assume that each attempt fails at once. If attempts can be slow, enter the attempt timeout.".into(),
        ));
    }
    blocks.extend(
        retries
            .senders()
            .flat_map(|sender| describe_preset(retries, sender)),
    );
    blocks
}

fn build_schedule_table(retries: &Retries) -> Block {
    let deciding = retries.deciding_schedule();
    let build_row = |schedule: &Schedule| {
        let note = if std::ptr::eq(schedule, deciding) {
            "Decides the TTL"
        } else {
            ""
        };
        Row::new(
            get_schedule_label(schedule),
            note,
            format_duration(schedule.last_retry_ms()),
        )
    };
    Block::Table(
        "The last retry of each schedule",
        retries.schedules().iter().map(build_row).collect(),
    )
}

fn get_schedule_label(schedule: &Schedule) -> &'static str {
    match schedule.origin() {
        Origin::Preset(preset) => preset.name,
        Origin::Backoff(_) => "Your backoff",
        Origin::List => "Your list of waits",
        Origin::Period => "Your retry period",
    }
}

/// The sentence that names the deciding schedule, and a space; empty if there is only one schedule.
fn name_deciding_schedule(retries: &Retries) -> String {
    let (deciding, count) = (retries.deciding_schedule(), retries.schedules().len());
    let label = get_schedule_label(deciding);
    let is_label_shared =
        |schedule: &Schedule| schedule != deciding && get_schedule_label(schedule) == label;
    let name = match deciding.preset() {
        _ if count == 1 => return String::new(),
        Some(preset) => preset.name.to_owned(),
        None if retries.schedules().iter().any(is_label_shared) => {
            let text = deciding.to_string();
            let first_item = text.split(", ").next().unwrap_or_default();
            format!(
                "{} that starts with {first_item}",
                label.to_ascii_lowercase()
            )
        }
        None => label.to_ascii_lowercase(),
    };
    format!("Of {count} schedules, the one that retries last decides the TTL: {name}. ")
}

fn describe_preset(retries: &Retries, preset: &'static Preset) -> Vec<Block> {
    let key_advice = get_key_advice(preset);
    let mut blocks = vec![Block::Note(format!(
        "{}: {} {key_advice}",
        preset.name, preset.note
    ))];
    let longer = preset.longer.and_then(Preset::from_name);
    if let Some(longer) = longer.filter(|&longer| retries.senders().all(|sender| sender != longer))
    {
        let mut split = SplitText::new(&retries.to_string());
        for sender in split.senders.iter_mut().filter(|sender| **sender == preset) {
            *sender = longer;
        }
        blocks.push(Block::Note(longer.note.into()));
        blocks.push(Block::suggestion(
            "Plan for the longer schedule",
            Parameter::Retries,
            split,
        ));
    }
    blocks.push(Block::Source(preset.name, preset.source));
    blocks
}

/// The TTL to choose; `None` if even the longest does not cover the schedule.
fn suggest_ttl(retries: &Retries) -> Option<Ttl> {
    Ttl::from_millis(retries.safe_hours() * HOUR_MS)?;
    Some(Ttl::from_millis(retries.suggested_hours() * HOUR_MS).unwrap_or(Ttl::MAX))
}

/// Describes whether a TTL of `ttl_ms` covers `retries`.
pub fn describe_coverage(retries: &Retries, ttl_ms: u64) -> String {
    format_coverage(retries, ttl_ms, PROCESSED_AGAIN)
}

fn format_coverage(retries: &Retries, ttl_ms: u64, consequence: &str) -> String {
    let last = format_duration(retries.last_retry_ms());
    name_deciding_schedule(retries)
        + &match retries.coverage(ttl_ms) {
            Coverage::Covered { margin_ms } => format!(
                "The last retry comes {last} after the first attempt, and {} before the key expires.",
                format_duration(margin_ms)
            ),
            Coverage::Unprotected { retry, time_ms } => format!(
                "Retry {} of {} comes {} after the first attempt. The key has expired by then, so that retry {consequence}.",
                format_with_separators(retry),
                format_with_separators(retries.retry_times_ms().len() as u64),
                format_duration(time_ms),
            ),
            Coverage::UnprotectedAtUnknownTime => format!(
                "Retries go on for {last}, and the key expires after {}. Any later retry {consequence}.",
                Ttl::format_duration(ttl_ms),
            ),
        }
}

/// The TTL to choose, or what to do where none is long enough.
pub fn recommend_ttl(retries: &Retries) -> String {
    match suggest_ttl(retries) {
        Some(ttl) => format!(
            "We suggest a TTL of {ttl}, which leaves {} for queues and outages.",
            format_duration(ttl.millis() - retries.last_retry_ms())
        ),
        None => format!(
            "Even a TTL of {} is too short. Stop after retry {}, or keep the keys in your database for good.",
            Ttl::MAX,
            format_with_separators(retries.count_protected(Ttl::MAX.millis()) as u64),
        ),
    }
}
