#!/bin/sh
# Packs the binaries in GoReleaser's output folder as npm tarballs, in the same folder:
# one package for each platform, and @run-browser/cli, which has the commands.
#
#   scripts/npm/pack.sh DIST
set -eu
dist=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
version=$(node -p 'require(process.argv[1]).version' "$dist/metadata.json")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# package NAME DESCRIPTION FIELDS starts a package. FIELDS are further members of its package.json.
package() {
  mkdir -p "$stage/$1/bin"
  cp LICENSE "$stage/$1"
  cat >"$stage/$1/package.json" <<JSON
{
  "name": "@run-browser/$1",
  "version": "$version",
  "description": "$2",
  "license": "MIT",
  $3
}
JSON
}

dependencies=
for run in "$dist"/run_*/run; do
  # Such as linux_amd64_v1.
  target=${run##*/run_}
  target=${target%/run}
  os=${target%%_*}
  cpu=$(echo "$target" | cut -d_ -f2 | sed s/amd64/x64/)
  package "$os-$cpu" "The run-browser binaries for $os on $cpu." "\"os\": [\"$os\"], \"cpu\": [\"$cpu\"], \"preferUnplugged\": true"
  cp "$run" "$dist/browserctl_$target/browserctl" "$stage/$os-$cpu/bin"
  dependencies="${dependencies:+$dependencies, }\"@run-browser/$os-$cpu\": \"$version\""
done

package cli "A browser for coding agents, with limits that a script can't lift." \
  "\"bin\": {\"run\": \"bin/run\", \"browserctl\": \"bin/browserctl\"}, \"optionalDependencies\": {$dependencies}"
cp README.md "$stage/cli"
for name in run browserctl; do
  install -m 755 scripts/npm/launcher.sh "$stage/cli/bin/$name"
done

npm pack --offline --loglevel=error --pack-destination "$dist" "$stage"/*
