// Command browserctl does what only the user may do: approve requests, take over spaces, and store logins and
// passwords. A command that gives agents more access reads its confirmation from the controlling terminal.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/endpoint"
	"run-browser/internal/suggest"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func program() cli.Program {
	return cli.Program{Name: "browserctl", Commands: []cli.Command{
		cli.New("setup [AGENT...] [--undo]", "lets claude-code, codex or cursor call run without a prompt", runSetup),
		cli.New("approve ID [--for-space] [--confirm LIMIT]", "approves a request, so that the script's call can go ahead", runApprove),
		cli.New("deny ID", "denies an approval request", runDeny),
		cli.New("grants", "lists what you have approved for the life of a space", runGrants),
		cli.New("withdraw ID", "ends one of those grants", runWithdraw),
		cli.New("take SPACE", "stops the agent, and gives you control of the space", runTake),
		cli.New("resume SPACE [--note TEXT] [--cancel]", "gives the space back to the agent", runResume),
		cli.New("panel", "shows the link to the panel, where you watch spaces and approve requests", runPanel),
		cli.New("pin", "records the hashes of the browser and of run, so that a change is noticed", runPin),
		cli.New("logins list|import|forget", "manages the stored logins that spaces may borrow", runLogins),
		cli.New("vault list|add|remove|lock|unlock", "manages the passwords that login() may use", runVault),
		cli.New("login URL", "opens a window for you to sign in, and stores that login", runLogin),
		cli.New("review [PACK]", "shows unreviewed site notes and tools for you to approve", runReview),
		cli.New("stop", "stops the daemon and its browser, even if you control a space", runStop),
		cli.New("hook", "answers Claude Code's PreToolUse hook, which setup installs", runHook),
	}}
}

func main() {
	os.Exit(cli.Main(func(ctx context.Context, args []string) error { return program().Dispatch(ctx, args, usage) }))
}

func usage(_ context.Context, args []string) error {
	text := "These commands are for the user only. Never allow an agent to run browserctl.\n\n" + program().Listing()
	switch {
	case len(args) == 0:
		fmt.Fprint(report.Stderr, text)
		return report.Status(wire.Usage.Exit())
	case args[0] == "--help" || args[0] == "-h" || args[0] == "help":
		fmt.Fprint(report.Stdout, text)
		return nil
	case args[0] == "--version":
		fmt.Fprintln(report.Stdout, "browserctl", cli.Version())
		return nil
	}
	unknown := wire.Errorf(wire.Usage, "browserctl has no command %q", args[0])
	if nearest, near := suggest.Nearest(args[0], program().Names()); near {
		return unknown.WithHint("Did you mean %s?", nearest)
	}
	return unknown.WithHint("See `browserctl --help`.")
}

func newFlags(verb string) *pflag.FlagSet { return program().Flags(verb) }

// parseFlags parses args, and requires minArgs to maxArgs positional arguments.
func parseFlags(flags *pflag.FlagSet, args []string, minArgs, maxArgs int) error {
	return program().Parse(flags, args, minArgs, maxArgs)
}

// runBinary returns the path of the `run` beside this binary.
func runBinary() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", endpoint.Blocked("browserctl can't find its own binary", err)
	}
	run := filepath.Join(filepath.Dir(self), "run")
	if _, err := os.Stat(run); err != nil {
		return "", wire.Errorf(wire.BrowserUnavailable, "there is no %s", run).WithHint("Install run and browserctl in one folder.")
	}
	return run, nil
}

// connect returns a client for the daemon of this RUN_HOME. It doesn't start the daemon.
func connect() (*client.Client, error) {
	run, err := runBinary()
	if err != nil {
		return nil, err
	}
	return client.New(run)
}

// confirm shows text on the terminal, and fails unless the user types yes.
func confirm(text string) error {
	agreed, err := terminal.Confirm(text)
	if err == nil && !agreed {
		return wire.Errorf(wire.ApprovalRequired, "the answer was not yes, so nothing was done")
	}
	return err
}
