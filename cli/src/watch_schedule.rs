//! Decides how long the writes are watched.

use crate::estimate::{CONCLUSIVE_WRITES, Estimate, MIN_SAMPLED_KEYS, TtlEvidence};
use crate::live::{MAX_WATCHED_KEYS, ServerError, Watcher};
use crate::observation::{Observation, WriteStatus};
use crate::policy::MAX_CLAIM_TTL_SECONDS;
use crate::progress::Progress;
use std::time::{Duration, Instant};

const DEFAULT_WATCH: Duration = Duration::from_secs(5);
const MAX_DEFAULT_WATCH: Duration = Duration::from_secs(30);
/// This many keys end the default watch early.
const MAX_DEFAULT_WATCH_KEYS: usize = 1000;

pub struct WatchSchedule {
    /// `--watch`.
    fixed_duration: Option<Duration>,
    /// The index of each pattern that the stored keys leave in doubt.
    doubted_patterns: Vec<usize>,
    /// Whether the stored keys do not show that writes are arriving.
    needs_any_write: bool,
    /// Whether the stored keys already fail in a way that no claim explains.
    has_failed: bool,
}

impl WatchSchedule {
    pub fn new(
        observation: &Observation,
        estimate: &Estimate,
        fixed_duration: Option<Duration>,
    ) -> Self {
        let has_failed = estimate
            .patterns
            .iter()
            .any(|pattern| match pattern.evidence {
                TtlEvidence::ShortKeys { ttl_seconds, .. } => ttl_seconds > MAX_CLAIM_TTL_SECONDS,
                evidence => evidence.is_failure() || pattern.keys_without_ttl > 0.0,
            });
        let doubted = estimate
            .patterns
            .iter()
            .filter(|pattern| pattern.evidence.is_inconclusive());
        Self {
            fixed_duration,
            doubted_patterns: doubted.map(|pattern| pattern.index).collect(),
            needs_any_write: observation.count_sampled_keys() >= MIN_SAMPLED_KEYS
                && !estimate.are_keys_arriving(),
            has_failed,
        }
    }

    fn is_in_doubt(&self, watcher: &Watcher) -> bool {
        let accepted = watcher
            .keys()
            .filter(|key| key.is_write && key.status == WriteStatus::Accepted);
        let is_settled = |&index: &usize| {
            let own_keys = watcher.keys().filter(|key| key.pattern_index == index);
            accepted.clone().filter(|key| key.pattern_index == index).count() >= CONCLUSIVE_WRITES
                // A pattern of locks has no accepted write.
                || own_keys.clone().any(|key| key.status == WriteStatus::Deleted)
                    && own_keys.clone().all(|key| key.status != WriteStatus::Accepted)
        };
        self.needs_any_write && accepted.clone().next().is_none()
            || !self.doubted_patterns.iter().all(is_settled)
    }

    /// Polls `watcher` until the end. Returns the seconds for which it accepted new keys.
    pub fn run(
        &self,
        watcher: &mut Watcher,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<f64, ServerError> {
        let has_failed = |watcher: &Watcher| {
            self.has_failed
                || watcher
                    .keys()
                    .any(|key| key.is_write && key.status == WriteStatus::Rejected)
        };
        let start = Instant::now();
        while watcher.is_tracking() {
            watcher.poll(true)?;
            let (elapsed, key_count) = (
                start.elapsed(),
                watcher.keys().filter(|key| key.is_write).count(),
            );
            on_progress(Progress::Watching {
                elapsed,
                write_count: key_count as u64,
            });
            let is_over = match self.fixed_duration {
                Some(duration) => elapsed >= duration || watcher.keys().len() >= MAX_WATCHED_KEYS,
                None if key_count >= MAX_DEFAULT_WATCH_KEYS || elapsed >= MAX_DEFAULT_WATCH => true,
                None => {
                    elapsed >= DEFAULT_WATCH && (has_failed(watcher) || !self.is_in_doubt(watcher))
                }
            };
            if is_over {
                break;
            }
        }
        let duration_seconds = start.elapsed().as_secs_f64();
        while let pending_count @ 1.. = watcher
            .keys()
            .filter(|key| key.status == WriteStatus::Pending)
            .count() as u64
            && !has_failed(watcher)
        {
            on_progress(Progress::WaitingForClaims { pending_count });
            watcher.poll(false)?;
        }
        Ok(duration_seconds)
    }
}
