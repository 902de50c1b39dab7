// Package downloadlist tracks the downloads of one space: which of them a script asked for, how large each may grow, and
// which one the script gets next. It does no I/O.
package downloadlist

import (
	"slices"

	"run-browser/internal/wire"
)

const (
	maxBytes = 2 << 30
	// Budget is how many bytes the downloads that nobody asked for may take in all, from one action to the next.
	Budget = 64 << 20
	// maxCount limits both the downloads in progress and those that no script has claimed.
	maxCount = 100
)

// Download is one file, from its start until a script claims it.
type Download struct {
	Name, Path string
	// Size is the length of the saved file, in bytes.
	Size int64
	// Requested is true if a script or the user asked for it, so that it does not count against the Budget.
	Requested bool
	Ended     bool
	Failure   error

	received float64
	// recent is true if it began after the last action did.
	recent bool
}

// List is the downloads of one space. The zero value is ready to use. It has no lock of its own.
type List struct {
	// Expected is true if the script has done something that may start a download. The next download resets it.
	Expected bool

	active, unclaimed []*Download
	// waiting counts the calls that are waiting for a download.
	waiting int
	// spent is how much of the Budget was used by downloads that have ended.
	spent float64
	// served is true if a download has been claimed since the last action began.
	served bool
}

// BeginAction marks all downloads so far as older than the action, and renews the Budget.
func (l *List) BeginAction() {
	l.served, l.spent = false, 0
	for _, d := range l.unclaimed {
		d.recent = false
	}
}

// Add records the start of a download. If it also returns an error, the caller must cancel the download.
func (l *List) Add(name string, byUser bool) (*Download, error) {
	d := &Download{Name: name, Requested: byUser || l.Expected || l.waiting > 0, recent: true}
	l.Expected = false
	l.active = append(l.active, d)
	l.unclaimed = append(l.unclaimed[max(0, len(l.unclaimed)+1-maxCount):], d)
	if len(l.active) > maxCount {
		return d, wire.Errorf(wire.Limit, "the download of %s was cancelled, because %d others are in progress", name, maxCount)
	}
	return d, l.Progress(d, 0, 0)
}

// Progress records how many bytes have arrived. If it returns an error, the caller must cancel the download.
func (l *List) Progress(d *Download, received, total float64) error {
	d.received = received
	if max(received, total) > maxBytes {
		return wire.Errorf(wire.Limit, "the download of %s is over %d GB", d.Name, maxBytes>>30)
	}
	spent := l.spent
	for _, other := range l.active {
		if !other.Requested {
			spent += other.received
		}
	}
	if !d.Requested && spent > Budget {
		return wire.Errorf(wire.Limit, "the download of %s was cancelled, because downloads that no action asked for passed %d MB", d.Name, Budget>>20).
			WithHint("Start it again, and call waitForDownload() at once.")
	}
	return nil
}

// End records that a download was saved, or why it was not. It reports false if the download had already ended.
func (l *List) End(d *Download, failure error) bool {
	if d.Ended {
		return false
	}
	d.Ended, d.Failure = true, failure
	l.active = slices.DeleteFunc(l.active, func(other *Download) bool { return other == d })
	if !d.Requested {
		l.spent += d.received
	}
	return true
}

// BeginWait records that the script is waiting for a download. That counts as asking for those in progress, and for
// those that begin before end is called.
func (l *List) BeginWait() (end func()) {
	l.waiting++
	for _, d := range l.active {
		d.Requested = true
	}
	return func() { l.waiting-- }
}

// Claim removes and returns the first download since the last action began, or returns nil if it has not ended.
// If there is none, it takes the newest older one, but only after a timeout or an earlier claim for the same action.
func (l *List) Claim(timedOut bool) *Download {
	i := slices.IndexFunc(l.unclaimed, func(d *Download) bool { return d.recent })
	if i < 0 && (timedOut || l.served) {
		i = len(l.unclaimed) - 1
	}
	if i < 0 || !l.unclaimed[i].Ended {
		return nil
	}
	d := l.unclaimed[i]
	l.unclaimed, l.served = slices.Delete(l.unclaimed, i, i+1), true
	return d
}

// HasUnclaimed reports whether any download, finished or not, is still to be claimed.
func (l *List) HasUnclaimed() bool { return len(l.unclaimed) > 0 }
