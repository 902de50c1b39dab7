package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/indexeddb"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
)

var (
	//go:embed page/storage.js
	storageScript string
	//go:embed page/session-storage.js
	sessionStorageScript string
)

// stubPage is a tab whose pages are empty and never reach the network.
type stubPage struct{ session *session }

func (p stubPage) Call(ctx context.Context, method string, params, result any) error {
	return cdp.Translate(p.session.browser.conn.Send(p.session.id, method, params).Wait(ctx, result))
}

// visitOrigins loads each origin in a stub page, because storage can be reached only through a live frame. The notes
// that visit returns become notices. The caller must have exclusive access.
func (sp *space) visitOrigins(ctx context.Context, origins []string, visit func(p stubPage, origin string) (notes []string, err error)) error {
	if len(origins) == 0 {
		return nil
	}
	s, closeTab, err := sp.openStubTab(ctx)
	if err != nil {
		return err
	}
	defer closeTab()
	sendInternal(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	for _, origin := range origins {
		if err := (stubPage{s}).Call(ctx, page.CommandNavigate, page.NavigateParams{URL: origin + "/"}, nil); err != nil {
			return err
		}
		notes, err := visit(stubPage{s}, origin)
		if err != nil {
			return err
		}
		unlock := sp.sandbox.lock()
		for _, note := range notes {
			sp.notifyLocked("login", "%s", note)
		}
		unlock()
	}
	return nil
}

// writeStorage puts a login's local storage and databases into the space's browser context.
func (sp *space) writeStorage(ctx context.Context, login *logins.Login) error {
	return sp.visitOrigins(ctx, login.Origins(), func(p stubPage, origin string) ([]string, error) {
		if _, err := p.exchangeStorage(ctx, origin, login.Storage[origin]); err != nil || len(login.Databases[origin]) == 0 {
			return nil, err
		}
		return indexeddb.Write(ctx, p, origin, login.Databases[origin])
	})
}

// readStorage fills in the local storage and databases of the origins that login.Storage names.
func (sp *space) readStorage(ctx context.Context, login *logins.Login) error {
	login.Databases = logins.Databases{}
	return sp.visitOrigins(ctx, slices.Collect(maps.Keys(login.Storage)), func(p stubPage, origin string) (notes []string, err error) {
		if login.Storage[origin], err = p.exchangeStorage(ctx, origin, nil); err == nil {
			login.Databases[origin], notes, err = indexeddb.Read(ctx, p, origin)
		}
		return notes, err
	})
}

// exchangeStorage adds items to the origin's local storage, and returns everything that is stored there.
func (p stubPage) exchangeStorage(ctx context.Context, origin string, added map[string]string) (all map[string]string, err error) {
	arguments, err := cdp.Marshal([]any{origin, added})
	if err != nil {
		return nil, err
	}
	var answer runtime.EvaluateResult
	evaluation := runtime.EvaluateParams{Expression: storageScript + "\nexchangeStorage(..." + string(arguments) + ")", ReturnByValue: new(true)}
	if err := p.Call(ctx, runtime.CommandEvaluate, evaluation, &answer); err != nil {
		return nil, err
	}
	if answer.ExceptionDetails != nil || cdp.Unmarshal(answer.Result.Value, &all) != nil {
		return nil, wire.Errorf(wire.PageError, "the browser gives no access to the local storage of %s", origin)
	}
	return all, nil
}

// lendSessionStorageLocked gives the logins' session storage to the session's next pages. Each tab has its own, so it
// can't be written once for the space. It runs in the helpers' world, where a page can't see another origin's items.
func (s *session) lendSessionStorageLocked(all ...*spacelogins.Login) {
	for _, login := range all {
		if len(login.Session) == 0 || s.tab.loan != nil {
			continue
		}
		if items, err := cdp.Marshal(login.Session); err == nil {
			sendInternal(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
				Source: fmt.Sprintf("(%s\n)(%s)", sessionStorageScript, items), WorldName: worldName,
			})
		}
	}
}
