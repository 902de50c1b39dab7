#!/bin/sh
# ESLint on all of the project's JavaScript, and tsc on its source.
set -eu
cd "$(dirname "$0")/../.."

scripts/setup.sh npm scripts/lint
tools=scripts/lint/node_modules/.bin
status=0

"$tools/eslint" --config scripts/lint/eslint.config.js --max-warnings 0 . || status=1

# check NAME FOLDER runs tsconfig.NAME.json. tsc takes a folder without scripts for an error.
check() {
  if [ -d "$2" ] && [ -n "$(find "$2" -name testdata -prune -o -name '*.js' -print)" ]; then
    "$tools/tsc" --project "scripts/lint/tsconfig.$1.json" || status=1
  fi
}
check page helpers/internal/page
check runtime runtime
check panel internal/app/panel
check learnings learnings
check bench bench

exit $status
