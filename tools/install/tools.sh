# shellcheck shell=bash
# Finds or installs what ./dev needs. In order: what is already here, conda-forge if there is a
# client for it, then cargo or apt. Tools go in a cache that every clone shares.

cache_directory=${IDEMPOTENCY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/idempotency-calculator}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
bindgen_version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
for tool in trunk nodejs-26 geckodriver shellcheck prometheus/usr {bindgen-for-trunk,wasm-bindgen}-"$bindgen_version"; do
  PATH=$cache_directory/$tool/bin:$PATH
done

log_step() { printf '\n==> %s\n' "$*" >&2; }
has_program() { command -v -- "$1" >/dev/null; }

exit_with_error() {
  log_step "$@"
  exit 1
}

# install_from_conda DIRECTORY PACKAGE...
install_from_conda() {
  [[ $conda ]] || return 1
  log_step "Installing ${*:2} from conda-forge"
  "$conda" create --quiet --yes --prefix "$cache_directory/$1" --override-channels \
    --channel conda-forge "${@:2}" >&2 && hash -r
}

# install_from_cargo DIRECTORY CRATE [FLAG...]
install_from_cargo() {
  log_step "Compiling $1 (a minute or more, once)"
  local directory
  directory=$(mktemp -d)
  CARGO_PROFILE_DEV_DEBUG=false cargo install --locked --target-dir "$directory" --root "$cache_directory/$1" "${@:2}"
  rm -r "$directory"
  hash -r
}

install_from_apt() {
  has_program apt-get || exit_with_error "Install these with your package manager, then run this again: $*"
  ((EUID == 0)) || exit_with_error "This needs root. Run it, then try again: sudo apt-get update && sudo apt-get install $*"
  log_step "Installing $* with apt"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

# Cargo itself refuses a Rust that is older than Cargo.toml's.
ensure_rust() { has_program cargo || exit_with_error "Install Rust from https://rustup.rs, then run this again."; }

ensure_wasm_target() {
  ensure_rust
  if [[ ! -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]]; then
    has_program rustup || exit_with_error "Install Rust's wasm32-unknown-unknown target, then run this again."
    log_step "Adding Rust's wasm target"
    rustup target add wasm32-unknown-unknown
  fi
}

ensure_trunk() {
  ensure_wasm_target
  # conda-forge's is a release behind, but saves minutes of compiling.
  has_program trunk || install_from_conda trunk trunk=0.21.14 || install_from_cargo trunk trunk@0.22.1
}

has_bindgen() { [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $bindgen_version" ]]; }

# No registry that we use has a built copy of wasm-bindgen. It compiles sooner unoptimised.
ensure_bindgen() {
  has_bindgen || install_from_cargo "bindgen-for-trunk-$bindgen_version" --path tools/bindgen --debug
}

ensure_test_runner() {
  if ! has_bindgen || ! has_program wasm-bindgen-test-runner; then
    install_from_cargo "wasm-bindgen-$bindgen_version" "wasm-bindgen-cli@$bindgen_version" --debug --no-default-features
  fi
}

ensure_node() {
  node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null ||
    install_from_conda nodejs-26 nodejs=26 ||
    exit_with_error "Install Node.js 26 or later, then run this again."
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    log_step "Installing the npm packages"
    npm ci --ignore-scripts --include=dev
  fi
}

ensure_program() { has_program "$1" || install_from_conda "$1" "$1" || install_from_apt "$1"; }

has_firefox() { has_program firefox || has_program firefox-esr; }
has_webkit() { has_program WebKitWebDriver && has_program xvfb-run; }

ensure_browsers() {
  ensure_rust
  CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
  if [[ ! $CHROMIUM ]] || ! has_program chromedriver; then
    install_from_apt chromium chromium-driver chromium-headless-shell
    CHROMIUM=$(command -v chromium)
  fi
  CHROMIUM_SHELL=${CHROMIUM_SHELL-$(command -v chromium-headless-shell || true)}
  ENGINES=Chromium
  if has_firefox; then
    has_program geckodriver || install_from_conda geckodriver geckodriver || install_from_cargo geckodriver geckodriver
    ENGINES+=" Firefox"
  fi
  if has_webkit; then ENGINES+=" WebKitGTK"; fi
  export CHROMIUM CHROMIUM_SHELL ENGINES
}

add_server() { export SERVER_BINARIES=${SERVER_BINARIES:+$SERVER_BINARIES:}$1; }

# Debian's redis-tools holds the server's program under another name, and starts no service.
add_debian_server() {
  has_program redis-check-rdb || install_from_apt redis-tools
  mkdir -p "$cache_directory/debian"
  ln -sf "$(command -v redis-check-rdb)" "$cache_directory/debian/redis-server"
  add_server "$cache_directory/debian/redis-server"
}

# Lists these conda-forge servers in SERVER_BINARIES, or without them any server that is here.
# Only `calibrate --identify` can tell whether the model covers that one.
ensure_servers() {
  [[ ! ${SERVER_BINARIES:-} ]] || return 0
  local package directory
  for package in "$@"; do
    directory=${package/=/-}
    if [[ -x $cache_directory/$directory/bin/${package%=*} ]] || install_from_conda "$directory" "$package"; then
      add_server "$cache_directory/$directory/bin/${package%=*}"
    fi
  done
  [[ ! ${SERVER_BINARIES:-} ]] || return 0
  if has_program redis-server; then add_server "$(command -v redis-server)"; else add_debian_server; fi
}

ensure_redis_cli() {
  has_program redis-cli || PATH=$PATH:$cache_directory/redis-server-7.4.7/bin
  has_program redis-cli || install_from_apt redis-tools
}

ensure_all_servers() {
  [[ ! ${SERVER_BINARIES:-} ]] || return 0
  ensure_servers redis-server={7.0.12,7.2.11,7.4.7,8.6.2,8.8.0} valkey-server={9.0.3,9.1.0}
  if [[ $conda && -f /etc/debian_version ]]; then add_debian_server; fi
}

has_server_argument() {
  local argument
  for argument in "$@"; do
    if [[ $argument == --help || $argument == -h || $argument == *server ]] || has_program "$argument"; then return 0; fi
  done
  return 1
}

source tools/install/deployment.sh
source tools/install/libraries.sh
