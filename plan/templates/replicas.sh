# shellcheck shell=sh disable=SC2154 # The script that includes this file sets the variables.
connect_timeout_s=${CONNECT_TIMEOUT_S:-60}
sync_timeout_s=${SYNC_TIMEOUT_S:-3600}

# Exits unless the nodes are the plan's, and each has a password and an append-only file.
check_nodes_are_set_up() {
  [ $# = "$node_count" ] || exit_with_error "Give the address of every node: $node_count in all."
  check_nodes "$@"
  for node in "$@"; do
    has_password "$node" || exit_with_error "$node has no password. Run password.sh first."
    read_info "$node"
    info_contains '^aof_enabled:1' ||
      exit_with_error "$node has no append-only file. Run apply.sh first."
  done
}

# are_replicas_in_state STATE ADDRESS...: also sets $unsynced to the replicas that have no link.
are_replicas_in_state() {
  state=$1
  shift
  matching_count=0
  unsynced=
  for node in "$@"; do
    read_info "$node"
    listed_count=$(printf '%s\n' "$info" | grep -c "^slave[0-9].*state=$state") || true
    matching_count=$((matching_count + listed_count))
    if info_contains '^master_link_status:down'; then
      unsynced="$unsynced $node"
    fi
  done
  [ "$matching_count" -ge "$replica_count" ]
}

are_replicas_synced() {
  are_replicas_in_state online "$@" && [ -z "$unsynced" ]
}

# The guard stops a primary's writes once no replica has answered for 5 s, so it waits for the sync.
enable_replica_guard() {
  [ "$replica_count" -gt 0 ] || return 0
  echo 'Waiting for the replicas to sync.'
  wait_until "$connect_timeout_s" are_replicas_in_state '' "$@" ||
    exit_with_error "No connection to the primary after $connect_timeout_s s:$unsynced
Check that the nodes can reach each other at these addresses, and read the replica's log."
  wait_until "$sync_timeout_s" are_replicas_synced "$@" ||
    exit_with_error "No complete sync after $sync_timeout_s s:$unsynced
Read the replica's log, or export a larger SYNC_TIMEOUT_S."
  for node in "$@"; do
    run_redis_command "$node" CONFIG SET min-replicas-to-write 1 min-replicas-max-lag 5
    run_redis_command "$node" CONFIG REWRITE
  done
}
