package outbox

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/plain"
)

// MaxNotices is how many notices of one kind a run is shown.
const MaxNotices = 10

const maxBlockedHosts = 100

// Notice is one line about something that happened beside the script. Its text may come from a page.
type Notice struct{ Kind, Text string }

// NewNotice formats a notice, and cleans and cuts its text.
func NewNotice(kind, format string, args ...any) Notice {
	return Notice{kind, plain.Line(fmt.Sprintf(format, args...), 600)}
}

// Notices delivers the notices of one run, and sums up those that repeat. It is safe for concurrent use.
type Notices struct {
	queue *Queue[Notice]

	mu      sync.Mutex
	counts  map[string]int
	blocked []string
	// blockedBy is the rule that blocked the first host.
	blockedBy string
}

// NewNotices returns a Notices that passes each line to deliver, which may block.
func NewNotices(deliver func(line string)) *Notices {
	// MaxNotices already bounds the queue.
	queue := NewQueue(math.MaxInt, func(n Notice) { deliver(n.Kind + ": " + n.Text) })
	return &Notices{queue: queue, counts: map[string]int{}}
}

// Add delivers a notice, unless there have been too many of its kind.
func (n *Notices) Add(notice Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.counts[notice.Kind]++; n.counts[notice.Kind] <= MaxNotices {
		n.queue.Add(notice)
	}
}

// AddBlocked adds a host to the single notice that lists the blocked hosts.
func (n *Notices) AddBlocked(host, rule string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.blocked) == 0 {
		n.blockedBy = rule
	}
	if len(n.blocked) < maxBlockedHosts && !slices.Contains(n.blocked, host) {
		n.blocked = append(n.blocked, host)
	}
}

// Finish adds the summaries, waits until every notice is delivered, and starts counting again.
func (n *Notices) Finish() {
	n.mu.Lock()
	for _, kind := range slices.Sorted(maps.Keys(n.counts)) {
		if hidden := n.counts[kind] - MaxNotices; hidden > 0 {
			n.queue.Add(NewNotice(kind, "%d more not shown", hidden))
		}
	}
	if len(n.blocked) > 0 {
		n.queue.Add(NewNotice("blocked", "%s (%s)", plain.Line(strings.Join(n.blocked, ", "), 300), n.blockedBy))
	}
	clear(n.counts)
	n.blocked = nil
	n.mu.Unlock()
	n.queue.Flush(math.MaxInt64)
}
