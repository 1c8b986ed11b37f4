# shellcheck shell=sh disable=SC2034,SC2154 # client.sh shares its variables with this file.
# Exits unless every node answers, accepts the login, can save settings, and is given only once.
check_nodes() {
  [ "${REDISCLI_AUTH:-}" ] || exit_with_error 'Export the password as REDISCLI_AUTH.'
  seen_nodes=
  for node in "$@"; do
    parse_address "$node"
    read_info "$node"
    info_contains '^loading:0' ||
      exit_with_error "$node is still loading its keys, or is a Sentinel."
    info_contains '^config_file:.' ||
      exit_with_error "$node was started without a config file, so it cannot save its settings."
    run_id=$(get_info_field run_id)
    duplicate=$(printf '%s\n' "$seen_nodes" | sed -n "s/^$run_id //p")
    [ -z "$duplicate" ] || exit_with_error "$duplicate and $node are the same server."
    seen_nodes=$(printf '%s\n%s %s' "$seen_nodes" "$run_id" "$node")
  done
}

has_password() (
  unset REDISCLI_AUTH VALKEYCLI_AUTH
  parse_address "$1"
  call_client -h "$host" -p "$port" PING 2>&1 | grep -q NOAUTH
)

# save_password ADDRESS SETTING
save_password() {
  client_input=$REDISCLI_AUTH
  run_redis_command "$1" -x CONFIG SET "$2"
  client_input=
  run_redis_command "$1" CONFIG REWRITE
}
