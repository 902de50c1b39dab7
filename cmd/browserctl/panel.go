package main

import (
	"context"
	"fmt"
	"net/url"

	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func runPanel(ctx context.Context, args []string) error {
	if err := parseFlags(newFlags("panel"), args, 0, 0); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	var link string
	if err := daemon.Do(ctx, wire.OpPanel, nil, &link); err != nil {
		return err
	}
	address, err := url.Parse(link)
	if err != nil {
		return err
	}
	return terminal.Show(fmt.Sprintf(`Open this in your browser:

  %s

Whoever has the link can approve requests and use your logins, so keep it from agents.
It works until the daemon stops. To open it on another machine, first run this there:

  ssh -N -L %s:%s USER@THIS-MACHINE
`, link, address.Port(), address.Host))
}
