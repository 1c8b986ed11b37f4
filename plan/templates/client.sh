# shellcheck shell=sh
command_timeout_s=${COMMAND_TIMEOUT_S:-10}
# What every error message adds about the state of the servers.
outcome='Nothing was changed.'

exit_with_error() {
  printf '%s\n%s\n' "$1" "$outcome" >&2
  exit 1
}

require_client() {
  client=$(command -v redis-cli || command -v valkey-cli) ||
    exit_with_error 'Install redis-cli or valkey-cli on this machine.'
  command -v timeout >/dev/null ||
    exit_with_error 'Install the timeout program, which is part of coreutils.'
}

# Sets $host and $port from HOST:PORT or [IPV6]:PORT.
parse_address() {
  host=$(printf %s "${1%:*}" | tr -d '[]')
  port=${1##*:}
  case $port in
    '' | "$1" | *[!0-9]*) exit_with_error "$1 is not an address of the form HOST:PORT." ;;
  esac
}

# run_redis_command ADDRESS COMMAND...: sets $reply, or exits with the cause of the failure.
run_redis_command() {
  address=$1
  shift
  if [ "$address" ]; then
    parse_address "$address"
    set -- -h "$host" -p "$port" "$@"
  fi
  status=0
  reply=$(call_client "$@" 2>&1) || status=$?
  reply=$(printf %s "$reply" | tr -d '\r')
  server=${address:-The server}
  case $status:$reply in
    0:*) ;;
    124:* | 137:*) exit_with_error "$server did not answer within $command_timeout_s s." ;;
    *WRONGPASS*) exit_with_error "$server refused the user or the password." ;;
    *NOAUTH*) exit_with_error "$server needs a password. Export it as REDISCLI_AUTH." ;;
    *'Could not connect'*) exit_with_error "$server cannot be reached. $reply" ;;
    *) exit_with_error "$server answered with an error: $reply" ;;
  esac
}

# A secret goes in $client_input, because other users of this machine can read a command line.
call_client() (
  # $client_options has one option on each line.
  IFS='
'
  # shellcheck disable=SC2086
  printf %s "${client_input:-}" |
    timeout -k 1 "$command_timeout_s" \
      "$client" -e --no-auth-warning --user default ${client_options:-} "$@"
)

read_info() {
  run_redis_command "$1" INFO
  info=$reply
}

get_info_field() {
  printf '%s\n' "$info" | sed -n "s/^$1://p"
}

info_contains() {
  printf '%s\n' "$info" | grep -q "$1"
}

# wait_until SECONDS CONDITION...: returns 1 if CONDITION is still false after SECONDS.
wait_until() {
  deadline=$(($(date +%s) + $1))
  shift
  until "$@"; do
    [ "$(date +%s)" -le "$deadline" ] || return 1
    sleep 0.2
  done
}
