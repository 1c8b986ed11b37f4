//! A server that runs in a temporary directory, and listens only there and on loopback.

use crate::traffic::{self, Write};
use crate::{Process, Result, TIMEOUT, reserve_port, wait_until};
use idempotency_calculator::sizing::Identity;
use redis::{Client, Cmd, Connection, InfoDict, RedisConnectionInfo};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

/// A running server, which is killed and deleted when this value is dropped.
pub struct TestServer {
    process: Process,
    binary: PathBuf,
    flags: Vec<String>,
    client: Client,
    directory: tempfile::TempDir,
    /// Its port on 127.0.0.1.
    pub port: u16,
}

impl TestServer {
    /// Starts `binary` from the `redis.conf` lines in `config`.
    pub fn start(binary: &Path, config: &str) -> Result<Self> {
        Self::start_with_flags(binary, config, Vec::new())
    }

    /// As [`Self::start`], with `flags` on the command line.
    pub fn start_with_flags(binary: &Path, config: &str, flags: Vec<String>) -> Result<Self> {
        let (directory, port) = (tempfile::tempdir()?, reserve_port()?);
        let socket = directory.path().join("socket");
        let base_config = format!(
            "bind 127.0.0.1\nport {port}\nunixsocket {}\nenable-debug-command local",
            socket.display()
        );
        fs::write(
            directory.path().join("conf"),
            format!("{base_config}\n{config}\n"),
        )?;
        let mut server = Self {
            process: spawn_server(binary, &flags, directory.path())?,
            binary: binary.into(),
            flags,
            client: Client::open(format!("unix://{}", socket.display()))?,
            directory,
            port,
        };
        server.wait_until_loaded()?;
        Ok(server)
    }

    /// Starts a replica of this server, which begins with a full sync.
    pub fn start_replica(&self, binary: &Path, config: &str) -> Self {
        self.query::<()>(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"])
            .unwrap();
        Self::start(
            binary,
            &format!("{config}\nreplicaof 127.0.0.1 {}", self.port),
        )
        .unwrap()
    }

    /// Kills the server, as a crash would, and starts it again from its own config file.
    pub fn crash_and_restart(&mut self) -> Result<()> {
        self.kill();
        self.process = spawn_server(&self.binary, &self.flags, self.directory.path())?;
        self.wait_until_loaded()
    }

    /// Adds `lines` to the config file, for the next start.
    pub fn append_config(&self, lines: &str) {
        let path = self.directory().join("conf");
        let mut file = fs::File::options().append(true).open(path).unwrap();
        writeln!(file, "{lines}").unwrap();
    }

    /// Makes every later connection log in as the default user with `password`.
    pub fn use_password(&mut self, password: &str) {
        let login = RedisConnectionInfo::default()
            .set_username("default")
            .set_password(password);
        let address = self.client.get_connection_info().clone();
        self.client = Client::open(address.set_redis_settings(login)).unwrap();
    }

    /// Sends the signal with this name, such as `STOP`.
    pub fn send_signal(&self, name: &str) {
        let command = format!("kill -s {name} {}", self.process_id());
        assert!(
            Command::new("sh")
                .args(["-c", &command])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Sends SIGKILL, and waits for the exit.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    fn wait_until_loaded(&mut self) -> Result<()> {
        wait_until("the server answers", || {
            self.process.ensure_running()?;
            // A Sentinel has no `loading` field, and no `DBSIZE`.
            Ok(match self.query::<String>(&["INFO"]) {
                Ok(info) => !info.contains("\nloading:1"),
                Err(error) => error.to_string().contains("NOAUTH"),
            })
        })
    }

    /// Waits until this replica has finished its sync.
    pub fn wait_for_sync(&self) {
        wait_until("the replica has synced", || {
            Ok(self.info::<String>("master_link_status")? == "up")
        })
        .unwrap();
    }

    /// Waits until no hash table is being rehashed.
    pub fn wait_for_rehash(&self) -> Result<()> {
        wait_until("rehashing ends", || {
            // Sleep first: the server's timer may be about to grow a table that is exactly full.
            thread::sleep(Duration::from_millis(250));
            let tables: String = self.query(&["DEBUG", "HTSTATS", "0"])?;
            Ok(!tables.contains("rehashing target"))
        })
    }

    /// The working directory, which holds `conf` and `socket`.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// The process id, for a signal.
    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// `redis://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("redis://{}", self.address())
    }

    /// Opens a connection.
    pub fn connect(&self) -> Result<Connection> {
        Ok(self.client.get_connection()?)
    }

    /// Runs one command on a new connection, so that every reading has the same client buffers.
    pub fn query<T: redis::FromRedisValue>(&self, arguments: &[&str]) -> Result<T> {
        let mut connection = self.connect()?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        Ok(Cmd::new().arg(arguments).query(&mut connection)?)
    }

    /// A field of `INFO`.
    pub fn info<T: redis::FromRedisValue>(&self, field: &str) -> Result<T> {
        let info: InfoDict = self.query(&["INFO"])?;
        Ok(info.get(field).ok_or(format!("INFO has no {field}"))?)
    }

    /// The reply to `DBSIZE`.
    pub fn count_keys(&self) -> u64 {
        self.query(&["DBSIZE"]).unwrap()
    }

    /// Sends `writes`. The error is the first write's that the server refuses.
    pub fn write_keys(
        &self,
        writes: impl Iterator<Item = Write>,
    ) -> std::result::Result<(), String> {
        traffic::write(&mut self.connect().unwrap(), writes).map_err(|error| error.to_string())
    }

    /// Runs `script` in bash, in the server's directory, where `redis-cli` reaches this server.
    /// Returns the script's stdout.
    pub fn run_shell(&self, script: &str, input: &str) -> String {
        let port = self.port;
        let script = format!("redis-cli() {{ command redis-cli -p {port} \"$@\"; }}\n{script}");
        let mut child = Command::new("bash")
            .args(["-c", &script])
            .current_dir(self.directory())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let stdout = child.wait_with_output().unwrap().stdout;
        String::from_utf8(stdout).unwrap().trim().into()
    }

    /// Identifies `binary`. A build that the planner does not list is an error.
    pub fn identify(binary: &Path) -> Result<Identity> {
        let server = Self::start(binary, "")?;
        let info: InfoDict = server.query(&["INFO"])?;
        let statistics: String = server.query(&["MEMORY", "MALLOC-STATS"])?;
        let identity = Identity::new(|field| info.get(field), &statistics);
        if !identity.is_listed {
            let release = identity.release;
            return Err(format!("the model does not cover this build of {release}").into());
        }
        Ok(identity)
    }
}

fn spawn_server(binary: &Path, flags: &[String], directory: &Path) -> Result<Process> {
    let program = match binary.components().count() {
        1 => binary.into(),
        _ => std::path::absolute(binary)?,
    };
    Process::spawn(
        Command::new(program)
            .arg(directory.join("conf"))
            .args(flags)
            .current_dir(directory),
    )
}
