# shellcheck shell=bash
# Throwaway PostgreSQL installations and servers. All of it lives in one temporary directory, listens
# on unix sockets only, and is removed on exit. Source this from the top of the project.

source scripts/lib/packages.sh

# The caller's environment must not lead a client to a real cluster.
for variable in "${!PG@}"; do
  [[ $variable == PG_CONFIG ]] || unset "$variable"
done

sandbox=$(mktemp -d /tmp/snowflake.XXXXXX)
chmod 755 "$sandbox"
umask 022

# PostgreSQL refuses to run as root.
as_server_user() {
  if ((EUID == 0)); then
    (cd / && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@")
  else
    "$@"
  fi
}

remove_sandbox() {
  local pid_file
  for pid_file in "$sandbox"/servers/*/postmaster.pid; do
    [[ -f $pid_file ]] || continue
    as_server_user "$bindir/pg_ctl" stop -s -m immediate -D "${pid_file%/*}" || true
  done
  rm -rf "$sandbox"
}
trap remove_sandbox EXIT

# Copies the installation of PG_CONFIG into a new directory, from where it runs as it is. Sets
# destdir to that directory and bindir to the copy's programs.
copy_postgres() {
  local part source
  destdir=$(mktemp -d "$sandbox/install.XXXXXX")
  chmod 755 "$destdir"
  for part in bindir pkglibdir sharedir includedir-server; do
    source=$("$PG_CONFIG" "--$part")
    mkdir -p "$destdir$source"
    # Where the programs are in /usr/bin, take only PostgreSQL's.
    if [[ $part == bindir ]]; then
      cp -L "$source"/{initdb,postgres,psql,pgbench,vacuumdb} "$source"/pg_* "$destdir$source"
    else
      tar -C "$source" --exclude=bitcode --exclude=man --exclude='snowflake*' -chf - . |
        tar -C "$destdir$source" -xf -
    fi
  done
  bindir=$destdir$("$PG_CONFIG" --bindir)
}

# Builds the extension in a new directory, which it sets as builddir, and installs it under $1,
# with any further arguments for make.
# The checkout stays clean, so builds for different servers never mix.
build_extension() {
  say "Building for $("$PG_CONFIG" --version), which can take a minute"
  builddir=$(mktemp -d "$sandbox/build.XXXXXX")
  tar --exclude='*.o' --exclude='sql/snowflake--*' -cf - \
    Makefile snowflake.control src sql expected | tar -C "$builddir" -xf -
  make -s -C "$builddir" -j "$(nproc)" install DESTDIR="$1" "${@:2}"
}

# Builds the library again with its pause points, and names it in SNOWFLAKE_PAUSING.
build_pausing_library() {
  local copy=$builddir.pausing
  cp -a "$builddir" "$copy"
  chmod 755 "$copy"
  touch "$copy/src/server/pause.h"
  make -s -C "$copy" -j "$(nproc)" DEFINES=-DSNOWFLAKE_PAUSE_POINTS snowflake.so
  export SNOWFLAKE_PAUSING=$copy/snowflake
}

# The oldest first.
releases=(
  0.1.0:b4f34d40448b4481d0dc0f3a8ee2742689bc1b2b
  0.2.0:8f9f41b498457724d95c95eb979a181f48fe76cb
  0.3.0:c09caf7ce7396e505d66e29f125c9088127318da
)

# Builds each release in a folder of its version's name, under SNOWFLAKE_RELEASES. Without the git
# history, the tests that need them skip.
build_releases() {
  local release folder
  git cat-file -e "${releases[0]#*:}" 2>/dev/null || return 0
  export SNOWFLAKE_RELEASES=$sandbox/releases
  for release in "${releases[@]}"; do
    # The first two don't compile against 19.
    [[ ${pg_major:?} -lt 19 || $release != 0.[12].0:* ]] || continue
    folder=$SNOWFLAKE_RELEASES/${release%:*}
    mkdir -p "$folder"
    git archive "${release#*:}" | tar -C "$folder" -xf -
    # Unoptimized, they build in half the time.
    make -s -C "$folder" -j "$(nproc)" WERROR= CXXFLAGS='-fPIC -fwrapv -fno-strict-aliasing'
  done
}

# Sets bindir to a PostgreSQL that has the extension. SNOWFLAKE_INSTALL=direct installs into
# PG_CONFIG's own tree, for a private installation that doesn't run from a copy.
stage_extension() {
  if [[ ${SNOWFLAKE_INSTALL:-} == direct ]]; then
    bindir=$("$PG_CONFIG" --bindir)
    build_extension ""
  else
    copy_postgres
    build_extension "$destdir"
  fi
}

# start_server NAME [SETTING=VALUE...]: starts a new server whose socket is in
# $sandbox/servers/NAME, and points the PG* variables at it.
start_server() {
  local data=$sandbox/servers/$1
  mkdir -p "$data"
  ((EUID != 0)) || chown nobody "$data"
  as_server_user "$bindir/initdb" -D "$data" -U postgres -A trust -E UTF8 --no-locale --no-sync \
    >/dev/null
  cat >>"$data/postgresql.conf" <<CONF
listen_addresses = ''
port = 5432
unix_socket_directories = '$data'
$(printf '%s\n' "${@:2}")
CONF
  as_server_user "$bindir/pg_ctl" start -s -D "$data" -l "$data/server.log"
  export PGHOST=$data PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}

# Puts the client tests' packages in the sandbox, with any options for npm, and sets NODE_PATH.
install_node_packages() {
  mkdir "$sandbox/node"
  cp test/clients/package.json "$sandbox/node"
  npm install --prefix "$sandbox/node" --no-audit --no-fund --loglevel=error "$@"
  export NODE_PATH=$sandbox/node/node_modules
}

run_psql() { "$bindir/psql" -X -q -v ON_ERROR_STOP=1 -P pager=off "$@"; }

# Leaves a person at a prompt until they quit.
offer_prompt() {
  [[ -t 0 && -t 1 ]] || return 0
  say 'Your turn. \q quits and removes everything.'
  "$bindir/psql" -X
}
