//! Reads the TTL of each written key, and polls short-lived keys until they are extended or deleted.

use super::error::Result;
use super::key_metadata::parse_remaining_seconds;
use super::primary::Primary;
use super::tracking::Notifications;
use crate::observation::{SampledKey, WatchedKey, WriteStatus};
use crate::pattern::PatternTable;
use crate::policy::{
    CLAIM_TIMEOUT_SECONDS, MAX_CLAIM_TTL_SECONDS, TTL_TOLERANCE_SECONDS, TtlPolicy, is_same_ttl,
    round_ttl,
};
use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

/// The watch accepts no more keys than this, which bounds its memory.
pub const MAX_WATCHED_KEYS: usize = 100_000;
/// The time that a key with a long but insufficient TTL is given to be extended.
const EXTENSION_TIMEOUT_SECONDS: f64 = 3.0;
const BATCH_INTERVAL: Duration = Duration::from_millis(20);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// A primary's index and a key's name.
type KeyId = (usize, Vec<u8>);

/// Times are in seconds from the start of the check.
struct Entry {
    key: WatchedKey,
    expires_at_seconds: f64,
    read_at_seconds: f64,
    /// When a pending key is rejected.
    deadline_seconds: f64,
}

pub struct Watcher<'a> {
    primaries: &'a mut [Primary],
    patterns: &'a mut PatternTable,
    notifications: Option<Notifications>,
    policy: TtlPolicy<'a>,
    start: Instant,
    entries: HashMap<KeyId, Entry>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(
        primaries: &'a mut [Primary],
        patterns: &'a mut PatternTable,
        notifications: Option<Notifications>,
        policy: TtlPolicy<'a>,
        start: Instant,
    ) -> Self {
        Self {
            primaries,
            patterns,
            notifications,
            policy,
            start,
            entries: HashMap::new(),
        }
    }

    pub fn is_tracking(&self) -> bool {
        self.notifications.is_some()
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &WatchedKey> + Clone {
        self.entries.values().map(|entry| &entry.key)
    }

    /// Adds a stored key that can be a claim.
    pub(super) fn add_stored_key(&mut self, name: &[u8], key: &SampledKey) {
        let idle_seconds = key.idle_seconds.unwrap_or(0.0);
        let entry = Entry {
            key: WatchedKey {
                pattern_index: key.pattern_index,
                ttl_seconds: round_ttl(key.min_lifetime_seconds()),
                status: WriteStatus::Pending,
                claim_ttl_seconds: None,
                is_write: false,
            },
            expires_at_seconds: key.read_at_seconds + key.remaining_seconds,
            read_at_seconds: key.read_at_seconds,
            deadline_seconds: key.read_at_seconds + CLAIM_TIMEOUT_SECONDS - idle_seconds,
        };
        self.entries.insert((key.shard_index, name.into()), entry);
    }

    /// Reads notified keys for one poll interval, and then polls the pending keys.
    pub fn poll(&mut self, accepts_new_keys: bool) -> Result<()> {
        let end = Instant::now() + POLL_INTERVAL;
        while Instant::now() < end {
            thread::sleep(BATCH_INTERVAL);
            let notified = self
                .notifications
                .iter()
                .flat_map(|source| source.names.try_iter());
            let has_room = accepts_new_keys && self.entries.len() < MAX_WATCHED_KEYS;
            let ids = notified
                .take(MAX_WATCHED_KEYS / 10)
                .filter(|id| has_room || self.entries.contains_key(id));
            self.read_keys(ids.collect())?;
        }
        let pending = self
            .entries
            .iter()
            .filter(|(_, entry)| entry.key.status == WriteStatus::Pending);
        self.read_keys(pending.map(|(id, _)| id.clone()).collect())
    }

    fn read_keys(&mut self, mut ids: HashSet<KeyId>) -> Result<()> {
        for shard_index in 0..self.primaries.len() {
            let shard_ids: Vec<_> = ids.extract_if(|id| id.0 == shard_index).collect();
            let batch = shard_ids.iter().map(|(_, name)| ("PTTL", name)).collect();
            let replies = self.primaries[shard_index]
                .connection
                .execute_batch(&batch)?;
            let now_seconds = self.start.elapsed().as_secs_f64();
            for (id, reply) in shard_ids.into_iter().zip(replies) {
                match (self.entries.get_mut(&id), parse_remaining_seconds(reply)) {
                    (Some(entry), Some(remaining)) => {
                        entry.update(remaining, now_seconds, self.policy)
                    }
                    (Some(entry), None) => entry.mark_missing(now_seconds),
                    (None, Some(remaining)) => {
                        let pattern_index = self.patterns.classify(&id.1, true);
                        self.entries.insert(
                            id,
                            Entry::new(pattern_index, remaining, now_seconds, self.policy),
                        );
                    }
                    // An expiry notifies too, and so does a write to another database.
                    (None, None) => {}
                }
            }
        }
        Ok(())
    }
}

impl Entry {
    fn new(
        pattern_index: usize,
        remaining_seconds: f64,
        now_seconds: f64,
        policy: TtlPolicy,
    ) -> Self {
        let ttl_seconds = round_ttl(remaining_seconds.ceil());
        let status = match ttl_seconds {
            ttl if policy.ignores(ttl) => WriteStatus::Ignored,
            ttl if policy.accepts(ttl) => WriteStatus::Accepted,
            _ => WriteStatus::Pending,
        };
        let may_be_claim = ttl_seconds <= MAX_CLAIM_TTL_SECONDS || ttl_seconds.is_infinite();
        let timeout_seconds = if may_be_claim {
            CLAIM_TIMEOUT_SECONDS
        } else {
            EXTENSION_TIMEOUT_SECONDS
        };
        Self {
            key: WatchedKey {
                pattern_index,
                ttl_seconds,
                status,
                claim_ttl_seconds: None,
                is_write: true,
            },
            expires_at_seconds: now_seconds + remaining_seconds,
            read_at_seconds: now_seconds,
            deadline_seconds: now_seconds + timeout_seconds,
        }
    }

    fn is_short(&self) -> bool {
        matches!(
            self.key.status,
            WriteStatus::Pending | WriteStatus::Rejected
        )
    }

    fn update(&mut self, remaining_seconds: f64, now_seconds: f64, policy: TtlPolicy) {
        if !is_same_ttl(self.expires_at_seconds, now_seconds + remaining_seconds) {
            let mut rewritten = Self::new(
                self.key.pattern_index,
                remaining_seconds,
                now_seconds,
                policy,
            );
            rewritten.key.claim_ttl_seconds = self.key.claim_ttl_seconds;
            if self.is_short() && !rewritten.is_short() {
                rewritten.key.claim_ttl_seconds = Some(self.key.ttl_seconds);
            } else if self.is_short() {
                // A key that is renewed again and again must not prolong the watch.
                rewritten.deadline_seconds = rewritten.deadline_seconds.min(self.deadline_seconds);
            }
            *self = rewritten;
        }
        self.read_at_seconds = now_seconds;
        if self.is_short() && now_seconds >= self.deadline_seconds {
            self.key.status = WriteStatus::Rejected;
        }
    }

    fn mark_missing(&mut self, now_seconds: f64) {
        if !self.is_short() {
            return;
        }
        if now_seconds + POLL_INTERVAL.as_secs_f64() < self.expires_at_seconds {
            self.key.claim_ttl_seconds = Some(self.key.ttl_seconds);
            self.key.status = WriteStatus::Deleted;
        } else if self.key.status == WriteStatus::Pending {
            // After a gap in the polling, the key can have been deleted at any time.
            let has_expired =
                self.expires_at_seconds - self.read_at_seconds <= TTL_TOLERANCE_SECONDS;
            self.key.status = if has_expired {
                WriteStatus::Rejected
            } else {
                WriteStatus::Deleted
            };
        }
    }
}
