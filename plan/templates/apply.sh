#!/bin/sh
# Applies the plan to one running server, and keeps its keys. Run it for each node:
#   export REDISCLI_AUTH=PASSWORD
#   sh apply.sh HOST:PORT [REDIS_CLI_OPTION...]
set -euf

planned_maxmemory='@PLANNED_MAXMEMORY@'
# The limit that the plan says this server already has. It is 0 if the plan names none.
existing_maxmemory='@EXISTING_MAXMEMORY@'
has_replicas='@HAS_REPLICAS@'
is_cluster='@IS_CLUSTER@'
rewrite_timeout_s=${REWRITE_TIMEOUT_S:-3600}

# Calls its arguments with the plan's other settings appended.
append_settings() {
  "$@" \
    @SETTINGS@
}

. ./client.sh

format_megabytes() {
  echo "$(($1 / 1048576)) MB"
}

check_server() {
  info_contains '^loading:0' ||
    exit_with_error 'The server is still loading its keys, or is a Sentinel.'
  if [ "$is_cluster" = true ] && info_contains '^cluster_enabled:0'; then
    exit_with_error 'The plan has shards, and this server is not in cluster mode.
Shards are for new nodes. To keep this server, plan for a larger server with no shards.'
  fi
}

choose_maxmemory() {
  current_maxmemory=$(get_info_field maxmemory)
  maxmemory=$planned_maxmemory
  if [ "$existing_maxmemory" -gt 0 ]; then
    # A maxmemory of 0 means no limit.
    [ "$current_maxmemory" = 0 ] || existing_maxmemory=$current_maxmemory
    [ "$existing_maxmemory" -le "$maxmemory" ] || maxmemory=$existing_maxmemory
  fi
}

# A rewrite forks the server, so a quarter of the machine's memory must stay free.
check_machine_memory() {
  machine_bytes=$(get_info_field total_system_memory)
  if [ "$maxmemory" != "$current_maxmemory" ] && [ $((maxmemory * 4 / 3)) -gt "$machine_bytes" ]
  then
    exit_with_error "The machine has $(format_megabytes "$machine_bytes") of memory.
That cannot hold a maxmemory of $(format_megabytes "$maxmemory") and a rewrite."
  fi
}

# With noeviction, a full server refuses payments.
check_free_memory() {
  if info_contains '^maxmemory_policy:noeviction' &&
    [ "$current_maxmemory" -gt 0 ] &&
    [ "$current_maxmemory" -le "$maxmemory" ]; then
    return
  fi
  used_bytes=$(get_info_field used_memory)
  [ $((used_bytes * 10 / 9)) -le "$maxmemory" ] ||
    exit_with_error "The server uses $(format_megabytes "$used_bytes").
That is over 90% of the plan's maxmemory of $(format_megabytes "$maxmemory"), so plan for more."
}

apply_settings() {
  set -- maxmemory "$maxmemory"
  # On a primary with no replica, the guard would refuse every write.
  if [ "$has_replicas" = true ] && { info_contains '^role:slave' || info_contains state=online; }
  then
    set -- "$@" min-replicas-to-write 1 min-replicas-max-lag 5
  fi
  append_settings run_redis_command "$node" CONFIG SET "$@"
}

is_append_only_file_written() {
  read_info "$node"
  if info_contains '^aof_rewrite_in_progress:1'; then
    return 1
  fi
  info_contains '^aof_last_bgrewrite_status:ok' ||
    exit_with_error "The append-only file was not written. Read the server's log."
  info_contains '^aof_rewrite_scheduled:0'
}

# A restart with appendonly yes loads no keys until the append-only file is written.
save_settings() {
  outcome='The settings are applied but not saved. Run this script again before any restart.'
  wait_until "$rewrite_timeout_s" is_append_only_file_written ||
    exit_with_error "The append-only file is not complete after $rewrite_timeout_s s."
  outcome="The settings are applied, but a restart would lose them.
Add these flags to the command that starts the server:
$(append_settings printf ' --%s %s' maxmemory "$maxmemory")"
  run_redis_command "$node" CONFIG REWRITE
}

node=
case ${1:-} in
  '') exit_with_error 'Give the address of the server, as HOST:PORT.' ;;
  -*) ;;
  *)
    node=$1
    shift
    ;;
esac
client_options=$(printf '%s\n' "$@")

require_client
read_info "$node"
check_server
choose_maxmemory
check_machine_memory
check_free_memory
apply_settings
save_settings
echo "The settings are applied and saved. maxmemory is $(format_megabytes "$maxmemory")."
