// Command browserctl does what only a person may: it approves, lends and stores.
// A verb that widens anything reads its answer from the controlling terminal.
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
		cli.New("approve ID [--for-space]", "lets the call that asked go ahead", runApprove),
		cli.New("deny ID", "refuses an ask", runDeny),
		cli.New("take SPACE", "stops the agent, and gives you control of the space", runTake),
		cli.New("resume SPACE [--note TEXT] [--cancel]", "gives the space back to the agent", runResume),
		cli.New("panel", "shows the link of the page on which you watch spaces and answer asks", runPanel),
		cli.New("pin", "records the hashes of the browser and of run", runPin),
		cli.New("logins list|import|forget", "the stored logins that spaces may borrow", runLogins),
		cli.New("vault list|add|remove|lock|unlock", "the passwords that login() may use", runVault),
		cli.New("login URL", "opens a window for you to sign in, and stores that login", runLogin),
		cli.New("review [PACK]", "shows the site notes and tools that no person has read", runReview),
		cli.New("stop", "ends the daemon and its browser, whoever holds a space", runStop),
	}}
}

func main() {
	os.Exit(cli.Main(func(ctx context.Context, args []string) error { return program().Dispatch(ctx, args, usage) }))
}

func usage(_ context.Context, args []string) error {
	text := "What only a person may do. Never allow an agent this command.\n\n" + program().Listing()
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
	unknown := wire.Errorf(wire.Usage, "browserctl has no verb %q", args[0])
	if nearest, near := suggest.Nearest(args[0], program().Names()); near {
		return unknown.WithHint("Did you mean %s?", nearest)
	}
	return unknown.WithHint("See `browserctl --help`.")
}

func newFlags(verb string) *pflag.FlagSet { return program().Flags(verb) }

// parseFlags parses args, of which minArgs to maxArgs must be left over.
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

// connect returns the client of this RUN_HOME's daemon. It starts nothing.
func connect() (*client.Client, error) {
	run, err := runBinary()
	if err != nil {
		return nil, err
	}
	return client.New(run)
}

// confirm shows text on the terminal, and fails unless the person types yes.
func confirm(text string) error {
	agreed, err := terminal.Confirm(text)
	if err == nil && !agreed {
		return wire.Errorf(wire.ApprovalRequired, "the answer was not yes, so nothing was done")
	}
	return err
}
