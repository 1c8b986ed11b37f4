# shellcheck shell=bash disable=SC2154 # tools.sh sets $cache_directory, and sources this file.
# What the tests of the printed deployment need.

PATH=$cache_directory/docker-compose/bin:$PATH

# unpack_debian_package DIRECTORY PACKAGE: installing the package would start its service.
unpack_debian_package() {
  has_program apt-get || exit_with_error "Install $2, then run this again."
  log_step "Unpacking Debian's $2"
  ((EUID)) || apt-get update -qq
  mkdir -p "$cache_directory/$1"
  (cd "$cache_directory/$1" && apt-get download -qq "$2" && dpkg -x ./"$2"_*.deb . && rm ./"$2"_*.deb)
  hash -r
}

# A Prometheus server, and the standalone docker-compose, which needs no Docker engine.
ensure_deployment_tools() {
  has_program prometheus || unpack_debian_package prometheus prometheus
  if ! has_program redis_exporter && ! has_program prometheus-redis-exporter; then
    unpack_debian_package prometheus prometheus-redis-exporter
  fi
  REDIS_EXPORTER=$(command -v redis_exporter || command -v prometheus-redis-exporter)
  export REDIS_EXPORTER
  has_program docker-compose || install_from_conda docker-compose docker-compose ||
    exit_with_error "Install docker-compose 2 or later, as a standalone program, then run this again."
}
