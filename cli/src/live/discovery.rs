//! Finds every primary of a deployment from any one address.

use super::connection::{Connection, Connector};
use super::error::{Cause, Result};
use super::info::Info;
use crate::escape::escape_controls;
use crate::observation::UnreachableNode;
use idempotency_calculator::sizing::SLOTS;
use redis::{ConnectionAddr, FromRedisValue, Value};
use std::collections::{BTreeMap, HashMap};
use std::thread;

/// The longest chain of replicas that is followed to its primary.
const MAX_REPLICA_CHAIN: usize = 5;

type Fields = HashMap<String, String>;

/// What a cluster or a Sentinel lists for one primary.
#[derive(Default)]
pub struct Membership {
    pub healthy_replicas: Vec<ConnectionAddr>,
    pub failed_replicas: Vec<ConnectionAddr>,
    /// Empty outside a cluster.
    pub slots: Vec<u64>,
    pub is_failover_in_progress: bool,
}

pub struct Topology {
    pub primaries: Vec<(Connection, Info, Membership)>,
    pub unreachable_nodes: Vec<UnreachableNode>,
}

/// Runs `task` on every item in its own thread, so that frozen nodes share one timeout.
pub fn run_concurrently<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    task: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    thread::scope(|scope| {
        let threads: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(|| task(item)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("no task panics"))
            .collect()
    })
}

/// Connects to each primary of the deployment that `seed` is part of.
pub fn discover_topology(
    connector: &Connector,
    (mut seed, info): (Connection, Info),
    master_name: Option<&str>,
) -> Result<Topology> {
    let members = if info.is_sentinel() {
        vec![query_sentinel(connector, &mut seed, master_name)?]
    } else if master_name.is_some() {
        return Err(seed.build_error(Cause::NotSentinel));
    } else if info.get_number("cluster_enabled") == Some(1) {
        query_cluster(connector, &mut seed)?
    } else {
        return Ok(follow_replica_chain(connector, seed, info));
    };
    let results = run_concurrently(members, |(endpoint, mut membership)| -> Result<_> {
        let (connection, info) = connector.connect(&endpoint)?;
        // The list still names the old primary until a failover ends.
        membership.is_failover_in_progress |= info.primary_address().is_some();
        Ok((connection, info, membership))
    });
    let (mut primaries, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(primary) => primaries.push(primary),
            Err(error) => errors.push(error),
        }
    }
    if primaries.is_empty() {
        return Err(errors.swap_remove(0));
    }
    let unreachable_nodes = errors
        .into_iter()
        .map(|error| error.into_node(true))
        .collect();
    Ok(Topology {
        primaries,
        unreachable_nodes,
    })
}

/// Stops at the primary, or at the last reachable replica on the way to it.
fn follow_replica_chain(
    connector: &Connector,
    mut connection: Connection,
    mut info: Info,
) -> Topology {
    let mut unreachable_nodes = Vec::new();
    for _ in 0..MAX_REPLICA_CHAIN {
        let Some((host, port)) = info.primary_address() else {
            break;
        };
        match connector.connect(&connector.build_endpoint(host, port)) {
            Ok(primary) => (connection, info) = primary,
            Err(error) => {
                unreachable_nodes.push(error.into_node(true));
                break;
            }
        }
    }
    Topology {
        primaries: vec![(connection, info, Membership::default())],
        unreachable_nodes,
    }
}

fn get_field<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

fn query_sentinel(
    connector: &Connector,
    sentinel: &mut Connection,
    master_name: Option<&str>,
) -> Result<(ConnectionAddr, Membership)> {
    let to_endpoint = |fields: &Fields| {
        let port = get_field(fields, "port").parse().unwrap_or(0);
        connector.build_endpoint(get_field(fields, "ip"), port)
    };
    let monitored: Vec<Fields> = sentinel.execute(("SENTINEL", "MASTERS"))?;
    let candidates: Vec<_> = (monitored.iter())
        .filter(|fields| master_name.is_none_or(|name| name == get_field(fields, "name")))
        .collect();
    let [primary] = candidates[..] else {
        let names = monitored
            .iter()
            .map(|fields| escape_controls(get_field(fields, "name")));
        return Err(sentinel.build_error(match monitored.len() {
            0 => Cause::NoMonitoredPrimary,
            _ => Cause::AmbiguousPrimary(names.collect()),
        }));
    };
    let replicas: Vec<Fields> =
        sentinel.execute(("SENTINEL", "REPLICAS", get_field(primary, "name")))?;
    let (failed, healthy): (Vec<_>, Vec<_>) = replicas
        .iter()
        .partition(|fields| get_field(fields, "flags").contains("s_down"));
    let membership = Membership {
        healthy_replicas: healthy.into_iter().map(to_endpoint).collect(),
        failed_replicas: failed.into_iter().map(to_endpoint).collect(),
        slots: Vec::new(),
        is_failover_in_progress: get_field(primary, "flags").contains("failover_in_progress"),
    };
    Ok((to_endpoint(primary), membership))
}

/// Parses one node of `CLUSTER SLOTS` into its endpoint and its id.
fn parse_cluster_node(connector: &Connector, node: &Value) -> Option<(ConnectionAddr, String)> {
    let fields = node.as_sequence()?;
    let get_text = |index: usize| String::from_redis_value_ref(fields.get(index)?).ok();
    let metadata = fields
        .get(3)
        .and_then(|value| Fields::from_redis_value_ref(value).ok());
    // A certificate usually names the announced hostname, and not the IP address.
    let hostname = (metadata.and_then(|mut metadata| metadata.remove("hostname")))
        .filter(|hostname| connector.uses_tls() && !hostname.is_empty());
    let host = hostname.or(get_text(0)).unwrap_or_default();
    let port = u16::from_redis_value_ref(fields.get(1)?).ok()?;
    Some((
        connector.build_endpoint(&host, port),
        get_text(2).unwrap_or_default(),
    ))
}

/// Parses one line of `CLUSTER NODES`, if it is a failed replica of `primary_id`.
fn parse_failed_replica(
    connector: &Connector,
    line: &str,
    primary_id: &str,
) -> Option<ConnectionAddr> {
    let [_, address, flags, replicated_id, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (host, port) = address.split('@').next()?.rsplit_once(':')?;
    (replicated_id == primary_id && flags.split(',').any(|flag| flag == "fail"))
        .then_some(connector.build_endpoint(host, port.parse().ok()?))
}

fn query_cluster(
    connector: &Connector,
    seed: &mut Connection,
) -> Result<Vec<(ConnectionAddr, Membership)>> {
    // `CLUSTER SLOTS` omits failed replicas.
    let node_table: String = seed
        .execute_optional(("CLUSTER", "NODES"))?
        .unwrap_or_default();
    let mut members = BTreeMap::new();
    let mut slot_count = 0;
    for range in seed.execute::<Vec<Vec<Value>>>(("CLUSTER", "SLOTS"))? {
        let [Value::Int(first), Value::Int(last), primary, replicas @ ..] = &range[..] else {
            continue;
        };
        let Some((endpoint, id)) = parse_cluster_node(connector, primary) else {
            continue;
        };
        let (_, membership) = members.entry(endpoint.to_string()).or_insert_with(|| {
            let healthy = replicas
                .iter()
                .filter_map(|node| parse_cluster_node(connector, node));
            let failed = node_table
                .lines()
                .filter_map(|line| parse_failed_replica(connector, line, &id));
            let membership = Membership {
                healthy_replicas: healthy.map(|(endpoint, _)| endpoint).collect(),
                failed_replicas: failed.collect(),
                ..Membership::default()
            };
            (endpoint, membership)
        });
        membership.slots.extend(*first as u64..=*last as u64);
        slot_count += (last - first + 1) as u64;
    }
    if slot_count < SLOTS {
        return Err(seed.build_error(Cause::UnassignedSlots));
    }
    Ok(members.into_values().collect())
}
