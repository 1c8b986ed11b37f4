//! The status of each check, with the findings that the user allows set aside.

use super::metrics::Metrics;
use crate::finding::{Check, Effect, Finding, Rule};
use crate::repair::RepairSummary;
use crate::rules::{CheckContext, run_checks};
use crate::suggestion::Suggestion;
use idempotency_plan::plan::Plan;
use serde::Serialize;

/// The answer of a command, which is also its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every check passes.
    Safe = 0,
    /// A check fails.
    Unsafe = 1,
    /// No check fails, but one is not settled.
    Unknown = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Unknown,
    /// Only findings that `--allow` names keep the check from passing.
    Allowed,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckResult {
    pub id: Check,
    pub status: Status,
    pub evidence: String,
    #[serde(skip)]
    pub fails_only_if_strict: bool,
}

/// Everything that a check concludes.
pub struct CheckReport {
    pub(super) checks: Vec<CheckResult>,
    /// The most severe first, each with whether `--allow` names it.
    pub(super) findings: Vec<(Finding, bool)>,
    pub(super) metrics: Metrics,
    pub(super) suggestion: Suggestion,
    pub(super) repair: Option<RepairSummary>,
}

impl CheckReport {
    pub(crate) fn new(
        context: CheckContext,
        base_plan: &Plan,
        allowed_rules: &[&'static Rule],
        is_strict: bool,
        repair: Option<RepairSummary>,
    ) -> Self {
        let suggestion = Suggestion::new(
            context.observation,
            context.estimate,
            context.policy,
            base_plan,
        );
        let (evidence, findings) = run_checks(context, &suggestion);
        let mut findings: Vec<_> = (findings.into_iter())
            .map(|finding| {
                let is_allowed = allowed_rules.contains(&finding.rule);
                (finding, is_allowed)
            })
            .collect();
        findings.sort_by_key(|(finding, is_allowed)| (*is_allowed, finding.effect));

        let decide_check = |(id, evidence): (Check, String)| {
            let deciding = findings.iter().find(|(finding, _)| {
                finding.rule.checks.contains(&id) && (finding.effect != Effect::Warn || is_strict)
            });
            CheckResult {
                id,
                status: match deciding {
                    None => Status::Pass,
                    Some((_, true)) => Status::Allowed,
                    Some((finding, _)) if finding.effect == Effect::Unknown => Status::Unknown,
                    Some(_) => Status::Fail,
                },
                evidence: deciding.map_or(evidence, |(finding, _)| finding.message.clone()),
                fails_only_if_strict: deciding.is_some_and(|(finding, is_allowed)| {
                    finding.effect == Effect::Warn && !is_allowed
                }),
            }
        };
        let checks = Check::ALL
            .into_iter()
            .zip(evidence)
            .map(decide_check)
            .collect();
        Self {
            checks,
            findings,
            metrics: Metrics::new(context, &suggestion),
            suggestion,
            repair,
        }
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        let has_status = |status| self.checks.iter().any(|check| check.status == status);
        if has_status(Status::Fail) {
            Verdict::Unsafe
        } else if has_status(Status::Unknown) {
            Verdict::Unknown
        } else {
            Verdict::Safe
        }
    }

    /// The user's plan raised to the observed traffic, or a plan of that traffic.
    pub fn suggested_plan(&self) -> &Plan {
        &self.suggestion.plan
    }
}
