//! Why a server cannot be read.

use crate::observation::UnreachableNode;
use redis::RedisError;
use std::time::Duration;

pub type Result<T> = std::result::Result<T, ServerError>;

/// A failure to read one server. It contains no password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("Cannot check {address}: {cause}.")]
pub struct ServerError {
    pub(super) address: String,
    pub(super) cause: Cause,
}

/// Each message is the end of a sentence about the server.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("its certificate is from an unknown authority, so give that authority with --cacert")]
    UnknownAuthority,
    #[error(
        "its certificate is an authority’s, and a server’s must have basicConstraints=CA:false"
    )]
    AuthorityAsServer,
    #[error(
        "its certificate does not name that host. Give an address that the certificate names, and make each node announce such a name: cluster-announce-hostname in a cluster, replica-announce-ip on a replica, and resolve-hostnames and announce-hostnames on a Sentinel"
    )]
    CertificateNameMismatch,
    #[error("it requires a client certificate, so give one with --cert and --key")]
    ClientCertificateRequired,
    #[error("it does not trust the client certificate")]
    ClientCertificateRejected,
    #[error("it needs a password, in the address or in REDISCLI_AUTH")]
    PasswordRequired,
    #[error("the user or the password is wrong")]
    WrongPassword,
    #[error("there was no answer within {} s", .0.as_secs())]
    Timeout(Duration),
    #[error(
        "the connection was closed, so the server went down, needs the other of redis:// and rediss://, or requires a client certificate"
    )]
    ConnectionClosed,
    #[error(
        "it answers PING but not INFO, as a proxy such as twemproxy does. Check each backend server at its own address"
    )]
    Proxy,
    #[error("the server is still loading its data")]
    Loading,
    #[error("it is not a Sentinel, so --master does not apply")]
    NotSentinel,
    #[error("this Sentinel watches no primary")]
    NoMonitoredPrimary,
    #[error("this Sentinel watches {}, so name one with --master", .0.join(" and "))]
    AmbiguousPrimary(Vec<String>),
    #[error("some of the cluster’s hash slots have no primary")]
    UnassignedSlots,
    /// The server's or the system's own message.
    #[error("{0}")]
    Other(String),
}

impl Cause {
    pub fn classify(error: &RedisError, timeout: Duration, password: Option<&str>) -> Self {
        let text = error.to_string();
        // The redis crate exposes a TLS error only as text.
        let tls_causes = [
            ("UnknownIssuer", Self::UnknownAuthority),
            ("CaUsedAsEndEntity", Self::AuthorityAsServer),
            ("not valid for name", Self::CertificateNameMismatch),
            ("CertificateRequired", Self::ClientCertificateRequired),
            ("UnknownCA", Self::ClientCertificateRejected),
        ];
        if let Some((_, cause)) = tls_causes.into_iter().find(|(name, _)| text.contains(name)) {
            return cause;
        }
        match error.code() {
            Some("NOAUTH") => Self::PasswordRequired,
            Some("WRONGPASS") => Self::WrongPassword,
            _ if error.is_timeout() => Self::Timeout(timeout),
            _ if error.is_connection_dropped() && !error.is_connection_refusal() => {
                Self::ConnectionClosed
            }
            _ => {
                let message = error
                    .detail()
                    .filter(|_| error.code().is_some())
                    .unwrap_or(&text);
                Self::Other(password.map_or(message.into(), |secret| message.replace(secret, "…")))
            }
        }
    }
}

impl ServerError {
    pub(super) fn into_node(self, is_primary: bool) -> UnreachableNode {
        UnreachableNode {
            address: self.address,
            is_primary,
            reason: self.cause.to_string(),
        }
    }
}
