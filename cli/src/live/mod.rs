//! The only module that talks to a server. It sends no command that writes or that reads a value.

mod address;
mod connection;
mod discovery;
mod error;
mod info;
mod key_metadata;
mod large_keys;
mod node_state;
mod primary;
mod reader;
mod replicas;
mod reservoir;
mod scan_cursor;
mod scanner;
mod tracking;
mod watch;

pub use address::{Address, AddressError};
pub use connection::Connector;
pub use error::ServerError;
pub use reader::{ReadOptions, StoreReader};
pub use watch::{MAX_WATCHED_KEYS, Watcher};
