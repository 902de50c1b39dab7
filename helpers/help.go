package helpers

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"run-browser/helpers/internal/args"
	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

var (
	//go:embed text/overview.txt
	overviewText string
	//go:embed text/targets.txt
	targetsText string
	//go:embed text/effects.txt
	effectsText string
	//go:embed text/types.d.ts
	typesText string
	//go:embed text/page.txt
	pageHelpText string
	//go:embed text/page.d.ts
	pageTypesText string
)

func outputHelpers() []helper {
	return []helper{{
		name: "cliLog", kind: inWorker, params: []param{{"...values", "unknown", ""}}, result: "void",
		doc:     "Prints its arguments on one line, separated by spaces. Strings are printed as they are, and other values as compact JSON.",
		example: "cliLog('tabs:', await listTabs())",
	}, {
		name: "help", kind: blocking, params: []param{{"...names", "string", "helpers, groups, a pack's site.tool, or the topics targets, effects, types, page and methods"}}, result: "string",
		doc:     "Returns an overview of this manual, or the entries that you name.",
		example: "cliLog(help('click', 'targets'))",
		run: func(_ context.Context, c *call) (any, error) {
			var names []string
			for _, name := range c.Rest {
				names = append(names, args.Text(name))
			}
			text, _ := HelpIn(c.session.library(), names...)
			return text, nil
		},
	}}
}

// Help returns the overview, or the named entries. It reports whether all the names are known.
func Help(names ...string) (text string, known bool) {
	if len(names) == 0 {
		return overview(), true
	}
	known = true
	entries := make([]string, len(names))
	for i, name := range names {
		if entries[i] = entry(strings.TrimSuffix(name, "()")); entries[i] == "" {
			entries[i], known = fmt.Sprintf("There is no helper %q. %s", plain.Line(name, 60), Suggestion(name)), false
		}
	}
	return strings.Join(entries, "\n\n"), known
}

// Suggestion returns a hint about which helper an undefined name may have meant.
func Suggestion(name string) string {
	if meant := otherToolsNames[name]; meant != "" {
		return "Use " + meant + "."
	}
	if nearest, near := suggest.Nearest(name, Names()); near {
		return "Did you mean " + nearest + "?"
	}
	return "help() lists the helpers."
}

// otherToolsNames maps names from other browser tools, which models often write, to our helpers.
var otherToolsNames = map[string]string{
	"goto": "openOrReuseTab(url) or gotoAndWait(url)", "navigate": "openOrReuseTab(url) or gotoAndWait(url)",
	"open": "openOrReuseTab(url)", "newTab": "openOrReuseTab(url)", "newPage": "openOrReuseTab(url)",
	"fill": "fillInput(target, text)", "type": "fillInput(target, text) or typeText(text)", "press": "pressKey(key)",
	"check": "setChecked(target, true)", "select": "selectOption(target, label)",
	"evaluate": "js(fn)", "elementEval": "jsOn(target, fn)", "$": "a target string, or js(fn)", "$$": "js(fn)",
	"sleep": "wait(seconds)", "delay": "wait(seconds)", "waitForTimeout": "wait(seconds)",
	"waitForSelector": "waitForElement(target)", "waitForNavigation": "waitForUrl(part); an action waits for its own navigation",
	"print": "cliLog(value)", "log": "cliLog(value)", "httpGet": "serverFetch(url)",
}

func overview() string {
	var index strings.Builder
	last := ""
	for _, h := range documented() {
		if h.group != last {
			fmt.Fprintf(&index, "\n%s:", h.group)
			last = h.group
		}
		fmt.Fprintf(&index, " %s(%s)", h.name, strings.Join(args.Names(h.signature.Params), ", "))
	}
	return strings.TrimSpace(strings.Replace(overviewText, "{helpers}", index.String(), 1))
}

func entry(name string) string {
	for _, declared := range pageInterfaces() {
		if name == declared.name {
			return declared.text
		}
	}
	switch strings.ToLower(name) {
	case "target", "targets":
		return strings.TrimSpace(targetsText)
	case "effect", "effects", "errors":
		return strings.TrimSpace(effectsText)
	case "person": // The group had this name in the first release.
		return entry("User")
	case "page", "context", "locator", "playwright":
		return pageOverview()
	case "methods":
		return "cdp() may send: " + strings.Join(sandbox.Methods(), " ")
	}
	if h := findHelper(name); h != nil && h.kind != hidden && !h.unlisted {
		return h.entry()
	}
	if name == "types" || strings.Contains(typesText, "\ntype "+name+" =") || strings.Contains(typesText, "\ninterface "+name+" ") {
		return strings.TrimSpace(typesText)
	}
	var lines []string
	for _, h := range documented() {
		if first, _, _ := strings.Cut(h.group, ","); strings.EqualFold(name, first) || strings.EqualFold(name, h.group) {
			lines = append(lines, h.signature.String()+"\n  "+h.summary())
		}
	}
	return strings.Join(lines, "\n")
}

func (h *helper) summary() string {
	if first, _, more := strings.Cut(h.doc, ". "); more {
		return first + "."
	}
	return h.doc
}

func (h *helper) async() bool { return h.kind != blocking && h.kind != inWorker }

func (h *helper) entry() string {
	lines := []string{h.signature.String() + " → " + h.result, h.doc}
	for _, p := range slices.Concat(h.signature.Params, h.signature.Options) {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %s: %s. %s", p.Key(), p.Type, p.Doc), ". "))
	}
	if extra := slices.Concat(h.aliases, args.Names(h.signature.ExtraParams), args.Names(h.signature.ExtraOptions)); len(extra) > 0 {
		lines = append(lines, "Also accepted from ego-browser scripts: "+strings.Join(extra, ", "))
	}
	if h.errors != nil {
		lines = append(lines, "Errors: "+joinCodes(h.errors))
	}
	return strings.Join(append(lines, "Example:", "  "+strings.ReplaceAll(h.example, "\n", "\n  ")), "\n")
}

func joinCodes(codes []wire.Code) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = string(code)
	}
	return strings.Join(names, ", ")
}

// Declarations returns TypeScript declarations of every helper.
func Declarations() string {
	var out strings.Builder
	out.WriteString(typesText + "\n" + pageTypesText)
	for _, h := range documented() {
		var params, options []string
		for _, p := range h.signature.Params {
			if p.TakesRest() {
				p.Type = "(" + p.Type + ")[]"
			}
			params = append(params, p.Name+": "+p.Type)
		}
		for _, p := range slices.Concat(h.signature.Options, h.signature.ExtraOptions) {
			options = append(options, p.Name+"?: "+p.Type)
		}
		if options != nil {
			params = append(params, "options?: { "+strings.Join(options, "; ")+" }")
		}
		result := h.result
		if h.async() {
			result = "Promise<" + result + ">"
		}
		fmt.Fprintf(&out, "\n/** %s */\ndeclare function %s(%s): %s;\n", h.doc, h.name, strings.Join(params, ", "), result)
		for _, alias := range h.aliases {
			fmt.Fprintf(&out, "declare const %s: typeof %s;\n", alias, h.name)
		}
	}
	return out.String()
}

// Reference returns docs/helpers.md.
func Reference() string {
	var out strings.Builder
	out.WriteString("# Helpers\n\n`run help --markdown` writes this page; `run help NAME` shows one entry.\n")
	fmt.Fprintf(&out, "\n```text\n%s\n%s```\n", targetsText, effectsText)
	fmt.Fprintf(&out, "\n## Types\n\n```ts\n%s```\n", typesText)
	last := ""
	for _, h := range documented() {
		if h.group != last {
			fmt.Fprintf(&out, "\n## %s\n", h.group)
			last = h.group
		}
		fmt.Fprintf(&out, "\n### %s\n\n```text\n%s\n```\n", h.name, h.entry())
	}
	return out.String()
}
