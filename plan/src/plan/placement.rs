//! The node type and the shard count that hold a plan.

use super::fit::find_largest;
use super::{EffectiveDeployment, Plan, Provision, Shards, throughput};
use crate::hosts::{MAX_DURABLE_WRITE_BYTES_PER_SECOND, NodeType, Recommendation};
use idempotency_calculator::units::GB;

/// Beyond this `maxmemory`, a self-hosted server needs a rare machine, and minutes to restart.
pub(crate) const MAX_SELF_HOSTED_BYTES: u64 = 256 * GB;

impl Plan {
    /// The smallest node type that holds the plan; `None` if none does, or the host sells none.
    pub fn node(&self) -> Option<NodeType> {
        find_smallest_node(&self.effective_deployment(), &self.provision())
    }

    /// The node of a managed service that the reader already has.
    pub(crate) fn existing_node(&self) -> Option<NodeType> {
        self.deployment.host.catalog()?;
        self.budget?.to_node(self.deployment.host)
    }

    /// The `maxmemory` of the server that the reader already has.
    pub(crate) fn existing_maxmemory(&self) -> Option<u64> {
        Some(self.budget?.maxmemory(self.deployment.host))
    }

    /// Each node's `maxmemory` after the setup steps; `None` if no node holds the plan.
    pub fn memory_limit(&self) -> Option<u128> {
        let node = match self.deployment.host.service {
            Some(_) => self.existing_node().or_else(|| self.node())?,
            None => {
                let existing_bytes = self.existing_maxmemory().unwrap_or(0);
                return Some(self.provision().maxmemory().max(existing_bytes.into()));
            }
        };
        Some(node.usable_bytes().into())
    }

    /// Whether the service keeps every acknowledged write, on the reader's own node if there is one.
    pub(crate) fn is_durable(&self) -> bool {
        let is_burstable =
            |node: NodeType| node.recommendation == Recommendation::WithoutDurability;
        self.effective_deployment().is_durable() && !self.existing_node().is_some_and(is_burstable)
    }

    /// Whether each primary is within the limits on throughput.
    pub(crate) fn is_within_throughput_limits(&self) -> bool {
        throughput::is_within_limits(
            &self.traffic,
            &self.effective_deployment(),
            &self.provision(),
        )
    }

    /// The fewest shards that meet every limit at once, so that a report offers only one count.
    /// The shards have the size of the reader's own node, where that is possible.
    pub fn recommend_shards(&self) -> Option<Shards> {
        self.find_shards_of_existing_size().or_else(|| {
            self.find_fewest_shards(|deployment, provision| match deployment.host.service {
                Some(_) => find_smallest_node(deployment, provision).is_some(),
                None => provision.maxmemory() <= MAX_SELF_HOSTED_BYTES.into(),
            })
        })
    }

    /// The fewest shards that each fit the size of the reader's own node.
    pub(crate) fn find_shards_of_existing_size(&self) -> Option<Shards> {
        let limit_bytes = self.existing_maxmemory()?;
        if (self.existing_node())
            .is_some_and(|node| node.recommendation == Recommendation::WithoutCluster)
        {
            return None;
        }
        self.find_fewest_shards(|deployment, provision| {
            provision.maxmemory() <= limit_bytes.into()
                && (deployment.host.service.is_none()
                    || find_smallest_node(deployment, provision).is_some())
        })
    }

    /// The fewest shards that can fail over, are within the limits on throughput, and pass `fits`.
    fn find_fewest_shards(
        &self,
        fits: impl Fn(&EffectiveDeployment, &Provision) -> bool,
    ) -> Option<Shards> {
        let (footprint, deployment) = (self.footprint(), self.effective_deployment());
        let max_count = match deployment.host.service {
            Some(_) => {
                deployment.host.catalog()?.max_cluster_nodes? / (1 + deployment.replicas.get())
            }
            None => Shards::MAX.get(),
        };
        let largest_failing_count = find_largest(max_count, |count| {
            let deployment = EffectiveDeployment {
                shards: Shards::new(count),
                ..deployment
            };
            let provision = Provision::new(&self.traffic, &footprint, &deployment);
            count < Shards::MIN_FOR_FAILOVER
                || !throughput::is_within_limits(&self.traffic, &deployment, &provision)
                || !fits(&deployment, &provision)
        });
        Shards::new(largest_failing_count + 1).filter(|_| largest_failing_count < max_count)
    }
}

fn find_smallest_node(deployment: &EffectiveDeployment, provision: &Provision) -> Option<NodeType> {
    let catalog = deployment.host.catalog()?;
    let maxmemory = provision.maxmemory().try_into().ok()?;
    if deployment.exceeded_node_limit().is_some()
        || deployment.is_durable() && provision.writes > MAX_DURABLE_WRITE_BYTES_PER_SECOND.into()
    {
        return None;
    }
    catalog.list_nodes_from(maxmemory).find(|node| {
        deployment.is_suitable(node)
            && node.usable_bytes() >= maxmemory
            && node.connections >= deployment.connections.get()
    })
}
