// Package targets sends the commands of CDP's Target domain that need more than one step: it attaches to targets, closes
// them, and opens hidden pages. It knows targets only by their ids.
package targets

import (
	"context"
	"fmt"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
)

// BlankURL is the address of an empty page.
const BlankURL = "about:blank"

// The requests of these workers belong to no page. A dedicated worker's requests are paused in its page's session.
const (
	SharedWorker  = "shared_worker"
	ServiceWorker = "service_worker"
)

// pageThreads are the target types that a page pauses under waitForDebuggerOnStart, whether or not we attach to them.
// We attach only to resume them.
var pageThreads = []string{DedicatedWorker, "worklet", "shared_storage_worklet", "auction_worklet"}

// DedicatedWorker is the type of target of a worker that belongs to one page.
const DedicatedWorker = "worker"

// IsPageThread reports whether a type of target only needs to be resumed.
func IsPageThread(targetType string) bool { return slices.Contains(pageThreads, targetType) }

// AutoAttachTopLevel pauses the new targets that belong to no page. It is for the browser's session.
func AutoAttachTopLevel() target.SetAutoAttachParams {
	return autoAttach("page", SharedWorker, ServiceWorker)
}

// AutoAttachChildren pauses a page's new frames and threads.
func AutoAttachChildren() target.SetAutoAttachParams {
	return autoAttach(append([]string{"iframe"}, pageThreads...)...)
}

func autoAttach(targetTypes ...string) target.SetAutoAttachParams {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, targetType := range targetTypes {
		params.Filter = append(params.Filter, target.Filter{{Type: targetType}}...)
	}
	return params
}

// ProxiedContext returns the parameters of a context whose every request goes to a proxy on our loopback.
func ProxiedContext(port int) target.CreateBrowserContextParams {
	return target.CreateBrowserContextParams{
		DisposeOnDetach: new(true), ProxyServer: fmt.Sprintf("127.0.0.1:%d", port), ProxyBypassList: "<-loopback>",
	}
}

// Dispose starts to dispose of a browser context.
func Dispose(browser cdp.Session, id proto.BrowserContextID) *cdp.Pending {
	return browser.Send(target.CommandDisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: id})
}

// CloseTimeout is how long a target may take to close.
const CloseTimeout = 20 * time.Second

// CloseThen starts to close a target. It repeats the command until the browser no longer knows the target, because the
// browser forgets it if the page's next document arrives meanwhile. It then calls done. It gives up after CloseTimeout.
func CloseThen(browser cdp.Session, id target.ID, done func()) {
	deadline := time.Now().Add(CloseTimeout)
	var send func()
	send = func() {
		browser.SendThen(target.CommandCloseTarget, target.CloseTargetParams{TargetID: id}, func(answer jsontext.Value) {
			if answer != nil && time.Now().Before(deadline) {
				time.AfterFunc(time.Second, send)
			} else {
				done()
			}
		})
	}
	send()
}

// ResumeAndDetach lets a paused target run, and detaches from it.
func ResumeAndDetach(sender cdp.Sender, session target.SessionID) {
	cdp.SessionOf(sender, string(session)).Send(runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
	cdp.SessionOf(sender, "").Send(target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: session})
}

// CheckAttachable explains a new page that has not been attached to. A managed
// browser can create pages and yet hide them from us, without an error.
func CheckAttachable(ctx context.Context, browser cdp.Session, id target.ID) error {
	found, err := cdp.Call(ctx, browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: id})
	if err != nil || found.TargetInfo.Attached {
		return err
	}
	browser.Send(target.CommandCloseTarget, target.CloseTargetParams{TargetID: id})
	return chrome.DevToolsDisabled()
}

// Titles returns the title of each page, or nothing if the browser does not respond quickly.
func Titles(ctx context.Context, browser cdp.Session) map[target.ID]string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	found, _ := cdp.Call(ctx, browser, target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: "page"}}})
	titles := map[target.ID]string{}
	for _, info := range found.TargetInfos {
		titles[info.TargetID] = info.Title
	}
	return titles
}
