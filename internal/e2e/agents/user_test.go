package agents

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
)

// user is a scratch home folder, and an environment that inherits only the choice of browser.
type user struct {
	*harness.Home
	t             *testing.T
	home, project string
}

func newUser(t *testing.T) *user {
	u := &user{Home: harness.NewHome(t, ""), t: t, home: t.TempDir(), project: t.TempDir()}
	u.Env = []string{
		"HOME=" + u.home, "RUN_HOME=" + u.Dir, "PATH=" + harness.Binary("") + ":/usr/bin:/bin", "SHELL=/bin/bash",
		"RUN_BROWSER=" + os.Getenv("RUN_BROWSER"), "SSH_CONNECTION=test",
	}
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name, content string) { harness.WriteFile(u.t, u.path(name), content) }

func (u *user) read(name string) string { return harness.ReadFile(u.t, u.path(name)) }

func (u *user) run(args ...string) harness.Result {
	return harness.RunCommand(u.t, u.Command(u.project, "run", args...))
}

// files returns the content of everything in the home folder.
func (u *user) files() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		files[path] = entry.Type().String() + string(content)
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
	return files
}
