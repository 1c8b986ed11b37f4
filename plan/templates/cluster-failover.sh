#!/bin/sh
# Promotes a replica, and loses no write. The cluster pauses that shard's writes meanwhile.
#   export REDISCLI_AUTH=PASSWORD
#   sh failover.sh REPLICA_IP:PORT
set -euf

. ./client.sh

# The guard refuses writes until the old primary has become a replica.
is_primary_with_replica() {
  read_info "$replica"
  info_contains '^role:master' && info_contains state=online
}

[ $# = 1 ] || exit_with_error 'Give the address of the replica to promote, as IP:PORT.'
replica=$1
parse_address "$replica"
require_client
read_info "$replica"
info_contains '^cluster_enabled:1' || exit_with_error "$replica is not in cluster mode."
if info_contains '^role:master'; then
  echo "$replica is already a primary."
  exit
fi
info_contains '^master_link_status:up' ||
  exit_with_error "$replica has no link to its primary, so it may lack keys."
run_redis_command "$replica" CLUSTER INFO
printf '%s\n' "$reply" | grep -q '^cluster_state:ok' ||
  exit_with_error 'The cluster is down, so it cannot elect a replica.'

outcome='No key was lost. The cluster abandons a failover that takes over 5 s.'
run_redis_command "$replica" CLUSTER FAILOVER
wait_until 30 is_primary_with_replica ||
  exit_with_error "$replica is not a primary with a replica after 30 s. Read its log."
echo "The primary is now $replica."
