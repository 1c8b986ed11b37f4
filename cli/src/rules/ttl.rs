//! The TTL check: every pattern's keys expire, and outlive their retries.

use super::context::CheckContext;
use super::table::{
    IDLE_TIME_HIDDEN, KEYS_WITHOUT_TTL, NO_RECENT_WRITES, TTL_IN_DOUBT, TTL_NOT_CHECKED,
    TTL_SUSPECT, TTL_TOO_SHORT, TTL_WAS_SHORT,
};
use super::ttl_advice::{
    advise_match, advise_ttl, advise_watch, describe_obstacle, describe_suspect_ttl,
    explain_shortfall,
};
use crate::estimate::{CONCLUSIVE_WRITES, PatternEstimate, RULE_OF_THREE, TtlEvidence};
use crate::finding::{Assessment, Finding};
use crate::observation::WriteStatus;
use crate::time::{DAY_SECONDS, format_estimate, format_ttl};
use idempotency_calculator::format::{format_bytes, format_count, format_with_separators};
use idempotency_calculator::sizing::KeyBytes;
use idempotency_plan::report::record::NON_EXPIRING_SET_FIX;

pub fn check_ttl(context: CheckContext) -> Assessment {
    let mut findings = Vec::new();
    if !context.has_field_layout() {
        findings.extend(check_missing_ttls(context));
        findings.extend(
            context
                .estimate
                .patterns
                .iter()
                .filter_map(|pattern| check_pattern(context, pattern)),
        );
        let has_doubt = context
            .estimate
            .patterns
            .iter()
            .any(|pattern| pattern.evidence.is_inconclusive());
        if findings.is_empty()
            && !has_doubt
            && context.has_enough_keys()
            && !context.estimate.are_keys_arriving()
        {
            findings.push(NO_RECENT_WRITES.raise(
                "Too few keys were written lately, or since a restart, to show today’s TTL.",
            ));
        }
    }
    if context.policy.required_age_seconds().is_none() {
        findings.push(TTL_NOT_CHECKED.raise("The TTL was not compared with any retries."));
    }
    findings.extend(describe_suspect_ttl(context).map(|message| TTL_SUSPECT.raise(message)));
    Assessment {
        evidence: describe_evidence(context),
        findings,
    }
}

fn check_pattern(context: CheckContext, pattern: &PatternEstimate) -> Option<Finding> {
    let keys = format!("Keys like {}", context.format_pattern(pattern));
    let raise_too_short = |ttl_seconds: f64, detail: String| {
        let (ttl, reason) = (
            format_ttl(ttl_seconds),
            explain_shortfall(context, ttl_seconds),
        );
        TTL_TOO_SHORT
            .raise(format!(
                "{keys} are written with a TTL of {ttl}. {detail} {reason}"
            ))
            .with_fix(advise_ttl(context, pattern, ttl_seconds))
    };
    let add_watch_advice = |finding: Finding| {
        let fix = format!("{} {}", advise_watch(context, pattern), finding.fix);
        finding.with_fix(fix)
    };
    Some(match pattern.evidence {
        TtlEvidence::Sufficient { .. } => return None,
        // `check_missing_ttls` reports these writes.
        TtlEvidence::ShortWrites { ttl_seconds: f64::INFINITY, .. } => return None,
        TtlEvidence::ShortWrites { ttl_seconds, short_count, write_count } => {
            let writes = format_count(write_count as u64, "watched write", "watched writes");
            raise_too_short(ttl_seconds, format!("The TTL was too short in {} of {writes}.", format_with_separators(short_count as u64)))
        }
        TtlEvidence::ShortKeys { ttl_seconds, newest_age_seconds, is_current: true } => {
            raise_too_short(ttl_seconds, format!("The newest such key in the sample is {} old.", format_estimate(newest_age_seconds)))
        }
        TtlEvidence::ShortKeys { ttl_seconds, newest_age_seconds, is_current: false } => TTL_WAS_SHORT.raise(format!(
            "{keys} were written with a TTL of {} until about {} ago. New keys are not, but the stored keys will expire too soon.",
            format_ttl(ttl_seconds),
            format_estimate(newest_age_seconds)
        )),
        TtlEvidence::SharedExpiry => TTL_TOO_SHORT
            .raise(format!("{keys} all expire at one moment, so a key that is written just before then has no protection."))
            .with_fix(format!("Give each key a TTL that starts when the key is written. {}", advise_match(context, pattern)).trim_end()),
        TtlEvidence::InDoubt { fraction } => add_watch_advice(TTL_IN_DOUBT.raise(format!(
            "{keys} do not prove their TTL. {:.0}% of the recent keys have a short TTL, or a read has reset their idle time.",
            100.0 * fraction
        ))),
        TtlEvidence::IdleTimeHidden => {
            add_watch_advice(IDLE_TIME_HIDDEN.raise(format!("{keys} show no idle time, so they do not prove their TTL.")))
        }
        TtlEvidence::HiddenByRestart => {
            add_watch_advice(NO_RECENT_WRITES.raise(format!("{keys} were all loaded by a restart, which hides their TTL.")))
        }
    })
}

fn check_missing_ttls(context: CheckContext) -> Option<Finding> {
    let observation = context.observation;
    let mut large_keys = observation
        .large_keys
        .iter()
        .filter(|key| key.is_selected && !key.has_ttl);
    if let Some((key, library)) = large_keys.clone().find_map(|key| Some((key, key.library?))) {
        let member_bytes = observation
            .identity
            .server
            .set_member_bytes(KeyBytes::default().get() as u32);
        let daily_bytes =
            context.estimate.compute_request_rate().sum * DAY_SECONDS * member_bytes as f64;
        let finding = KEYS_WITHOUT_TTL.raise(format!(
            "{} keeps every key in one set that never expires. The set takes {} now, and grows by {} a day.",
            library.name,
            format_bytes(key.usage_bytes),
            format_bytes(daily_bytes as u64)
        ));
        return Some(finding.with_fix(NON_EXPIRING_SET_FIX));
    }
    let is_written_without_ttl = |pattern: &PatternEstimate| {
        matches!(
            pattern.evidence,
            TtlEvidence::ShortWrites {
                ttl_seconds: f64::INFINITY,
                ..
            }
        )
    };
    let patterns = (context.estimate.patterns.iter())
        .filter(|pattern| pattern.keys_without_ttl > 0.0 || is_written_without_ttl(pattern));
    let pattern = patterns.max_by(|a, b| a.keys_without_ttl.total_cmp(&b.keys_without_ttl));
    let count = context
        .count_keys_without_ttl()
        .max(pattern.is_some().into());
    if count == 0 {
        let database_count = observation.sum_scans(|scan| scan.keys_without_ttl);
        let is_explained =
            observation.keys.iter().any(|key| !key.has_ttl()) || observation.is_complete();
        return (database_count > 0 && !is_explained).then(|| {
            let keys = format_count(database_count, "key", "keys");
            KEYS_WITHOUT_TTL
                .raise(format!("The database has {keys} with no TTL, too few for the sample to tell whether any match."))
                .with_fix("Run the check with --full.")
                .downgrade_to_warning()
        });
    }
    let label = (pattern.map(|pattern| context.format_pattern(pattern))).or(large_keys
        .next()
        .map(|key| context.masking.format_label(&key.template)));
    let example = label.map_or(", and --full would show their pattern".into(), |label| {
        format!(", such as keys like {label}")
    });
    let mut finding = KEYS_WITHOUT_TTL.raise(format!(
        "{} no TTL{example}. Keys that never expire fill the server in the end.",
        format_count(count, "key has", "keys have")
    ));
    if let Some(pattern) = pattern {
        finding.fix = format!("{} {}", finding.fix, advise_match(context, pattern))
            .trim_end()
            .into();
    }
    Some(finding)
}

/// What a pass rests on, with what it can have missed.
fn describe_evidence(context: CheckContext) -> String {
    let watch = &context.observation.watch;
    let ttls = watch
        .judged_writes()
        .filter(|write| write.status == WriteStatus::Accepted)
        .map(|write| write.ttl_seconds);
    let write_count = ttls.clone().count();
    let mut sentences = Vec::new();
    if let Some(shortest) = ttls.clone().reduce(f64::min) {
        sentences.push(format!(
            "{} in {} {} a TTL of {}{}.",
            format_count(write_count as u64, "write", "writes"),
            format_estimate(watch.duration_seconds.max(1.0)),
            if write_count == 1 { "had" } else { "all had" },
            if ttls.clone().any(|ttl| ttl > shortest) {
                "at least "
            } else {
                ""
            },
            format_ttl(shortest)
        ));
        let missed_percent = (1000.0 * RULE_OF_THREE / write_count as f64).ceil() / 10.0;
        if missed_percent < 100.0 {
            sentences.push(format!(
                "A shorter TTL on under {missed_percent}% of writes could be missed."
            ));
        }
    } else {
        sentences.push(
            watch
                .obstacle
                .map_or("No writes were watched.", describe_obstacle)
                .into(),
        );
    }
    if write_count < CONCLUSIVE_WRITES {
        let fractions = context
            .estimate
            .patterns
            .iter()
            .map(|pattern| match pattern.evidence {
                TtlEvidence::Sufficient { doubt_fraction } => doubt_fraction,
                _ => 0.0,
            });
        let proven_percent = (100.0 * (1.0 - fractions.fold(0.0, f64::max))).floor();
        sentences.push(format!(
            "{proven_percent}% of the recent stored keys in the sample prove a long enough TTL."
        ));
    }
    sentences.extend(
        match (
            context.policy.last_retry_seconds(),
            context.policy.planned_ttl_seconds(),
        ) {
            (Some(seconds), _) => Some(format!(
                "The last retry comes after {}.",
                format_ttl(seconds)
            )),
            (None, planned) => {
                planned.map(|seconds| format!("The plan’s TTL is {}.", format_ttl(seconds)))
            }
        },
    );
    sentences.join(" ")
}
