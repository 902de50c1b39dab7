version: "2"

run:
  tests: true
  build-tags: [apps]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (net/http.ResponseWriter).Write
    forbidigo:
      forbid:
        - pattern: ^fmt\.Print
          msg: Print to report.Stdout, which escapes control codes and reports a failed write.
    gocritic:
      # mapKey objects to keys with spaces around them, which tables of untidy input have on purpose.
      disabled-checks: [ifElseChain, mapKey]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    # Close, Flush, Remove and printing may go unchecked.
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - path-except: ^(cmd|internal/app)/
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
