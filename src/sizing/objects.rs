//! The allocations that each version makes, to hold one key and its response.

/// Sizes in bytes; a layout with fewer allocations leaves zeros.
pub type AllocationSizes = [u32; 5];

const OBJECT_BYTES: u32 = 16;
const POINTER_BYTES: u32 = 8;
const EXPIRY_BYTES: u32 = 8;
pub const DICT_ENTRY_BYTES: u32 = 24;

/// A string on its own: a header that grows with the length, the bytes, and a terminator.
pub fn size_string(length: u32) -> u32 {
    let header = match length {
        ..32 => 1,
        32..256 => 3,
        256..65_536 => 5,
        _ => 9,
    };
    header + length + 1
}

/// A response on its own. A large one stays in the buffer that it arrived in, with room for the
/// protocol's CRLF, and only at the limit of the 5-byte header is that room never trimmed.
fn size_separate_value(value_bytes: u32) -> u32 {
    match value_bytes {
        65_529 | 65_530 => size_string(value_bytes + 2),
        _ => size_string(value_bytes),
    }
}

/// A response inside its object, which always has the 3-byte header.
fn size_embedded_value(value_bytes: u32) -> u32 {
    3 + value_bytes + 1
}

/// An object that carries its expiry time, a byte for the key's header size, and the key.
fn size_keyed_object(key_bytes: u32) -> u32 {
    OBJECT_BYTES + EXPIRY_BYTES + 1 + size_string(key_bytes)
}

fn allocate_together(size: u32) -> AllocationSizes {
    [size, 0, 0, 0, 0]
}

fn allocate_separately(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    [
        size_keyed_object(key_bytes),
        size_separate_value(value_bytes),
        0,
        0,
        0,
    ]
}

/// Redis 7 to 8.0, and Valkey 7.2: an entry in each table, the key, and an object that embeds up to 44 bytes.
pub fn allocate_redis_7(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    let (object, value) = match value_bytes {
        ..=44 => (OBJECT_BYTES + size_embedded_value(value_bytes), 0),
        _ => (OBJECT_BYTES, size_separate_value(value_bytes)),
    };
    [
        DICT_ENTRY_BYTES,
        DICT_ENTRY_BYTES,
        size_string(key_bytes),
        object,
        value,
    ]
}

/// Valkey 8.0: as Redis 7, with the key inside its entry, after two pointers and a byte.
pub fn allocate_valkey_8_0(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    let [_, expiry, _, object, value] = allocate_redis_7(key_bytes, value_bytes);
    // The key is copied as it arrived, so even a short one has the 3-byte header.
    let entry = 2 * POINTER_BYTES + 1 + size_string(key_bytes).max(size_embedded_value(key_bytes));
    [entry, expiry, object, value, 0]
}

/// From Redis 8.6: the response joins the key's object while the two total 41 bytes at most.
pub fn allocate_redis_8(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    match key_bytes + value_bytes {
        ..=41 => allocate_together(size_keyed_object(key_bytes) + size_embedded_value(value_bytes)),
        _ => allocate_separately(key_bytes, value_bytes),
    }
}

/// Valkey 8.1 and 9.0: one allocation while everything fits a cache line.
pub fn allocate_valkey_9_0(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    match size_keyed_object(key_bytes) + size_embedded_value(value_bytes) {
        size @ ..=64 => allocate_together(size),
        _ => allocate_separately(key_bytes, value_bytes),
    }
}

/// From Valkey 9.1: one allocation up to two cache lines, with the response in place of its pointer.
pub fn allocate_valkey_9_1(key_bytes: u32, value_bytes: u32) -> AllocationSizes {
    match size_keyed_object(key_bytes) - POINTER_BYTES
        + size_embedded_value(value_bytes).max(POINTER_BYTES)
    {
        size @ ..=128 => allocate_together(size),
        _ => allocate_separately(key_bytes, value_bytes),
    }
}
