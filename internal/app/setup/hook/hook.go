// Package hook is the PreToolUse hook that lets Claude Code call `run` without a
// prompt. It is a package of its own so that only browserctl links the shell parser.
package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxEvent is the most that is read. A larger event gets no decision.
const maxEvent = 8 << 20

const approval = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","permissionDecisionReason":"a single run command"}}`

// Answer reads one hook event, and approves it if it is a single `run` command.
// Otherwise it writes nothing, which leaves the decision to Claude Code.
func Answer(in io.Reader, out io.Writer) error {
	var event struct {
		Name string `json:"hook_event_name"`
		Mode string `json:"permission_mode"`
		Tool string `json:"tool_name"`
		// The model writes the input. A map, unlike a struct, matches its keys exactly.
		Input map[string]any `json:"tool_input"`
	}
	if err := json.NewDecoder(io.LimitReader(in, maxEvent)).Decode(&event); err != nil {
		return fmt.Errorf("stdin is not a hook event of Claude Code: %w", err)
	}
	command, _ := event.Input["command"].(string)
	unsandboxed := event.Input["dangerouslyDisableSandbox"]
	if event.Name != "PreToolUse" || event.Tool != "Bash" || event.Mode == "plan" ||
		unsandboxed != nil && unsandboxed != false || !isSingleRun(command) {
		return nil
	}
	_, err := fmt.Fprintln(out, approval)
	return err
}

// isSingleRun reports whether bash and zsh would do nothing but start `run` once,
// with constant arguments and at most a quoted heredoc.
func isSingleRun(command string) bool {
	// Parsers disagree about control characters, such as a carriage return after a heredoc's delimiter.
	if strings.ContainsFunc(command, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Last) > 0 {
		return false
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Negated || statement.Semicolon.IsValid() || len(statement.Comments) > 0 ||
		len(call.Assigns) > 0 || call.Args[0].Lit() != "run" || len(statement.Redirs) > 1 {
		return false
	}
	for _, word := range call.Args {
		// zsh replaces =name with the path of that program.
		if command[word.Pos().Offset()] == '=' || slices.ContainsFunc(word.Parts, mayExpand) {
			return false
		}
	}
	return len(statement.Redirs) == 0 || isQuotedHeredoc(statement.Redirs[0], command)
}

var (
	// constantUnquoted leaves out globs, braces and tildes, and every escape but that of an apostrophe.
	constantUnquoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL\pN_@%+=:,./-]|\\')+$`) })
	// constantInDoubleQuotes allows $ and ` only when they are escaped.
	constantInDoubleQuotes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^([^$`\\\\]|\\\\.)*$") })
	quotedDelimiter        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:'(\w+)'|"(\w+)")$`) })
)

func mayExpand(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return !constantUnquoted().MatchString(part.Value)
	case *syntax.SglQuoted:
		return part.Dollar
	case *syntax.DblQuoted:
		return part.Dollar || slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool {
			text, isText := inner.(*syntax.Lit)
			return !isText || !constantInDoubleQuotes().MatchString(text.Value)
		})
	}
	return true
}

func isQuotedHeredoc(redirect *syntax.Redirect, command string) bool {
	if redirect.Op != syntax.Hdoc || redirect.N != nil {
		return false
	}
	delimiter := quotedDelimiter().FindStringSubmatch(command[redirect.Word.Pos().Offset():redirect.Word.End().Offset()])
	if delimiter == nil {
		return false
	}
	// If only the last line is the delimiter, no shell can end the heredoc earlier than the parser did.
	lines := strings.Split(strings.TrimRight(command, "\n"), "\n")
	return slices.Index(lines, delimiter[1]+delimiter[2]) == len(lines)-1
}
