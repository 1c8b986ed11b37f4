//! The progress of a check, for a terminal.

use idempotency_calculator::format::{format_count, format_with_separators};
use std::fmt;
use std::time::Duration;

/// How far a check has come.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields' names document them")]
pub enum Progress {
    Scanning { read_keys: u64, total_keys: u64 },
    Watching { elapsed: Duration, write_count: u64 },
    WaitingForClaims { pending_count: u64 },
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scanning {
                read_keys,
                total_keys,
            } => {
                let [read, total] = [read_keys, total_keys].map(format_with_separators);
                write!(formatter, "Read {read} of {total} keys")
            }
            Self::Watching {
                elapsed,
                write_count,
            } => {
                let writes = format_count(write_count, "write", "writes");
                write!(formatter, "Watched {writes} in {} s", elapsed.as_secs())
            }
            Self::WaitingForClaims { pending_count } => {
                write!(
                    formatter,
                    "Waiting for {} to end",
                    format_count(pending_count, "claim", "claims")
                )
            }
        }
    }
}
