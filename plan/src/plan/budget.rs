//! The memory of a server that the reader already has.

use crate::hosts::{HOSTS, Host, NodeType};
use crate::input::{is_same_name, scan_memory};
use idempotency_calculator::format::{format_decimal, format_with_separators};
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::{FIXED_POINT_SCALE, parse_quantity};
use idempotency_calculator::units::{GB, MB};
use std::{fmt, str::FromStr};

/// The memory of each existing node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// In bytes: a `maxmemory`, or on a managed service a node's size.
    Size(u64),
    /// A managed service's node type.
    Node(&'static NodeType),
}

impl Budget {
    /// The limits, as text.
    pub(crate) const RANGE: &str = "1 to 10,000,000 MB, or a node type";
    const BYTES: std::ops::RangeInclusive<u64> = MB..=10_000_000 * MB;

    /// The node that this budget stands for on `host`. A self-hosted size is no node.
    pub(crate) fn to_node(self, host: &Host) -> Option<NodeType> {
        match self {
            Self::Size(bytes) => Some(host.catalog()?.find_node_of_size(bytes)),
            Self::Node(node) => Some(node.clone()),
        }
    }

    /// The bytes that keys and buffers may use on `host`.
    pub fn maxmemory(self, host: &Host) -> u64 {
        match (self.to_node(host), self) {
            (None, Self::Size(bytes)) => bytes,
            (node, _) => node.map_or(0, |node| node.usable_bytes()),
        }
    }

    /// The host that sells this node type.
    pub(crate) fn find_vendor(self) -> Option<&'static Host> {
        let (host, _) = list_named_nodes().find(|&(_, node)| self == Self::Node(node))?;
        Some(host)
    }
}

fn list_named_nodes() -> impl Iterator<Item = (&'static Host, &'static NodeType)> {
    HOSTS.iter().flat_map(|host| {
        let nodes = host
            .catalog()
            .map_or(&[][..], |catalog| catalog.named_nodes());
        nodes.iter().map(move |node| (host, node))
    })
}

fn find_node_by_name(typed: &str) -> Option<&'static NodeType> {
    list_named_nodes().map(|(_, node)| node).find(|node| {
        // People leave out `cache.` and `Balanced_`.
        let short_name = node.name.split_once(['.', '_']).map(|(_, name)| name);
        is_same_name(typed, &node.name) || short_name.is_some_and(|name| is_same_name(typed, name))
    })
}

impl FromStr for Budget {
    type Err = InputError;

    fn from_str(typed: &str) -> Result<Self, InputError> {
        if let Some(node) = find_node_by_name(typed) {
            return Ok(Self::Node(node));
        }
        // `INFO` counts the `M` of `maxmemory_human:512.00M` in powers of 1,024.
        if let Some((_, size)) = typed.rsplit_once("maxmemory_human:") {
            return format!("{}B", size.trim().trim_end_matches('B')).parse();
        }
        // As `CONFIG GET`, `INFO` and `redis.conf` give it: `2) "536870912"`, `maxmemory:536870912`.
        let value = typed
            .split_once("maxmemory")
            .map_or(typed, |(_, value)| value);
        let value = value.split_once("2) ").map_or(value, |(_, value)| value);
        let value = value.trim_matches(|edge: char| edge.is_whitespace() || "\":".contains(edge));
        let bytes = parse_quantity(value, scan_memory)?.numerator / FIXED_POINT_SCALE;
        match Self::BYTES.contains(&bytes) {
            true => Ok(Self::Size(bytes)),
            false => Err(InputError::OutOfRange),
        }
    }
}

/// The exact value, in a form that `from_str` parses.
impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Node(node) => formatter.write_str(&node.name),
            Self::Size(bytes) => {
                for (unit, name) in [(1024 * GB, "TB"), (GB, "GB"), (MB, "MB")] {
                    let hundredths = (bytes * 100).div_ceil(unit);
                    if bytes >= unit && hundredths * unit / 100 == bytes {
                        return write!(
                            formatter,
                            "{} {name}",
                            format_decimal(hundredths, 100, ",")
                        );
                    }
                }
                write!(formatter, "{} bytes", format_with_separators(bytes))
            }
        }
    }
}
