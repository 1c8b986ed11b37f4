//! How many keys there are, what they use, and what `maxmemory` covers.

use super::{Block, Row};
use crate::plan::{EffectiveDeployment, Footprint, Form, LibraryChoice, Plan, Record, Topic};
use idempotency_calculator::format::{
    format_bytes, format_bytes_rounded_up, format_count, format_with_separators,
};
use idempotency_calculator::formula::BYTES_PER_KEY;
use idempotency_calculator::sizing::{ResponseBytes, Server};
use idempotency_calculator::units::DAY_MS;

/// The live keys, and the daily total where a peak makes it differ from the entered rate.
pub(super) fn build_key_counts(form: &Form) -> Vec<Block> {
    if !form.is_valid(&[Topic::Ttl, Topic::Rate, Topic::Peak]) {
        return Vec::new();
    }
    let traffic = form.draft().traffic;
    let build_figure =
        |id, label, count| Block::figure(id, label, count, format_with_separators(count));
    let mut blocks = vec![build_figure(
        "live-keys",
        "Keys alive at once",
        traffic.live_keys(),
    )];
    if traffic.peak_rate.is_some() {
        blocks.push(build_figure(
            "daily-requests",
            "Requests a day, with the peak",
            traffic.keys_after(DAY_MS),
        ));
    }
    blocks
}

pub(super) fn build_summary(plan: &Plan) -> Vec<Block> {
    let provision = plan.provision();
    let (used, maxmemory) = (provision.used, provision.maxmemory());
    let primaries = plan.effective_deployment().primaries();
    let used_label = match (primaries, plan.record.is_upper_bound()) {
        (1, false) => "Memory for the keys",
        (1, true) => "Memory for the keys, at most",
        (_, false) => "Memory for all the keys",
        (_, true) => "Memory for all the keys, at most",
    };
    let maxmemory_label = match (primaries, plan.deployment.host.service.is_some()) {
        (1, false) => "maxmemory",
        (1, true) => "Memory needed",
        (_, false) => "maxmemory of each shard",
        (_, true) => "Memory needed for each shard",
    };
    let figures = [
        Some(Block::bytes("used-bytes", used_label, used, format_bytes)),
        (primaries > 1).then(|| {
            Block::figure(
                "primaries",
                "Shards",
                primaries,
                format_with_separators(primaries),
            )
        }),
        Some(Block::bytes(
            "maxmemory-bytes",
            maxmemory_label,
            maxmemory,
            format_bytes_rounded_up,
        )),
    ];
    figures.into_iter().flatten().collect()
}

pub(super) fn build_details(plan: &Plan) -> Vec<Block> {
    let (provision, footprint, deployment) = (
        plan.provision(),
        plan.footprint(),
        plan.effective_deployment(),
    );
    let keys = u128::from(plan.traffic.live_keys());
    let mut blocks = vec![Block::Text(format!(
        "Each request takes {} on {}. The usual estimate of {BYTES_PER_KEY} bytes a key would give {} in all.",
        format_count(((provision.used + keys / 2) / keys) as u64, "byte", "bytes"),
        deployment.server.name,
        format_bytes(keys * u128::from(BYTES_PER_KEY)),
    ))];
    if plan.record.measured.is_none() {
        blocks.extend(suggest_smaller_size_class(plan, &footprint, &deployment));
        blocks.push(build_key_memory_table(&footprint, keys, provision.used));
    }
    blocks.push(build_node_memory_table(plan));
    if let Some(measured) = deployment.server.derived_from.and_then(Server::from_id) {
        blocks.push(Block::Note(format!(
            "{} was not measured. Its figures are derived from {}, with the size classes of the usual allocator.",
            deployment.server.name, measured.name,
        )));
    }
    blocks
}

fn build_key_memory_table(footprint: &Footprint, keys: u128, used: u128) -> Block {
    let [names, values, rounding] = [
        footprint.key_bytes,
        footprint.value_bytes,
        footprint.rounding_bytes,
    ]
    .map(|bytes| keys * u128::from(bytes));
    let format_per_request = |bytes| format!("{} a request", format_count(bytes, "byte", "bytes"));
    Block::Table(
        "Where the keys’ memory goes",
        vec![
            Row::new(
                "Key names",
                format_per_request(footprint.key_bytes),
                format_bytes(names),
            ),
            Row::new(
                "Stored values",
                format_per_request(footprint.value_bytes),
                format_bytes(values),
            ),
            Row::new(
                "Bookkeeping",
                "Headers, expiry times and hash tables",
                format_bytes(used - names - values - rounding),
            ),
            Row::new(
                "Allocator rounding",
                format_per_request(footprint.rounding_bytes),
                format_bytes(rounding),
            ),
        ],
    )
}

fn build_node_memory_table(plan: &Plan) -> Block {
    let build_row = |part: MemoryPart| Row::new(part.label, part.note, format_bytes(part.bytes));
    let rows = list_parts(plan).into_iter().map(build_row);
    Block::Table("What each node’s memory is for", rows.collect())
}

/// One use of a node's memory.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryPart {
    /// Its name.
    pub label: &'static str,
    /// Its reason or setting; may be empty.
    pub note: String,
    /// Its size.
    pub bytes: u128,
}

/// The non-empty parts of each node's `maxmemory`.
pub fn list_parts(plan: &Plan) -> Vec<MemoryPart> {
    let (provision, deployment) = (plan.provision(), plan.effective_deployment());
    let connections = format_count(deployment.connections.get(), "connection", "connections");
    let replicas = format_count(deployment.replicas.get(), "replica", "replicas");
    let headroom = format!(
        "{}%, for growth and larger responses",
        deployment.headroom.get()
    );
    let rows = [
        ("Live keys", String::new(), provision.live),
        (
            "Uneven slots",
            "The fullest primary holds more than its share".into(),
            provision.uneven,
        ),
        ("Headroom", headroom, provision.headroom),
        (
            "Expired keys not yet removed",
            format!("With active-expire-effort {}", deployment.expire_effort()),
            provision.expired,
        ),
        (
            "A rehash in progress",
            "The old hash tables stay until a rehash ends".into(),
            provision.rehash,
        ),
        (
            "Replication",
            format!("The backlog, and buffers for {replicas}"),
            provision.replication,
        ),
        (
            "Client buffers",
            format!("For {connections}"),
            provision.clients,
        ),
        ("The empty server", String::new(), provision.empty_server),
    ];
    rows.into_iter()
        .map(|(label, note, bytes)| MemoryPart { label, note, bytes })
        .filter(|part| part.bytes > 0)
        .collect()
}

/// Reports the saving if a slightly smaller response fits a smaller allocator size class.
fn suggest_smaller_size_class(
    plan: &Plan,
    footprint: &Footprint,
    deployment: &EffectiveDeployment,
) -> Option<Block> {
    const REDUCTIONS_BYTES: std::ops::RangeInclusive<u64> = 1..=32;
    if plan.record.library == LibraryChoice::Unknown {
        return None;
    }
    let (keys, response) = (plan.traffic.live_keys(), plan.record.response.get());
    let (reduction_bytes, saved_bytes) = REDUCTIONS_BYTES
        .take_while(|reduction_bytes| reduction_bytes * 16 <= response)
        .find_map(|reduction_bytes| {
            let record = Record {
                response: ResponseBytes::new(response - reduction_bytes)?,
                ..plan.record
            };
            let saved_bytes = footprint
                .total_bytes
                .saturating_sub(record.footprint(deployment.server).total_bytes);
            (saved_bytes * 20 >= footprint.total_bytes).then_some((reduction_bytes, saved_bytes))
        })?;
    Some(Block::Text(format!(
        "A response that is {} shorter would fit a smaller size class of the allocator, and save {} in all.",
        format_count(reduction_bytes, "byte", "bytes"),
        format_bytes(u128::from(saved_bytes) * u128::from(keys)),
    )))
}
