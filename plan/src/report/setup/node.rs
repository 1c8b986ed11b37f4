//! One self-hosted node's settings, as a list, a config file and a Compose file.

use crate::plan::Plan;
use idempotency_calculator::units::MB;

/// How long a primary must be unreachable before it is replaced.
pub const DOWN_AFTER_MS: u64 = 5000;
/// The default `client-output-buffer-limit` that drops a replica, after a minute over it.
const DEFAULT_REPLICA_BUFFER_BYTES: u64 = 64 * MB;
/// The default `maxclients`, less the connections of replicas, cluster peers and monitoring.
const DEFAULT_CLIENT_LIMIT: u64 = 9000;

/// A line of `redis.conf`.
pub struct Setting {
    pub name: &'static str,
    value: String,
    /// The comment above the line. It may be empty.
    reason: &'static str,
}

impl Setting {
    fn new(name: &'static str, value: impl ToString, reason: &'static str) -> Self {
        Self {
            name,
            value: value.to_string(),
            reason,
        }
    }

    /// The value as one word of a shell command.
    pub fn quote_value(&self) -> String {
        match self.value.contains(' ') {
            true => format!("'{}'", self.value),
            false => self.value.clone(),
        }
    }
}

fn format_megabytes(bytes: u128) -> String {
    format!("{}mb", bytes.div_ceil(MB.into()))
}

/// The settings that a running server can take, apart from `maxmemory`.
pub fn list_settings(plan: &Plan) -> Vec<Setting> {
    let expire_effort = plan.effective_deployment().expire_effort();
    let mut settings = vec![
        Setting::new(
            "maxmemory-policy",
            "noeviction",
            "When full, refuse writes rather than drop keys.",
        ),
        Setting::new(
            "active-expire-effort",
            expire_effort,
            "Free expired keys promptly, as the plan assumes.",
        ),
        Setting::new(
            "appendfsync",
            "always",
            "With everysec, a crash can lose keys.",
        ),
        Setting::new("appendonly", "yes", ""),
    ];
    let sync_bytes = plan.provision().sync_buffer_bytes();
    if sync_bytes > DEFAULT_REPLICA_BUFFER_BYTES.into() {
        let limit = format_megabytes(sync_bytes.max((4 * DEFAULT_REPLICA_BUFFER_BYTES).into()));
        settings.push(Setting::new(
            "client-output-buffer-limit",
            format!("replica {limit} 0 0"),
            "Hold the writes that arrive while a replica syncs.",
        ));
    }
    let connections = plan.deployment.connections.get();
    if connections > DEFAULT_CLIENT_LIMIT {
        settings.push(Setting::new(
            "maxclients",
            connections + 1000,
            "The limit on open files must be higher still.",
        ));
    }
    if plan.deployment.shards.is_some() {
        settings.push(Setting::new("cluster-node-timeout", DOWN_AFTER_MS, ""));
    }
    settings
}

/// The settings that a new server starts with, as lines that each begin with `indent`.
fn format_initial_settings(plan: &Plan, indent: &str) -> String {
    let maxmemory = format_megabytes(plan.memory_limit().unwrap_or_default());
    let mut settings = vec![Setting::new("maxmemory", maxmemory, "")];
    settings.extend(list_settings(plan));
    if plan.deployment.shards.is_some() {
        settings.push(Setting::new(
            "cluster-enabled",
            "yes",
            "The bus port (the port plus 10000) has no login. Open it only to the other nodes.",
        ));
    }
    let mut text = String::new();
    for Setting {
        name,
        value,
        reason,
    } in settings
    {
        if !reason.is_empty() {
            text += &format!("{indent}# {reason}\n");
        }
        text += &format!("{indent}{name} {value}\n");
    }
    text
}

fn has_protected_bus_port(plan: &Plan) -> bool {
    plan.deployment.shards.is_some() && plan.deployment.server.protects_bus_port
}

/// `redis.conf` for a server that has never held a key.
pub fn format_config(plan: &Plan) -> String {
    let mut text = String::from(
        "# A server that already has keys would lose them all: use apply.sh there.\n\
        # Uncomment the next two lines, with your own data directory and password.\n\
        # dir /var/lib/redis\n\
        # requirepass PASSWORD_WITHOUT_SPACES_OR_QUOTES\n",
    );
    text += &format_initial_settings(plan, "");
    if has_protected_bus_port(plan) {
        text += "# This version does not start with a bus port that has no TLS. Once a firewall\n\
            # guards that port, uncomment the next line.\n\
            # cluster-bus-port-protected-mode no\n";
    }
    text
}

/// A Compose file for one new node.
pub fn format_compose(plan: &Plan) -> String {
    const ADDRESS: &str = "${ADDRESS:-127.0.0.1}";
    let (product, version) = plan.deployment.server.release();
    let image_owner = if product == "valkey" { "valkey/" } else { "" };
    // Other nodes must be told the machine's address, since the container's is private.
    let (announcer, bus_port) = match plan.deployment.shards {
        Some(_) => ("cluster", format!(", \"{ADDRESS}:16379:16379\"")),
        None => ("replica", String::new()),
    };
    let bus_flag = match has_protected_bus_port(plan) {
        true => {
            "      --cluster-bus-port-protected-mode,\n      \"${BUS_PROTECTED_MODE:?Firewall port 16379, then export BUS_PROTECTED_MODE=no}\",\n"
        }
        false => "",
    };
    let settings = format_initial_settings(plan, "        ");
    format!(
        r#"# Export the password as REDISCLI_AUTH, then run: docker compose up -d
# To let other machines connect, export this machine's private IP as ADDRESS.
services:
  idempotency:
    image: {image_owner}{product}:{version}
    restart: unless-stopped
    user: {product}
    working_dir: /data
    volumes: ["keys:/data"]
    ports: ["{ADDRESS}:6379:6379"{bus_port}]
    # Only the first start writes these settings to node.conf. Change them later with apply.sh.
    entrypoint:
      - sh
      - -ec
      - |
        if [ -e dump.rdb ] && [ ! -e appendonlydir ]; then
          echo 'The volume has keys that this file would not load. Use apply.sh instead.' >&2
          exit 1
        fi
        grep -qs '^appendonly ' node.conf || cat >>node.conf <<'END'
{settings}        END
        exec "$$0" ./node.conf "$$@"
    command: [
      {product}-server,
      --requirepass, "${{REDISCLI_AUTH:?}}",
      --{announcer}-announce-ip, "{ADDRESS}",
{bus_flag}    ]
volumes:
  keys:
"#
    )
}
