package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/internal/app/skill"
	"run-browser/internal/wire"
)

// Checks returns a finding for each installed agent. A set-up that has stopped
// working is a failure. An agent that was never set up is not, as its user may not want that.
func Checks() []wire.Check {
	agents, err := Agents()
	if err != nil {
		return nil // Without a home folder there are no agents' settings.
	}
	var checks []wire.Check
	for _, a := range agents {
		if a.Installed() {
			checks = append(checks, a.check())
		}
	}
	return checks
}

func (a Agent) check() wire.Check {
	_, err := os.Stat(filepath.Join(a.folder, recordName))
	wasSetUp := err == nil
	check := wire.Check{Name: a.Name, OK: true, Mend: fmt.Sprintf("The user can run `browserctl setup %s`.", a.Name)}
	plan, err := Install(a)
	if err != nil {
		check.Detail, check.OK = wire.AsError(err, wire.Usage).Message, !wasSetUp
		check.Mend = "Fix that. " + check.Mend
	} else {
		settings := slices.DeleteFunc(slices.Clone(plan.changes), func(c change) bool { return c.path == skill.Path(a.Skills) })
		switch {
		case plan.lostPolicy != "":
			check.Detail, check.OK = plan.lostPolicy, false
		case len(settings) > 0 && wasSetUp:
			check.Detail, check.OK = "its set-up is incomplete: "+settings[0].path+" needs a change", false
		case len(settings) > 0:
			check.Detail = "not set up, so it may prompt for `run` or block it"
		case !plan.Empty():
			check.Detail = "its skill is missing or edited, or doesn't match this release or the agent's sandbox setting"
		default:
			check.Detail, check.Mend = "set up", strings.Join(append(plan.Notes, PathNotes()...), " ")
		}
	}
	if !check.OK {
		check.Code = wire.Usage
	}
	return check
}

// PathNotes warns if the name `run`, which is what the agents' rules allow, leads to no program.
func PathNotes() []string {
	if _, err := exec.LookPath("run"); err != nil {
		return []string{"`run` is not on PATH, where agents look for it. Add its folder to PATH."}
	}
	return nil
}
