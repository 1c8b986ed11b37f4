//! Every kind of finding, with its default fix. `--allow` and docs/check.md follow this list.

use crate::finding::Check::{Capacity, Eviction, Persistence, Replication, Ttl};
use crate::finding::Effect::{Fail, Unknown, Warn};
use crate::finding::{Check, Rule};

macro_rules! rules {
    ($($name:ident $id:literal $effect:ident $checks:expr, $fix:literal)+) => {
        $(pub const $name: &Rule = &Rule { id: $id, effect: $effect, checks: &$checks, fix: $fix };)+

        /// Every rule, check by check.
        pub const RULES: &[&Rule] = &[$($name),+];
    };
}

rules! {
    EVICTION_POLICY "eviction-policy" Fail [Eviction],
        "Run CONFIG SET maxmemory-policy noeviction and then CONFIG REWRITE, on every node. Keep any cache on another server."
    KEYS_EVICTED "keys-evicted" Fail [Eviction],
        "Look for payments that were processed twice, turn eviction off, and add memory."
    POLICY_HIDDEN "policy-hidden" Unknown [Eviction],
        "Confirm in the service’s settings that eviction is off, and then pass --allow policy-hidden."

    NO_PERSISTENCE "no-persistence" Fail [Persistence],
        "Run CONFIG SET appendfsync always appendonly yes, wait until INFO shows aof_rewrite_in_progress:0, and run CONFIG REWRITE, on every node. Do not just add appendonly yes to the config file, because the next start would load no keys."
    NO_FSYNC "no-fsync" Fail [Persistence],
        "Run CONFIG SET appendfsync always and then CONFIG REWRITE, on every node."
    SETTINGS_NOT_SAVED "settings-not-saved" Fail [Persistence],
        "Add the settings to the config file or the command that starts the server, and restart the server once its append-only file is written."
    KEYS_FLUSHED "keys-flushed" Fail [Persistence],
        "Until the retries of the flushed keys end, look for payments that are processed twice. Give your application’s user -flushdb -flushall, and keep any cache on another server. If the flush removed no idempotency key, pass --allow keys-flushed."
    PERSISTENCE_HIDDEN "persistence-hidden" Unknown [Persistence],
        "Give this user +config|get. On a service, confirm its persistence settings, and then pass --allow persistence-hidden."
    AOF_STARTING "aof-starting" Unknown [Persistence],
        "Do not restart the server, and check again when INFO shows aof_rewrite_in_progress:0."
    LAZY_FSYNC "lazy-fsync" Warn [Persistence],
        "Run CONFIG SET appendfsync always and then CONFIG REWRITE, on every node."

    REPLICA_DOWN "replica-down" Fail [Replication],
        "Restart the replica, or read its log to see why it cannot sync."
    REPLICA_LAGGING "replica-lagging" Fail [Replication],
        "Look for a stalled process, a slow disk or a slow link on the replica."
    WRITES_BLOCKED "writes-blocked" Fail [Replication],
        "Bring the replicas back. Lowering min-replicas-to-write lets payments through, but a failover can then lose them."
    FAILOVER_IN_PROGRESS "failover-in-progress" Unknown [Replication],
        "Change nothing, and check again in a minute."
    REPLICA_UNREACHED "replica-unreached" Unknown [Replication],
        "Run the check from a machine that reaches the replica, as a user that exists on every node."
    REPLICA_MISSING "replica-missing" Unknown [Replication],
        "Bring the replica back, or check a Sentinel’s address. If the replica was removed on purpose, pass --allow replica-missing."
    FAILOVER_CAN_LOSE "failover-can-lose" Warn [Replication],
        "Call WAIT after each claim, as the article’s handler does. If your library cannot, apply the planner’s failover settings."
    REPLICA "replica" Warn [Replication],
        "Give the primary’s address, or a Sentinel’s."

    TTL_TOO_SHORT "ttl-too-short" Fail [Ttl],
        "Write these keys with a longer TTL."
    KEYS_WITHOUT_TTL "keys-without-ttl" Fail [Ttl],
        "Give a TTL with every write. A second SET removes a key’s TTL unless it has EX or KEEPTTL. Then run the check with --repair-commands FILE, and give that file to redis-cli."
    TTL_NOT_CHECKED "ttl-not-checked" Unknown [Ttl],
        "Name the sender or the waits with --retries, or give --plan."
    NO_RECENT_WRITES "no-recent-writes" Unknown [Ttl],
        "Check again while payments are arriving. If payments are arriving now, their keys expire at once or go elsewhere."
    TTL_IN_DOUBT "ttl-in-doubt" Unknown [Ttl],
        "If the keys are not idempotency keys, select yours with --match. If their TTL is short on purpose, pass --ignore-ttl."
    IDLE_TIME_HIDDEN "idle-time-hidden" Unknown [Ttl],
        "Stored keys need +object|idletime, a policy other than LFU, and a value other than a small number."
    TTL_SUSPECT "ttl-suspect" Warn [Ttl],
        "Check the unit of the TTL in your code: EX and EXPIRE take seconds from now."
    TTL_WAS_SHORT "ttl-was-short" Fail [Ttl],
        "Run the check with --repair-commands FILE, and give that file to redis-cli."

    WILL_FILL "will-fill" Fail [Capacity],
        "Add memory."
    WRITES_REFUSED "writes-refused" Fail [Capacity],
        "Look for payments that were charged but not stored, and add memory."
    NO_MAXMEMORY "no-maxmemory" Fail [Capacity],
        "Set maxmemory."
    MAXMEMORY_OVER_RAM "maxmemory-over-ram" Fail [Capacity],
        "Set maxmemory to at most half of the machine’s memory, which leaves room for a rewrite."
    PLAN_DRIFT "plan-drift" Fail [Capacity],
        "Bring the store back to its plan, or save the plan at the end of this report in its place."
    MAY_FILL "may-fill" Unknown [Capacity],
        "Add memory."
    PEAK_NOT_SEEN "peak-not-seen" Unknown [Capacity],
        "Give --plan a plan with your peak rate, or check again when the server has carried this traffic for a day."
    MEMORY_HIDDEN "memory-hidden" Unknown [Capacity],
        "Give --plan, which supplies a hidden limit, and give this user +memory|usage."
    NEARLY_FULL "nearly-full" Warn [Capacity],
        "Add memory before a busy day."
    UNEXPLAINED_MEMORY "unexplained-memory" Warn [Capacity],
        "Give the idempotency keys a server of their own, and trim any collection that only grows."
    LIMIT_FROM_PLAN "limit-from-plan" Warn [Capacity],
        "Confirm in the service’s console that the store has the plan’s size."
    UNMEASURED_SERVER "unmeasured-server" Warn [Capacity],
        "Allow a few percent more on the memory figures."

    CANNOT_TELL "cannot-tell" Unknown [Ttl, Capacity],
        "Check again when there are 100 or more."
    UNSUPPORTED_LAYOUT "unsupported-layout" Unknown [Ttl, Capacity],
        "Confirm the expiry in your code and the memory in your monitoring, or store each request under a key of its own."
    NOT_SEEN "not-seen" Unknown [Ttl, Capacity],
        "Use the read-only user from the documentation."
    SCAN_BUDGET "scan-budget" Warn [Ttl, Capacity],
        "Run the check with --full."
    PRIMARY_UNREACHED "primary-unreached" Unknown Check::ALL,
        "Bring the primary back, or run the check from a machine that reaches it."
}
