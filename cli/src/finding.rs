//! The five checks, and the findings that decide them.

use serde::Serialize;

/// One of the checks that a safe store passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Eviction,
    Persistence,
    Replication,
    Ttl,
    Capacity,
}

impl Check {
    /// In the order of a report.
    pub const ALL: [Self; 5] = [
        Self::Eviction,
        Self::Persistence,
        Self::Replication,
        Self::Ttl,
        Self::Capacity,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Eviction => "Eviction",
            Self::Persistence => "Persistence",
            Self::Replication => "Replication",
            Self::Ttl => "TTL",
            Self::Capacity => "Capacity",
        }
    }
}

/// What a finding does to its checks, the most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Fail,
    /// The check cannot pass.
    Unknown,
    /// The check can pass, except with `--strict`.
    Warn,
}

/// A kind of finding.
#[derive(Debug, PartialEq)]
pub struct Rule {
    /// The name for programs and for `--allow`.
    pub id: &'static str,
    /// The effect, unless a finding overrides it.
    pub effect: Effect,
    /// The checks that it affects.
    pub checks: &'static [Check],
    /// The fix, unless a finding overrides it.
    pub(crate) fix: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub effect: Effect,
    /// What was observed, and its consequence.
    pub message: String,
    pub fix: String,
    /// A shell command with which `fix` ends.
    pub command: Option<String>,
    /// What a failure can still lose, for the verdict's line.
    pub data_loss: Option<&'static str>,
}

impl Rule {
    pub(crate) fn raise(&'static self, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            effect: self.effect,
            message: message.into(),
            fix: self.fix.into(),
            command: None,
            data_loss: None,
        }
    }
}

impl Finding {
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    pub fn with_data_loss(self, data_loss: &'static str) -> Self {
        Self {
            data_loss: Some(data_loss),
            ..self
        }
    }

    pub fn downgrade_to_warning(self) -> Self {
        Self {
            effect: Effect::Warn,
            ..self
        }
    }
}

/// The result of one check.
pub struct Assessment {
    /// Why the check passes, if no finding prevents that.
    pub evidence: String,
    pub findings: Vec<Finding>,
}
