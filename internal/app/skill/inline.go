package skill

import (
	"regexp"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// The patterns are compiled where they are used, to keep that work out of the start of every run.
const (
	heredocPattern = `(?ms)^(run [^\n]*)<<'EOF'\n(.*?)^EOF$`
	quotedPattern  = `\B'([^']*)'\B`
)

const inlineAdvice = "Pass every script as `run -e '…'`, with nothing else in the command. A heredoc, a pipe, a redirection, a\n" +
	"variable or a second command keeps `run` inside your sandbox, where it can't reach the browser. Inside the\n" +
	"single quotes, write strings with double quotes, and an apostrophe as `\\x27`. If a script is long, or needs\n" +
	"a backtick or `$(`, save it in a file and call `run task.js`.\n\n"

const heredocAdvice = "Put nothing but `run` and its quoted heredoc in the command, so that it needs no approval. If your shell\n" +
	"commands run in a sandbox, a heredoc can't leave it: use `run task.js`, or `run -e '…'` with no backtick.\n\n"

// Inline returns the skill for an agent whose sandbox lets no heredoc out: each example passes its script with -e.
func Inline(skill string) string {
	heredoc := regexp.MustCompile(heredocPattern)
	return beforeFirstExample(inlineAdvice, heredoc.ReplaceAllStringFunc(skill, func(example string) string {
		parts := heredoc.FindStringSubmatch(example)
		return parts[1] + "-e '\n" + strings.ReplaceAll(doubleQuoted(parts[2]), "'", `'"'"'`) + "'"
	}))
}

// Heredoc returns the skill for an agent that can use a heredoc until the user turns its sandbox on.
func Heredoc(skill string) string { return beforeFirstExample(heredocAdvice, skill) }

// IsInline reports whether a skill came from Inline, in this release or another.
func IsInline(skill string) bool {
	return strings.Contains(skill, " -e '\n") && !regexp.MustCompile(heredocPattern).MatchString(skill)
}

func beforeFirstExample(advice, skill string) string {
	return strings.Replace(skill, "```sh\n", advice+"```sh\n", 1)
}

var requote = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `\x27`, `'`, `\x27`, `"`, `\"`)

// doubleQuoted rewrites a script's strings and comments so that they contain no single quote.
func doubleQuoted(script string) string {
	var out strings.Builder
	lexer := js.NewLexer(parse.NewInputString(script))
	for operand := false; ; {
		kind, text := lexer.Next()
		if !operand && (kind == js.DivToken || kind == js.DivEqToken) {
			kind, text = lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			return out.String()
		case js.StringToken:
			out.WriteString(`"` + requote.Replace(string(text[1:len(text)-1])) + `"`)
		case js.CommentToken, js.CommentLineTerminatorToken:
			out.WriteString(strings.ReplaceAll(regexp.MustCompile(quotedPattern).ReplaceAllString(string(text), `"$1"`), "'", "’"))
		default:
			out.Write(text)
		}
		// A slash after an operand divides. Anywhere else it starts a regular expression.
		if kind != js.WhitespaceToken {
			operand = js.IsIdentifier(kind) || js.IsNumeric(kind) || kind == js.CloseParenToken || kind == js.CloseBracketToken
		}
	}
}
