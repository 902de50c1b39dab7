// Package webstorage copies a login's local storage, session storage and databases into a browser context, and out of
// one. Storage can be reached only through a live frame, so it loads each origin in a tab, whose pages must be empty
// and never reach the network.
package webstorage

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/indexeddb"
	"run-browser/sandbox/internal/logins"
)

var (
	//go:embed storage.js
	storageScript string
	//go:embed session-storage.js
	sessionStorageScript string
)

// Write puts a login's local storage and databases into the page's browser context. The notes name what was left out.
func Write(ctx context.Context, p cdp.Session, login *logins.Login) (notes []string, err error) {
	return visit(ctx, p, login.Origins(), func(origin string) ([]string, error) {
		if _, err := exchange(ctx, p, origin, login.Storage[origin]); err != nil || len(login.Databases[origin]) == 0 {
			return nil, err
		}
		return indexeddb.Write(ctx, p, origin, login.Databases[origin])
	})
}

// Read fills in the local storage and databases of the origins that login.Storage names. The notes name what was left out.
func Read(ctx context.Context, p cdp.Session, login *logins.Login) (notes []string, err error) {
	login.Databases = logins.Databases{}
	return visit(ctx, p, slices.Sorted(maps.Keys(login.Storage)), func(origin string) (notes []string, err error) {
		if login.Storage[origin], err = exchange(ctx, p, origin, nil); err == nil {
			login.Databases[origin], notes, err = indexeddb.Read(ctx, p, origin)
		}
		return notes, err
	})
}

func visit(ctx context.Context, p cdp.Session, origins []string, work func(origin string) ([]string, error)) (all []string, err error) {
	for _, origin := range origins {
		if err := p.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: origin + "/"}, nil); err != nil {
			return all, err
		}
		notes, err := work(origin)
		if err != nil {
			return all, err
		}
		all = append(all, notes...)
	}
	return all, nil
}

// exchange adds items to the origin's local storage, and returns everything that is stored there.
func exchange(ctx context.Context, p cdp.Session, origin string, added map[string]string) (all map[string]string, err error) {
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

// SessionScript returns the script that gives a new document its origin's session storage, or "" if there is none.
// It contains the items of every origin, so it must run in a world that the page can't see.
func SessionScript(session logins.Storage) string {
	items, err := cdp.Marshal(session)
	if err != nil || len(session) == 0 {
		return ""
	}
	return fmt.Sprintf("(%s\n)(%s)", sessionStorageScript, items)
}
