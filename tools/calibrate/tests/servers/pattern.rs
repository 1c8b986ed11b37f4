//! The article's pattern, run as it is printed, on real servers.

use crate::support::{get_article_text, list_article_elements, parse_plan};
use calibrate::printed::{CLAIM_SCRIPT, FINISH_SCRIPT};
use harness::{TestServer, list_server_binaries, wait_until};
use std::fs;

const KEY: &str = "idem:f47ac10b-58cc-4372-a567-0e02b2c3d479";
const RELEASED_KEY: &str = "idem:3b1f8c52-7d04-4e6a-9a1c-5e2d7f90b813";
const HASH: &str = "9f86d081884c7d65";
const TOKEN: &str = "c1a7e0b2";

/// Each server, with the scripts saved beside it.
fn start_servers(config: &str) -> impl Iterator<Item = TestServer> {
    list_server_binaries().into_iter().map(move |(binary, _)| {
        let server = TestServer::start(&binary, config).unwrap();
        for (name, script) in [("claim.lua", CLAIM_SCRIPT), ("finish.lua", FINISH_SCRIPT)] {
            fs::write(server.directory().join(name), script).unwrap();
        }
        server
    })
}

/// A command of the article, for `KEY`.
fn read_command(name: &str) -> String {
    get_article_text("data-command", name).replace(RELEASED_KEY, KEY)
}

/// A printed command, as the attempt with this token would run it.
fn run_command(server: &TestServer, name: &str, token: &str) -> String {
    server.run_shell(&read_command(name).replace(TOKEN, token), "")
}

fn read_ttl_seconds(server: &TestServer) -> i64 {
    server.query(&["TTL", KEY]).unwrap()
}

#[test]
fn commands_run_in_order_give_the_printed_replies() {
    let commands = list_article_elements("data-command");
    assert_eq!(commands.len(), 5);
    for server in start_servers("") {
        for (name, text) in &commands {
            assert_eq!(
                server.run_shell(text, ""),
                get_article_text("data-reply", name)
            );
        }
    }
}

#[test]
fn fifty_claims_have_one_winner_whose_response_is_replayed() {
    for server in start_servers("") {
        let claim = read_command("claim").replace(TOKEN, "attempt$n");
        let replies = server.run_shell(
            &format!("for n in {{1..50}}; do echo \"$({claim}) attempt$n\" & done; wait"),
            "",
        );
        let (won, lost): (Vec<_>, Vec<_>) = replies
            .lines()
            .partition(|reply| reply.starts_with("claimed "));
        assert!(
            won.len() == 1
                && lost.len() == 49
                && lost.iter().all(|reply| reply.starts_with("409 ")),
            "{replies}"
        );

        let claim_other_payload =
            || server.run_shell(&read_command("claim").replace(HASH, "0000000000000000"), "");
        assert_eq!(claim_other_payload(), "422");
        assert_eq!(
            run_command(&server, "store", &won[0]["claimed ".len()..]),
            "stored"
        );
        assert_eq!(claim_other_payload(), "422");
        assert!(
            read_command("store")
                .ends_with(&format!("'{}'", run_command(&server, "claim", "retry")))
        );
        assert!((86_000..=86_400).contains(&read_ttl_seconds(&server)));

        let footprint = parse_plan("library=article&response-bytes=133").footprint();
        let record: u64 = server.query(&["STRLEN", KEY]).unwrap();
        assert_eq!(
            (footprint.key_bytes, footprint.value_bytes),
            (KEY.len() as u64, record)
        );
    }
}

#[test]
fn an_expired_claim_is_taken_over_and_its_owner_cannot_write() {
    for server in start_servers("") {
        let short_claim = read_command("claim").strip_suffix("30").unwrap().to_owned() + "1";
        assert_eq!(server.run_shell(&short_claim, ""), "claimed");
        assert!(
            read_ttl_seconds(&server) > 86_000,
            "the record outlives the lease"
        );
        let is_taken_over = || Ok(run_command(&server, "claim", "second") == "takeover");
        wait_until("the lease ends", is_taken_over).unwrap();

        let store_late = || server.run_shell(&read_command("store").replace("paid", "late"), "");
        let finish_late = || [store_late(), run_command(&server, "release", TOKEN)];
        assert_eq!(finish_late(), ["lost", "lost"]);
        assert_eq!(run_command(&server, "store", "second"), "stored");
        assert_eq!(finish_late(), ["lost", "lost"]);
        assert_eq!(run_command(&server, "release", "second"), "lost");
        assert!(run_command(&server, "claim", "third").starts_with("201 "));
    }
}

#[test]
fn a_released_key_can_be_claimed_again() {
    for server in start_servers("") {
        let steps =
            ["claim", "release", "store", "claim"].map(|name| run_command(&server, name, TOKEN));
        assert_eq!(steps, ["claimed", "released", "lost", "claimed"]);
    }
}

#[test]
fn on_a_full_server_a_payment_is_refused_before_the_charge_or_stored() {
    const IN_FLIGHT: usize = 50;
    for server in start_servers("maxmemory 4mb\nmaxmemory-policy noeviction") {
        let (mut connection, response) = (
            server.connect().unwrap(),
            format!("201 {}", "r".repeat(1200)),
        );
        let mut call_script = |script: &str, key: usize, last: &str| {
            let arguments = (script, 1, key, HASH, TOKEN, 86_400, last);
            redis::cmd("EVAL")
                .arg(arguments)
                .query::<String>(&mut connection)
        };
        let (mut stored, mut refused) = (Vec::new(), 0);
        for first in (0..4000).step_by(IN_FLIGHT) {
            let mut charged = Vec::new();
            for key in first..first + IN_FLIGHT {
                match call_script(CLAIM_SCRIPT, key, "30") {
                    Ok(reply) if reply == "claimed" => charged.push(key),
                    Err(error) if error.to_string().contains("OOM") => refused += 1,
                    other => panic!("{other:?}"),
                }
            }
            for &key in &charged {
                assert_eq!(
                    call_script(FINISH_SCRIPT, key, &response).unwrap(),
                    "stored"
                );
            }
            stored.extend(charged);
        }
        assert!(refused > 1000 && stored.len() > 1000);
        assert!(
            stored
                .into_iter()
                .all(|key| call_script(CLAIM_SCRIPT, key, "30").unwrap() == response)
        );
    }
}

#[test]
fn a_script_that_is_sent_twice_gives_the_same_reply_twice() {
    for server in start_servers("") {
        let run_twice = |name, token| [(); 2].map(|()| run_command(&server, name, token));
        assert_eq!(run_twice("claim", "first"), ["claimed"; 2]);
        assert_eq!(run_twice("release", "first"), ["released"; 2]);
        set_expired_claim(&server);
        assert_eq!(run_twice("claim", "second"), ["takeover"; 2]);
        assert_eq!(run_twice("claim", "third"), ["409"; 2]);
        assert_eq!(run_twice("release", "second"), ["kept"; 2]);
        assert_eq!(run_twice("store", "second"), ["stored"; 2]);
    }
}

#[test]
fn a_released_takeover_is_taken_over_at_once() {
    for server in start_servers("") {
        set_expired_claim(&server);
        let steps = [
            ("claim", "second"),
            ("release", "second"),
            ("claim", "third"),
        ];
        let replies = steps.map(|(name, token)| run_command(&server, name, token));
        assert_eq!(replies, ["takeover", "kept", "takeover"]);
    }
}

/// A claim by `TOKEN`, as the earlier scripts wrote it too, whose lease ended long ago.
fn set_expired_claim(server: &TestServer) {
    set_record(server, &format!("{TOKEN} 1700000000"));
}

fn set_record(server: &TestServer, after_hash: &str) {
    let record = format!("{HASH} {after_hash}");
    (server.query::<()>(&["SET", KEY, &record, "EX", "999"])).unwrap();
}

#[test]
fn a_resent_claim_renews_its_lease() {
    for server in start_servers("") {
        set_expired_claim(&server);
        let replies = [TOKEN, "second"].map(|token| run_command(&server, "claim", token));
        assert_eq!(replies, ["claimed", "409"]);
    }
}

#[test]
fn records_that_the_earlier_scripts_wrote_are_still_read() {
    for server in start_servers("") {
        set_record(&server, &format!("{TOKEN} 99999999999"));
        assert_eq!(run_command(&server, "claim", "second"), "409");
        assert_eq!(run_command(&server, "store", TOKEN), "stored");

        set_expired_claim(&server);
        assert_eq!(run_command(&server, "release", TOKEN), "released");
        set_expired_claim(&server);
        assert_eq!(run_command(&server, "claim", "second"), "takeover");

        for response in ["201 {\"id\": 1}", "402 not a takeover"] {
            set_record(&server, &format!("done {response}"));
            assert_eq!(run_command(&server, "claim", "second"), response);
            assert_eq!(run_command(&server, "release", TOKEN), "lost");
        }
    }
}
