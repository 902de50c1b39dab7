package skill

import (
	"regexp"
	"strings"
	"testing"

	runbrowser "run-browser"
)

func TestInlineRewritesEachExample(t *testing.T) {
	for script, want := range map[string]string{
		`f({ 'a': 'b' })`:                `f({ "a": "b" })`,
		`f('[name="x"]', "it's", '\\')`:  `f("[name=\"x\"]", "it\x27s", "\\")`,
		`f('it\'s') // or 'b', isn't it`: `f("it\x27s") // or "b", isn’t it`,
		`f(/"/, a / 2, 'b', /'/)`:        `f(/"/, a / 2, "b", /'"'"'/)`,
	} {
		got := Inline("Text.\n\n```sh\nrun --json <<'EOF'\n" + script + "\nEOF\n```\n")
		if got != "Text.\n\n"+inlineAdvice+"```sh\nrun --json -e '\n"+want+"\n'\n```\n" {
			t.Errorf("%s became\n%s", script, got)
		}
	}
}

// Claude Code keeps a command with a backtick or $( in its sandbox, even if they are inside single quotes.
func TestEveryExampleOfTheSkillCanLeaveASandbox(t *testing.T) {
	inline := Inline(runbrowser.Skill)
	if !IsInline(inline) || IsInline(Heredoc(runbrowser.Skill)) {
		t.Error("IsInline can't tell the two forms apart")
	}
	for _, example := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(inline, -1) {
		if !strings.HasPrefix(example[1], "run ") || regexp.MustCompile("<<|`|\\$\\(").MatchString(example[1]) {
			t.Errorf("this would stay in a sandbox:\n%s", example[1])
		}
	}
}
