#!/bin/sh
# Drives the page in testdata/demo, with a daemon and a browser that end with it.
#
#   scripts/demo.sh [path of run]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
# A release archive has run at its top; a clone has it in bin/.
usual=$root/bin/run
[ ! -f "$root/run" ] || usual=$root/run
run=$(command -v "${1:-$usual}") || {
  echo "${1:-bin/run} is not a program. Try: make demo" >&2
  exit 1
}
case $run in /*) ;; *) run=$PWD/$run ;; esac
cd "$root"

RUN_HOME=$(mktemp -d)
export RUN_HOME
unset RUN_SPACE
trap '"$run" stop >/dev/null 2>&1 || true; rm -rf "$RUN_HOME"' EXIT
trap 'exit 130' INT TERM

# Shows a heredoc as it would be typed, then runs it.
show() {
  script=$(cat)
  printf "\n\$ run <<'EOF'\n%s\nEOF\n\n" "$script"
  printf '%s\n' "$script" | "$run"
}

show <<'EOF'
await useOrCreateTaskSpace('demo')
await openOrReuseTab('testdata/demo/index.html')
await fillInput('label=Search', 'kimchi')
await click('text=Go')
cliLog(await snapshotText())
EOF

show <<'EOF'
await useOrCreateTaskSpace('demo')   // the tab is as the last run left it
await click('loc=role:button[name="Add Radish kimchi"]')
cliLog(await js(() => document.querySelector('#basket').textContent))
await completeTaskSpace('demo', { keep: false })
EOF
