//! `redis.conf` and `compose.yaml`.

use super::script::Script;
use super::{
    KEY_COUNT, LARGE, add_keys, assert_has_plan_settings, get_listing, get_setting,
    start_and_connect,
};
use harness::{TestServer, first_server_binary, list_server_binaries, reserve_port};
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

const PASSWORD: &str = r#"p "a\s'w#rd"#;

#[test]
fn config_keeps_a_new_servers_keys_through_a_crash() {
    for (binary, id) in list_server_binaries() {
        let query = format!("server={id}&{LARGE}");
        let mut server = TestServer::start(&binary, &get_listing(&query, "config")).unwrap();
        add_keys(&server);
        server.crash_and_restart().unwrap();
        assert_eq!(server.count_keys(), KEY_COUNT);
        assert_has_plan_settings(&mut server.connect().unwrap(), &query);
    }
}

fn run_compose_config(query: &str, password: &str, bus_protected_mode: &str) -> Output {
    let directory = tempfile::tempdir().unwrap();
    fs::write(
        directory.path().join("compose.yaml"),
        get_listing(query, "compose"),
    )
    .unwrap();
    Command::new("docker-compose")
        .args(["--project-name", "test", "config", "--format", "json"])
        .env("REDISCLI_AUTH", password)
        .env("BUS_PROTECTED_MODE", bus_protected_mode)
        .env_remove("ADDRESS")
        .current_dir(&directory)
        .output()
        .expect("install docker-compose, as ./dev test does")
}

/// The service's command line. `volume` stands for its volume, and `binary` for its image.
fn build_service_command(binary: &Path, query: &str, volume: &Path, port: u16) -> Command {
    let output = run_compose_config(query, PASSWORD, "no");
    assert!(output.status.success(), "{output:?}");
    let file: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let service = &file["services"]["idempotency"];
    assert_eq!(service["volumes"][0]["target"], service["working_dir"]);
    assert_eq!(service["ports"][0]["host_ip"], "127.0.0.1");
    let arguments: Vec<_> = ["entrypoint", "command"]
        .iter()
        .flat_map(|part| service[part].as_array().unwrap())
        // `config` prints a literal dollar as two, as the file does.
        .map(|argument| argument.as_str().unwrap().replace("$$", "$"))
        .collect();
    let path = format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let mut command = Command::new(&arguments[0]);
    command
        .args(&arguments[1..])
        .current_dir(volume)
        .env("PATH", path);
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string()]);
    command
}

#[test]
fn compose_service_needs_a_password_and_keeps_what_apply_saved() {
    for (binary, id) in list_server_binaries() {
        for shards in ["", "3"] {
            let query = format!("server={id}&shards={shards}");
            let (volume, port) = (tempfile::tempdir().unwrap(), reserve_port().unwrap());
            let mut command = build_service_command(&binary, &query, volume.path(), port);
            let (server, mut connection) =
                start_and_connect(&mut command, port, Some(PASSWORD), "DBSIZE");
            assert_has_plan_settings(&mut connection, &query);
            let anonymous = redis::Client::open(("127.0.0.1", port)).unwrap();
            let refusal = redis::cmd("DBSIZE").exec(&mut anonymous.get_connection().unwrap());
            assert_eq!(refusal.unwrap_err().code(), Some("NOAUTH"));

            let is_standalone = shards.is_empty();
            if is_standalone {
                redis::cmd("SET")
                    .arg(&["key", "1"])
                    .exec(&mut connection)
                    .unwrap();
            }
            redis::cmd("CONFIG")
                .arg(&["SET", "masterauth", "kept"])
                .exec(&mut connection)
                .unwrap();
            let larger_query = format!("{query}&{LARGE}");
            Script::new(&binary, &larger_query, "script")
                .with_variable("REDISCLI_AUTH", PASSWORD)
                .assert_succeeds(&[format!("127.0.0.1:{port}")]);

            drop(server);
            let (_server, mut connection) =
                start_and_connect(&mut command, port, Some(PASSWORD), "DBSIZE");
            assert_eq!(
                redis::cmd("DBSIZE").query(&mut connection),
                Ok(u8::from(is_standalone))
            );
            assert_eq!(get_setting(&mut connection, "masterauth"), "kept");
            assert_has_plan_settings(&mut connection, &larger_query);
        }
    }
}

#[test]
fn compose_service_refuses_a_volume_whose_keys_it_would_not_load() {
    let binary = first_server_binary();
    let mut server = TestServer::start(&binary, "").unwrap();
    add_keys(&server);
    server.query::<()>(&["SAVE"]).unwrap();
    server.kill();
    let output = build_service_command(&binary, "", server.directory(), server.port)
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("The volume has keys"),
        "{output:?}"
    );
    server.crash_and_restart().unwrap();
    assert_eq!(server.count_keys(), KEY_COUNT);
}

#[test]
fn compose_file_names_a_missing_variable() {
    for (query, password, variable) in [
        ("", "", "REDISCLI_AUTH"),
        ("server=redis-8.12&shards=3", PASSWORD, "BUS_PROTECTED_MODE"),
    ] {
        let output = run_compose_config(query, password, "");
        let is_named = String::from_utf8_lossy(&output.stderr).contains(variable);
        assert!(!output.status.success() && is_named, "{output:?}");
    }
}
