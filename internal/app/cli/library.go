package cli

import (
	"os"

	"run-browser/internal/config"
	"run-browser/internal/endpoint"
	"run-browser/learnings"
	"run-browser/sandbox"
)

// Library returns the site packs that a script would find from this process's working folder.
func Library() (learnings.Library, error) {
	home, err := config.Home()
	if err != nil {
		return learnings.Library{}, err
	}
	// Without a working folder, there are no packs in one.
	dir, _ := os.Getwd()
	return learnings.Library{Home: home, WorkDir: dir, Work: sandbox.WorkingFolder(dir, os.Environ(), home, endpoint.SocketFolder())}, nil
}
