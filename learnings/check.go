package learnings

import (
	"fmt"
	"regexp"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Check returns the problems in a pack that loads successfully. compile must parse code without running it.
func (p *Pack) Check(compile func(wire.Start) *wire.Error) []Problem {
	var problems []Problem
	report := func(format string, args ...any) {
		problems = append(problems, Problem{p.ID, p.Path, fmt.Sprintf(format, args...)})
	}
	for _, file := range sortedKeys(p.content) {
		text, refs := p.content[file], refInProse()
		if strings.HasSuffix(file, ".js") {
			refs = refInCode()
		}
		if at := refs.FindStringSubmatchIndex(text); at != nil {
			report("%s:%d contains a snapshot ref, which is temporary: use a stable locator", file, lineAt(text, at[2]))
		}
		if secret := policy.SecretInText(text, nil); secret != "" {
			report("%s contains %s", file, secret)
		}
	}
	laterStyle := regexp.MustCompile(`\bctx\.(page|browser)\b`)
	for _, tool := range p.Tools() {
		start := wire.Start{Source: tool.Code(), Export: tool.Callable, CheckOnly: true}
		if tool.InBrowser {
			start = wire.Start{Source: "return (" + tool.Code() + "\n)", CheckOnly: true}
		} else if at := laterStyle.FindStringIndex(start.Source); at != nil {
			report("%s:%d uses %s, which belongs to a newer ego-browser API: use the helpers on ctx, as in ctx.openOrReuseTab(url), ctx.js(fn), ctx.click(target)",
				tool.Path, lineAt(start.Source, at[0]), start.Source[at[0]:at[1]])
		}
		if failure := compile(start); failure != nil && (!tool.InBrowser || !onlyPagesParse(failure)) {
			report("%s", strings.TrimSpace(reason(tool.Blame(failure))+". "+failure.Hint))
		}
	}
	if p.Recognize != "" && !p.Reviewed() {
		report("recognize has no effect until the user has run `browserctl review`")
	}
	return problems
}

// onlyPagesParse reports whether a syntax error is about a feature that Chromium has and the script engine lacks.
func onlyPagesParse(failure *wire.Error) bool {
	return strings.Contains(failure.Message, "Async generators") || strings.Contains(failure.Message, "Invalid flags")
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
