GO ?= go
# The packages whose goroutines share state. The end-to-end tests drive separate processes.
RACE_PACKAGES = $(shell $(GO) list ./... | grep -v /internal/e2e)

.PHONY: docs build demo browser test test-apps test-race lint lint-go lint-js build-macos clean

# Static binaries, in bin/.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/...

# Drives a page that ships with the project. It needs no internet.
demo: build browser
	@scripts/demo.sh bin/run

browser:
	@scripts/setup.sh browser

# Needs only Go and a browser.
test: browser
	$(GO) test -timeout 20m ./...

# Tests against other people's programs: Django, npm packages, a desktop.
test-apps: browser
	@scripts/setup.sh apps
	$(GO) test -timeout 20m -tags apps -run '^TestApp' ./internal/e2e

test-race: browser
	$(GO) test -timeout 30m -race $(RACE_PACKAGES)

lint: lint-go lint-js

lint-go:
	@scripts/lint/go.sh

lint-js:
	@scripts/lint/js.sh

build-macos:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build ./...

clean:
	rm -rf bin dist

# The page that is written from the helper table.
docs: build
	bin/run help --markdown > docs/helpers.md
