package helpers

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/internal/worker"
	"run-browser/learnings"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// The most recordings and passwords that a Learner keeps.
const (
	maxRecordings = 64
	maxPasswords  = 256
)

// Learner runs site tools and records scripts for the daemon. It keeps its state only in memory.
type Learner struct {
	home    string
	workers *worker.Pool

	mu sync.Mutex
	// recordings contains each space's last successful script, newest last. They outlive their spaces.
	recordings []*recording
	// passwords contains what scripts have typed into password and card fields.
	passwords []string
}

type recording struct {
	learnings.Recording
	space   string
	origins []string
	// run knows the secrets of the logins that the script used.
	run *sandbox.Run
}

// NewLearner returns a Learner that reads packs from the state folder home, and runs their tools in workers.
func NewLearner(home string, workers *worker.Pool) *Learner {
	return &Learner{home: home, workers: workers}
}

// Attach lets a script's session use site packs, and starts recording the script.
func (l *Learner) Attach(s *Session, script wire.Script) {
	s.sites.learner, s.sites.recorder = l, newRecorder(script)
}

// Succeeded keeps the session's script for Save, if it used a page or the network in a named space.
func (l *Learner) Succeeded(ctx context.Context, s *Session) {
	r := s.sites.recorder
	if r == nil || r.space == "" {
		return
	}
	finished := r.finish(ctx, s.run)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recordings = slices.DeleteFunc(l.recordings, func(other *recording) bool { return other.space == r.space })
	l.recordings = append(l.recordings[max(0, len(l.recordings)+1-maxRecordings):], finished)
}

func (l *Learner) runInWorker(ctx context.Context, start wire.Start, host worker.Host) wire.Done {
	defer l.workers.Refill()
	return l.workers.Once(ctx, start, host)
}

// noteTyped records the secrets that a call has typed.
func (l *Learner) noteTyped(c *call) {
	if c.action == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, secret := range c.action.secrets {
		if !slices.Contains(l.passwords, secret) {
			l.passwords = append(l.passwords[max(0, len(l.passwords)+1-maxPasswords):], secret)
		}
	}
}

// secretFinder returns a function that describes a secret in a text, or returns "" if there is none.
func (l *Learner) secretFinder(run *sandbox.Run) func(string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	passwords := slices.Clone(l.passwords)
	return func(text string) string {
		if run.RedactText(text) != text {
			return "a value of a login"
		}
		return policy.SecretInText(text, passwords)
	}
}

// SavedTool is the reply to wire.OpSaveTool.
type SavedTool struct {
	learnings.Saved
	Space string `json:"space"`
	// Later names another space that has run a script for the site more recently, if there is one.
	Later string `json:"later,omitempty"`
}

// Save turns a space's last successful script into a site tool. work is the caller's working folder, and dir is its
// path.
func (l *Learner) Save(ctx context.Context, request wire.SaveTool, work fs.FS, dir string) (SavedTool, error) {
	chosen, later, err := l.choose(request)
	if err != nil {
		return SavedTool{}, err
	}
	draft, err := chosen.Draft(request.Tool, request.Description)
	if err != nil {
		return SavedTool{}, err
	}
	if err := learnings.RefuseSecret("the script", l.secretFinder(chosen.run)(draft.Code+"\n"+request.Description)); err != nil {
		return SavedTool{}, err
	}
	if done := l.runInWorker(ctx, wire.Start{Source: draft.Code, Export: draft.Tool.Callable, CheckOnly: true}, nil); done.Error != nil {
		return SavedTool{}, wire.Errorf(wire.Usage, "the script doesn't parse as a tool: %s", done.Error.Message)
	}
	saved, err := learnings.Library{Home: l.home, Work: work, WorkDir: dir}.Save(request.Site, draft, request.Replace)
	if failure := wire.AsError(err, wire.Usage); failure != nil && failure.Code == wire.BadArgument {
		failure.Code = wire.Usage
	}
	return SavedTool{saved, chosen.space, later}, err
}

func (l *Learner) choose(request wire.SaveTool) (chosen *recording, later string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	host, space := learnings.HostOf(request.Site), cmp.Or(request.Space, "default")
	var candidates []*recording
	var names []string
	for _, r := range l.recordings {
		r.resolvePlaces()
		if r.space == space {
			chosen = r
		}
		if host == "" || r.Reached(host) {
			candidates, names = append(candidates, r), append(names, r.space)
		}
	}
	switch isCandidate := slices.Contains(candidates, chosen); {
	case isCandidate && request.Space == "" && candidates[len(candidates)-1] != chosen:
		return chosen, names[len(names)-1], nil
	case isCandidate:
		return chosen, "", nil
	case request.Space == "" && len(candidates) == 1:
		return candidates[0], "", nil
	case request.Space == "" && len(candidates) > 1:
		return nil, "", wire.Errorf(wire.Usage, "several spaces have a script to save: %s", plain.Line(strings.Join(names, ", "), 300)).WithHint("Name one with --space.")
	case chosen != nil:
		return nil, "", wire.Errorf(wire.Usage, "the last successful script of space %q didn't use %s: %s", space, host, plain.Line(chosen.Source, 200)).
			WithHint("Run the script that you mean again, and save it right afterwards.")
	}
	return nil, "", NothingToSave(space)
}

// resolvePlaces parses the recorded origins. It runs only on a save, to keep ordinary runs fast.
func (r *recording) resolvePlaces() {
	for _, origin := range r.origins {
		if at, err := learnings.ParsePlace(origin); err == nil {
			r.Places = append(r.Places, at)
		}
	}
	r.origins = nil
}

// NothingToSave is the error for a space that has no recorded script.
func NothingToSave(space string) error {
	return wire.Errorf(wire.Usage, "no successful script has used a page in space %q since the daemon started", cmp.Or(space, "default")).
		WithHint("Run the script, and then save it. Name another space with --space.")
}
