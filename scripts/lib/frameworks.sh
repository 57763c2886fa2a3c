# shellcheck shell=bash
# What test/frameworks runs. Source this after packages.sh.

# install_frameworks DIRECTORY: Debian's go into the system, and the others into the directory.
install_frameworks() {
  command -v micromamba >/dev/null || die "Install micromamba first."
  need_python python3-django python3-psycopg2
  need rake ruby ruby-activerecord ruby-pg ruby-railties
  need_node

  say "Fetching Django and the Node.js frameworks"
  mkdir -p "$1/node"
  cp test/frameworks/package.json "$1/node"
  npm install --prefix "$1/node" --no-audit --no-fund --loglevel=error
  micromamba create -q -y -p "$1/django" --override-channels -c conda-forge django=6.0 psycopg
  export SNOWFLAKE_NODE_MODULES=$1/node/node_modules SNOWFLAKE_DJANGO_PYTHON=$1/django/bin/python
}
