//! Writes keys the way a payment service does: claim, then store the response.

use crate::Result;
use idempotency_calculator::units::DAY_MS;
use redis::Connection;
use std::ops::Range;

/// Small batches keep client buffers out of a measurement.
const BATCH_BYTES: usize = 20_000;

/// One request.
#[derive(Clone)]
pub struct Write {
    /// The key's name.
    pub key: Vec<u8>,
    /// The size of the value.
    pub value_bytes: u64,
    /// The key's TTL.
    pub ttl_ms: u64,
}

/// One request for each of `indices`, with a TTL of a day.
pub fn generate_requests(
    indices: Range<u64>,
    key_bytes: u64,
    value_bytes: u64,
) -> impl Iterator<Item = Write> + Clone {
    indices.map(move |index| Write {
        key: generate_key(key_bytes, index),
        value_bytes,
        ttl_ms: DAY_MS,
    })
}

/// A distinct key for each `index`. A key of 16 bytes or more looks random, as real keys do.
pub fn generate_key(key_bytes: u64, index: u64) -> Vec<u8> {
    let mut key = match key_bytes {
        ..16 => index.to_le_bytes().to_vec(),
        _ => format!("{:016x}", fastrand::Rng::with_seed(index).u64(..)).into_bytes(),
    };
    key.resize(key_bytes as usize, b'k');
    key
}

/// Claims and completes each request. Fails at the first write that the server refuses.
pub fn write(connection: &mut Connection, writes: impl Iterator<Item = Write>) -> Result<()> {
    let (mut writes, mut pipeline, mut batch_bytes) = (writes.peekable(), redis::pipe(), 0);
    while let Some(Write {
        key,
        value_bytes,
        ttl_ms,
    }) = writes.next()
    {
        pipeline
            .cmd("SET")
            .arg((&key, "processing", "NX", "PX", ttl_ms));
        pipeline
            .cmd("SET")
            .arg((&key, vec![b'r'; value_bytes as usize], "PX", ttl_ms));
        batch_bytes += 2 * key.len() + value_bytes as usize + 100;
        if batch_bytes >= BATCH_BYTES || writes.peek().is_none() {
            if pipeline.query::<Vec<bool>>(connection)?.contains(&false) {
                return Err("a new key was already claimed".into());
            }
            (pipeline, batch_bytes) = (redis::pipe(), 0);
        }
    }
    Ok(())
}
