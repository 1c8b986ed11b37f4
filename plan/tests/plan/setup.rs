//! What a plan says about nodes, failures and setting up, and each service's commands in a shell.

use crate::support::{get_result, parse_form};
use idempotency_plan::hosts::HOSTS;
use idempotency_plan::report::Block;
use idempotency_plan::report::Report;
use std::process::{Command, Output};

fn render_markdown(query: &str) -> String {
    Report::new(&parse_form(query)).markdown("https://example.com/")
}

/// What a crash, a failover and an outage of every node lose.
fn list_losses(query: &str) -> Vec<String> {
    let report = Report::new(&parse_form(query));
    let rows = report.blocks().find_map(|block| match block {
        Block::Table("What a failure can lose", rows) => Some(rows),
        _ => None,
    });
    let get_loss = |label| {
        let row = rows.unwrap().iter().find(|row| row.label == label);
        row.map_or("No replica".into(), |row| row.value.clone())
    };
    ["Crash", "Failover", "Every node down"]
        .map(get_loss)
        .into()
}

#[test]
fn report_states_each_layouts_risks_and_settings() {
    for (query, sentence) in [
        ("", "| Failover | The latest keys |"),
        ("", "the scripts set `min-replicas-to-write 1"),
        (
            "",
            "With one replica, payments are refused while either node is down.",
        ),
        ("library=article", "| Failover | Nothing |"),
        (
            "library=article",
            "if you set `waitFor: 1` in the handler. Failovers must then be planned",
        ),
        (
            "library=article&replicas=2",
            "Set `replicas: 2` in the handler",
        ),
        ("replicas=0", "a lost disk loses every key"),
        ("shards=2", "A cluster needs 3 shards"),
        ("", "Machines, with a Sentinel’s: **3**"),
        (
            "server=redis-8.12&shards=3",
            "# cluster-bus-port-protected-mode no",
        ),
        (
            "host=elasticache",
            "This plan is for Valkey 9.0, because the service does not run Redis 7.4.",
        ),
        ("host=elasticache", "--durability sync"),
        (
            "host=elasticache&library=article",
            "Set `replicas: 0` in the handler",
        ),
        ("host=elasticache&replicas=0", "| Crash | Every key |"),
        (
            "host=elasticache&replicas=0",
            "Valkey 9.0 with a replica loses no key.",
        ),
        (
            "host=elasticache&shards=300",
            "there are 600 nodes, and the service allows 500",
        ),
        (
            "host=elasticache-serverless",
            "ElastiCache Serverless cannot turn eviction off",
        ),
        (
            "host=memorystore-valkey&library=article",
            "we have not confirmed `WAIT`",
        ),
        (
            "host=azure-managed&shards=3&replicas=2",
            "The plan has 1 replica, the nearest count that the service offers. The service takes no shard count",
        ),
        (
            "rate=2500/s&hours=90&response-bytes=1214",
            "client-output-buffer-limit 'replica ",
        ),
        (
            "rate=2500/s&hours=90&response-bytes=1214",
            "shards, each shard fits in 256 GB.",
        ),
    ] {
        let text = render_markdown(query);
        assert!(text.contains(sentence), "{query}: {sentence}\n{text}");
    }
}

#[test]
fn a_failure_loses_nothing_only_where_something_prevents_the_loss() {
    const LATEST: &str = "The latest keys";
    for (query, expected) in [
        ("library=article", ["Nothing", "Nothing"]),
        ("library=unknown", ["Nothing", LATEST]),
        ("library=article&replicas=0", ["Nothing", "No replica"]),
        ("host=elasticache", ["Nothing", "Nothing"]),
        (
            "host=elasticache&server=valkey-8.0&library=article",
            [LATEST, LATEST],
        ),
        (
            "host=elasticache&budget-mb=cache.t4g.medium",
            [LATEST, LATEST],
        ),
        ("host=elasticache&budget-mb=3.09GB", [LATEST, LATEST]),
        (
            "host=elasticache&budget-mb=cache.r7g.large",
            ["Nothing", "Nothing"],
        ),
        (
            "host=memorystore-redis&replicas=0",
            ["Up to an hour of keys", "No replica"],
        ),
        ("host=azure-managed&replicas=0", [LATEST, LATEST]),
    ] {
        assert_eq!(list_losses(query)[..2], expected, "{query}");
    }
}

#[test]
fn a_plan_prints_only_the_steps_that_its_layout_needs() {
    for (query, expected) in [
        ("replicas=0", "script config compose"),
        ("", "script config compose join sentinel failover"),
        ("replicas=0&shards=3", "script config compose join"),
        ("shards=2", "script config compose"),
        ("shards=3", "script config compose join failover"),
        ("host=memorystore-redis", "settings"),
        ("host=elasticache-serverless", ""),
    ] {
        let ids = "script config compose join sentinel failover settings".split(' ');
        let listed_ids: Vec<_> = ids
            .filter(|id| get_result(&parse_form(query), id).is_some())
            .collect();
        assert_eq!(listed_ids.join(" "), expected, "{query}");
    }
    let single_node = render_markdown("host=memorystore-redis&replicas=0");
    assert!(!single_node.contains("| Failover |"));
}

#[test]
fn a_managed_service_gets_only_its_own_settings() {
    for host in HOSTS.iter().filter(|host| host.service.is_some()) {
        let query = format!("host={}", host.id);
        let (form, text) = (parse_form(&query), render_markdown(&query));
        assert!(!text.contains("appendonly") && !text.contains("CONFIG"));
        assert!(text.contains("No managed service was measured"));
        assert_eq!(get_result(&form, "disk-bytes"), None);
        let settings = get_result(&form, "settings");
        assert_eq!(settings.is_some(), host.catalog().is_some());
        if let Some((settings, catalog)) = settings.zip(host.catalog()) {
            assert!(settings.to_lowercase().contains("noeviction"));
            assert_eq!(
                settings.contains("active-expire-effort"),
                catalog.has_expire_effort
            );
        }
    }
}

const VARIABLES: [&str; 10] = [
    "AUTH_TOKEN",
    "CACHE_NAME",
    "INSTANCE",
    "NETWORK",
    "PARAMETER_GROUP",
    "PROJECT",
    "REGION",
    "RESOURCE_GROUP",
    "SECURITY_GROUP",
    "SUBNET_GROUP",
];

/// Runs a service's commands with a function in place of the vendor's program. The function prints
/// each argument, and returns `status`. Each variable but `unset` holds its own name, in lower case.
fn run_commands(query: &str, unset: &str, status: u8) -> Output {
    let stubs = format!(
        r#"show() {{ printf '%s\n' "$@"; return {status}; }}
        aws() {{ show "$@"; }}; gcloud() {{ show "$@"; }}; az() {{ show "$@"; }}"#
    );
    let commands = get_result(&parse_form(query), "settings").unwrap();
    let mut sh = Command::new("sh");
    sh.args(["-c", &format!("{stubs}\n{commands}")]);
    sh.envs(VARIABLES.map(|name| (name, name.to_lowercase())));
    sh.env_remove(unset).output().unwrap()
}

#[test]
fn each_services_command_creates_a_store_with_tls_and_a_login() {
    for (query, arguments) in [
        (
            "host=elasticache&server=redis-7.0",
            &[
                "ParameterName=maxmemory-policy,ParameterValue=noeviction",
                "--transit-encryption-enabled",
                "--at-rest-encryption-enabled",
                "--auth-token=auth_token",
            ][..],
        ),
        (
            "host=memorystore-valkey",
            &[
                r#"--endpoints=[{"connections": [{"pscAutoConnection": {"network": "projects/project/global/networks/network", "projectId": "project"}}]}]"#,
                "--transit-encryption-mode=server-authentication",
                "--authorization-mode=token-auth",
                "--node-type=custom-pico",
            ],
        ),
        (
            "host=memorystore-valkey&shards=2",
            &["--node-type=standard-small"],
        ),
        (
            "host=memorystore-redis",
            &[
                "--redis-config=maxmemory-policy=noeviction,maxmemory-gb=0.8",
                "--transit-encryption-mode=SERVER_AUTHENTICATION",
                "--enable-auth",
                "--network=network",
            ],
        ),
        (
            "host=memorystore-redis&replicas=2",
            &["--size=5", "--replica-count=2"],
        ),
        (
            "host=azure-managed",
            &[
                "--cluster-name\ncache_name",
                "--sku\nBalanced_B0",
                "--client-protocol\nEncrypted",
                "--access-keys-auth\nEnabled",
            ],
        ),
    ] {
        let output = run_commands(query, "NONE", 0);
        assert!(output.status.success(), "{query}");
        let printed = String::from_utf8(output.stdout).unwrap();
        for argument in arguments {
            assert!(
                printed.contains(&format!("\n{argument}\n")),
                "{query}: {argument}"
            );
        }
    }
}

#[test]
fn a_services_commands_stop_at_an_unset_variable_or_a_failure() {
    let hosts = HOSTS.iter().filter(|host| host.catalog().is_some());
    for query in
        hosts.flat_map(|host| ["", "6GB"].map(|size| format!("host={}&budget-mb={size}", host.id)))
    {
        let commands = get_result(&parse_form(&query), "settings").unwrap();
        for name in VARIABLES {
            let output = run_commands(&query, name, 0);
            let is_needed = commands.contains(&format!("${name}"));
            let has_stopped = output.stdout.is_empty() && !output.status.success();
            assert_eq!(has_stopped, is_needed, "{query}: {name}");
            assert_eq!(
                String::from_utf8_lossy(&output.stderr).contains(name),
                is_needed
            );
        }
    }
    // Going on would create a cache that evicts.
    let failed = run_commands("host=elasticache", "NONE", 1);
    assert!(!String::from_utf8_lossy(&failed.stdout).contains("create-replication-group"));
}
