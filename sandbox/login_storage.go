package sandbox

import (
	"context"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
	"run-browser/sandbox/internal/webstorage"
)

// writeStorage puts a login's local storage and databases into the space's browser context.
func (sp *space) writeStorage(ctx context.Context, login *logins.Login) error {
	return sp.copyStorage(ctx, login, webstorage.Write)
}

// readStorage fills in the local storage and databases of the origins that login.Storage names.
func (sp *space) readStorage(ctx context.Context, login *logins.Login) error {
	return sp.copyStorage(ctx, login, webstorage.Read)
}

// copyStorage gives transfer a stub page, and turns its notes into notices. The caller must have exclusive access.
func (sp *space) copyStorage(ctx context.Context, login *logins.Login, transfer func(context.Context, cdp.Session, *logins.Login) ([]string, error)) error {
	if len(login.Storage)+len(login.Databases) == 0 {
		return nil
	}
	s, closeTab, err := sp.openStubTab(ctx)
	if err != nil {
		return err
	}
	defer closeTab()
	sendInternal(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	notes, err := transfer(ctx, cdp.SessionOf(s.browser.conn, s.id), login)
	defer sp.sandbox.lock()()
	sp.notifyEachLocked("login", notes)
	return err
}

// lendSessionStorageLocked gives the logins' session storage to the session's next pages. Each tab has its own, so it
// can't be written once for the space.
func (s *session) lendSessionStorageLocked(all ...*spacelogins.Login) {
	for _, login := range all {
		if source := webstorage.SessionScript(login.Session); source != "" && s.tab.loan == nil {
			sendInternal(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source, WorldName: worldName})
		}
	}
}
