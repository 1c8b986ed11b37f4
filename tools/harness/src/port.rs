//! Loopback ports for servers that are killed and restarted.

use crate::Result;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::Mutex;

/// Below the ephemeral range, so that no outgoing connection takes the port of a killed server.
const PORTS: Range<u16> = 11_000..20_000;
const CLUSTER_BUS_OFFSET: u16 = 10_000;

/// The UDP port of the same number is the lock that concurrent tests compete for, in any language.
static LOCKS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());

/// Reserves a free port, whose cluster bus port is also free, until this process exits.
pub fn reserve_port() -> Result<u16> {
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let first_port = fastrand::u16(PORTS);
    for port in (first_port..PORTS.end).chain(PORTS.start..first_port) {
        if let Ok(lock) = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))
            && is_free(port)
            && is_free(port + CLUSTER_BUS_OFFSET)
        {
            LOCKS.lock().expect("no panic under this lock").push(lock);
            return Ok(port);
        }
    }
    Err(format!("no port in {PORTS:?} is free").into())
}
