//! The sizes of what each library stores for one request. `./dev calibrate --libraries` checks them.

use crate::response::Shape;

/// What a library is given.
#[derive(Clone, Copy)]
pub struct Payloads {
    /// The length of the caller's key.
    pub key: u32,
    /// The request's headers and body.
    pub request: Shape,
    pub response: Shape,
}

/// What a library stores, in bytes.
#[derive(Clone, Copy)]
pub struct StoredSizes {
    pub key: u32,
    pub value: u32,
    /// A further key for each request: its length, and its value's size.
    pub second: Option<(u32, u32)>,
}

/// Room for a longer header or status: one byte over a size class can cost a quarter more.
const MARGIN_BYTES: u32 = 16;
/// The id of the account that a key is scoped to.
const ACCOUNT_ID_BYTES: u32 = 16;

pub fn build_single_key(key: u32, value: u32) -> StoredSizes {
    StoredSizes {
        key,
        value,
        second: None,
    }
}

/// The size as Python's `json.dumps` writes it.
fn count_python_bytes(shape: Shape) -> u32 {
    shape.bytes + shape.separators + shape.escape_growth_bytes
}

/// The size as `JSON.stringify` writes it.
fn count_javascript_bytes(shape: Shape) -> u32 {
    shape.bytes - shape.unescape_saving_bytes
}

pub fn size_article_record(payloads: Payloads) -> StoredSizes {
    build_single_key(5 + payloads.key, 26 + payloads.response.bytes)
}

pub fn size_powertools_python_record(Payloads { response, .. }: Payloads) -> StoredSizes {
    let twice_escaped = response.bytes
        + 3 * response.escapable
        + response.escape_growth_bytes
        + response.unicode_escapes;
    // A handler that leaves `json.dumps` its defaults has escaped wide characters already, which
    // doubles their backslashes again. It also adds spaces, for which up to a tenth is allowed.
    let unicode_escapes = 2 * response.unicode_escapes;
    let spaces = response
        .separators
        .min((twice_escaped / 10).saturating_sub(unicode_escapes));
    build_single_key(
        43 + 33,
        twice_escaped + unicode_escapes + spaces + 203 + MARGIN_BYTES,
    )
}

pub fn size_powertools_typescript_record(payloads: Payloads) -> StoredSizes {
    build_single_key(
        35 + 25,
        count_javascript_bytes(payloads.response) + 54 + MARGIN_BYTES,
    )
}

pub fn size_node_record(payloads: Payloads) -> StoredSizes {
    let value = count_javascript_bytes(payloads.response) + 189 + MARGIN_BYTES;
    build_single_key(ACCOUNT_ID_BYTES + 19 + payloads.key, value)
}

pub fn size_hono_record(Payloads { key, response, .. }: Payloads) -> StoredSizes {
    let value = key + response.bytes + response.escapable + 220 + MARGIN_BYTES;
    build_single_key(ACCOUNT_ID_BYTES + 19 + key, value)
}

pub fn size_express_record(payloads: Payloads) -> StoredSizes {
    let response = count_javascript_bytes(payloads.response) + payloads.response.escapable;
    build_single_key(
        payloads.key,
        payloads.request.bytes + response + 190 + MARGIN_BYTES,
    )
}

pub fn size_django_record(payloads: Payloads) -> StoredSizes {
    build_single_key(
        67,
        count_python_bytes(payloads.response) + 343 + MARGIN_BYTES,
    )
}

pub fn size_django_rest_framework_record(payloads: Payloads) -> StoredSizes {
    build_single_key(
        67,
        2 * count_javascript_bytes(payloads.response) + 546 + MARGIN_BYTES,
    )
}

pub fn size_asgi_record(payloads: Payloads) -> StoredSizes {
    StoredSizes {
        key: 25 + payloads.key,
        value: count_python_bytes(payloads.response) + MARGIN_BYTES,
        second: Some((36 + payloads.key, 3)),
    }
}

/// An upper bound on the ways that libraries store a record.
pub fn compute_upper_bound(payloads: Payloads) -> StoredSizes {
    const PREFIX_BYTES: u32 = 96;
    // Headers, hashes and timestamps; objects also have the names of their classes and fields.
    const ENVELOPE_BYTES: u32 = 640;
    const OBJECT_ENVELOPE_BYTES: u32 = 1024;
    let count_encoded_bytes = |shape: Shape| {
        let escaped = count_python_bytes(shape) + shape.escapable + shape.unicode_escapes;
        escaped.max(count_python_bytes(shape).div_ceil(3) * 4)
    };
    let response = payloads.response;
    let as_text =
        2 * count_encoded_bytes(response) + count_encoded_bytes(payloads.request) + ENVELOPE_BYTES;
    // Laravel keeps the text twice, and the values too, each with its type and length.
    let as_objects =
        3 * count_python_bytes(response) + 10 * response.separators + OBJECT_ENVELOPE_BYTES;
    StoredSizes {
        key: PREFIX_BYTES + payloads.key,
        value: as_text.max(as_objects) + payloads.key,
        // A lock, a status or a fingerprint.
        second: Some((PREFIX_BYTES + payloads.key, 64)),
    }
}
