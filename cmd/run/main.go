// Command run pipes JavaScript to a real browser, within limits that the script can't lift.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"run-browser/internal/client"
	"run-browser/internal/endpoint"
	"run-browser/internal/report"
	"run-browser/internal/wire"
	"run-browser/runtime"
)

// command is a subcommand. Its error is printed, and gives the exit status.
type command struct {
	name, usage, summary string
	run                  func(ctx context.Context, args []string) error
}

// commands lists the subcommands. None may widen what a script can do.
func commands() []command {
	return []command{
		{"help", "help [NAME] [--dts]", "the helpers' manual", runHelp},
		{"spaces", "spaces [--json]", "lists the task spaces", runSpaces},
		{"doctor", "doctor [--json]", "checks the set-up, and says how to mend it", runDoctor},
		{"batch", "batch task.js --input FILE", "runs a script for each row of a file", runBatch},
		{"repl", "repl", "runs lines as you type them", runREPL},
		{"mcp", "mcp", "serves the Model Context Protocol on stdio", runMCP},
		{"stop", "stop", "ends the daemon and its browser", runStop},
	}
}

func main() {
	args := os.Args[1:]
	if len(args) == 1 && args[0] == endpoint.WorkerArg {
		os.Exit(runtime.Serve(os.Stdin, os.Stdout))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process even if the first is not heeded.
	context.AfterFunc(ctx, stop)
	os.Exit(report.Exit(os.Stderr, dispatch(ctx, args)))
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return runScript(ctx, nil)
	}
	switch args[0] {
	case endpoint.DaemonArg:
		return runDaemon(ctx)
	case "nodejs":
		return runScript(ctx, args[1:])
	}
	for _, c := range commands() {
		if c.name == args[0] {
			return c.run(ctx, args[1:])
		}
	}
	return runScript(ctx, args)
}

func usage(flags *pflag.FlagSet) string {
	var text strings.Builder
	text.WriteString("Runs JavaScript with browser helpers on a real Chromium.\n\n" +
		"  run [flags] <<'EOF'\n  await openOrReuseTab('https://example.com')\n  cliLog(await snapshotText())\n  EOF\n\n" +
		"  run [flags] task.js\n  run [flags] -e CODE\n\nCommands:\n")
	for _, c := range commands() {
		fmt.Fprintf(&text, "  run %-34s %s\n", c.usage, c.summary)
	}
	return text.String() + "\nFlags:\n" + flags.FlagUsages()
}

// newFlags returns the flag set of a subcommand, for parseFlags.
func newFlags(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		for _, c := range commands() {
			if c.name == name {
				fmt.Printf("run %s\n  %s\n%s", c.usage, c.summary, flags.FlagUsages())
			}
		}
	}
	return flags
}

// parseFlags parses args, of which at most maxArgs may be left over.
func parseFlags(flags *pflag.FlagSet, args []string, maxArgs int) error {
	err := flags.Parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return report.Status(0)
	case err != nil:
		return report.BadFlag(flags, err)
	case flags.NArg() > maxArgs:
		return wire.Errorf(wire.Usage, "%q is an argument too many", flags.Arg(maxArgs)).WithHint("See `run --help`.")
	}
	return nil
}

// connect returns the client of this RUN_HOME's daemon. It starts nothing.
func connect() (*client.Client, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, endpoint.Blocked("run can't find its own binary", err)
	}
	return client.New(executable)
}
