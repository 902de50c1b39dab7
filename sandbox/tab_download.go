package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
)

const (
	maxDownloadBytes = 2 << 30
	// maxDownloads bounds those that are under way or that no script has asked for.
	maxDownloads = 100
)

// Download is a file that a page saved into its space's folder.
type Download struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

type download struct {
	Download
	guid    string
	space   *space
	ended   bool
	failure error
	// recent says that it began after the space's last action did.
	recent bool
}

// downloads holds those of a space that no script has asked for yet.
type downloads struct {
	unclaimed []*download
	// served says that a download of the last action has been handed out.
	served bool
}

// markLocked notes that an action begins.
func (d *downloads) markLocked() {
	d.served = false
	for _, earlier := range d.unclaimed {
		earlier.recent = false
	}
}

func (b *browser) incomingFolder(sp *space) string { return b.transferFolder(sp, ".incoming") }

func (b *browser) downloadBeganLocked(event protobrowser.EventDownloadWillBegin) {
	for _, sp := range b.spaces {
		f := sp.frameLocked(event.FrameID)
		// With no run in the space, a borrowed tab's download is the user's own.
		if f == nil || f.tab.loan != nil && sp.lessee == nil {
			continue
		}
		d := &download{guid: event.GUID, space: sp, recent: true}
		d.Name = safeFileName(event.SuggestedFilename)
		d.Path = b.freePathLocked(filepath.Join(sp.folder, "downloads", d.Name))
		b.downloads[d.guid] = d
		sp.downloads.unclaimed = append(sp.downloads.unclaimed, d)
		if len(sp.downloads.unclaimed) > maxDownloads {
			sp.downloads.unclaimed = sp.downloads.unclaimed[1:]
		}
		for _, t := range sp.tabs {
			if t == f.tab || t.events.popup == f.tab {
				t.events.download = d
			}
		}
		b.refuseDownloadLocked(d, f.tab)
		if err := files.CheckFileCount(filepath.Dir(d.Path)); err != nil && !d.ended {
			b.cancelDownloadLocked(d, err)
		}
		sp.broadcastLocked()
	}
}

// safeFileName keeps a page from naming a hidden file, or one in another folder.
func safeFileName(suggested string) string {
	name := strings.TrimLeft(plain.Line(strings.NewReplacer("/", "_", `\`, "_").Replace(suggested), 200), ". ")
	extension := filepath.Ext(name)
	if len(name) > 200 {
		name = strings.ToValidUTF8(name[:160], "") + strings.ToValidUTF8(extension[:min(len(extension), 20)], "")
	}
	if name == "" {
		return "download"
	}
	return name
}

// freePathLocked numbers a path until no file has it, or is about to.
func (b *browser) freePathLocked(wanted string) string {
	extension := filepath.Ext(wanted)
	for n, path := 2, wanted; ; n++ {
		_, err := os.Lstat(path)
		taken := err == nil
		for _, d := range b.downloads {
			taken = taken || d.Path == path
		}
		if !taken {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
}

func (b *browser) downloadProgressedLocked(event protobrowser.EventDownloadProgress) {
	d := b.downloads[event.GUID]
	if d == nil {
		return
	}
	switch {
	case event.State == protobrowser.DownloadProgressStateCompleted:
		incoming := filepath.Join(b.incomingFolder(d.space), d.guid)
		err := os.MkdirAll(filepath.Dir(d.Path), 0o700)
		if err == nil {
			err = os.Rename(incoming, d.Path)
		}
		if !errors.Is(err, syscall.EXDEV) {
			b.endDownloadLocked(d, d.saveFailure(err))
			return
		}
		// The folder of a snap or a Flatpak can be on another disk.
		b.sandbox.background.Go(func() {
			err := files.MoveAcrossDisks(incoming, d.Path)
			defer b.sandbox.lock()()
			if !d.ended {
				b.endDownloadLocked(d, d.saveFailure(err))
			}
		})
	case event.State == protobrowser.DownloadProgressStateCanceled:
		// The browser doesn't say why.
		failure := wire.Errorf(wire.NavigationFailed, "the download of %s broke off", d.Name)
		if err := files.CheckDiskSpace(b.sandbox.options.Home, max(event.ReceivedBytes, event.TotalBytes)); err != nil {
			failure = wire.AsError(fmt.Errorf("%s: %w", failure.Message, err), wire.Limit)
		}
		b.endDownloadLocked(d, failure)
	case max(event.ReceivedBytes, event.TotalBytes) > maxDownloadBytes:
		b.cancelDownloadLocked(d, wire.Errorf(wire.Limit, "the download of %s is over %d GB", d.Name, maxDownloadBytes>>30))
	}
}

func (d *download) saveFailure(err error) error {
	if err == nil {
		return nil
	}
	return wire.Errorf(wire.Limit, "the download of %s can't be saved: %v", d.Name, err)
}

func (b *browser) cancelDownloadLocked(d *download, why error) {
	b.conn.Send("", protobrowser.CommandCancelDownload, protobrowser.CancelDownloadParams{GUID: d.guid, BrowserContextID: d.space.context})
	b.endDownloadLocked(d, why)
}

func (b *browser) endDownloadLocked(d *download, failure error) {
	delete(b.downloads, d.guid)
	d.ended, d.failure = true, failure
	if failure != nil {
		d.space.notifyLocked("download", "%s", wire.AsError(failure, wire.PageError).Message)
	} else {
		d.space.notifyLocked("download", "saved %s", d.Path)
	}
	d.space.broadcastLocked()
}

// AwaitDownload returns the next finished download of the run's space that no
// call has returned yet. One from before the last action comes only after that
// action's own, or when the timeout has passed without one.
func (r *Run) AwaitDownload(ctx context.Context, timeout time.Duration) (Download, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Download{}, err
	}
	all := &sp.downloads
	var next *download
	claim := func(earlierToo bool) bool {
		i := slices.IndexFunc(all.unclaimed, func(d *download) bool { return d.recent })
		if i < 0 && earlierToo {
			i = len(all.unclaimed) - 1
		}
		if i < 0 || !all.unclaimed[i].ended {
			return false
		}
		next, all.served = all.unclaimed[i], true
		all.unclaimed = slices.Delete(all.unclaimed, i, i+1)
		return true
	}
	inTime, err := sp.awaitFor(ctx, timeout, func() bool { return claim(all.served) })
	if err != nil {
		return Download{}, err
	}
	defer r.lock()()
	if !inTime && !claim(true) {
		if len(all.unclaimed) > 0 {
			return Download{}, wire.Errorf(wire.Timeout, "a download is still under way after %v", timeout).WithHint("Call waitForDownload again, with a longer { timeout }.")
		}
		return Download{}, wire.Errorf(wire.Timeout, "no download began within %v", timeout).WithHint("Click what starts it first, or pass a longer { timeout }.")
	}
	return next.Download, next.failure
}
