//! What one request stores.

use super::EffectiveDeployment;
use crate::libraries::Library;
use crate::libraries::layouts::{self, Payloads, StoredSizes};
use crate::response::Shape;
use idempotency_calculator::input::{bounded, syntax};
use idempotency_calculator::sizing::{KeyBytes, ResponseBytes, Server};

bounded! {
    /// All that one request costs a server, tables included.
    RequestBytes, 1..=100_000_000, default 1, "bytes", syntax::scan_bytes
}

bounded! {
    /// A request's headers and body: 8 MB at most.
    RequestSize, 0..=8_388_608, default 1024, "bytes", syntax::scan_bytes
}

/// The library that turns a response into a stored value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LibraryChoice {
    /// The default. The sizes are what is stored. An edit of the response size selects `Unknown`.
    #[default]
    Unchosen,
    /// No library: the sizes are exactly what is stored.
    None,
    /// Any library, so the figures are an upper bound.
    Unknown,
    /// This library.
    Library(&'static Library),
}

impl LibraryChoice {
    /// Whether the sizes are exactly what is stored.
    pub(crate) fn is_bare(self) -> bool {
        matches!(self, Self::Unchosen | Self::None)
    }
}

/// The inputs that describe one request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record {
    /// The library that stores the key and the response.
    pub library: LibraryChoice,
    /// The key's length.
    pub key: KeyBytes,
    /// The response's size.
    pub response: ResponseBytes,
    /// The character counts of a pasted response.
    pub shape: Option<Shape>,
    /// The request's size, for libraries that store it.
    pub request: RequestSize,
    /// The cost as measured, which replaces all of the above.
    pub measured: Option<RequestBytes>,
}

/// One request on a server, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Footprint {
    /// The stored keys' own characters.
    pub key_bytes: u64,
    /// The stored values' own bytes.
    pub value_bytes: u64,
    /// What the allocator adds to reach its next size classes.
    pub rounding_bytes: u64,
    /// What never expires.
    pub non_expiring_bytes: u64,
    /// All of these and the server's headers.
    pub total_bytes: u64,
    /// The server's keys.
    pub key_count: u64,
    includes_tables: bool,
}

impl Record {
    /// Whether the footprint is an upper bound over all libraries, and not an estimate for one.
    pub(crate) fn is_upper_bound(&self) -> bool {
        self.library == LibraryChoice::Unknown && self.measured.is_none()
    }

    /// What a request costs `server`.
    pub fn footprint(&self, server: &Server) -> Footprint {
        let (key, response) = (self.key.get() as u32, self.response.get() as u32);
        let payloads = Payloads {
            key,
            request: Shape::TYPICAL.resized(self.request.get()),
            response: self
                .shape
                .unwrap_or(Shape::TYPICAL)
                .resized(response.into()),
        };
        let (stored, non_expiring_bytes) = match self.library {
            LibraryChoice::Unchosen | LibraryChoice::None => {
                (layouts::build_single_key(key, response), None)
            }
            LibraryChoice::Unknown => (layouts::compute_upper_bound(payloads), None),
            LibraryChoice::Library(library) => {
                ((library.size_record)(payloads), library.non_expiring_set)
            }
        };
        let non_expiring_bytes = non_expiring_bytes.map_or(0, |_| server.set_member_bytes(key));
        match self.measured {
            Some(bytes) => Footprint {
                value_bytes: bytes.get(),
                non_expiring_bytes,
                total_bytes: bytes.get(),
                key_count: 1,
                includes_tables: true,
                ..Footprint::default()
            },
            None => Footprint::from_stored_sizes(stored, non_expiring_bytes, server),
        }
    }
}

impl Footprint {
    fn from_stored_sizes(stored: StoredSizes, non_expiring_bytes: u64, server: &Server) -> Self {
        let mut footprint = Self {
            non_expiring_bytes,
            total_bytes: non_expiring_bytes,
            ..Self::default()
        };
        for (key, value) in [(stored.key, stored.value)]
            .into_iter()
            .chain(stored.second)
        {
            let string = server.string_allocations(key, value);
            footprint.key_bytes += u64::from(key);
            footprint.value_bytes += u64::from(value);
            footprint.rounding_bytes += string.allocated - string.requested;
            footprint.total_bytes += string.allocated;
            footprint.key_count += 1;
        }
        footprint
    }

    /// How much `used_memory` grows, over all primaries, to hold `requests`.
    pub fn compute_used_bytes(&self, deployment: &EffectiveDeployment, requests: u64) -> u128 {
        let tables = match self.includes_tables {
            true => 0,
            false => deployment.tables(requests * self.key_count),
        };
        u128::from(requests) * u128::from(self.total_bytes) + u128::from(tables)
    }
}

/// Whether `input` is a key itself, rather than its length or a mistyped length.
pub fn is_key(input: &str) -> bool {
    let input = input.trim();
    let may_be_a_number = |first: char| first.is_ascii_digit() || first == '-' || !first.is_ascii();
    let min_bytes = if input.starts_with(may_be_a_number) {
        16
    } else {
        8
    };
    // `thirty-six` is a length in words. A random key of letters mixes both cases.
    let has_case =
        |is_case: fn(&char) -> bool| input.chars().skip(1).any(|letter| is_case(&letter));
    let is_words = input
        .chars()
        .all(|character| character.is_ascii_alphabetic() || character == '-')
        && !(has_case(char::is_ascii_lowercase) && has_case(char::is_ascii_uppercase));
    input.len() >= min_bytes
        && !is_words
        && !input.contains(char::is_whitespace)
        && input.parse::<KeyBytes>().is_err()
}
