// Package spacestore reads and writes spaces.json, which brings spaces back after the daemon has ended without being stopped.
package spacestore

import (
	"fmt"
	"slices"
	"time"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const version = 1

// File is the content of spaces.json.
type File struct {
	Version int     `json:"version"`
	LastID  int     `json:"lastId"`
	Spaces  []Space `json:"spaces"`
}

// Space is one saved space.
type Space struct {
	ID        int     `json:"id"`
	Name      string  `json:"name"`
	Ownership string  `json:"ownership"`
	Limits    []Limit `json:"limits,omitempty"`
	Tabs      []Tab   `json:"tabs,omitempty"`
	// Logins names the sites whose logins a restart loses.
	Logins []string `json:"logins,omitempty"`
	// LastRef is at least the highest ref that was given out.
	LastRef int       `json:"lastRef"`
	Used    time.Time `json:"used"`
}

// Limit is an --allow list that stays on a space.
type Limit struct {
	Label string   `json:"label"`
	Hosts []string `json:"hosts"`
}

// Tab is a tab that a GET request can bring back.
type Tab struct {
	URL     string `json:"url"`
	Current bool   `json:"current,omitempty"`
}

// LimitOf returns the saved form of an --allow list.
func LimitOf(list policy.HostList) Limit {
	limit := Limit{Label: list.Label}
	for _, pattern := range list.Patterns {
		limit.Hosts = append(limit.Hosts, pattern.String())
	}
	return limit
}

// Load calls restore for each saved space, with its parsed limits, and returns the highest id ever used.
// A missing file is empty. A damaged one is an error, so that no space loses its owner or its limits.
func Load(path string, restore func(Space, []policy.HostList) error) (lastID int, err error) {
	var file File
	if err := privatefile.ReadJSON(path, version, &file); err != nil {
		return 0, err
	}
	for _, space := range file.Spaces {
		if err := space.load(restore); err != nil {
			return 0, wire.Errorf(wire.Usage, "%s is damaged: %s", path, wire.AsError(err, wire.Usage).Message).WithHint("Move it away to start without saved spaces.")
		}
		file.LastID = max(file.LastID, space.ID)
	}
	return file.LastID, nil
}

func (s Space) load(restore func(Space, []policy.HostList) error) error {
	if !slices.Contains([]string{wire.AgentOwned, wire.Delegated, wire.UserOwned}, s.Ownership) {
		return fmt.Errorf("space %d has no known owner", s.ID)
	}
	var limits []policy.HostList
	for _, limit := range s.Limits {
		list, err := policy.ParseHostList(limit.Label, limit.Hosts)
		if err != nil {
			return err
		}
		limits = append(limits, list)
	}
	return restore(s, limits)
}
