GO ?= go

# Tests use the flags of the build, so that the packages are compiled once for both. make lint runs go vet.
TEST = CGO_ENABLED=0 $(GO) test -trimpath -vet=off -timeout 30m
TEST_RACE = CGO_ENABLED=1 $(GO) test -trimpath -vet=off -timeout 30m -race
E2E = ./internal/e2e
# The page cases use the helpers' default time limits, so they get a command of their own. Linux gives each daemon an
# equal share of the processor, and beside a package that starts many daemons, theirs runs several times slower.
PAGES_ALONE = $(E2E)/pages
UNIT_PACKAGES = $(filter-out run-browser/internal/e2e%,$(shell $(GO) list ./...))

.PHONY: bench endurance snapshot docs build demo browser test test-unit test-apps test-race lint lint-go lint-js build-race build-macos clean

# Static binaries, in bin/.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/...

# Drives a page that ships with the project. It needs no internet.
demo: build browser
	@scripts/demo.sh bin/run

browser:
	@scripts/setup.sh browser

# Needs only Go and a browser. The end-to-end packages are printed last, so that the end of a log shows their failures.
test: browser
	$(TEST) $(UNIT_PACKAGES) $(filter-out %/pages,$(shell $(GO) list $(E2E)/...))
	$(TEST) $(PAGES_ALONE)

# The tests that need no browser.
test-unit:
	$(TEST) $(UNIT_PACKAGES)

# Tests against other people's programs: Django, npm packages, a desktop.
test-apps: browser
	@scripts/setup.sh apps
	$(TEST) -tags apps -run '^TestApp' $(E2E)/...

# Under -race, the end-to-end tests also build the daemon with the race detector, and fail on its reports.
test-race: browser
	@scripts/setup.sh toolchain
	$(TEST_RACE) $(UNIT_PACKAGES) $(E2E)/logins $(E2E)/operator $(E2E)/attach
	$(TEST_RACE) -run '^(TestHelpersOverlap|TestSpacesRunInParallel|TestRunsInOneSpaceQueue|TestEnduranceOfManyRunsAndSpaces)$$' \
		$(E2E)/cli $(E2E)/endurance
	$(TEST_RACE) -run '^TestCases$$' $(PAGES_ALONE)

lint: lint-go lint-js

lint-go:
	@scripts/lint/go.sh

lint-js:
	@scripts/lint/js.sh

build-race:
	CGO_ENABLED=1 $(GO) build -trimpath -race ./...

build-macos:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build -trimpath ./...

clean:
	rm -rf bin dist

# The page that is written from the helper table.
docs: build
	bin/run help --markdown > docs/helpers.md

# The same work through run and its peers. PAGES holds saved pages, and RELEASE is an earlier run binary; see docs/performance.md.
PAGES ?= bench/pages
RELEASE ?=
bench: build browser
	@scripts/setup.sh npm bench/compare
	@chmod +x bench/compare/node_modules/agent-browser/bin/*
	$(GO) run ./bench/compare -pages $(PAGES) -release "$(RELEASE)"

# The endurance tests at their full length.
endurance: browser
	$(TEST) -timeout 60m -v -run '^TestEndurance' $(E2E)/endurance -kills 200 -runs 5000

# Archives, a .deb and npm tarballs in dist/, without a tag and without publishing. It needs GoReleaser 2 and npm.
snapshot:
	goreleaser release --snapshot --clean
	scripts/npm/pack.sh dist
