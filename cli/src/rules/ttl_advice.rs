//! The sentences that say how to correct a TTL, or how to exclude keys from the TTL check.

use super::context::CheckContext;
use crate::escape::{escape_controls, quote_for_shell};
use crate::estimate::{CONCLUSIVE_WRITES, PatternEstimate};
use crate::observation::WatchObstacle;
use crate::pattern::{Glob, Purpose, infer_purpose};
use crate::policy::{MAX_CLAIM_TTL_SECONDS, is_same_ttl};
use crate::time::{
    DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, format_estimate, format_ttl, to_millis,
};
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::Ttl;
use idempotency_plan::report::{library, retries};

pub fn describe_obstacle(obstacle: WatchObstacle) -> &'static str {
    match obstacle {
        WatchObstacle::TrackingRefused => {
            "No writes were watched, because CLIENT TRACKING is not allowed. To allow it, give this user +client|id +client|tracking +subscribe &__redis__:invalidate."
        }
        WatchObstacle::BufferCouldFillServer => {
            "No writes were watched, because a suspended check could fill the server. To allow the watch, keep more memory free than client-output-buffer-limit pubsub allows."
        }
    }
}

/// The `--watch` that would see enough writes of `pattern`.
pub fn advise_watch(context: CheckContext, pattern: &PatternEstimate) -> String {
    if let Some(obstacle) = context.observation.watch.obstacle {
        return describe_obstacle(obstacle).into();
    }
    // Twice the mean time, since the present rate can be under the day's average.
    let minutes =
        (2.0 * CONCLUSIVE_WRITES as f64 / pattern.keys_per_second / MINUTE_SECONDS).ceil();
    if minutes * MINUTE_SECONDS > DAY_SECONDS {
        return "Too few of these keys are written for a watch to settle this, so run the check with --full.".into();
    }
    format!(
        "Run the check with --watch {minutes}min while payments are arriving, to see {CONCLUSIVE_WRITES} writes."
    )
}

/// Why `ttl_seconds` is too short.
pub fn explain_shortfall(context: CheckContext, ttl_seconds: f64) -> String {
    match (context.policy.retries, context.policy.planned_ttl_seconds()) {
        (Some(schedule), _) if !context.policy.covers_retries(ttl_seconds) => {
            retries::describe_coverage(schedule, to_millis(ttl_seconds))
        }
        (_, planned) => format!("The plan’s TTL is {}.", format_ttl(planned.unwrap_or(0.0))),
    }
}

/// The fix for a `pattern` that is written with the short `ttl_seconds`.
pub fn advise_ttl(context: CheckContext, pattern: &PatternEstimate, ttl_seconds: f64) -> String {
    if infer_purpose(context.get_template(pattern)) == Purpose::Cache {
        return advise_match(context, pattern);
    }
    let recommended_seconds = context
        .policy
        .recommended_ttl_seconds()
        .unwrap_or(ttl_seconds);
    let mut sentences = vec![match context.policy.retries {
        Some(schedule) if context.policy.planned_ttl_seconds() != Some(recommended_seconds) => {
            retries::recommend_ttl(schedule)
        }
        _ => format!(
            "Write these keys with a TTL of {}.",
            format_ttl(recommended_seconds)
        ),
    }];
    sentences.extend(describe_milliseconds_mistake(ttl_seconds));
    // A default of one day is too common to identify a library.
    let libraries = (LIBRARIES.iter()).filter(|library| {
        library.default_ttl_ms == to_millis(ttl_seconds) && ttl_seconds != DAY_SECONDS
    });
    let mut settings: Vec<_> = libraries
        .map(|it| {
            (
                it.name,
                library::format_ttl_setting(it, to_millis(recommended_seconds)),
            )
        })
        .collect();
    settings.dedup_by(|a, b| a.1 == b.1);
    for (name, setting) in settings {
        sentences.push(format!(
            "If you use {name}, whose default TTL this is, set {setting}."
        ));
    }
    sentences.push("Then extend the stored keys with --repair-commands FILE.".into());
    if ttl_seconds <= MAX_CLAIM_TTL_SECONDS {
        sentences.push(format!(
            "If the keys are locks or stored errors, pass --ignore-ttl {ttl_seconds}s."
        ));
    }
    sentences.push(advise_match(context, pattern));
    sentences.join(" ").trim_end().into()
}

/// How to exclude `pattern` with `--match`; empty if its name says that it holds idempotency keys.
pub fn advise_match(context: CheckContext, pattern: &PatternEstimate) -> String {
    let lead = match infer_purpose(context.get_template(pattern)) {
        Purpose::Idempotency => return String::new(),
        Purpose::Cache => "These keys look like a cache, so select",
        Purpose::Unknown => "If these are not idempotency keys, select",
    };
    match suggest_glob(context, pattern) {
        Some(glob) => format!(
            "{lead} the idempotency keys with --match {}.",
            quote_for_shell(&escape_controls(&glob))
        ),
        None if context.masking.shows_names => format!("{lead} the idempotency keys with --match."),
        None => format!(
            "{lead} the idempotency keys with --match. --show-names prints their full patterns."
        ),
    }
}

/// A printable glob that matches the idempotency patterns, and neither `excluded` nor a cache.
fn suggest_glob(context: CheckContext, excluded: &PatternEstimate) -> Option<String> {
    let templates = context
        .estimate
        .patterns
        .iter()
        .map(|pattern| context.get_template(pattern));
    let has_named_pattern = templates
        .clone()
        .any(|template| infer_purpose(template) == Purpose::Idempotency);
    let purpose = if has_named_pattern {
        Purpose::Idempotency
    } else {
        Purpose::Unknown
    };
    let (included, others): (Vec<_>, Vec<_>) = templates.partition(|&template| {
        template != context.get_template(excluded) && infer_purpose(template) == purpose
    });
    // The longest start of the largest pattern's glob that matches all included patterns.
    let first = context.masking.format_glob(included.first()?);
    let prefixes = first
        .char_indices()
        .rev()
        .map(|(end, _)| format!("{}*", first[..end].trim_end_matches('*')));
    let count_matches = |text: &str, templates: &[&str]| {
        let glob = Glob::new(text);
        templates
            .iter()
            .filter(|template| glob.matches(template.as_bytes()))
            .count()
    };
    let glob = [first.clone()]
        .into_iter()
        .chain(prefixes)
        .find(|text| count_matches(text, &included) == included.len())?;
    (count_matches(&glob, &others) == 0).then_some(glob)
}

/// Recognises a TTL of whole quarter days that was sent as milliseconds. A round TTL is deliberate.
fn describe_milliseconds_mistake(ttl_seconds: f64) -> Option<String> {
    let step_seconds = 6.0 * HOUR_SECONDS;
    let intended_seconds = (ttl_seconds * 1000.0 / step_seconds).round() * step_seconds;
    let is_match = is_same_ttl(intended_seconds / 1000.0, ttl_seconds) && ttl_seconds % 10.0 != 0.0;
    (is_match && intended_seconds >= DAY_SECONDS && ttl_seconds < HOUR_SECONDS).then(|| {
        format!("This TTL looks like {} in seconds, given as milliseconds: PX and PEXPIRE take milliseconds.", format_ttl(intended_seconds))
    })
}

/// Describes a TTL that looks like milliseconds given as seconds, or like a date.
pub fn describe_suspect_ttl(context: CheckContext) -> Option<String> {
    context.estimate.patterns.iter().find_map(|pattern| {
        let ttl_seconds = pattern.main_ttl_seconds?;
        let intended_seconds = ttl_seconds / 1000.0;
        let cause = if intended_seconds % (5.0 * MINUTE_SECONDS) == 0.0
            && context.policy.planned_ttl_seconds() != Some(ttl_seconds)
        {
            format!(
                "{} in milliseconds, given as seconds",
                format_ttl(intended_seconds)
            )
        } else if to_millis(ttl_seconds) > Ttl::MAX.millis() {
            "a date or a wrong unit".into()
        } else {
            return None;
        };
        let (label, ttl) = (
            context.format_pattern(pattern),
            format_estimate(ttl_seconds),
        );
        Some(format!(
            "Keys like {label} are written with a TTL of {ttl}, which looks like {cause}."
        ))
    })
}
