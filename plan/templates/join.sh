#!/bin/sh
# Makes the other nodes replicas of the first, and keeps the first node's keys. Run it once:
#   export REDISCLI_AUTH=PASSWORD
#   sh join.sh PRIMARY_IP:PORT REPLICA_IP:PORT...
set -euf

node_count='@NODE_COUNT@'
replica_count='@REPLICA_COUNT@'

. ./client.sh

. ./nodes.sh

. ./replicas.sh

# A new replica erases its own keys, so it must be empty or already have the primary's history.
check_no_key_would_be_erased() {
  read_info "$primary"
  info_contains '^role:master' ||
    exit_with_error "$primary is not a primary. It replicates $(get_info_field master_host)."
  replication_id=$(get_info_field master_replid)
  for node in "$@"; do
    read_info "$node"
    info_contains '^cluster_enabled:0' ||
      exit_with_error "$node is in cluster mode, and the plan has no shards."
    if info_contains '^db.*:keys=' && ! info_contains "^master_replid:$replication_id"; then
      exit_with_error "Joining would erase the keys on $node."
    fi
  done
}

require_client
check_nodes_are_set_up "$@"
primary=$1
check_no_key_would_be_erased "$@"

outcome='No key was lost. Run this script again.'
parse_address "$primary"
primary_host=$host
primary_port=$port
for node in "$@"; do
  # The primary needs masterauth too, for the day that it becomes a replica.
  save_password "$node" masterauth
  if [ "$node" != "$primary" ]; then
    run_redis_command "$node" REPLICAOF "$primary_host" "$primary_port"
  fi
done
enable_replica_guard "$@"
echo "The replicas are in sync with $primary."
