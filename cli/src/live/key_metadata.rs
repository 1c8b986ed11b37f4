//! Reads keys' TTLs and sizes. No command here reads a value or resets an idle time.

use super::connection::{Batch, Connection, parse_optional};
use super::error::Result;
use super::scan_cursor::BATCH_SIZE;
use crate::observation::SampledKey;
use crate::time::to_seconds;
use redis::{RedisError, Value};

/// The size of a small integer's object, which older servers share between keys.
const SHARED_OBJECT_BYTES: u64 = 16;
/// The most that `MEMORY USAGE` adds to the name of a key with a shared value.
const MAX_SHARED_OVERHEAD_BYTES: u64 = 80;

pub enum Reading {
    Found(SampledKey),
    Denied,
    /// The key has expired, or its slot has moved.
    Missing,
}

/// Converts the reply to `PTTL`: infinite for no TTL, and `None` for no key or an error.
pub fn parse_remaining_seconds(reply: Value) -> Option<f64> {
    match parse_optional::<i64>(reply)? {
        -1 => Some(f64::INFINITY),
        millis => u64::try_from(millis).ok().map(to_seconds),
    }
}

pub fn request_lifetime(batch: &mut Batch, name: &[u8]) {
    batch.add(("PTTL", name));
    batch.add(("OBJECT", "IDLETIME", name));
}

/// Receives the replies to [`request_lifetime`].
pub fn receive_lifetime(connection: &mut Connection, read_at_seconds: f64) -> Result<Reading> {
    let (ttl_reply, idle_reply) = (connection.receive()?, connection.receive()?);
    match ttl_reply.extract_error().map(parse_remaining_seconds) {
        Ok(Some(remaining_seconds)) => Ok(Reading::Found(SampledKey {
            remaining_seconds,
            idle_seconds: parse_optional::<u64>(idle_reply).map(|seconds| seconds as f64),
            read_at_seconds,
            ..SampledKey::default()
        })),
        Ok(None) => Ok(Reading::Missing),
        Err(error) if error.redirect_node().is_some() => Ok(Reading::Missing),
        Err(error) if is_key_denied(&error) => Ok(Reading::Denied),
        Err(error) => Err(connection.convert_error(&error)),
    }
}

fn is_key_denied(error: &RedisError) -> bool {
    error.code() == Some("NOPERM")
        && error
            .detail()
            .is_some_and(|detail| detail.contains("access"))
}

/// Sets `usage_bytes` for each named key, and clears `idle_seconds` where the value is shared.
pub fn read_sizes(
    connection: &mut Connection,
    keys: &mut [(&[u8], &mut SampledKey)],
) -> Result<()> {
    for chunk in keys.chunks_mut(BATCH_SIZE as usize) {
        let batch = chunk
            .iter()
            .map(|(name, _)| ("MEMORY", "USAGE", *name))
            .collect();
        for ((_, key), reply) in chunk.iter_mut().zip(connection.execute_batch(&batch)?) {
            key.usage_bytes = parse_optional(reply);
        }
        let small_keys: Vec<_> = chunk
            .iter_mut()
            .filter(|(name, key)| may_share_value(name, key))
            .collect();
        let batch = small_keys
            .iter()
            .map(|(name, _)| ("OBJECT", "REFCOUNT", *name))
            .collect();
        for ((_, key), reply) in small_keys
            .into_iter()
            .zip(connection.execute_batch(&batch)?)
        {
            match reply {
                Value::Nil | Value::Int(1) => {}
                // A shared value has no one key's idle time, and is no part of any key's size.
                Value::Int(_) => {
                    key.idle_seconds = None;
                    key.usage_bytes = key
                        .usage_bytes
                        .map(|bytes| bytes.saturating_sub(SHARED_OBJECT_BYTES));
                }
                _ => key.idle_seconds = None,
            }
        }
    }
    Ok(())
}

fn may_share_value(name: &[u8], key: &SampledKey) -> bool {
    let max_bytes = name.len() as u64 * 5 / 4 + MAX_SHARED_OVERHEAD_BYTES;
    key.idle_seconds.is_some() && key.usage_bytes.is_none_or(|bytes| bytes <= max_bytes)
}
