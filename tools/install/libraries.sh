# shellcheck shell=bash disable=SC2154 # tools.sh sets $cache_directory, and sources this file.

# install_from_pip REQUIREMENTS_FILE: into one virtual environment, which goes on PATH.
install_from_pip() {
  has_program python3 || exit_with_error "Install Python 3.11 or later, then run this again."
  [[ -x $cache_directory/python/bin/pip ]] || python3 -m venv "$cache_directory/python"
  PATH=$cache_directory/python/bin:$PATH
  pip install --quiet --disable-pip-version-check --requirement "$1"
}

ensure_python_tools() { install_from_pip tools/install/requirements.txt; }

# The idempotency libraries that the tests and `calibrate --libraries` run.
ensure_libraries() {
  ensure_node
  log_step "Installing the libraries"
  install_from_pip tests/libraries/requirements.txt
  npm install --prefix tests/libraries --no-package-lock --no-audit
}
