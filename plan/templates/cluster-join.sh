#!/bin/sh
# Creates a cluster from new, empty nodes. Run it once:
#   export REDISCLI_AUTH=PASSWORD
#   sh join.sh IP:PORT...
set -euf

node_count='@NODE_COUNT@'
replica_count='@REPLICA_COUNT@'
shard_count=$((node_count - replica_count))

. ./client.sh

. ./nodes.sh

. ./replicas.sh

# Exits unless each node is in cluster mode, and knows of no node outside the given ones.
check_cluster_members() {
  node_ids=
  for node in "$@"; do
    read_info "$node"
    info_contains '^cluster_enabled:1' ||
      exit_with_error "$node is not in cluster mode. Shards are for new nodes, from redis.conf."
    run_redis_command "$node" CLUSTER MYID
    node_ids="$node_ids $reply"
  done
  for node in "$@"; do
    run_redis_command "$node" CLUSTER NODES
    for peer_id in $(printf '%s\n' "$reply" | awk '!/handshake/ { print $1 }'); do
      case $node_ids in
        *"$peer_id"*) ;;
        *) exit_with_error "$node belongs to a cluster with other nodes." ;;
      esac
    done
  done
}

are_all_slots_served() {
  run_redis_command "$1" CLUSTER INFO
  printf '%s\n' "$reply" | grep -q '^cluster_state:ok'
}

has_planned_layout() {
  run_redis_command "$1" CLUSTER NODES
  [ "$(printf '%s\n' "$reply" | grep -c 'master .*connected [0-9]')" = "$shard_count" ] &&
    [ "$(printf '%s\n' "$reply" | grep -c 'slave[ ,]')" = "$replica_count" ]
}

check_nodes_are_empty() {
  for node in "$@"; do
    read_info "$node"
    if info_contains '^db.*:keys='; then
      exit_with_error "$node has keys, which a new cluster would erase. Use empty nodes."
    fi
  done
}

create_cluster() {
  addresses=
  for node in "$@"; do
    # This undoes an interrupted run. A primary that has keys refuses the command.
    run_redis_command "$node" CLUSTER RESET HARD
    addresses="$addresses $host:$port"
  done
  create_timeout_s=$((connect_timeout_s + node_count))
  # shellcheck disable=SC2086
  timeout -k 1 "$create_timeout_s" "$client" --cluster create $addresses \
    --cluster-replicas $((replica_count / shard_count)) --cluster-yes ||
    exit_with_error "The cluster was not created within $create_timeout_s s. See the output above.
Each node must reach the others at these addresses, and on the port plus 10000."
}

is_cluster_ready() {
  for node in "$@"; do
    are_all_slots_served "$node" || return 1
    has_planned_layout "$node" || return 1
  done
}

require_client
check_nodes_are_set_up "$@"
check_cluster_members "$@"
is_new_cluster=false
# After a failover, a node takes some seconds to learn the new roles.
if ! are_all_slots_served "$1" || ! wait_until 15 has_planned_layout "$1"; then
  is_new_cluster=true
  check_nodes_are_empty "$@"
fi

outcome='No key was lost. Run this script again.'
for node in "$@"; do
  save_password "$node" masterauth
done
[ "$is_new_cluster" = false ] || create_cluster "$@"
wait_until "$connect_timeout_s" is_cluster_ready "$@" ||
  exit_with_error "$node does not see the whole cluster after $connect_timeout_s s."
enable_replica_guard "$@"
echo "The cluster of $shard_count shards is ready."
