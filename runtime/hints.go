package runtime

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/source"
)

// addHint adds a hint on how to fix an exception that the script itself caused.
func (m *machine) addHint(done *wire.Done) {
	err := done.Error
	if err.Hint != "" {
		return
	}
	if rest, ok := strings.CutPrefix(err.Message, "ReferenceError: "); ok {
		if name, ok := strings.CutSuffix(rest, " is not defined"); ok {
			if err.Hint = absentHint(name); err.Hint == "" {
				done.Undefined = shorten(name)
			}
		}
		return
	}
	if strings.HasPrefix(err.Message, "SyntaxError: ") {
		err.Hint = source.Hint(err.Message, "")
	}
	if strings.HasPrefix(err.Message, "TypeError: ") {
		if name := m.unawaitedHelper(err.Line); name != "" {
			err.Hint = fmt.Sprintf("%s returns a promise: is an await missing, as in (await %s(…))?", name, name)
		}
	}
}

// unawaitedHelper returns a helper whose promise the line seems to use as if
// it were the value.
func (m *machine) unawaitedHelper(line int) string {
	lines := strings.Split(m.source, "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	isHelper := func(name string) bool {
		return name != "help" && (name == "fetch" || m.helpers.Get(name) != nil && m.lookup("Object", "prototype").Get(name) == nil)
	}
	failed := lines[line-1]
	for _, match := range regexp.MustCompile(`(\w+)\([^()]*\)(?:\[|\.(\w+))`).FindAllStringSubmatch(failed, -1) {
		if isHelper(match[1]) && match[2] != "then" && match[2] != "catch" && match[2] != "finally" {
			return match[1]
		}
	}
	before := strings.Join(lines[:line], "\n")
	for _, match := range regexp.MustCompile(`(\w+)\s*=\s*(?:ctx\.)?(\w+)\(`).FindAllStringSubmatch(before, -1) {
		if isHelper(match[2]) && regexp.MustCompile(`\b`+match[1]+`[.\[]|of `+match[1]+`\b`).MatchString(failed) {
			return match[2]
		}
	}
	return ""
}

// absentHint says what to use instead of a global that scripts don't have.
func absentHint(name string) string {
	switch name {
	case "document", "window", "location", "navigator", "history", "localStorage", "sessionStorage", "indexedDB",
		"getComputedStyle", "DOMParser", "MutationObserver", "HTMLElement", "Element", "Node", "alert",
		"requestAnimationFrame", "innerWidth", "innerHeight", "scrollTo", "$", "$$":
		return "The script runs outside the page. Use " + name + " inside js(), as in await js(() => document.title)."
	case "browser", "chromium", "firefox", "webkit", "playwright", "puppeteer", "test":
		return source.PlaywrightHint
	case "devices":
		return "Use await emulate({ device: 'iPhone 15' })."
	case "egoBrowser", "taskSpace":
		return "Select the space with await useOrCreateTaskSpace(name), and use the global page in place of task.page(…), as in await page.goto(url). " +
			"Read it with snapshotText(), and end with completeTaskSpace(name, { keep: false })."
	case "driver":
		return "Helpers are globals: await openOrReuseTab(url), click(target), fillInput(target, text), js(fn), snapshotText(). See help()."
	case "process":
		return "This isn't Node. Pass input with --arg KEY=VALUE and read args.KEY; print with cliLog; end with return or throw."
	case "fs", "Deno", "Bun", "__dirname", "__filename":
		return moduleHint("fs")
	case "module", "exports":
		return "There are no modules. A script returns its result; a site tool uses export."
	case "XMLHttpRequest", "axios":
		return moduleHint("http")
	case "WebSocket", "EventSource", "Worker", "WebAssembly", "ReadableStream", "WritableStream", "TransformStream",
		"CompressionStream", "DecompressionStream", "FileReader", "WeakRef", "FinalizationRegistry", "Temporal":
		return name + " exists only in the page: use it inside js()."
	case "sleep", "delay":
		return "Use await wait(seconds)."
	}
	return ""
}

// moduleHint says what to use in place of a Node module.
func moduleHint(module string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(module, "node:"), "/")
	switch name {
	case "fs":
		return "Use await readFile(path) and await writeFile(path, data)."
	case "http", "https", "axios", "node-fetch", "undici":
		return "Use the global fetch(url), or serverFetch(url)."
	case "url", "querystring":
		return "URL and URLSearchParams are globals."
	case "buffer", "crypto":
		return "Buffer and crypto (randomUUID, getRandomValues, subtle.digest) are globals."
	case "timers":
		return "Use await wait(seconds), or the global setTimeout."
	case "path":
		return "Paths are plain strings, relative to the working folder."
	case "playwright", "playwright-core", "puppeteer", "puppeteer-core", "@playwright":
		return source.PlaywrightHint
	case "child_process":
		return "A script can't start programs: run them from your shell."
	}
	return "Helpers are globals, such as readFile, writeFile, fetch and js. See help()."
}

// refuseRequire is the global require.
func (m *machine) refuseRequire(call goja.FunctionCall) goja.Value {
	module := call.Argument(0).String()
	panic(m.vm.NewTypeError("%s", fmt.Sprintf("require('%s') isn't available, as there are no modules. %s", module, moduleHint(module))))
}
