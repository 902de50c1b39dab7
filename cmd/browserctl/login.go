package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"run-browser/internal/app/report"
	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func runLogin(ctx context.Context, args []string) error {
	flags := newFlags("login")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	home, loaded, err := configForPrompt()
	if err != nil {
		return err
	}
	window, err := sandbox.NewLoginWindow(home, loaded, os.Environ(), flags.Arg(0))
	if err != nil {
		return err
	}
	if err := confirm(fmt.Sprintf("This opens a window on %s for you to sign in.\n"+
		"It then stores the cookies and site data of %s, and of each other site that the window shows,\n"+
		"replacing any that were stored. Agents may borrow them as [logins] in the config allows.", plain.Line(window.URL, plain.NoLimit), window.Site)); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "Sign in, then press Enter here, or close the window. Ctrl-C stores nothing.")
	sites, err := window.Run(ctx, terminal.Entered())
	if err != nil {
		return err
	}
	if len(sites) > 0 {
		fmt.Fprintln(report.Stdout, "stored the login of", strings.Join(sites, ", "))
		for _, note := range append(window.Notes, deviceBoundNote) {
			fmt.Fprintln(report.Stdout, note)
		}
		warnIfUnencrypted(home)
	}
	if hosts := strings.Join(window.OtherHosts, " "); hosts != "" {
		fmt.Fprintf(report.Stdout, "The sign-in passed through %s. To let agents follow it without approval, run:\n  browserctl logins companions %s %[1]s\n", hosts, window.Site)
	}
	if !slices.Contains(sites, window.Site) {
		return wire.Errorf(wire.NotFound, "%s left no cookie and no local storage, so nothing was stored for it", window.Site).
			WithHint("Try again, and finish signing in before you close the window.")
	}
	return nil
}

// configForPrompt reads the config for a command that will prompt the user. It fails first if there is no terminal.
func configForPrompt() (home string, loaded *config.Config, err error) {
	if err := terminal.Require(); err != nil {
		return "", nil, err
	}
	if home, err = config.Home(); err == nil {
		loaded, err = config.Load(home, nil)
	}
	return home, loaded, err
}
