package files

import (
	"path/filepath"
	"slices"
	"strings"
)

// These are patterns of file names, in lower case. Hidden files need no pattern, because they are never written.
const (
	codeExtensions = `js mjs cjs jsx ts mts cts tsx vue svelte astro wasm node py pyw pyc pyi pth ipynb rb rake gemspec
		pl pm php lua tcl r jl go rs c h cc cpp cxx hpp m mm s swift zig nim dart java class jar kt kts scala sbt groovy
		gradle clj cs fs vb csproj fsproj vbproj props targets ex exs erl hs ml el vim sh bash zsh fish ksh csh nu awk
		ps1 psm1 bat cmd vbs exe dll so dylib command applescript scpt desktop service timer plist mk cmake gyp bzl
		bazel nix tf dockerfile code-workspace`

	// codeNames are files that a build or package tool runs, or takes commands from.
	codeNames = `makefile gnumakefile makefile.am makefile.in justfile taskfile.y*ml rakefile gemfile podfile brewfile
		vagrantfile jenkinsfile procfile tiltfile pipfile dockerfile dockerfile.* containerfile compose.y*ml
		compose.*.y*ml docker-compose*.y*ml cmakelists.txt meson.build build.ninja configure configure.ac gradlew mvnw
		pom.xml build.xml package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-*.yaml deno.json deno.jsonc
		bunfig.toml composer.json pyproject.toml setup.cfg tox.ini pytest.ini requirements*.txt cargo.toml go.mod
		go.work mise.toml lefthook.y*ml azure-pipelines.y*ml bitbucket-pipelines.y*ml mcp.json opencode.json`

	instructionNames = `agents.md agent.md agents.*.md claude.md claude.*.md gemini.md qwen.md codex.md warp.md crush.md
		skill.md conventions.md copilot-instructions.md *.instructions.md *.prompt.md *.agent.md *.chatmode.md *.mdc`
)

func isCode(path string) bool {
	extension := strings.TrimPrefix(filepath.Ext(foldedName(path)), ".")
	return slices.Contains(strings.Fields(codeExtensions), extension) || matchesName(codeNames, path)
}

func isInstructions(path string) bool { return matchesName(instructionNames, path) }

func matchesName(patterns, path string) bool {
	name := foldedName(path)
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	})
}

// foldedName converts to upper case first, because a case-insensitive file system treats "ſ" as "s".
func foldedName(path string) string {
	return strings.ToLower(strings.ToUpper(filepath.Base(path)))
}
