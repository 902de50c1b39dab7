// Command run runs JavaScript on a real browser, within limits that the script can't lift.
package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/endpoint"
	"run-browser/runtime"
)

// program lists the subcommands. Agents may run all of them, so none may give a script more access.
func program() cli.Program {
	return cli.Program{Name: "run", Commands: []cli.Command{
		cli.New("help [NAME] [--dts]", "prints the manual of the helpers", runHelp),
		cli.New("batch task.js --input FILE", "runs a script for each row of a file", runBatch),
		cli.New("test [PATH...]", "runs each *.test.js file in a new space", runTests),
		cli.New("repl", "runs lines as you type them", runREPL),
		cli.New("skill install [--dir FOLDER]", "installs SKILL.md for coding agents", runSkill),
		cli.New("mcp", "serves the Model Context Protocol on stdio", runMCP),
		cli.New("learn list|check|save", "manages site packs, which are saved notes and tools for a site", runLearn),
		cli.New("spaces [--json]", "lists the spaces, each with its own tabs and cookies", runSpaces),
		cli.New("states [remove NAME]", "lists or removes what saveState has stored", runStates),
		cli.New("asks [--json]", "lists the requests that wait for the user's approval", runAsks),
		cli.New("policy [--json]", "prints the rules that apply, and where each comes from", runPolicy),
		cli.New("audit [--since TIME] [--json]", "prints what scripts did, and what was refused", runAudit),
		cli.New("preflight", "checks the browser and the permission mode, and prints JSON", runPreflight),
		cli.New("doctor [--json]", "checks the setup, and says how to fix problems", runDoctor),
		cli.New("stop", "stops the daemon and its browser", runStop),
	}}
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == endpoint.WorkerArg {
		os.Exit(runtime.Serve(os.Stdin, os.Stdout))
	}
	os.Exit(cli.Main(dispatch))
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case endpoint.DaemonArg:
			return runDaemon(ctx)
		case "nodejs":
			return runScript(ctx, args[1:])
		}
	}
	return program().Dispatch(ctx, args, runScript)
}

func usage(flags *pflag.FlagSet) string {
	return "Runs JavaScript with browser helpers on a real Chromium.\n\n" +
		"  run [flags] <<'EOF'\n  await openOrReuseTab('https://example.com')\n  cliLog(await snapshotText())\n  EOF\n\n" +
		"  run [flags] task.js\n  run [flags] -e CODE\n\nCommands:\n" +
		program().Listing() + "\nFlags:\n" + cli.FlagUsages(flags)
}

// newFlags returns the flag set of a subcommand, for parseFlags.
func newFlags(name string) *pflag.FlagSet { return program().Flags(name) }

// parseFlags parses args, and allows at most maxArgs positional arguments.
func parseFlags(flags *pflag.FlagSet, args []string, maxArgs int) error {
	return program().Parse(flags, args, 0, maxArgs)
}

// connect returns a client for the daemon of this RUN_HOME. It doesn't start the daemon.
func connect() (*client.Client, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, endpoint.Blocked("run can't find its own binary", err)
	}
	return client.New(executable)
}
