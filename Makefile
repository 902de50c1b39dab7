GO ?= go
UNIT_PACKAGES = $(filter-out run-browser/internal/e2e%,$(shell $(GO) list ./...))

.PHONY: bench endurance snapshot docs build demo browser test test-unit test-apps test-race lint lint-go lint-js build-macos clean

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
	$(GO) test -timeout 40m ./...

# The tests that need no browser.
test-unit:
	$(GO) test $(UNIT_PACKAGES)

# Tests against other people's programs: Django, npm packages, a desktop.
test-apps: browser
	@scripts/setup.sh apps
	$(GO) test -timeout 40m -tags apps -run '^TestApp' ./internal/e2e/...

# Of the end-to-end tests, those whose daemon runs inside the test process.
test-race: browser
	@scripts/setup.sh toolchain
	$(GO) test -timeout 30m -race $$($(GO) list ./... | grep -v /internal/e2e)
	$(GO) test -timeout 30m -race -run '^(TestCases|TestHelpersOverlap|TestSpacesRunInParallel|TestRunsInOneSpaceQueue|TestEnduranceOfManyRunsAndSpaces)$$' ./internal/e2e/...

lint: lint-go lint-js

lint-go:
	@scripts/lint/go.sh

lint-js:
	@scripts/lint/js.sh

build-macos:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build -trimpath ./...

clean:
	rm -rf bin dist

# The page that is written from the helper table.
docs: build
	bin/run help --markdown > docs/helpers.md

# The same work through run and its peers. PAGES holds saved pages; see docs/performance.md.
PAGES ?= bench/pages
bench: build browser
	@scripts/setup.sh npm bench/compare
	@chmod +x bench/compare/node_modules/agent-browser/bin/*
	$(GO) run ./bench/compare -pages $(PAGES)

# The endurance tests at their full length.
endurance: browser
	$(GO) test -timeout 60m -v -run '^TestEndurance' ./internal/e2e/endurance -kills 200 -runs 5000

# Archives, a .deb and checksums in dist/, without a tag and without publishing. It needs GoReleaser 2.
snapshot:
	goreleaser release --snapshot --clean
