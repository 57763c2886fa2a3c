# shellcheck shell=bash
# What test/fleet runs. Source this after packages.sh.

# need_program NAME PACKAGE: Debian also starts a service of that name, now and at every boot. The
# tests run their own, so that is undone, unless the program was here before.
need_program() {
  ! command -v "$1" >/dev/null || return 0
  need "$2"
  [[ -x /etc/init.d/$1 ]] || return 0
  as_root invoke-rc.d --quiet "$1" stop
  as_root update-rc.d "$1" disable
}

install_patroni() {
  need_python python3-etcd python3-yaml
  need_program etcd etcd-server
  need_program patroni patroni
}
