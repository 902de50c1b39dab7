package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"run-browser/internal/wire"
)

// Row is one rule in force, as `run policy` shows it.
type Row struct {
	Rule   string `json:"rule"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Rows is a whole policy. It marshals to JSON, and String makes it a table.
type Rows []Row

// String returns the rows in aligned columns.
func (rows Rows) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range append(Rows{{"RULE", "VALUE", "SOURCE"}}, rows...) {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", row.Rule, row.Value, row.Source)
	}
	_ = table.Flush() // a strings.Builder takes every write
	return out.String()
}

// Describe returns the rules in force, each with its source.
func (p Policy) Describe() Rows {
	rules, mode := p.Rules, p.mode()
	rows := Rows{{"mode", mode.String(), mode.source}}
	for _, layer := range p.Only {
		rows = append(rows, Row{"only these hosts", layer.hosts(), layer.Label})
	}
	if bound := p.bound(); len(bound) > 0 {
		rows = append(rows, Row{"bound to", strings.Join(bound, ", "), "logins held"})
	}
	rows = append(rows, rules.Network.describe("network")...)
	for _, name := range slices.Sorted(maps.Keys(rules.Hosts)) {
		rows = append(rows, Row{"network.hosts", name + " = " + rules.Hosts[name].Value.String(), rules.Hosts[name].source()})
	}
	rows = slices.Concat(rows, describe("network.fake_ip", rules.FakeIP...), rules.Logins.describe("logins"),
		describe("logins.confirm", rules.Confirm), rules.Tools.describe("tools"),
		Rows{{"files.read", "the working folder, the space's folder", "default"}},
		describe("files.read", rules.ReadFolders...),
		Rows{{"files.write", "those, and the temp folder", "default"}},
		describe("files.write", rules.WriteFolders...))
	for _, site := range rules.Sites {
		if site.Mode.Line != 0 {
			rows = append(rows, Row{site.section() + ".mode", min(site.Mode.Value, rules.Mode.Value).String(), site.Mode.source()})
		}
		if confirm := site.Confirm; confirm.Line != 0 {
			if rules.Confirm.Value == wire.ConfirmEveryWrite {
				confirm.Value = wire.ConfirmEveryWrite
			}
			rows = append(rows, describe(site.section()+".confirm", confirm)...)
		}
		rows = slices.Concat(rows, describe(site.section()+".companions", site.Companions...), describe(site.section()+".read_posts", site.ReadPosts...))
	}
	return slices.Concat(rows, describeMode(mode.Mode), describeNever())
}

func describe[T any](rule string, settings ...Setting[T]) Rows {
	rows := make(Rows, len(settings))
	for i, setting := range settings {
		rows[i] = Row{rule, fmt.Sprint(setting.Value), setting.source()}
	}
	return rows
}

func (l Lists[T]) describe(section string) Rows {
	return slices.Concat(describe(section+".default", l.Default), describe(section+".deny", l.Deny...),
		describe(section+".ask", l.Ask...), describe(section+".allow", l.Allow...))
}

// describeMode lists what a mode allows. It makes real decisions, so the list can't differ from the rules.
func describeMode(mode Mode) Rows {
	plain := Policy{Rules: DefaultRules()}
	plain.Rules.Mode.Value = mode
	signedIn := plain
	signedIn.Logins = []string{"site.example"}
	row := func(rule string, d Decision) Row { return Row{rule, d.Verdict.String(), mode.String() + " mode"} }
	return Rows{
		row("loopback ports that the script names", plain.Host(HostRequest{Host: "localhost", PortNamed: true})),
		row("other loopback ports, from public pages", plain.Host(HostRequest{Host: "localhost"})),
		row("other private addresses", plain.Host(HostRequest{Host: "10.0.0.1"})),
		row("input and writing requests", plain.Act(SendInput)),
		row("page-changing js()", plain.Act(ChangePage)),
		row("submitting card details", plain.Act(SubmitCard)),
		row("with a login: page-changing js(), raw input", signedIn.Act(ChangePage)),
		row("with a login: a writing browserFetch", signedIn.Act(WritingFetch)),
		row("with a login: pay, post, send, delete, sign out", signedIn.Act(Consequential)),
		row("with a login: another site", signedIn.Host(HostRequest{Host: "other.example"})),
		row("writing code, instructions or others' files", plain.FileWrite(FileChange{Code: true})),
	}
}

func describeNever() Rows {
	var rows Rows
	for _, rule := range []string{
		"link-local and metadata addresses", "the debugging, proxy and panel ports",
		"chrome:, devtools: and view-source: pages", "hidden files, and run's own state",
		"home or root as the working folder", "HttpOnly cookies and saved passwords",
		"CDP methods that reach beyond the space",
	} {
		rows = append(rows, Row{rule, Deny.String(), "every mode"})
	}
	return rows
}
