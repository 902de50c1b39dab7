#!/bin/sh
# gofmt and golangci-lint, which includes go vet, on the tests too.
set -eu
cd "$(dirname "$0")/../.."

version=2.15.0

unformatted=$(find . -name node_modules -prune -o -name '*.go' -exec gofmt -l {} +)
if [ -n "$unformatted" ]; then
  printf 'Run gofmt -w on:\n%s\n' "$unformatted" >&2
  exit 1
fi

# With the flags of the build, the packages are compiled once for both.
GOFLAGS="-trimpath $(go env GOFLAGS)"
export CGO_ENABLED=0 GOFLAGS

for linter in golangci-lint "$(go env GOPATH)/bin/golangci-lint" bin/tools/golangci-lint; do
  case $("$linter" version --short 2>/dev/null) in
    "$version" | "v$version") exec "$linter" run ./... ;;
  esac
done
echo "Installing golangci-lint $version in bin/tools" >&2
GOBIN=$PWD/bin/tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
exec bin/tools/golangci-lint run ./...
