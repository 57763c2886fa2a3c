# shellcheck shell=bash
# Our library under AddressSanitizer and UndefinedBehaviorSanitizer, in a server that was built
# without them. Source this after sandbox.sh.

reports=${sandbox:?}/reports

# For the builds that follow.
build_with_sanitizers() {
  # Fortified calls go past the sanitizers, and past the library that gives a server its host name.
  export WERROR='' SANITIZE='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all'
  SANITIZE+=' -Wp,-U_FORTIFY_SOURCE -D_GLIBCXX_ASSERTIONS'
}

# Has the staged server start with the sanitizers' runtime, which must be the first library.
run_with_sanitizers() {
  mkdir -m 1777 "$reports"
  # Left to itself, the runtime starts inside another library's setlocale(), and hangs the server.
  g++ -shared -fsanitize=address -Wl,-z,initfirst -x c++ /dev/null -o "$sandbox/start_asan.so"
  mv "${bindir:?}/postgres" "$bindir/postgres.plain"
  cat >"$bindir/postgres" <<SCRIPT
#!/bin/sh
export LD_PRELOAD="$(g++ -print-file-name=libasan.so) $sandbox/start_asan.so \$LD_PRELOAD"
# The server frees memory by contexts, and measures its stack by the addresses of variables.
export ASAN_OPTIONS=log_path=$reports/asan:detect_leaks=0:detect_stack_use_after_return=0
export UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1
exec "$bindir/postgres.plain" "\$@"
SCRIPT
  chmod 755 "$bindir/postgres"
  trap 'show_reports; remove_sandbox' EXIT
}

# A test that expects a backend to die would not notice that a sanitizer has ended it.
show_reports() { find "$reports" -type f -exec cat {} + >&2; }
has_reports() { [[ -n $(ls -A "$reports") ]]; }
