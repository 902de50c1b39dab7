#!/bin/sh
# Replaces itself with the binary of the same name in this platform's package.
# It is a shell script because starting Node.js takes longer than most calls of run.
self=$(command -p readlink -f -- "$0") || exit 6
name=${self##*/}
package=${self%/bin/*}

# The platform's package is nested in this one, or beside it. Usually it is the only one
# installed, which saves asking uname. If there are several, launch needs $platform to be set.
launch() {
  for scope in "$package/node_modules/@run-browser" "${package%/*}"; do
    found=
    for binary in "$scope"/linux-*/bin/"$name" "$scope"/darwin-*/bin/"$name"; do
      if [ -x "$binary" ] && { [ -z "$platform" ] || [ "$binary" = "$scope/$platform/bin/$name" ]; }; then
        if [ -n "$found" ]; then return; fi
        found=$binary
      fi
    done
    if [ -n "$found" ]; then exec "$found" "$@"; fi
  done
}

platform=
launch "$@"
case $(command -p uname -sm) in
  'Linux x86_64') platform=linux-x64 ;;
  'Linux aarch64') platform=linux-arm64 ;;
  'Darwin x86_64') platform=darwin-x64 ;;
  'Darwin arm64') platform=darwin-arm64 ;;
  *)
    echo "$name: there is no build for this system, only for Linux and macOS on x64 and arm64." >&2
    exit 6
    ;;
esac
launch "$@"
echo "$name: the package @run-browser/$platform is missing. Install it together with @run-browser/cli, and without --omit=optional." >&2
exit 6
