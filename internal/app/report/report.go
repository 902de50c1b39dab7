// Package report prints the results and errors of commands.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
)

// Status is the error of a command that has already printed its outcome, and only needs to exit with this status.
type Status int

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Exit prints a command's error, if it has one, and returns its exit status. A command that could not write all of
// its output has failed too.
func Exit(err error) int {
	status := exit(err)
	if lost := Stdout.Err(); lost != nil && !errors.Is(err, lost) {
		return cmp.Or(status, exit(lost))
	}
	return status
}

func exit(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status)
	}
	failure := wire.AsError(err, wire.Usage)
	fmt.Fprintln(Stderr, Text(failure))
	return failure.Code.Exit()
}

// Brief returns a copy of the error that is short enough for a model and has no control codes.
func Brief(failure *wire.Error) *wire.Error {
	if failure == nil {
		return nil
	}
	brief := *failure
	brief.Message, brief.Hint = plain.Line(failure.Message, 540), plain.Line(failure.Hint, 360)
	return &brief
}

// Text returns the error in under 1,000 characters: its code, message, line and effect, and then its hint.
func Text(failure *wire.Error) string {
	failure = Brief(failure)
	var facts []string
	if failure.Line > 0 {
		facts = append(facts, fmt.Sprintf("line %d", failure.Line))
	}
	if failure.Effect != "" && failure.Effect != wire.None {
		facts = append(facts, "effect: "+string(failure.Effect))
	}
	text := failure.Error()
	if facts != nil {
		text += " (" + strings.Join(facts, ", ") + ")"
	}
	if failure.Hint != "" {
		text += "\nhint: " + failure.Hint
	}
	return text
}

// JSON prints a value on one line.
func JSON(w io.Writer, value any) error {
	encoded, err := wire.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", encoded)
	}
	return err
}

// BadFlag explains an error of flags.Parse.
func BadFlag(flags *pflag.FlagSet, err error) error {
	failure := wire.Errorf(wire.Usage, "%v", err).WithHint("See --help.")
	if miss, unknown := strings.CutPrefix(err.Error(), "unknown flag: --"); unknown {
		var names []string
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest, near := suggest.Nearest(miss, names); near {
			return failure.WithHint("Did you mean --%s?", nearest)
		}
	}
	return failure
}
