//! A plan is data: its traffic, its record and its deployment. Every figure is computed from those.
//!
//! ```
//! use idempotency_plan::plan::Plan;
//!
//! let plan: Plan = "?v=2&rate=400/s&peak-rate=2500/s&peak-hours=4&hours=90".parse()?;
//! assert_eq!(plan.traffic.live_keys(), 250_560_000);
//! assert!(plan.provision().maxmemory() > plan.provision().used);
//! # Ok::<(), idempotency_plan::plan::ParameterError>(())
//! ```

mod budget;
mod curve;
mod deployment;
mod error;
mod expiry;
mod fit;
mod form;
mod json;
mod link;
mod migration;
mod parameters;
mod placement;
mod provision;
mod rate;
mod record;
pub(crate) mod throughput;
mod traffic;
mod ttl;

pub use budget::Budget;
pub use curve::Curve;
pub use deployment::{Connections, Deployment, EffectiveDeployment, Headroom, Replicas, Shards};
pub use error::{ParameterError, ValueError};
pub use expiry::{DEFAULT_EFFORT, HIGHEST_EFFORT, estimate_expired_keys};
pub use form::Form;
pub use link::find_unknown_names;
pub use parameters::{Control, Declaration, Parameter, Topic};
pub(crate) use placement::MAX_SELF_HOSTED_BYTES;
pub use provision::Provision;
pub use rate::RequestRate;
pub use record::{Footprint, LibraryChoice, Record, RequestBytes, RequestSize, is_key};
pub use traffic::{PeakLength, Traffic};
pub use ttl::Ttl;

use crate::retries::{AttemptTimeout, Retries};
use idempotency_calculator::formula::Estimate;
use serde::{Deserialize, Serialize};

/// Everything that the planner asks. It serialises as a map of its [`Parameter`]s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "json::TextsByName", try_from = "json::TextsByName")]
pub struct Plan {
    /// How many requests come, and how long each key is kept.
    pub traffic: Traffic,
    /// What each request stores.
    pub record: Record,
    /// What runs it, and where.
    pub deployment: Deployment,
    /// The schedule that the TTL must outlast, with each attempt's timeout counted in.
    pub retries: Option<Retries>,
    /// That timeout, which is kept here while there is no schedule.
    pub attempt_timeout: AttemptTimeout,
    /// The memory that the reader already has.
    pub budget: Option<Budget>,
}

impl Plan {
    /// The deployment that the host really provides, which every figure is for.
    pub fn effective_deployment(&self) -> EffectiveDeployment {
        self.deployment.into()
    }

    /// The memory that the plan needs.
    pub fn provision(&self) -> Provision {
        Provision::new(
            &self.traffic,
            &self.footprint(),
            &self.effective_deployment(),
        )
    }

    /// What one request stores.
    pub fn footprint(&self) -> Footprint {
        self.record.footprint(self.effective_deployment().server)
    }

    /// The same record and servers, with other traffic.
    pub(crate) fn with_traffic(&self, traffic: Traffic) -> Self {
        Self {
            traffic,
            record: self.record,
            deployment: self.deployment,
            ..Self::default()
        }
    }

    /// Gives the plan a schedule, and counts its attempts at `timeout`.
    fn set_retries(&mut self, retries: Option<Retries>, timeout: AttemptTimeout) {
        self.retries = retries.map(|retries| retries.with_timeout(timeout));
        self.attempt_timeout = timeout;
    }
}

impl From<Estimate> for Plan {
    fn from(estimate: Estimate) -> Self {
        Self {
            traffic: estimate.into(),
            ..Self::default()
        }
    }
}
