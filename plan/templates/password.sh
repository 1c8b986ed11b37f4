#!/bin/sh
# Sets a password on running servers that have none. Give every node:
#   export REDISCLI_AUTH=PASSWORD
#   sh password.sh [--clients-have-password] HOST:PORT...
set -euf

. ./client.sh

. ./nodes.sh

# A client that does not send the password would be refused at its next connection.
check_no_clients() {
  for node in "$@"; do
    read_info "$node"
    if [ "$(get_info_field connected_clients)" -gt 1 ] && ! has_password "$node"; then
      exit_with_error "$node has clients. First give each client the password and the user name
'default', which a server with no password accepts too. Then add --clients-have-password."
    fi
  done
}

clients_have_password=false
if [ "${1:-}" = --clients-have-password ]; then
  clients_have_password=true
  shift
fi
[ $# -gt 0 ] || exit_with_error 'Give the address of every node, as HOST:PORT.'
require_client
check_nodes "$@"
[ "$clients_have_password" = true ] || check_no_clients "$@"

outcome='No key was changed. Run this script again.'
# Each replica needs the password before its primary demands it.
for node in "$@"; do
  run_redis_command "$node" CONFIG SET masteruser default
  save_password "$node" masterauth
done
for node in "$@"; do
  save_password "$node" requirepass
done
echo 'Every node has the password.'
