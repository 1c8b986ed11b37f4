//! The limits on one primary's throughput. docs/sizing.md has the measurements behind them.

use super::{EffectiveDeployment, Provision, Traffic};
use idempotency_calculator::units::{MB, SECOND_MS};

/// The limit on requests with a new key.
pub const MAX_REQUESTS_PER_SECOND: u64 = 5000;
/// The limit on written bytes.
pub const MAX_WRITE_BYTES_PER_SECOND: u64 = 30 * MB;

/// The requests that each primary gets in the busiest second.
pub fn count_requests_per_primary(traffic: &Traffic, deployment: &EffectiveDeployment) -> u64 {
    let requests = traffic.highest_rate().keys_in(SECOND_MS);
    requests.div_ceil(deployment.primaries())
}

/// Whether each primary is within both limits.
pub fn is_within_limits(
    traffic: &Traffic,
    deployment: &EffectiveDeployment,
    provision: &Provision,
) -> bool {
    (deployment.host.catalog()).is_some_and(|catalog| catalog.shards_automatically)
        || count_requests_per_primary(traffic, deployment) <= MAX_REQUESTS_PER_SECOND
            && provision.writes <= MAX_WRITE_BYTES_PER_SECOND.into()
}
