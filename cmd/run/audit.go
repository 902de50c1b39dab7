package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"run-browser/internal/app/report"
	"run-browser/internal/audit"
	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func runAudit(_ context.Context, args []string) error {
	const shownByDefault = 100
	var filter audit.Filter
	flags := newFlags("audit")
	flags.StringVar(&filter.Space, "space", "", "show only entries of the space `NAME`")
	login := flags.String("login", "", "show only what was done with the login of `SITE`")
	since := flags.String("since", "", "show entries from `TIME` on: 15m, 2h, 7d, 2026-01-31, or 2026-01-31T09:00:00Z")
	until := flags.String("until", "", "show entries before `TIME`")
	flags.IntVar(&filter.Last, "last", 0, fmt.Sprintf("show only the newest `N` entries; the default is %d unless --json or a filter is given", shownByDefault))
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	if filter.Last < 0 {
		return wire.Errorf(wire.Usage, "--last can't be negative")
	}
	var err error
	if *login != "" {
		if filter.Login, err = sandbox.SiteOf(*login); err != nil {
			return wire.Errorf(wire.Usage, "--login %q is not a site such as example.com", *login)
		}
	}
	if filter.Since, err = parseTime("--since", *since); err != nil {
		return err
	}
	if filter.Until, err = parseTime("--until", *until); err != nil {
		return err
	}
	if flags.NFlag() == 0 {
		filter.Last = shownByDefault
	}
	home, err := config.Home()
	if err != nil {
		return err
	}
	entries, damaged, err := audit.Read(sandbox.AuditFolder(home), filter)
	if err != nil {
		return wire.Errorf(wire.Usage, "the audit log can't be read: %v", err)
	}
	if damaged > 0 {
		fmt.Fprintf(report.Stderr, "audit: %d damaged lines were skipped\n", damaged)
	}
	if flags.NFlag() == 0 && len(entries) == shownByDefault {
		fmt.Fprintf(report.Stderr, "audit: these are the newest %d entries; --last 0 shows all\n", shownByDefault)
	}
	if *asJSON {
		return report.JSON(report.Stdout, append([]audit.Entry{}, entries...))
	}
	for _, entry := range entries {
		fmt.Fprintln(report.Stdout, entry)
	}
	return nil
}

// parseTime parses a duration before now, or a date. A date without a time zone is local.
func parseTime(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, wire.Errorf(wire.Usage, "%s %q is not a time", flag, text).WithHint("Write 15m, 2h, 7d, 2026-01-31, or 2026-01-31T09:00:00Z.")
}
