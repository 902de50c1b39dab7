package setup

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"run-browser/internal/app/skill"
	"run-browser/internal/wire"
)

// Plan is a set of changes to files. Nothing is written before Apply.
type Plan struct {
	// Notes say what is left for the user to do.
	Notes []string

	files   []*file
	changes []change
	// lostPolicy says which MCP server doesn't get the variable that names the user's state folder.
	lostPolicy string
	// emptied are folders to remove, if nothing else is in them by then.
	emptied []string
}

type change struct{ path, what string }

// Install plans whatever the agents lack, and the removal of what an earlier set-up added and this one doesn't need.
func Install(agents ...Agent) (*Plan, error) {
	return plan(agents, func(a Agent, e *editor) error {
		text, form := a.Skill(), "heredocs"
		if skill.IsInline(text) {
			form = "run -e"
		}
		if err := e.install(skill.Path(a.Skills), text, "the skill, with examples that use "+form); err != nil {
			return err
		}
		if err := a.configure(e); err != nil {
			return err
		}
		if err := e.removeUnwantedEntries(); err != nil {
			return err
		}
		e.saveRecord()
		return nil
	})
}

// Undo plans the removal of what Install added, and of nothing that the user had before or has added since.
func Undo(agents ...Agent) (*Plan, error) {
	return plan(agents, func(_ Agent, e *editor) error { return e.undo() })
}

func plan(agents []Agent, edit func(Agent, *editor) error) (*Plan, error) {
	p := &Plan{}
	for _, a := range agents {
		e, err := newEditor(p, a)
		if err == nil {
			err = edit(a, e)
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Empty reports whether the plan changes none of the agents' own files.
func (p *Plan) Empty() bool { return len(p.changes) == 0 }

// String lists the changes under their files.
func (p *Plan) String() string {
	var text strings.Builder
	for i, c := range p.changes {
		if i == 0 || p.changes[i-1].path != c.path {
			fmt.Fprintln(&text, c.path)
		}
		fmt.Fprintln(&text, "  "+strings.ReplaceAll(strings.TrimSpace(c.what), "\n", "\n    "))
	}
	return text.String()
}

// Apply checks that every file can be written, and then replaces each atomically.
func (p *Plan) Apply() error {
	changed := slices.DeleteFunc(slices.Clone(p.files), func(f *file) bool { return !f.changed() })
	for _, f := range changed {
		if err := f.checkWritable(); err != nil {
			return err
		}
	}
	// A record is opened first. Writing in that order and removing last keeps an interrupted run reversible.
	for _, exists := range []bool{true, false} {
		for _, f := range changed {
			if f.exists != exists {
				continue
			}
			if err := f.save(); err != nil {
				return wire.Errorf(wire.Usage, "%s can't be written: %v", f.path, err).WithHint("Fix that, then repeat the command.")
			}
		}
	}
	slices.Sort(p.emptied)
	for _, folder := range slices.Backward(p.emptied) {
		_ = os.Remove(folder)
	}
	return nil
}

// open returns the plan's copy of a file.
func (p *Plan) open(path string) (*file, error) {
	resolved, err := resolve(path)
	if err != nil {
		return nil, unusable(path, "%v", err)
	}
	if i := slices.IndexFunc(p.files, func(f *file) bool { return f.path == resolved }); i >= 0 {
		return p.files[i], nil
	}
	f, err := load(resolved)
	if err != nil {
		return nil, unusable(path, "%v", err)
	}
	p.files = append(p.files, f)
	return f, nil
}

func (p *Plan) describe(path, format string, args ...any) {
	p.changes = append(p.changes, change{path, fmt.Sprintf(format, args...)})
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}
