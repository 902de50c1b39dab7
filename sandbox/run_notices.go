package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/plain"
)

// maxNotices is the most of one kind that a run is told of.
const maxNotices = 10

// notice is something that happened beside the script. Its text may be a page's.
type notice struct{ kind, text string }

func newNotice(kind, format string, args ...any) notice {
	return notice{kind, plain.Line(fmt.Sprintf(format, args...), 600)}
}

// notifyLocked tells the run that holds the space, or else the next one.
func (sp *space) notifyLocked(kind, format string, args ...any) {
	if sp.takeover != nil && revealsUserActivity(kind) {
		return
	}
	n := newNotice(kind, format, args...)
	if sp.lessee != nil {
		sp.lessee.notices.add(n)
	} else if len(sp.notices) < maxNotices {
		sp.notices = append(sp.notices, n)
	}
}

// Notify gives the caller of `run` one line on stderr.
func (r *Run) Notify(kind, format string, args ...any) {
	r.notices.add(newNotice(kind, format, args...))
}

// notices passes a run's notices on without ever blocking their source.
type notices struct {
	deliver func(string)
	// delivering keeps them in order.
	delivering sync.Mutex

	mu      sync.Mutex
	queue   []notice
	counts  map[string]int
	blocked []string
	// blockedBy is the rule behind the first blocked host.
	blockedBy string
}

func (n *notices) add(next notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.counts[next.kind]++
	if n.counts[next.kind] <= maxNotices {
		n.queue = append(n.queue, next)
		go n.flush()
	}
}

// addBlocked notes a host for the one notice that names them all, and reports whether it is new.
func (n *notices) addBlocked(host, rule string) bool {
	const maxHosts = 100
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.blocked) == 0 {
		n.blockedBy = rule
	}
	isNew := len(n.blocked) < maxHosts && !slices.Contains(n.blocked, host)
	if isNew {
		n.blocked = append(n.blocked, host)
	}
	return isNew
}

func (n *notices) flush() {
	n.delivering.Lock()
	defer n.delivering.Unlock()
	n.mu.Lock()
	queue := n.queue
	n.queue = nil
	n.mu.Unlock()
	for _, next := range queue {
		n.deliver(next.kind + ": " + next.text)
	}
}

// finish sums up what was held back, and returns when all is delivered.
func (n *notices) finish() {
	n.mu.Lock()
	for kind, count := range n.counts {
		if count > maxNotices {
			n.queue = append(n.queue, newNotice(kind, "%d more not shown", count-maxNotices))
		}
	}
	if len(n.blocked) > 0 {
		n.queue = append(n.queue, newNotice("blocked", "%s (%s)", plain.Line(strings.Join(n.blocked, ", "), 300), n.blockedBy))
	}
	clear(n.counts)
	n.blocked = nil
	n.mu.Unlock()
	n.flush()
}
