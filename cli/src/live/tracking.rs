//! Receives the names of written keys through `CLIENT TRACKING`, which sends no value.

use super::connection::{Connection, Connector};
use super::error::Result;
use super::primary::Primary;
use super::scanner::Selection;
use crate::observation::{Memory, WatchObstacle};
use idempotency_calculator::units::MB;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

const CHANNEL: &str = "__redis__:invalidate";
/// Further names are dropped until the watch has read these, so memory and latency stay bounded.
const MAX_QUEUED_NAMES: usize = 10_000;
const READ_TIMEOUT: Duration = Duration::from_millis(100);
/// The default `client-output-buffer-limit pubsub`: hard bytes, soft bytes and soft seconds.
const DEFAULT_BUFFER_LIMITS: [u64; 3] = [32 * MB, 8 * MB, 60];
/// The size of a notification with a name of about 150 bytes.
const NOTIFICATION_BYTES: u64 = 200;

/// The names of the selected keys that change. Dropping it closes the connections.
pub struct Notifications {
    /// Each name comes with the index of its primary.
    pub names: Receiver<(usize, Vec<u8>)>,
    /// The reader threads run while this has an owner.
    _selection: Arc<Selection>,
}

/// Subscribes on every primary, or on none. `memories` has each primary's memory.
pub fn subscribe_to_writes<'a>(
    connector: &Connector,
    primaries: &mut [Primary],
    memories: impl Iterator<Item = &'a Memory>,
    selection: &Selection,
) -> Result<std::result::Result<Notifications, WatchObstacle>> {
    let mut connections = Vec::new();
    for (primary, memory) in primaries.iter_mut().zip(memories) {
        let limit_bytes = memory
            .limit_bytes
            .filter(|&bytes| bytes > 0)
            .or(memory.machine_bytes);
        let free_bytes = limit_bytes
            .unwrap_or(u64::MAX)
            .saturating_sub(memory.used_bytes.unwrap_or(0));
        if estimate_max_buffer_bytes(primary)? >= free_bytes {
            return Ok(Err(WatchObstacle::BufferCouldFillServer));
        }
        match open_subscription(connector, primary, selection) {
            Ok(connection) => connections.push(connection),
            Err(_) => return Ok(Err(WatchObstacle::TrackingRefused)),
        }
    }
    let (sender, names) = sync_channel(MAX_QUEUED_NAMES);
    let selection = Arc::new(selection.clone());
    for (shard_index, connection) in connections.into_iter().enumerate() {
        let (sender, selection) = (sender.clone(), Arc::downgrade(&selection));
        thread::spawn(move || forward_names(connection, shard_index, &selection, &sender));
    }
    Ok(Ok(Notifications {
        names,
        _selection: selection,
    }))
}

/// The most that the server buffers for a subscriber that stops reading, before it disconnects it.
fn estimate_max_buffer_bytes(primary: &mut Primary) -> Result<u64> {
    let setting = primary
        .connection
        .read_setting("client-output-buffer-limit")?;
    let parse_limits = |setting: String| {
        let numbers = setting
            .split_once("pubsub ")?
            .1
            .split(' ')
            .map_while(|word| word.parse().ok());
        <[u64; 3]>::try_from(numbers.collect::<Vec<_>>()).ok()
    };
    let [hard_bytes, soft_bytes, soft_seconds] = setting
        .and_then(parse_limits)
        .unwrap_or(DEFAULT_BUFFER_LIMITS);
    let commands_per_second = primary
        .info
        .get_number("instantaneous_ops_per_sec")
        .unwrap_or(0);
    let soft_maximum = soft_bytes + soft_seconds * commands_per_second * NOTIFICATION_BYTES;
    let limits = [
        (hard_bytes > 0).then_some(hard_bytes),
        (soft_bytes > 0).then_some(soft_maximum),
    ];
    Ok(limits.into_iter().flatten().min().unwrap_or(u64::MAX))
}

/// The connection redirects its own notifications to itself, so tracking ends when it closes.
/// Only a subscribed connection has an output buffer limit.
fn open_subscription(
    connector: &Connector,
    primary: &Primary,
    selection: &Selection,
) -> Result<Connection> {
    let (mut connection, _) = connector.connect(&primary.connection.endpoint)?;
    let client_id: u64 = connection.execute(("CLIENT", "ID"))?;
    let prefix = match selection {
        Selection::Matching(glob) => glob.literal_prefix(),
        _ => Vec::new(),
    };
    connection.execute::<()>((
        "CLIENT", "TRACKING", "ON", "REDIRECT", client_id, "BCAST", "PREFIX", prefix,
    ))?;
    connection.execute::<()>(("SUBSCRIBE", CHANNEL))?;
    let result = connection.inner.set_read_timeout(Some(READ_TIMEOUT));
    result.map_err(|error| connection.convert_error(&error))?;
    Ok(connection)
}

fn forward_names(
    mut connection: Connection,
    shard_index: usize,
    selection: &std::sync::Weak<Selection>,
    sender: &SyncSender<(usize, Vec<u8>)>,
) {
    // Dropping a `PubSub` sends `UNSUBSCRIBE`, which the read-only user may not run.
    let mut subscription = ManuallyDrop::new(connection.inner.as_pubsub());
    loop {
        let names: Vec<Vec<u8>> = match subscription.get_message() {
            Ok(message) => message.get_payload().unwrap_or_default(),
            Err(error) if error.is_timeout() => Vec::new(),
            Err(_) => return,
        };
        let Some(selection) = selection.upgrade() else {
            return;
        };
        for name in names.into_iter().filter(|name| selection.contains(name)) {
            _ = sender.try_send((shard_index, name));
        }
    }
}
