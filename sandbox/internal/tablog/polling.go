package tablog

import (
	"hash/maphash"
	"regexp"
	"strings"
	"sync"
	"time"
)

// source identifies the requests that one piece of a page's code makes for one purpose.
type source struct {
	// site is the line that made the request, with its method and path.
	site uint64
	// similar adds the whole call stack, the query and the body, but not their numbers, which may be counters.
	similar uint64
	// exact adds the numbers, except for those as long as a timestamp.
	exact uint64
}

var (
	seed        = maphash.MakeSeed()
	longNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{10,}`) })
)

func sourceOf(event NetworkEvent) source {
	hash := func(previous uint64, text string) uint64 {
		return maphash.Comparable(seed, [2]uint64{previous, maphash.String(seed, text)})
	}
	var stack, top uint64
	for i, frame := range event.Initiator.Stack.CallFrames {
		if stack = maphash.Comparable(seed, [3]uint64{stack, frame.Line, frame.Column}); i == 0 {
			top = stack
		}
	}
	path, query, _ := strings.Cut(shorten(event.Request.URL, maxText), "?")
	data := query + " " + shorten(event.Request.PostData, maxText)
	withoutDigits := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, data)
	site := hash(top, event.Request.Method+" "+path)
	return source{site, hash(site+stack, withoutDigits), hash(site+stack, longNumbers().ReplaceAllString(data, ""))}
}

// polls remembers the requests that a page has made by itself.
type polls struct {
	bySource map[uint64]repetition
	// endedSite and endedAt describe the last such request that ended.
	endedSite uint64
	endedAt   time.Time
}

type repetition struct {
	last time.Time
	// period is the time between the last two requests, or zero after the first.
	period time.Duration
}

func (p *polls) note(s source) {
	if p.bySource == nil || len(p.bySource) == maxEntries {
		p.bySource = map[uint64]repetition{}
	}
	next := repetition{last: time.Now()}
	if before, known := p.bySource[s.similar]; known {
		next.period = next.last.Sub(before.last)
	}
	p.bySource[s.similar] = next
}

// isPolling reports whether a new request continues something that the page does by itself.
func (l *Log) isPolling(entry *NetworkEntry) bool {
	const missedPeriods, loopDelay = 3, 50 * time.Millisecond
	known, seen := l.polls.bySource[entry.source.similar]
	if time.Since(known.last) < missedPeriods*known.period {
		return true
	}
	// A long poll starts as soon as the one before it ends.
	if l.polls.endedSite == entry.source.site && time.Since(l.polls.endedAt) < loopDelay {
		return true
	}
	if !seen {
		return false
	}
	for _, other := range l.inFlight {
		if other != entry && !other.caused && other.source.similar == entry.source.similar {
			return true
		}
	}
	return false
}
