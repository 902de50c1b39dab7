package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/plain"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func vaultProgram() cli.Program {
	return cli.Program{Name: "browserctl vault", Commands: []cli.Command{
		cli.New("list [--json]", "shows the sites and users that have a password", listVault),
		cli.New("add SITE --user NAME [-- COMMAND...]", "saves a password, or a command that prints it", addToVault),
		cli.New("remove SITE [--user NAME]", "removes a password", removeFromVault),
		cli.New("lock", "stops login() from using the passwords", lockVault),
		cli.New("unlock", "lets login() use the passwords until the vault is locked or the daemon stops", unlockVault),
	}}
}

func runVault(ctx context.Context, args []string) error {
	return runSubcommands(ctx, vaultProgram(), args)
}

// queryVault sends a request to the daemon, because the vault is unlocked only in the daemon's memory.
func queryVault(ctx context.Context, request wire.VaultRequest) (state wire.VaultState, err error) {
	daemon, err := connect()
	if err == nil {
		err = daemon.Do(ctx, wire.OpVault, request, &state)
	}
	return state, err
}

func listVault(ctx context.Context, args []string) error {
	flags := vaultProgram().Flags("list")
	asJSON := flags.Bool("json", false, "print a JSON object")
	if err := vaultProgram().Parse(flags, args, 0, 0); err != nil {
		return err
	}
	state, err := queryVault(ctx, wire.VaultRequest{Verb: wire.VaultList})
	switch state.Passphrase = ""; {
	case err != nil:
		return err
	case *asJSON:
		return report.JSON(report.Stdout, state)
	case len(state.Entries) == 0:
		fmt.Fprintln(report.Stdout, "no passwords")
	default:
		fmt.Fprint(report.Stdout, describeVault(state))
		fmt.Fprintln(report.Stdout, map[bool]string{true: "locked", false: "unlocked"}[state.Locked])
	}
	return nil
}

func describeVault(state wire.VaultState) (text string) {
	for _, entry := range state.Entries {
		source := strings.Join(append([]string{entry.Source}, entry.Command...), " ")
		text += fmt.Sprintf("%s  %s  (%s)\n", entry.Site, plain.Line(entry.User, plain.NoLimit), plain.Line(source, plain.NoLimit))
	}
	return text
}

func addToVault(ctx context.Context, args []string) error {
	const maxWords = 100
	flags := vaultProgram().Flags("add")
	user := flags.String("user", "", "the name or address to sign in with")
	if err := vaultProgram().Parse(flags, args, 1, maxWords); err != nil {
		return err
	}
	site, err := siteArgument(flags.Arg(0))
	switch {
	case err != nil:
		return err
	case *user == "":
		return wire.Errorf(wire.Usage, "--user is missing").WithHint("Write: browserctl vault add %s --user NAME", site)
	case flags.NArg() > 1 && flags.ArgsLenAtDash() != 1:
		return wire.Errorf(wire.Usage, "only a command may follow the site, after --").WithHint("The password is asked for on the terminal.")
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	request := wire.VaultRequest{Verb: wire.VaultAdd, Site: site, User: *user}
	what := fmt.Sprintf("login() will be able to sign in to %s as %s, and the vault will be unlocked.", site, plain.Line(*user, plain.NoLimit))
	if flags.NArg() > 1 {
		err = askForCommand(&request, what, flags.Args()[1:])
	} else {
		err = askForPassword(ctx, &request, what)
	}
	if err != nil {
		return err
	}
	if _, err := queryVault(ctx, request); err != nil {
		return err
	}
	fmt.Fprintf(report.Stdout, "saved %s for %s\n", plain.Line(*user, plain.NoLimit), site)
	return nil
}

// askForCommand looks the program up in the user's PATH rather than the daemon's, and asks for confirmation.
func askForCommand(request *wire.VaultRequest, what string, command []string) error {
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return wire.Errorf(wire.Usage, "there is no program %q", command[0]).WithHint("Pass each argument separately, because no shell runs the command.")
	}
	request.Command = append([]string{program}, command[1:]...)
	return confirm(fmt.Sprintf("%s\nFor the password it will run %q. Save this?", what, request.Command))
}

func askForPassword(ctx context.Context, request *wire.VaultRequest, what string) error {
	state, err := queryVault(ctx, wire.VaultRequest{Verb: wire.VaultPrepare})
	if err != nil {
		return err
	}
	if request.Password, err = terminal.Secret(what, terminal.Password); err != nil {
		return err
	}
	switch state.Passphrase {
	case "existing":
		request.Passphrase, err = terminal.Secret("The vault's file is locked.", terminal.Passphrase)
	case "new":
		request.Passphrase, err = askForNewPassphrase()
	}
	return err
}

func askForNewPassphrase() (string, error) {
	first, err := terminal.Secret("There is no keychain here, so the vault is an encrypted file. Choose a passphrase for it.", terminal.Passphrase)
	if err != nil {
		return "", err
	}
	second, err := terminal.Secret("Type it again to confirm.", terminal.Passphrase)
	if err == nil && second != first {
		err = wire.Errorf(wire.Usage, "the two passphrases differ, so nothing was saved")
	}
	return first, err
}

// removeFromVault needs no terminal, because it only takes access away.
func removeFromVault(ctx context.Context, args []string) error {
	flags := vaultProgram().Flags("remove")
	user := flags.String("user", "", "the user whose password to remove, if the site has several")
	if err := vaultProgram().Parse(flags, args, 1, 1); err != nil {
		return err
	}
	site, err := siteArgument(flags.Arg(0))
	if err != nil {
		return err
	}
	if _, err := queryVault(ctx, wire.VaultRequest{Verb: wire.VaultRemove, Site: site, User: *user}); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "removed the password for", site)
	return nil
}

func lockVault(ctx context.Context, args []string) error {
	if err := vaultProgram().Parse(vaultProgram().Flags("lock"), args, 0, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	// If no daemon is running, the vault is already locked.
	if err := daemon.Query(ctx, wire.OpVault, wire.VaultRequest{Verb: wire.VaultLock}, nil); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return err
	}
	fmt.Fprintln(report.Stdout, "locked")
	return nil
}

func unlockVault(ctx context.Context, args []string) error {
	if err := vaultProgram().Parse(vaultProgram().Flags("unlock"), args, 0, 0); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	state, err := queryVault(ctx, wire.VaultRequest{Verb: wire.VaultList})
	if err != nil {
		return err
	}
	request := wire.VaultRequest{Verb: wire.VaultUnlock}
	what := describeVault(state) + "login() will be able to use these until `browserctl vault lock` or `run stop`."
	if state.Passphrase == "existing" {
		request.Passphrase, err = terminal.Secret(what, terminal.Passphrase)
	} else {
		err = confirm(what)
	}
	if err != nil {
		return err
	}
	if _, err := queryVault(ctx, request); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "unlocked")
	return nil
}
