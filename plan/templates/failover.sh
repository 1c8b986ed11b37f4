#!/bin/sh
# Promotes a replica, and loses no write. Writes pause for about 3 s.
#   export REDISCLI_AUTH=PASSWORD
#   sh failover.sh SENTINEL_IP:PORT
set -euf

replica_count='@REPLICA_COUNT@'

. ./client.sh

# Sets $primary to the node that the Sentinel names.
find_primary() {
  run_redis_command "$sentinel" SENTINEL GET-MASTER-ADDR-BY-NAME idempotency
  primary=$(printf '%s\n' "$reply" | paste -s -d : -)
  [ "$primary" ] || exit_with_error "$sentinel monitors no primary named idempotency."
}

check_primary() {
  read_info "$old_primary"
  info_contains '^role:master' ||
    exit_with_error "$old_primary is no longer a primary, so a failover is in progress."
  [ "$(get_info_field connected_slaves)" -ge "$replica_count" ] ||
    exit_with_error "$old_primary is missing a replica."
}

have_replicas_caught_up() {
  read_info "$old_primary"
  primary_offset=$(get_info_field master_repl_offset)
  [ "$(printf '%s\n' "$info" | grep -c "state=online,offset=$primary_offset,")" \
    = "$(get_info_field connected_slaves)" ]
}

has_primary_changed() {
  find_primary
  [ "$primary" != "$old_primary" ]
}

resume_writes() {
  run_redis_command "$old_primary" CLIENT UNPAUSE
}

[ $# = 1 ] || exit_with_error 'Give the address of a Sentinel, as IP:PORT.'
sentinel=$1
parse_address "$sentinel"
require_client
read_info "$sentinel"
info_contains '_mode:sentinel' || exit_with_error "$sentinel is not a Sentinel."
find_primary
old_primary=$primary
check_primary

outcome='No failover was started.'
trap resume_writes EXIT
trap 'exit 1' HUP INT TERM
run_redis_command "$old_primary" CLIENT PAUSE 60000 WRITE
wait_until 2 have_replicas_caught_up || exit_with_error 'A replica is behind the primary.'

# From here on, a write to the old primary could be lost, so the script must not stop halfway.
trap '' HUP INT TERM
trap - EXIT
outcome='Writes stay paused until Sentinel finishes, and for a minute at most.'
parse_address "$sentinel"
answer=$(call_client -h "$host" -p "$port" SENTINEL FAILOVER idempotency 2>&1) || true
case $answer in
  NOGOODSLAVE*)
    outcome='No failover was started.'
    resume_writes
    exit_with_error "Sentinel refused: $answer"
    ;;
esac
wait_until 30 has_primary_changed ||
  exit_with_error "Sentinel promoted no replica within 30 s. Its answer was: $answer"

parse_address "$primary"
run_redis_command "$old_primary" REPLICAOF "$host" "$port"
run_redis_command "$old_primary" CONFIG REWRITE
# The clients reconnect, and ask Sentinel for the new primary.
run_redis_command "$old_primary" CLIENT KILL TYPE normal
resume_writes
echo "The primary is now $primary."
