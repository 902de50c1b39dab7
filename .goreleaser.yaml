version: 2
project_name: run-browser

builds:
  - id: run
    main: ./cmd/run
    binary: run
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X run-browser/internal/app/cli.version={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: browserctl
    main: ./cmd/browserctl
    binary: browserctl
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X run-browser/internal/app/cli.version={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [LICENSE, README.md, SECURITY.md, SKILL.md, .claude-plugin/*, docs/*, scripts/demo.sh, testdata/demo/*]

nfpms:
  - formats: [deb]
    maintainer: The run-browser authors
    description: A browser for coding agents, with limits that a script can't lift.
    license: MIT
    section: web
    recommends: [chromium | google-chrome-stable]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/run-browser/copyright }
      - { src: README.md, dst: /usr/share/doc/run-browser/README.md }
      - { src: docs/*, dst: /usr/share/doc/run-browser/docs }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "0.0.0-snapshot.{{ .ShortCommit }}"
