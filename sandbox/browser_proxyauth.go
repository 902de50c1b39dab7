package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/files"
)

// ensureProxyAuth gives the proxy's credentials to a context that has made no request yet, by fetching from a private
// origin. The browser lets us answer the proxy's challenge for any request except a WebSocket, and a script's code may
// open a WebSocket first.
func (t Tab) ensureProxyAuth(ctx context.Context) {
	sp, s := t.tab.space, t.run.sandbox
	if s.startFileServer() != nil {
		return
	}
	unlock := s.lock()
	doc := t.tab.main.document
	if sp.network.authenticated || t.checkUsableLocked() != nil || t.tab.unproxiedLocked() || t.tab.dialog != nil || doc == nil {
		unlock()
		return
	}
	host := sp.network.fileOrigins.Add(files.Origin{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})})
	fetched := sendInternal(doc.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression:      fmt.Sprintf("fetch('http://%s:%d/', { mode: 'no-cors' }).then((answer) => answer.text(), () => '')", host, s.fileServer.Port()),
		UniqueContextID: doc.uniqueID, AwaitPromise: new(true),
	})
	unlock()
	// Without the credentials only WebSockets fail, so an error here is ignored.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = fetched.Wait(ctx, nil)

	defer s.lock()()
	delete(sp.network.fileOrigins, host)
	t.tab.logs.ForgetHost(host)
}
