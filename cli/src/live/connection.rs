//! Connections to the nodes of one deployment.

use super::address::{Address, AddressError};
use super::error::{Cause, Result, ServerError};
use super::info::Info;
use redis::{
    Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo, FromRedisValue,
    IntoConnectionInfo, RedisConnectionInfo, RedisError, TlsCertificates, ToRedisArgs, Value,
};
use std::fs;
use std::time::Duration;

/// Opens connections, all with the same credentials and TLS settings.
#[derive(Clone)]
pub struct Connector {
    settings: ConnectionInfo,
    user: Option<String>,
    password: Option<String>,
    timeout: Duration,
}

impl Connector {
    /// `timeout` is the longest wait for any one reply.
    pub fn new(address: &Address, timeout: Duration) -> std::result::Result<Self, AddressError> {
        let [authority, certificate, key] = address.tls_files.clone().map(|path| {
            path.map(|path| {
                fs::read(&path).map_err(|source| AddressError::UnreadableTlsFile { path, source })
            })
            .transpose()
        });
        let client_tls = match (certificate?, key?) {
            (Some(client_cert), Some(client_key)) => Some(ClientTlsConfig {
                client_cert,
                client_key,
            }),
            (None, None) => None,
            _ => return Err(AddressError::IncompleteClientCertificate),
        };
        let root_cert = authority?;
        let mut settings = (address.endpoint.clone().into_connection_info())
            .map_err(|_| AddressError::Malformed)?
            // The read-only user may not run `CLIENT SETINFO`.
            .set_redis_settings(RedisConnectionInfo::default().set_skip_set_lib_name());
        if client_tls.is_some() || root_cert.is_some() {
            if !matches!(address.endpoint, ConnectionAddr::TcpTls { .. }) {
                return Err(AddressError::TlsFilesWithoutTls);
            }
            let client = Client::build_with_tls(
                settings,
                TlsCertificates {
                    client_tls,
                    root_cert,
                },
            );
            settings = client
                .map_err(AddressError::InvalidTlsFile)?
                .get_connection_info()
                .clone();
        }
        Ok(Self {
            settings,
            user: address.user.clone(),
            password: address.password.clone(),
            timeout,
        })
    }

    /// The endpoint that the user gave.
    pub fn seed_endpoint(&self) -> &ConnectionAddr {
        self.settings.addr()
    }

    pub fn uses_tls(&self) -> bool {
        matches!(self.seed_endpoint(), ConnectionAddr::TcpTls { .. })
    }

    /// Another node's endpoint, with the seed's transport. An empty `node_host` is the seed's host.
    pub fn build_endpoint(&self, node_host: &str, node_port: u16) -> ConnectionAddr {
        let mut endpoint = self.seed_endpoint().clone();
        match &mut endpoint {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                *port = node_port;
                if !node_host.is_empty() {
                    *host = node_host.into();
                }
            }
            _ if node_host.is_empty() => {}
            _ => endpoint = ConnectionAddr::Tcp(node_host.into(), node_port),
        }
        endpoint
    }

    /// Connects and sends `AUTH`. Returns the server's rejection of `AUTH` too, if any.
    fn authenticate(&self, endpoint: &ConnectionAddr) -> Result<(Connection, Option<ServerError>)> {
        let open_socket = || {
            let client = Client::open(self.settings.clone().set_addr(endpoint.clone()))?;
            let inner = client.get_connection_with_timeout(self.timeout)?;
            inner.set_read_timeout(Some(self.timeout))?;
            inner.set_write_timeout(Some(self.timeout))?;
            Ok(inner)
        };
        let mut connection = Connection {
            inner: open_socket().map_err(|error| self.convert_error(endpoint, &error))?,
            endpoint: endpoint.clone(),
            connector: self.clone(),
        };
        let Some(password) = &self.password else {
            return Ok((connection, None));
        };
        let reply = connection.execute_raw(("AUTH", &self.user, password))?;
        let rejection = connection.parse_reply::<()>(reply).err();
        Ok((connection, rejection))
    }

    /// Connects, authenticates, and reads `INFO`.
    pub fn connect(&self, endpoint: &ConnectionAddr) -> Result<(Connection, Info)> {
        let (mut connection, rejection) = self.authenticate(endpoint)?;
        match (connection.read_info(), rejection) {
            // A Sentinel often has no users.
            (Ok(info), _) if info.is_sentinel() => Ok((connection, info)),
            (_, Some(rejection)) => Err(rejection),
            (Ok(info), None) if info.get_number("loading") == Some(1) => {
                Err(connection.build_error(Cause::Loading))
            }
            (Ok(info), None) => Ok((connection, info)),
            (Err(error), None)
                if error.cause == Cause::ConnectionClosed && self.answers_ping(endpoint) =>
            {
                Err(connection.build_error(Cause::Proxy))
            }
            (Err(error), None) => Err(error),
        }
    }

    fn answers_ping(&self, endpoint: &ConnectionAddr) -> bool {
        (self.authenticate(endpoint))
            .is_ok_and(|(mut connection, _)| connection.execute::<()>("PING").is_ok())
    }

    fn convert_error(&self, endpoint: &ConnectionAddr, error: &RedisError) -> ServerError {
        ServerError {
            address: endpoint.to_string(),
            cause: Cause::classify(error, self.timeout, self.password.as_deref()),
        }
    }
}

/// Commands in wire format. Unlike `redis::Pipeline`, it allocates nothing for each command.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    command_count: usize,
    scratch: Cmd,
}

impl Batch {
    pub fn add(&mut self, arguments: impl ToRedisArgs) {
        self.scratch.clear();
        self.scratch
            .arg(arguments)
            .write_packed_command(&mut self.bytes);
        self.command_count += 1;
    }
}

impl<Arguments: ToRedisArgs> FromIterator<Arguments> for Batch {
    fn from_iter<Commands: IntoIterator<Item = Arguments>>(commands: Commands) -> Self {
        let mut batch = Self::default();
        commands
            .into_iter()
            .for_each(|arguments| batch.add(arguments));
        batch
    }
}

/// A connection to one server.
pub struct Connection {
    pub inner: redis::Connection,
    pub endpoint: ConnectionAddr,
    connector: Connector,
}

impl Connection {
    pub fn address(&self) -> String {
        self.endpoint.to_string()
    }

    pub fn build_error(&self, cause: Cause) -> ServerError {
        ServerError {
            address: self.address(),
            cause,
        }
    }

    pub fn convert_error(&self, error: &RedisError) -> ServerError {
        self.connector.convert_error(&self.endpoint, error)
    }

    /// Sends `batch` without waiting for its replies.
    pub fn send(&mut self, batch: &Batch) -> Result<()> {
        if batch.command_count == 0 {
            return Ok(());
        }
        let result = self.inner.send_packed_command(&batch.bytes);
        result.map_err(|error| self.convert_error(&error))
    }

    /// Reads the next reply. An error reply is returned as a value.
    pub fn receive(&mut self) -> Result<Value> {
        self.inner
            .recv_response()
            .map_err(|error| self.convert_error(&error))
    }

    // `Pipeline::query` would wait for the timeout once for each reply of a server that hangs.
    pub fn execute_batch(&mut self, batch: &Batch) -> Result<Vec<Value>> {
        self.send(batch)?;
        (0..batch.command_count).map(|_| self.receive()).collect()
    }

    /// Converts `reply`, and fails on an error reply.
    pub fn parse_reply<T: FromRedisValue>(&self, reply: Value) -> Result<T> {
        let value = reply
            .extract_error()
            .and_then(|reply| Ok(T::from_redis_value(reply)?));
        value.map_err(|error| self.convert_error(&error))
    }

    fn execute_raw(&mut self, arguments: impl ToRedisArgs) -> Result<Value> {
        self.send(&Batch::from_iter([arguments]))?;
        self.receive()
    }

    pub fn execute<T: FromRedisValue>(&mut self, arguments: impl ToRedisArgs) -> Result<T> {
        let reply = self.execute_raw(arguments)?;
        self.parse_reply(reply)
    }

    /// Runs a command that the ACL or the service can refuse; `None` for a refusal or a nil.
    pub fn execute_optional<T: FromRedisValue>(
        &mut self,
        arguments: impl ToRedisArgs,
    ) -> Result<Option<T>> {
        self.execute_raw(arguments).map(parse_optional)
    }

    /// The value of a setting; `None` if `CONFIG GET` is refused.
    pub fn read_setting(&mut self, name: &str) -> Result<Option<String>> {
        let pair: Option<(String, String)> = self.execute_optional(("CONFIG", "GET", name))?;
        Ok(pair.map(|(_, value)| value))
    }

    /// Reads `INFO`, and `INFO commandstats` if the server allows that.
    pub fn read_info(&mut self) -> Result<Info> {
        let general: String = self.execute("INFO")?;
        let commands: Option<String> = self.execute_optional(("INFO", "commandstats"))?;
        Ok(Info::parse(&format!(
            "{general}\n{}",
            commands.unwrap_or_default()
        )))
    }

    /// Whether the server has no such command. An ACL's refusal has another error code.
    pub fn lacks_command(&mut self, arguments: impl ToRedisArgs) -> Result<bool> {
        let reply = self.execute_raw(arguments)?.extract_error();
        Ok(reply.is_err_and(|error| error.code() == Some("ERR")))
    }
}

/// Converts `reply`; `None` for an error reply or a nil.
pub fn parse_optional<T: FromRedisValue>(reply: Value) -> Option<T> {
    match reply {
        Value::Nil | Value::ServerError(_) => None,
        reply => T::from_redis_value(reply).ok(),
    }
}
