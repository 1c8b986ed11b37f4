//! Parses a server's address: `host:port`, or a URL of redis-cli's or redis-py's.

use percent_encoding::percent_decode_str;
use redis::ConnectionAddr;
use std::path::PathBuf;
use url::Url;

const DEFAULT_PORT: u16 = 6379;
/// Options that only tune a client, and so cannot change what is checked.
const TUNING_OPTIONS: [&str; 12] = [
    "client_name",
    "decode_responses",
    "encoding",
    "health_check_interval",
    "max_connections",
    "protocol",
    "retry_on_error",
    "retry_on_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "socket_timeout",
    "timeout",
];

/// Why an address cannot be used. No message quotes the address, which can contain a password.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum AddressError {
    #[error(
        "The address is not a host:port or a URL such as redis://host:6379. In a password, percent-encode the characters / # ? and @."
    )]
    Malformed,
    #[error(
        "The address is a connection string with options. Drop the comma and what follows it. Put a password in REDISCLI_AUTH, and start the address with rediss:// for TLS."
    )]
    ConnectionString,
    #[error(
        "The server’s certificate is always verified. Remove ?ssl_cert_reqs= from the address, and give a private authority with --cacert."
    )]
    VerificationDisabled,
    #[error(
        "The address has the option ?{0}=, which this command does not know. Remove the option."
    )]
    UnknownOption(String),
    #[error("The address has ?{0}= and another value for the same setting. Remove one of the two.")]
    DuplicateOption(String),
    #[error("The database in the address is not a number, as in redis://host/2.")]
    InvalidDatabase,
    #[error("The address and a flag name different files for TLS. Remove one of the two.")]
    ConflictingTlsFiles,
    #[error("Cannot read {path}: {source}.")]
    UnreadableTlsFile {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("A client certificate needs both --cert and --key.")]
    IncompleteClientCertificate,
    #[error("A certificate or key cannot be used: {0}.")]
    InvalidTlsFile(redis::RedisError),
    #[error("--cacert, --cert and --key need a rediss:// address.")]
    TlsFilesWithoutTls,
}

/// A server's endpoint and credentials.
#[derive(Clone)]
pub struct Address {
    pub(super) endpoint: ConnectionAddr,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    /// The database that holds the idempotency keys.
    pub(crate) database: u32,
    /// The PEM files of the authority, the client's certificate and its key.
    pub(super) tls_files: [Option<PathBuf>; 3],
    /// The URL's options that have no effect on a check.
    pub ignored_options: Vec<&'static str>,
}

impl Address {
    /// Parses `text`. `fallback_password` applies if `text` has no password.
    pub fn parse(text: &str, fallback_password: Option<String>) -> Result<Self, AddressError> {
        let text = text.trim();
        let url = parse_url(text)?;
        let (endpoint, mut database) = parse_endpoint(&url)?;
        let mut user = decode_component(url.username());
        let mut password = url.password().and_then(decode_component);
        let mut tls_files = [None, None, None];
        let mut ignored_options = Vec::new();
        for (name, value) in url.query_pairs() {
            let setting = match &*name {
                "db" => &mut database,
                "username" | "user" => &mut user,
                "password" | "pass" => &mut password,
                "ssl_ca_certs" => &mut tls_files[0],
                "ssl_certfile" => &mut tls_files[1],
                "ssl_keyfile" => &mut tls_files[2],
                "ssl_cert_reqs" if value.to_lowercase().ends_with("required") => continue,
                "ssl_cert_reqs" => return Err(AddressError::VerificationDisabled),
                name => {
                    ignored_options.push(find_tuning_option(name, text)?);
                    continue;
                }
            };
            if setting
                .replace(value.to_string())
                .is_some_and(|earlier| earlier != value)
            {
                return Err(AddressError::DuplicateOption(name.into()));
            }
        }
        // To redis-cli, the `secret` of `redis://secret@host` is a password.
        let password = password.or(fallback_password).or_else(|| user.take());
        let database = database.map_or(Ok(0), |text| text.parse());
        Ok(Self {
            endpoint,
            user,
            password,
            database: database.map_err(|_| AddressError::InvalidDatabase)?,
            tls_files: tls_files.map(|path| path.map(PathBuf::from)),
            ignored_options,
        })
    }

    /// Adds the `paths` of `--cacert`, `--cert` and `--key`, in that order.
    pub fn add_tls_files(&mut self, paths: [&Option<PathBuf>; 3]) -> Result<(), AddressError> {
        for (file, path) in self.tls_files.iter_mut().zip(paths) {
            if let Some(path) = path
                && file
                    .replace(path.clone())
                    .is_some_and(|earlier| earlier != *path)
            {
                return Err(AddressError::ConflictingTlsFiles);
            }
        }
        Ok(())
    }
}

fn decode_component(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

fn parse_url(text: &str) -> Result<Url, AddressError> {
    let is_socket = text.starts_with('/') || text.contains("unix:/");
    // StackExchange.Redis writes `host:6379,abortConnect=False`. A password can contain a comma too.
    if let Some((head, options)) = text.split_once(',')
        && !is_socket
        && !head.contains('?')
        && (options.contains('=') || !options.contains('@'))
        && parse_url(head).is_ok()
    {
        return Err(AddressError::ConnectionString);
    }
    let url = match text {
        _ if text.contains("://") || text.starts_with("unix:/") => text.into(),
        _ if is_socket => format!("unix://{text}"),
        _ => format!("redis://{text}"),
    };
    // redis-py writes `unix://user:password@/path`, which needs a host to be a URL.
    let url = url.replacen("@/", "@socket/", usize::from(is_socket));
    let url = Url::parse(&url).map_err(|_| AddressError::Malformed)?;
    if url.fragment().is_some() || url.path().contains('@') && !is_socket {
        return Err(AddressError::Malformed);
    }
    Ok(url)
}

/// Returns the endpoint, and the database that the URL's path names.
fn parse_endpoint(url: &Url) -> Result<(ConnectionAddr, Option<String>), AddressError> {
    let host = url
        .host_str()
        .and_then(|host| decode_component(host.trim_matches(['[', ']'])));
    let port = url.port().unwrap_or(DEFAULT_PORT);
    let database = decode_component(url.path().trim_matches('/'));
    match (url.scheme(), host.as_deref()) {
        ("redis" | "valkey", Some(host)) => Ok((ConnectionAddr::Tcp(host.into(), port), database)),
        ("rediss" | "valkeys", Some(host)) => {
            let endpoint = ConnectionAddr::TcpTls {
                host: host.into(),
                port,
                insecure: false,
                tls_params: None,
            };
            Ok((endpoint, database))
        }
        ("unix" | "redis+unix" | "valkey+unix", None | Some("socket" | "localhost")) => {
            let path = decode_component(url.path()).unwrap_or_default();
            Ok((ConnectionAddr::Unix(path.into()), None))
        }
        _ => Err(AddressError::Malformed),
    }
}

fn find_tuning_option(name: &str, address: &str) -> Result<&'static str, AddressError> {
    let may_be_password = address.rfind('@') > address.find('?');
    let is_identifier = name
        .bytes()
        .all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    match TUNING_OPTIONS.into_iter().find(|option| *option == name) {
        Some(option) => Ok(option),
        None if is_identifier && !may_be_password => Err(AddressError::UnknownOption(name.into())),
        None => Err(AddressError::Malformed),
    }
}
