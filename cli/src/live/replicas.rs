//! Reads the replicas of one primary, and the state of their links.

use super::connection::{Connection, Connector};
use super::discovery::run_concurrently;
use super::error::Result;
use super::info::Info;
use super::node_state::read_node;
use super::primary::Primary;
use crate::observation::{Node, ReplicaLink, UnreachableNode};
use redis::ConnectionAddr;
use std::thread;
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Replication {
    /// The primary's state at the end of the reading.
    pub primary: Node,
    pub replicas: Vec<Node>,
    pub links: Vec<ReplicaLink>,
    pub unreachable_nodes: Vec<UnreachableNode>,
    pub is_failover_in_progress: bool,
}

/// The replicas that a primary's `info` lists.
fn list_attached(connector: &Connector, info: &Info) -> Vec<(ConnectionAddr, ReplicaLink)> {
    let parse_replica = |index: u32| {
        let field = format!("slave{index}");
        let host: String = info.get_attribute(&field, "ip")?;
        let endpoint = connector.build_endpoint(&host, info.get_attribute(&field, "port")?);
        let state: Option<String> = info.get_attribute(&field, "state");
        let link = ReplicaLink {
            address: endpoint.to_string(),
            is_up: state.is_none_or(|state| state == "online"),
            lag_seconds: info.get_attribute(&field, "lag").unwrap_or(0),
        };
        Some((endpoint, link))
    };
    info.list_indices("slave")
        .filter_map(parse_replica)
        .collect()
}

/// Outside a cluster, a managed service's replicas have private addresses and are not read.
pub fn read_replication(
    connector: &Connector,
    primary: &mut Primary,
    is_service: bool,
) -> Result<Replication> {
    let info = primary.connection.read_info()?;
    let mut endpoints = primary.membership.healthy_replicas.clone();
    let attached = list_attached(connector, &info);
    // A list can name a host differently, so `INFO` is used only if it has more replicas.
    if !is_service && attached.len() > endpoints.len() {
        for (endpoint, _) in attached {
            if !endpoints.contains(&endpoint) {
                endpoints.push(endpoint);
            }
        }
    }
    let offset = info.get_number("master_repl_offset").unwrap_or(0);
    let results = run_concurrently(endpoints, |endpoint| -> Result<_> {
        let (mut connection, mut info) = connector.connect(&endpoint)?;
        let faulty_link = wait_for_offset(&mut connection, &mut info, offset)?;
        let is_promoted = info.primary_address().is_none();
        Ok((
            read_node(&mut connection, &info, is_service)?,
            faulty_link,
            is_promoted,
        ))
    });

    // A frozen replica has fallen further behind during the wait.
    let final_info = primary.connection.read_info()?;
    let links = list_attached(connector, &final_info)
        .into_iter()
        .map(|(_, link)| link);
    let mut replication = Replication {
        primary: read_node(&mut primary.connection, &final_info, is_service)?,
        links: links.collect(),
        is_failover_in_progress: primary.membership.is_failover_in_progress
            || final_info.primary_address() != primary.info.primary_address()
            || final_info
                .get_text("master_failover_state")
                .is_some_and(|state| state != "no-failover"),
        ..Replication::default()
    };
    for result in results {
        match result {
            Ok((node, faulty_link, is_promoted)) => {
                replication.replicas.push(node);
                replication.is_failover_in_progress |= is_promoted;
                faulty_link
                    .into_iter()
                    .for_each(|link| replication.update_link(link));
            }
            Err(error) => replication.unreachable_nodes.push(error.into_node(false)),
        }
    }
    let detached: Vec<_> = (list_attached(connector, &primary.info).into_iter())
        .filter(|(_, initial)| {
            replication
                .links
                .iter()
                .all(|link| link.address != initial.address)
        })
        .map(|(endpoint, _)| endpoint)
        .collect();
    for endpoint in detached.iter().chain(&primary.membership.failed_replicas) {
        replication.update_link(ReplicaLink {
            address: endpoint.to_string(),
            is_up: false,
            lag_seconds: 0,
        });
    }
    Ok(replication)
}

impl Replication {
    fn update_link(&mut self, faulty: ReplicaLink) {
        match self
            .links
            .iter_mut()
            .find(|link| link.address == faulty.address)
        {
            Some(link) => {
                link.is_up = faulty.is_up;
                link.lag_seconds = link.lag_seconds.max(faulty.lag_seconds);
            }
            None => self.links.push(faulty),
        }
    }
}

/// Polls a replica until it reaches `offset`. Returns its link if it is down or lagging.
fn wait_for_offset(
    connection: &mut Connection,
    info: &mut Info,
    offset: u64,
) -> Result<Option<ReplicaLink>> {
    let start = Instant::now();
    loop {
        let is_up = info.get_text("master_link_status") == Some("up");
        if is_up
            && info
                .get_number("slave_repl_offset")
                .is_none_or(|reached| reached >= offset)
        {
            return Ok(None);
        }
        let lag_seconds = start.elapsed().as_secs();
        if !is_up || lag_seconds >= ReplicaLink::MIN_LAG_SECONDS {
            return Ok(Some(ReplicaLink {
                address: connection.address(),
                is_up,
                lag_seconds,
            }));
        }
        thread::sleep(POLL_INTERVAL);
        *info = connection.read_info()?;
    }
}
