package main

import (
	"context"
	"fmt"
	"os"

	"run-browser/internal/app/report"
	"run-browser/internal/config"
	"run-browser/sandbox"
)

func runPin(_ context.Context, args []string) error {
	if err := parseFlags(newFlags("pin"), args, 0, 0); err != nil {
		return err
	}
	home, loaded, err := configForPrompt()
	if err != nil {
		return err
	}
	browser, err := sandbox.FingerprintOf(loaded.Browser, os.Environ())
	if err != nil {
		return err
	}
	run, err := runBinary()
	if err != nil {
		return err
	}
	runHash, err := sandbox.HashFile(run)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Pin these in %s? A browser that differs will not be launched.\n  %s  %s\n  %s  %s\n",
		loaded.Path, runHash, run, browser.SHA256, browser.Binary)
	for _, script := range browser.Scripts {
		text += "  and the script that starts it, " + script + "\n"
	}
	if err := confirm(text); err != nil {
		return err
	}
	if err := config.Pin(home, browser.SHA256, browser.LauncherSHA256, runHash); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "pinned")
	return nil
}
