name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian, because its Chromium is a package and Ubuntu's is a snap.
    container:
      image: golang:1.26-bookworm
      # Some tests mount a small disk or a policy folder, in a namespace of their own.
      options: --init --shm-size=1g --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # Both use the runner's browser, or install Google Chrome with Homebrew.
      - run: make demo
      - run: make test
