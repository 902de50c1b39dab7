package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/downloadlist"
	"run-browser/sandbox/internal/files"
)

// Download is a file that a page saved into its space's folder.
type Download struct {
	Name string `json:"name"`
	// Path and Size are set only once the file is complete.
	Path string `json:"path,omitempty"`
	Size *int64 `json:"size,omitempty"`
}

func resultOf(d *downloadlist.Download) Download {
	if !d.Ended || d.Failure != nil {
		return Download{Name: d.Name}
	}
	return Download{d.Name, d.Path, new(d.Size)}
}

// download ties an entry of a space's list to the browser's download.
type download struct {
	*downloadlist.Download
	guid  string
	space *space
	// last receives the browser's last event about the download. It is closed if the context ends first.
	last chan protobrowser.EventDownloadProgress
}

// downloads is the download state of a space.
type downloads struct {
	downloadlist.List
	// named is closed once the newest download has its path, so that files are numbered in the order they began.
	named chan struct{}
	// storing counts the calls of store.
	storing sync.WaitGroup
}

// incomingFolder is where the browser writes each download, under its GUID.
func (b *browser) incomingFolder(sp *space) string { return b.transferFolder(sp, ".incoming") }

// expectDownload sets whether the next download in the run's space is one that the script asked for.
func (r *Run) expectDownload(expected bool) {
	defer r.lock()()
	if sp := r.leasedSpaceLocked(); sp != nil {
		sp.downloads.Expected = expected
	}
}

func (b *browser) downloadBeganLocked(event protobrowser.EventDownloadWillBegin) {
	for _, sp := range b.spaces {
		if f := sp.frameLocked(event.FrameID); f != nil {
			// With no run in the space, a borrowed tab's download is the user's own.
			if f.tab.loan == nil || sp.leaseholder != nil {
				b.addDownloadLocked(f.tab, event)
			}
			return
		}
	}
	b.cancelUntrackedLocked(event.GUID)
}

// cancelUntrackedLocked cancels a download whose tab is unknown, because no limit would apply to it. It names only
// our own contexts, so it never cancels one of the user's downloads.
func (b *browser) cancelUntrackedLocked(guid string) {
	for id := range b.spaces {
		b.conn.Send("", protobrowser.CommandCancelDownload, protobrowser.CancelDownloadParams{GUID: guid, BrowserContextID: id})
	}
}

func (b *browser) addDownloadLocked(from *tab, event protobrowser.EventDownloadWillBegin) {
	sp := from.space
	entry, err := sp.downloads.Add(files.SafeName(event.SuggestedFilename), sp.takeover != nil)
	d := &download{entry, event.GUID, sp, make(chan protobrowser.EventDownloadProgress, 1)}
	b.downloads[d.guid] = d
	for _, t := range sp.tabs {
		if t == from || t.events.popup == from {
			t.events.download = d
		}
	}
	b.refuseDownloadLocked(d, from)
	if err != nil {
		b.cancelDownloadLocked(d, err)
	}
	if !d.Requested && !d.Ended {
		sp.notifyLocked("download", "the page started to download %s by itself; it is cancelled at %d MB unless you call waitForDownload()", d.Name, downloadlist.Budget>>20)
	}
	previous, named := sp.downloads.named, make(chan struct{})
	sp.downloads.named = named
	sp.downloads.storing.Add(1)
	b.sandbox.background.Go(func() {
		defer sp.downloads.storing.Done()
		if previous != nil {
			<-previous
		}
		b.store(d, named)
	})
	sp.broadcastLocked()
}

// store does all the file I/O of a download, away from the lock and the connection's reader. It chooses the path,
// closes named, and then waits to move the finished file there.
func (b *browser) store(d *download, named chan<- struct{}) {
	path, err := b.downloadPaths.Reserve(filepath.Join(d.space.folder, "downloads"), d.Name)
	defer b.downloadPaths.Release(path)
	close(named)
	unlock := b.sandbox.lock()
	if d.Path = path; err != nil {
		b.cancelDownloadLocked(d, err)
	}
	unlock()

	last := <-d.last
	unlock = b.sandbox.lock()
	cancelled := d.Ended
	unlock()
	incoming := filepath.Join(b.incomingFolder(d.space), d.guid)
	switch {
	case cancelled:
		// The download may have finished before the browser saw the cancellation.
		_ = os.Remove(incoming)
	case last.State == protobrowser.DownloadProgressStateCompleted:
		err = files.SaveDownload(incoming, path)
	default:
		err = files.ExplainInterruptedDownload(d.Name, b.sandbox.options.Home, max(last.ReceivedBytes, last.TotalBytes))
	}
	defer b.sandbox.lock()()
	d.Size = int64(last.ReceivedBytes)
	b.endDownloadLocked(d, err)
}

func (b *browser) downloadProgressedLocked(event protobrowser.EventDownloadProgress) {
	d := b.downloads[event.GUID]
	if d == nil {
		if event.State == protobrowser.DownloadProgressStateCompleted {
			for _, sp := range b.spaces {
				b.sandbox.background.Go(func() { _ = os.Remove(filepath.Join(b.incomingFolder(sp), event.GUID)) })
			}
		}
		return
	}
	if err := d.space.downloads.Progress(d.Download, event.ReceivedBytes, event.TotalBytes); err != nil {
		b.cancelDownloadLocked(d, err)
	}
	if event.State != protobrowser.DownloadProgressStateInProgress {
		delete(b.downloads, d.guid)
		d.last <- event
	}
}

func (b *browser) cancelDownloadLocked(d *download, why error) {
	if !d.Ended {
		b.conn.Send("", protobrowser.CommandCancelDownload, protobrowser.CancelDownloadParams{GUID: d.guid, BrowserContextID: d.space.context})
		b.endDownloadLocked(d, why)
	}
}

// dropDownloadsLocked fails the unfinished downloads of a space whose context is ending.
func (b *browser) dropDownloadsLocked(sp *space, cause error) {
	for guid, d := range b.downloads {
		if d.space == sp {
			b.endDownloadLocked(d, cause)
			delete(b.downloads, guid)
			close(d.last)
		}
	}
}

func (b *browser) endDownloadLocked(d *download, failure error) {
	if !d.space.downloads.End(d.Download, failure) {
		return
	}
	if entry, needed := auditlog.Download(d.Name, d.Path, failure); needed {
		d.space.recordPageLocked(nil, entry)
	}
	if failure != nil {
		d.space.notifyLocked("download", "%s", wire.AsError(failure, wire.PageError).Message)
	} else {
		d.space.notifyLocked("download", "saved %s", d.Path)
	}
	d.space.broadcastLocked()
}

// AwaitDownload returns the next finished download of the run's space that no call has returned yet. A download from
// before the last action is returned only after that action's own, or when the timeout has passed without one.
func (r *Run) AwaitDownload(ctx context.Context, timeout time.Duration) (Download, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Download{}, err
	}
	unlock := r.lock()
	endWait := sp.downloads.BeginWait()
	unlock()
	var next *downloadlist.Download
	inTime, err := sp.awaitFor(ctx, timeout, func() bool { next = sp.downloads.Claim(false); return next != nil })
	defer r.lock()()
	endWait()
	if err != nil {
		return Download{}, err
	}
	if !inTime {
		next = sp.downloads.Claim(true)
	}
	switch {
	case next != nil:
		return resultOf(next), next.Failure
	case sp.downloads.HasUnclaimed():
		return Download{}, wire.Errorf(wire.Timeout, "a download is still in progress after %v", timeout).WithHint("Call waitForDownload again, with a longer { timeout }.")
	}
	return Download{}, wire.Errorf(wire.Timeout, "no download began within %v", timeout).WithHint("Click what starts it first, or pass a longer { timeout }.")
}
