//! Runs a printed script, and tests what all of the scripts share.

use super::{LARGE, PASSWORD, get_listing, list_addresses, read_all_settings, start_node};
use harness::{TestServer, first_server_binary, list_server_binaries, reserve_port};
use std::ffi::OsStr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};
use tempfile::TempDir;

/// All that a script may need besides a client and a server.
const UTILITIES: &str = "awk cat date grep mv paste sed sh sleep timeout tr";

/// A script in a directory of its own, whose `PATH` has only the programs that it is given.
pub struct Script {
    directory: TempDir,
    client: PathBuf,
    variables: Vec<(&'static str, String)>,
}

fn find_program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let mut candidates = env::split_paths(&path).map(|directory| directory.join(name));
    candidates.find(|file| file.exists()).expect(name)
}

impl Script {
    /// The listing `id`, on a machine that has `binary` and only that product's client.
    pub fn new(binary: &Path, query: &str, id: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("script.sh"), get_listing(query, id)).unwrap();
        let server_name = binary.file_name().unwrap().to_str().unwrap();
        let client = Some(binary.with_file_name(server_name.replace("server", "cli")))
            .filter(|client| client.exists())
            .unwrap_or_else(|| find_program("redis-cli"));
        let utilities = UTILITIES.split(' ').map(find_program);
        for program in utilities.chain([binary.into(), client.clone()]) {
            symlink(
                &program,
                directory.path().join(program.file_name().unwrap()),
            )
            .unwrap();
        }
        Self {
            directory,
            client,
            variables: vec![("REDISCLI_AUTH", PASSWORD.into())],
        }
    }

    /// Sets an environment variable. An empty value removes it.
    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.retain(|&(other_name, _)| other_name != name);
        self.variables
            .extend((!value.is_empty()).then(|| (name, value.into())));
        self
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    fn client_path(&self) -> PathBuf {
        self.directory().join(self.client.file_name().unwrap())
    }

    pub fn build_command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(self.directory().join("sh"));
        command
            .args([
                "-c",
                r#"export SCRIPT_PID=$$; exec sh script.sh "$@""#,
                "sh",
            ])
            .args(arguments)
            .current_dir(self.directory())
            .env_clear()
            .env("PATH", self.directory())
            .envs(self.variables.clone());
        command
    }

    /// Returns stdout.
    #[track_caller]
    pub fn assert_succeeds(&self, arguments: &[impl AsRef<OsStr>]) -> String {
        let output = self.build_command(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Returns stderr, which must contain `cause`.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &[impl AsRef<OsStr>], cause: &str) -> String {
        let output = self.build_command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && stderr.contains(cause),
            "{cause}: {output:?}"
        );
        stderr.into()
    }

    /// Runs the script, and sends it SIGTERM as soon as a server has taken `redis_command`.
    pub fn run_interrupted(&self, arguments: &[impl AsRef<OsStr>], redis_command: &str) -> Output {
        let wrapper = format!(
            r#"#!/bin/sh
            '{}' "$@" || exit
            case "$*" in *'{redis_command}'*) kill "$SCRIPT_PID" && : >interrupted ;; esac"#,
            self.client.display()
        );
        fs::write(self.directory().join("wrapper"), wrapper).unwrap();
        fs::remove_file(self.client_path()).unwrap();
        // A file that this process wrote can be busy while another test forks, so `cat` writes it.
        let mut copy = Command::new("sh");
        copy.args(["-c", r#"cat wrapper >"$0""#])
            .arg(self.client_path());
        assert!(
            copy.current_dir(self.directory())
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(self.client_path(), fs::Permissions::from_mode(0o755)).unwrap();

        let output = self.build_command(arguments).output().unwrap();
        let marker = self.directory().join("interrupted");
        harness::wait_until("the script is interrupted", || {
            // A script that ended by itself never ran `redis_command`.
            assert!(
                marker.exists() || output.status.code().is_none(),
                "{output:?}"
            );
            Ok(fs::remove_file(&marker).is_ok())
        })
        .unwrap();
        fs::remove_file(self.client_path()).unwrap();
        symlink(&self.client, self.client_path()).unwrap();
        output
    }
}

const SELF_HOSTED_SCRIPTS: [(&str, &str); 7] = [
    (LARGE, "script"),
    ("", "password-script"),
    ("", "join"),
    ("", "sentinel"),
    ("", "failover"),
    ("shards=3&replicas=0", "join"),
    ("shards=3", "failover"),
];

/// The script's arguments, with `address` first and `other_nodes` where it takes several.
fn list_arguments(query: &str, id: &str, address: &str, other_nodes: &[TestServer]) -> Vec<String> {
    let other_count = match (id, query) {
        ("join", "") | ("password-script", _) => 1,
        ("join", _) => 2,
        _ => 0,
    };
    [
        list_addresses(&other_nodes[..other_count]),
        vec![address.into()],
    ]
    .concat()
}

#[test]
fn every_script_names_an_unusable_node_and_changes_nothing() {
    let binary = first_server_binary();
    let nodes = [(); 2].map(|()| start_node(&binary, ""));
    let settings = read_all_settings(&nodes);
    let frozen = start_node(&binary, "");
    frozen.send_signal("STOP");
    let other_password = TestServer::start(&binary, "requirepass other").unwrap();
    let unused_port = reserve_port().unwrap();
    for (query, id) in SELF_HOSTED_SCRIPTS {
        let script = Script::new(&binary, query, id);
        for (address, cause) in [
            (format!("127.0.0.1:{unused_port}"), "cannot be reached"),
            (
                format!("[::1]:{unused_port}"),
                "cannot be reached. Could not connect to Redis at ::1:",
            ),
            (other_password.address(), "refused the user or the password"),
            ("localhost".into(), "is not an address"),
        ] {
            let arguments = list_arguments(query, id, &address, &nodes);
            let message = script.assert_fails(&arguments, &format!("{address} {cause}"));
            assert!(message.ends_with("Nothing was changed.\n"), "{message}");
        }
        // The short timeout applies to every node, so only the frozen node is given.
        let mut arguments = list_arguments(query, id, &frozen.address(), &nodes);
        arguments.fill(frozen.address());
        let script = script.with_variable("COMMAND_TIMEOUT_S", "0.2");
        script.assert_fails(&arguments, &format!("{} did not answer", frozen.address()));

        fs::remove_file(script.client_path()).unwrap();
        script.assert_fails(&arguments, "Install redis-cli or valkey-cli");
    }
    assert_eq!(read_all_settings(&nodes), settings);
}

#[test]
fn every_script_asks_for_a_missing_password() {
    for (binary, server_id) in list_server_binaries() {
        let nodes = [(); 3].map(|()| start_node(&binary, ""));
        for (query, id) in SELF_HOSTED_SCRIPTS {
            let arguments = list_arguments(query, id, &nodes[2].address(), &nodes);
            Script::new(&binary, &format!("server={server_id}&{query}"), id)
                .with_variable("REDISCLI_AUTH", "")
                .assert_fails(&arguments, "as REDISCLI_AUTH");
        }
    }
}

#[test]
fn every_script_passes_shellcheck_and_has_short_lines() {
    let directory = tempfile::tempdir().unwrap();
    let mut shellcheck = Command::new("shellcheck");
    let hosts = [
        "elasticache",
        "memorystore-valkey",
        "memorystore-redis",
        "azure-managed",
    ];
    let cloud_scripts = hosts.into_iter().flat_map(|host| {
        ["", "6GB"].map(|size| get_listing(&format!("host={host}&budget-mb={size}"), "settings"))
    });
    let scripts = SELF_HOSTED_SCRIPTS.map(|(query, id)| get_listing(query, id));
    for (index, script) in scripts.into_iter().chain(cloud_scripts).enumerate() {
        assert_eq!(script.lines().find(|line| line.len() > 100), None);
        let path = directory.path().join(index.to_string());
        fs::write(&path, script).unwrap();
        shellcheck.arg(path);
    }
    let output = shellcheck.arg("--shell=sh").output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}
