//! Each service's settings, as its own command line takes them.

use crate::hosts::{Engine, NodeType, Product};
use crate::plan::{EffectiveDeployment, Plan};
use crate::report::{Block, Step};
use idempotency_calculator::format::format_decimal;
use idempotency_calculator::units::GB;
use std::fmt::Display;

const NAME: &str = "idempotency";
/// The nodes that an ElastiCache cluster may have before AWS is asked for more.
const ELASTICACHE_NODE_QUOTA: u64 = 90;

pub fn build_step(plan: &Plan) -> Step {
    if plan.existing_node().is_some() {
        let mut text = String::from(
            "Export the variables that the file names, and run `sh update-store.sh`. The service’s default eviction policy, `volatile-lru`, drops idempotency keys with no error. If the store is nearly full, grow it first.",
        );
        if plan.is_durable() {
            text += " The table of failures holds only if the store has synchronous durability.";
        }
        let file = Block::deferred_file(
            "settings",
            "update-store.sh",
            "Turns eviction off on your store",
        );
        return Step::new("Update the store", vec![Block::Text(text), file]);
    }
    let blocks = plan.node().map(|_| vec![
        Block::Text(
            "Export the variables that the file names, and run `sh create-store.sh`. If you already have a store, enter its node type as the memory limit instead.".into(),
        ),
        Block::deferred_file("settings", "create-store.sh", "Creates a store with TLS and a login"),
    ]);
    Step::new("Create the store", blocks.unwrap_or_default())
}

/// The commands that update the reader's store or create one; `None` where no node type is safe.
pub fn render_script(plan: &Plan) -> Option<String> {
    let deployment = plan.effective_deployment();
    let product = deployment.host.catalog()?.product;
    if plan.existing_node().is_some() {
        return Some(match product {
            Product::ElastiCache => update_elasticache(&deployment),
            Product::MemorystoreValkey => update_memorystore_valkey(),
            Product::MemorystoreRedis => update_memorystore_redis(),
            Product::AzureManaged => update_azure(),
        });
    }
    let format_commands = match product {
        Product::ElastiCache => create_elasticache,
        Product::MemorystoreValkey => create_memorystore_valkey,
        Product::MemorystoreRedis => create_memorystore_redis,
        Product::AzureManaged => create_azure,
    };
    Some(format_commands(
        &deployment,
        deployment.engine?,
        &plan.node()?,
    ))
}

/// Runs `commands` only if each of `variables` is set, and stops at the first that fails. In a
/// subshell, that holds when the text is pasted into a terminal too.
fn format_script(comments: &str, variables: &[&str], commands: &str) -> String {
    let mut text = format!("{comments}(\nset -e\n:");
    for variable in variables {
        text += &format!(" \"${{{variable}:?}}\"");
    }
    format!("{text}\n{commands})\n")
}

/// A shell command, with each flag on a line of its own. Empty flags are left out.
fn format_command(program: &str, flags: &[&str]) -> String {
    let flags = flags.iter().filter(|flag| !flag.is_empty());
    flags.fold(program.to_owned(), |text, flag| text + " \\\n  " + flag) + "\n"
}

fn include_if(condition: bool, flag: &str) -> &str {
    if condition { flag } else { "" }
}

fn format_parameter(name: &str, value: impl Display) -> String {
    format!("  ParameterName={name},ParameterValue={value}")
}

/// Sets the parameters of `group`, and `extra_parameters` too.
fn modify_parameter_group(
    group: &str,
    deployment: &EffectiveDeployment,
    extra_parameters: &[&str],
) -> String {
    let flags = [
        &format!("--cache-parameter-group-name {group}"),
        "--parameter-name-values",
        &format_parameter("maxmemory-policy", "noeviction"),
        &format_parameter("active-expire-effort", deployment.expire_effort()),
    ];
    format_command(
        "aws elasticache modify-cache-parameter-group",
        &[&flags, extra_parameters].concat(),
    )
}

// A larger reserve would lower the limit of a running store, so the reserve stays as it is.
fn update_elasticache(deployment: &EffectiveDeployment) -> String {
    let comments = "# PARAMETER_GROUP is the store's own. AWS refuses to change a default group, so first\n\
        # attach a copy of such a group to the store.\n";
    let command = modify_parameter_group("\"$PARAMETER_GROUP\"", deployment, &[]);
    format_script(comments, &["PARAMETER_GROUP"], &command)
}

fn create_elasticache(
    deployment: &EffectiveDeployment,
    engine: &Engine,
    node: &NodeType,
) -> String {
    let (product, _) = deployment.server.release();
    let (replicas, shards) = (deployment.replicas.get(), deployment.primaries());
    let is_cluster = deployment.shards.is_some();
    let group = format!("--cache-parameter-group-name {NAME}");
    let layout = match is_cluster {
        true => format!(
            "--cluster-mode enabled --num-node-groups {shards} --replicas-per-node-group {replicas}"
        ),
        false => format!("--num-cache-clusters {}", replicas + 1),
    };
    let commands = [
        format_command(
            "aws elasticache create-cache-parameter-group",
            &[
                &group,
                &format!(
                    "--cache-parameter-group-family {product}{}",
                    &engine.flag[..1]
                ),
                "--description 'Idempotency keys'",
            ],
        ),
        modify_parameter_group(
            NAME,
            deployment,
            &[
                &format_parameter("reserved-memory-percent", node.reserve_percent),
                include_if(is_cluster, &format_parameter("cluster-enabled", "yes")),
            ],
        ),
        format_command(
            "aws elasticache create-replication-group",
            &[
                &format!("--replication-group-id {NAME}"),
                "--replication-group-description 'Idempotency keys'",
                &format!("--engine {product} --engine-version {}", engine.flag),
                &format!("--cache-node-type {}", node.name),
                &group,
                &layout,
                include_if(is_cluster || replicas > 0, "--automatic-failover-enabled"),
                include_if(replicas > 0, "--multi-az-enabled"),
                include_if(deployment.is_durable(), "--durability sync"),
                "--transit-encryption-enabled --at-rest-encryption-enabled",
                "--auth-token=\"$AUTH_TOKEN\"",
                "--cache-subnet-group-name \"$SUBNET_GROUP\"",
                "--security-group-ids \"$SECURITY_GROUP\"",
            ],
        ),
    ];
    let comments = [
        "# The cache subnet group and the security group must already exist.\n\
        # AUTH_TOKEN becomes the password: use 16 to 128 letters and digits.\n",
        include_if(
            deployment.nodes() > ELASTICACHE_NODE_QUOTA,
            "# First ask AWS to raise your quota of nodes in a cluster.\n",
        ),
    ];
    let variables = ["SUBNET_GROUP", "SECURITY_GROUP", "AUTH_TOKEN"];
    format_script(&comments.concat(), &variables, &commands.concat())
}

fn create_memorystore_valkey(
    deployment: &EffectiveDeployment,
    engine: &Engine,
    node: &NodeType,
) -> String {
    let mode = if deployment.shards.is_some() {
        "cluster"
    } else {
        "cluster-disabled"
    };
    let create = format_command(
        &format!("gcloud memorystore instances create {NAME}"),
        &[
            "--project=\"$PROJECT\" --location=\"$REGION\"",
            &format!("--engine-version={}", engine.flag),
            &format!("--node-type={}", node.name),
            &format!("--mode={mode} --shard-count={}", deployment.primaries()),
            &format!("--replica-count={}", deployment.replicas.get()),
            "--engine-configs=maxmemory-policy=noeviction",
            "--persistence-config-mode=aof --aof-config-append-fsync=always",
            "--transit-encryption-mode=server-authentication --authorization-mode=token-auth",
            r#"--endpoints="[{\"connections\": [{\"pscAutoConnection\": $connection}]}]""#,
        ],
    );
    let comments = "# The network needs a service connection policy for gcp-memorystore in this region.\n\
        # The password is the default user's token. Afterwards, this command shows it:\n\
        #   gcloud memorystore instances token-auth-users auth-tokens list --instance=idempotency \\\n\
        #     --token-auth-user=default --project=\"$PROJECT\" --location=\"$REGION\"\n";
    let assignments = r#"network="projects/$PROJECT/global/networks/$NETWORK"
connection="{\"network\": \"$network\", \"projectId\": \"$PROJECT\"}"
"#;
    format_script(
        comments,
        &["PROJECT", "REGION", "NETWORK"],
        &format!("{assignments}{create}"),
    )
}

fn create_memorystore_redis(
    deployment: &EffectiveDeployment,
    engine: &Engine,
    node: &NodeType,
) -> String {
    let replicas = deployment.replicas.get();
    let tier = if replicas == 0 { "basic" } else { "standard" };
    let create = format_command(
        &format!("gcloud redis instances create {NAME}"),
        &[
            "--project=\"$PROJECT\" --region=\"$REGION\" --network=\"$NETWORK\"",
            &format!("--redis-version={}", engine.flag),
            &format!("--tier={tier} --size={}", node.bytes / GB),
            include_if(
                replicas > 1,
                &format!("--read-replicas-mode=READ_REPLICAS_ENABLED --replica-count={replicas}"),
            ),
            &format!(
                "--redis-config=maxmemory-policy=noeviction,maxmemory-gb={}",
                format_decimal(node.bytes / GB * (100 - node.reserve_percent), 100, "")
            ),
            "--persistence-mode=rdb --rdb-snapshot-period=1h",
            "--transit-encryption-mode=SERVER_AUTHENTICATION --enable-auth",
        ],
    );
    let comments = "# Afterwards, gcloud redis instances get-auth-string shows the password.\n";
    format_script(comments, &["PROJECT", "REGION", "NETWORK"], &create)
}

fn create_azure(_: &EffectiveDeployment, _: &Engine, node: &NodeType) -> String {
    let create = format_command(
        "az redisenterprise create",
        &[
            "--cluster-name \"$CACHE_NAME\"",
            "--resource-group \"$RESOURCE_GROUP\" --location \"$REGION\"",
            &format!("--sku {}", node.name),
            "--eviction-policy NoEviction",
            "--persistence aof-enabled=true aof-frequency=1s",
            "--high-availability Enabled",
            "--clustering-policy EnterpriseCluster",
            "--client-protocol Encrypted --minimum-tls-version 1.2",
            "--access-keys-auth Enabled",
            "--public-network-access Disabled",
        ],
    );
    let comments = "# CACHE_NAME must be unique in the region, and the resource group must already exist.\n\
        # Afterwards, add a private endpoint. az redisenterprise database list-keys shows the password.\n";
    format_script(
        comments,
        &["CACHE_NAME", "RESOURCE_GROUP", "REGION"],
        &create,
    )
}

fn update_memorystore_valkey() -> String {
    let commands = [
        "--update-engine-configs=maxmemory-policy=noeviction",
        "--persistence-config-mode=aof --aof-config-append-fsync=always",
    ]
    .map(|change| {
        format_command(
            "gcloud memorystore instances update \"$INSTANCE\"",
            &["--project=\"$PROJECT\" --location=\"$REGION\"", change],
        )
    });
    format_script("", &["INSTANCE", "PROJECT", "REGION"], &commands.concat())
}

fn update_memorystore_redis() -> String {
    let update = format_command(
        "gcloud redis instances update \"$INSTANCE\"",
        &[
            "--project=\"$PROJECT\" --region=\"$REGION\"",
            "--update-redis-config=maxmemory-policy=noeviction",
            "--persistence-mode=rdb --rdb-snapshot-period=1h",
        ],
    );
    format_script("", &["INSTANCE", "PROJECT", "REGION"], &update)
}

fn update_azure() -> String {
    let update = format_command(
        "az redisenterprise database update",
        &[
            "--cluster-name \"$CACHE_NAME\" --resource-group \"$RESOURCE_GROUP\"",
            "--eviction-policy NoEviction",
            "--persistence aof-enabled=true aof-frequency=1s",
        ],
    );
    format_script("", &["CACHE_NAME", "RESOURCE_GROUP"], &update)
}
