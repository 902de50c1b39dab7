package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/storage"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/internal/savedstate"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// ownState describes the cookies and storage that a space has got by itself, and not from the user.
type ownState struct {
	// origins are those of the browser context's top-level pages, which may have local storage.
	origins map[string]bool
	// loaded is the saved state that the browser context started from.
	loaded string
	// userHadControl is set for good, because a user's sign-in can't always be recognised.
	userHadControl bool
	secrets        *redact.Set
}

func (t *tab) noteOriginLocked() {
	if !t.stub {
		firstTime(&t.space.own.origins, weburl.CutToOrigin(t.main.url))
	}
}

// ownSecretsLocked returns the values to redact apart from those of logins.
func (sp *space) ownSecretsLocked() *redact.Set {
	if sp.own.secrets == nil {
		sp.own.secrets = &redact.Set{}
	}
	if sp.lessee != nil {
		sp.lessee.bindToLocked(sp)
	}
	return sp.own.secrets
}

// SetCookies sets cookies in the run's space. Code in a page could do the same, so the rules for that apply.
func (r *Run) SetCookies(ctx context.Context, given []json.RawMessage) error {
	cookies, urls, err := savedstate.ParseCookies(given)
	if err != nil || len(cookies) == 0 {
		return err
	}
	var set *cdp.Pending
	err = r.changeSpace(ctx, func(sp *space) error {
		for i, cookie := range cookies {
			if slices.Contains(r.Policy().Logins, cookie.Site()) {
				return r.deny(ctx, "the cookies of "+cookie.Site()+" belong to a login", "Set them in another space.")
			}
			if _, err := r.checkURL(ctx, urls[i], policy.ScriptFetch); err != nil {
				return err
			}
		}
		if err := r.checkSpaceCode(ctx, sp, Subject{Role: "cookies", Name: cookies[0].Site(), Code: fmt.Sprint(cookies)}); err != nil {
			return err
		}
		_, _, err := r.browserContext(ctx, sp)
		sp.willRunScriptCode()
		return err
	}, func(sp *space) error {
		if sp.browser == nil {
			return cdp.BrowserLost()
		}
		set = sp.browser.conn.Send("", storage.CommandSetCookies, storage.SetCookiesParams{Cookies: logins.ToCDP(cookies), BrowserContextID: sp.context})
		return nil
	})
	if err == nil {
		err = cdp.Translate(set.Wait(ctx, nil))
	}
	if err != nil {
		return err
	}
	now, err := r.ownCookies(ctx)
	if err != nil {
		return err
	}
	return savedstate.CheckKept(cookies, now)
}

func (r *Run) ownCookies(ctx context.Context) ([]logins.Cookie, error) {
	unlock := r.lock()
	sp := r.leasedSpaceLocked()
	if sp == nil || sp.browser == nil {
		unlock()
		return nil, nil
	}
	asked := sp.askForCookiesLocked()
	unlock()
	var answer storage.GetCookiesResult
	err := asked.Wait(ctx, &answer)
	return logins.FromCDP(answer.Cookies), cdp.Translate(err)
}

// SaveState stores the cookies and storage of the run's space, unless any of them could be the user's.
func (r *Run) SaveState(ctx context.Context, name string) (saved wire.SavedState, err error) {
	if err := savedstate.CheckName(name); err != nil {
		return saved, err
	}
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return saved, err
	}
	content := logins.Login{Storage: logins.Storage{}}
	check := func() error {
		unlock := r.lock()
		own := sp.lessee == r && sp.logins.Secrets() == nil && !sp.own.userHadControl && len(r.bound) == 0 && !r.toolScope.Active()
		for origin := range sp.own.origins {
			if content.Storage[origin] == nil {
				content.Storage[origin] = map[string]string{}
			}
		}
		unlock()
		if own {
			return nil
		}
		return r.deny(ctx, "state is never saved by a site tool, or after a login, a borrowed tab or the user's control",
			"In a new run and a new space, sign in with a test account by fillInput, and save that.")
	}
	err = sp.exclusive.Do(ctx, func(ctx context.Context) (err error) {
		if err = check(); err == nil {
			content.Cookies, err = r.ownCookies(ctx)
		}
		if err == nil {
			err = sp.readStorage(ctx, &content)
		}
		if err != nil {
			return err
		}
		// The user can take control at any time.
		return check()
	})
	if err != nil {
		return saved, err
	}
	return savedstate.In(r.sandbox.options.Home).Save(name, content)
}

// UseSpaceWithState is UseSpace, and starts the space from a saved state unless it has already started from that one.
func (r *Run) UseSpaceWithState(ctx context.Context, key SpaceKey, existence Existence, name string) (info wire.Space, err error) {
	if r.inSiteTool() {
		return r.currentSpaceInfo(ctx)
	}
	state, err := savedstate.In(r.sandbox.options.Home).Load(name)
	if err != nil {
		return info, err
	}
	if info, err = r.UseSpace(ctx, key, existence); err != nil {
		return info, err
	}
	// The tabs of a space that has lost its browser are restored later, with these cookies.
	sp, err := r.acquireLease(ctx)
	if err != nil {
		return info, err
	}
	return info, sp.exclusive.Do(ctx, func(ctx context.Context) error {
		unlock := r.lock()
		loaded, used := sp.own.loaded, len(sp.own.origins) > 0 || sp.logins.Count() > 0
		unlock()
		if loaded == name {
			return nil
		}
		if used || loaded != "" {
			return wire.Errorf(wire.BadArgument, "space %q is already in use, so it can't start from the state %q", sp.name, name).
				WithHint("Choose a new name, or end it first with completeTaskSpace(name, { keep: false }).")
		}
		// A script chose these values, so a login that arrives later must not meet them.
		sp.willRunScriptCode()
		state.Site = name
		if err := r.installLogin(ctx, sp, &state.Login); err != nil {
			return err
		}
		defer r.lock()()
		sp.own.loaded = name
		for origin := range state.Storage {
			firstTime(&sp.own.origins, origin)
		}
		for _, cookie := range state.Cookies {
			if cookie.HTTPOnly {
				sp.ownSecretsLocked().AddCookie(cookie)
			}
		}
		return nil
	})
}

// States describes the saved states.
func (s *Sandbox) States() ([]wire.SavedState, error) { return savedstate.In(s.options.Home).List() }

// RemoveState deletes a saved state.
func (s *Sandbox) RemoveState(name string) error { return savedstate.In(s.options.Home).Remove(name) }
