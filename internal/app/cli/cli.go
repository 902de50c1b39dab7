// Package cli contains what the two binaries share: the subcommand table, flag parsing and the version.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

// version is set by the linker for a release.
var version string

// Version returns the release's version, or else the one that the Go toolchain recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// Work runs a subcommand. Its error is printed, and determines the exit status.
type Work func(ctx context.Context, args []string) error

// Command is a row of a Program's table.
type Command struct {
	name, usage, summary string
	work                 Work
}

// New returns the command whose name is the first word of its usage.
func New(usage, summary string, work Work) Command {
	name, _, _ := strings.Cut(usage, " ")
	return Command{name, usage, summary, work}
}

// Program is a binary with its subcommands.
type Program struct {
	Name     string
	Commands []Command
}

// Main calls work with the process's arguments, and returns the exit status.
func Main(work Work) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process even if work ignores the first.
	context.AfterFunc(ctx, stop)
	return report.Exit(work(ctx, os.Args[1:]))
}

// Dispatch runs the command that args start with, or calls other with all of args if there is none.
func (p Program) Dispatch(ctx context.Context, args []string, other Work) error {
	for _, c := range p.Commands {
		if len(args) > 0 && c.name == args[0] {
			return c.work(ctx, args[1:])
		}
	}
	return other(ctx, args)
}

// Names returns the commands' names.
func (p Program) Names() []string {
	names := make([]string, len(p.Commands))
	for i, c := range p.Commands {
		names[i] = c.name
	}
	return names
}

// Listing returns a line for each command.
func (p Program) Listing() string {
	var text strings.Builder
	for _, c := range p.Commands {
		fmt.Fprintf(&text, "  %s %-34s %s\n", p.Name, c.usage, c.summary)
	}
	return text.String()
}

// Flags returns the flag set of a command, for Parse.
func (p Program) Flags(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		for _, c := range p.Commands {
			if c.name == name {
				fmt.Fprintf(report.Stdout, "%s %s\n  %s\n%s", p.Name, c.usage, c.summary, FlagUsages(flags))
			}
		}
	}
	return flags
}

// FlagUsages lists the flags for --help, without the suffix that pflag gives each boolean one.
func FlagUsages(flags *pflag.FlagSet) string {
	const suffix = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsages(), suffix, strings.Repeat(" ", len(suffix)))
}

// Parse parses args, of which minArgs to maxArgs must be left over.
func (p Program) Parse(flags *pflag.FlagSet, args []string, minArgs, maxArgs int) error {
	err := flags.Parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return report.Status(0)
	case err != nil:
		return report.BadFlag(flags, err)
	case flags.NArg() > maxArgs:
		return wire.Errorf(wire.Usage, "%q is an argument too many", flags.Arg(maxArgs)).WithHint("See `%s --help`.", p.Name)
	case flags.NArg() < minArgs:
		return wire.Errorf(wire.Usage, "%s lacks an argument", flags.Name()).WithHint("See `%s %s --help`.", p.Name, flags.Name())
	}
	return nil
}
