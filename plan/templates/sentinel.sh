#!/bin/sh
# Runs one Sentinel. Keep it running on each of three machines, in a directory of its own:
#   export REDISCLI_AUTH=PASSWORD
#   sh sentinel.sh PRIMARY_IP:PORT [SENTINEL_OPTION...]
set -euf

server_program='@SERVER_PROGRAM@'
down_after_ms='@DOWN_AFTER_MS@'

. ./client.sh

check_password() {
  case ${REDISCLI_AUTH:-} in
    '') exit_with_error 'Export the password as REDISCLI_AUTH.' ;;
    *[[:space:]\"\']*)
      exit_with_error 'Sentinel cannot restart if the password has a space or a quote.'
      ;;
  esac
}

write_config() {
  require_client
  read_info "$primary"
  info_contains '^role:master' ||
    exit_with_error "$primary is not a primary. Give the primary's address."
  umask 077
  cat >sentinel.conf.new <<END
requirepass $REDISCLI_AUTH
sentinel resolve-hostnames yes
sentinel monitor idempotency $host $port 2
sentinel auth-pass idempotency $REDISCLI_AUTH
sentinel down-after-milliseconds idempotency $down_after_ms
sentinel failover-timeout idempotency 15000
END
  mv sentinel.conf.new sentinel.conf
}

[ $# -gt 0 ] || exit_with_error 'Give the address of the primary, as IP:PORT.'
primary=$1
shift
parse_address "$primary"
check_password
command -v "$server_program" >/dev/null ||
  exit_with_error "Install $server_program on this machine."

# Once Sentinel has found replicas, only its file knows which node is the primary now.
if grep -qs '^sentinel known-replica' sentinel.conf; then
  monitored=$(awk '$2 == "monitor" { print $4 ":" $5 }' sentinel.conf)
  echo "Resuming from sentinel.conf, whose primary is $monitored."
  echo 'To monitor another store, stop this Sentinel and delete that file.'
else
  write_config
fi
exec "$server_program" ./sentinel.conf --sentinel "$@"
