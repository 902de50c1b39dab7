package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func loginsProgram() cli.Program {
	return cli.Program{Name: "browserctl logins", Commands: []cli.Command{
		cli.New("list [--json]", "shows the sites that have a stored login", listLogins),
		cli.New("import FILE", "stores the logins in a cookies.txt, a Playwright storage state or a cookie extension's JSON", importLogins),
		cli.New("companions SITE HOST...", "lets a space with the site's login go to these hosts without approval, as single sign-on needs", addCompanions),
		cli.New("encrypt", "encrypts logins that were stored without an OS keychain, or by an older version", encryptLogins),
		cli.New("forget SITE", "removes a stored login, and takes it back from spaces that borrowed it", forgetLogin),
	}}
}

func runLogins(ctx context.Context, args []string) error {
	return runSubcommands(ctx, loginsProgram(), args)
}

// runSubcommands runs a command that has subcommands of its own.
func runSubcommands(ctx context.Context, commands cli.Program, args []string) error {
	return commands.Dispatch(ctx, args, func(_ context.Context, args []string) error {
		if len(args) > 0 && (args[0] == "--help" || args[0] == "-h") {
			fmt.Fprint(report.Stdout, commands.Listing())
			return nil
		}
		return wire.Errorf(wire.Usage, "%s takes one of: %s", commands.Name, strings.Join(commands.Names(), ", ")).WithHint("See `%s --help`.", commands.Name)
	})
}

func listLogins(_ context.Context, args []string) error {
	flags := loginsProgram().Flags("list")
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := loginsProgram().Parse(flags, args, 0, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	stored, err := sandbox.StoredLogins(daemon.Home())
	switch {
	case err != nil:
		return err
	case *asJSON:
		return report.JSON(report.Stdout, stored)
	case len(stored) == 0:
		fmt.Fprintln(report.Stdout, "no logins")
	}
	fmt.Fprint(report.Stdout, describeLogins(stored))
	if len(stored) > 0 {
		warnIfUnencrypted(daemon.Home())
	}
	return nil
}

// deviceBoundNote is shown whenever a login is stored, because nothing in a cookie says that it is bound.
const deviceBoundNote = "A session that a site has bound to its device or browser may not survive lending."

func warnIfUnencrypted(home string) {
	if encrypted, err := sandbox.LoginsEncrypted(home, false); err == nil && !encrypted {
		fmt.Fprintln(report.Stderr, "The stored logins are not encrypted. Where there is an OS keychain, `browserctl logins encrypt` encrypts them.")
	}
}

// encryptLogins needs no terminal, because it gives no access.
func encryptLogins(_ context.Context, args []string) error {
	if err := loginsProgram().Parse(loginsProgram().Flags("encrypt"), args, 0, 0); err != nil {
		return err
	}
	home, err := config.Home()
	if err != nil {
		return err
	}
	encrypted, err := sandbox.LoginsEncrypted(home, true)
	if err != nil {
		return err
	}
	if !encrypted {
		return wire.Errorf(wire.Usage, "no OS keychain responds, so the logins are unchanged").WithHint("Run this in your desktop session.")
	}
	fmt.Fprintln(report.Stdout, "the logins are encrypted, and their key is in the OS keychain")
	return nil
}

func addCompanions(_ context.Context, args []string) error {
	const maxHosts = 50
	flags := loginsProgram().Flags("companions")
	if err := loginsProgram().Parse(flags, args, 2, 1+maxHosts); err != nil {
		return err
	}
	site, err := siteArgument(flags.Arg(0))
	if err != nil {
		return err
	}
	home, _, err := configForPrompt()
	if err != nil {
		return err
	}
	hosts := flags.Args()[1:]
	if err := confirm(fmt.Sprintf("A space with the login of %s may then open, and send what it has read to, these hosts without approval:\n  %s\n"+
		"Their own logins are not lent. Add them to the config?", site, plain.Line(strings.Join(hosts, " "), plain.NoLimit))); err != nil {
		return err
	}
	if err := config.AddCompanions(home, site, hosts); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "added")
	return nil
}

func describeLogins(logins []sandbox.LoginSummary) string {
	var text strings.Builder
	for _, login := range logins {
		fmt.Fprintf(&text, "%s  cookies: %d", login.Site, login.Cookies)
		if login.StorageKeys > 0 {
			fmt.Fprintf(&text, ", storage keys: %d", login.StorageKeys)
		}
		if login.SessionStorageKeys > 0 {
			fmt.Fprintf(&text, ", session storage keys: %d", login.SessionStorageKeys)
		}
		if login.Databases > 0 {
			fmt.Fprintf(&text, ", databases: %d", login.Databases)
		}
		if login.Session == 0 && !login.Expires.IsZero() {
			fmt.Fprintf(&text, ", expiry: %s", login.Expires.Local().Format(time.DateOnly))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func importLogins(_ context.Context, args []string) error {
	flags := loginsProgram().Flags("import")
	if err := loginsProgram().Parse(flags, args, 1, 1); err != nil {
		return err
	}
	path := flags.Arg(0)
	data, err := readExport(path)
	if err != nil {
		return err
	}
	found, err := sandbox.ParseLogins(path, data)
	if err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	text := describeLogins(found.Logins())
	for _, note := range found.Notes() {
		text += plain.Line(note, plain.NoLimit) + "\n"
	}
	if err := confirm(text + deviceBoundNote + "\nStore these logins? Spaces may borrow them as [logins] in the config allows."); err != nil {
		return err
	}
	if err := found.Store(daemon.Home()); err != nil {
		return err
	}
	fmt.Fprintf(report.Stdout, "stored; %s still contains the logins unencrypted, so delete it\n", plain.Line(path, plain.NoLimit))
	warnIfUnencrypted(daemon.Home())
	return nil
}

func readExport(path string) ([]byte, error) {
	const maxSize = 64 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "%v", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, wire.Errorf(wire.Usage, "%v", err)
	case len(data) > maxSize:
		return nil, wire.Errorf(wire.Usage, "%s is over %d MB, which is too large for a cookie export", path, maxSize>>20)
	}
	return data, nil
}

// forgetLogin needs no terminal, because it only takes access away.
func forgetLogin(ctx context.Context, args []string) error {
	flags := loginsProgram().Flags("forget")
	if err := loginsProgram().Parse(flags, args, 1, 1); err != nil {
		return err
	}
	site, err := siteArgument(flags.Arg(0))
	if err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	// The loans end even if the store can't be changed, as when the keychain is locked.
	found, unchanged := sandbox.ForgetLogin(daemon.Home(), site)
	if err := daemon.Query(ctx, wire.OpRecall, site, nil); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return err
	}
	if unchanged != nil {
		return unchanged
	}
	if !found {
		return wire.Errorf(wire.Usage, "no login is stored for %s", site).WithHint("See `browserctl logins list`.")
	}
	fmt.Fprintln(report.Stdout, "forgot", site)
	return nil
}

func siteArgument(given string) (string, error) {
	site, err := sandbox.SiteOf(given)
	if failure := wire.AsError(err, wire.Usage); failure != nil {
		failure.Code = wire.Usage
		return "", failure
	}
	return site, nil
}
