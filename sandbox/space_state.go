package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/savedstate"
	"run-browser/sandbox/policy"
)

// States returns the saved states.
func (s *Sandbox) States() savedstate.Store { return savedstate.In(s.options.Home) }

func (sp *space) jarLocked() *savedstate.Jar {
	if sp.browser == nil {
		return nil
	}
	return &savedstate.Jar{Browser: sp.browser.session(), Context: sp.context}
}

// SetCookies sets cookies in the run's space. Code in a page could do the same, so the rules for that apply.
func (r *Run) SetCookies(ctx context.Context, given []json.RawMessage) error {
	cookies, urls, err := savedstate.ParseCookies(given)
	if err != nil || len(cookies) == 0 {
		return err
	}
	var confirm func(context.Context) error
	setLocked := func(sp *space) (err error) {
		confirm, err = sp.jarLocked().Set(cookies)
		return err
	}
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
	}, setLocked)
	if err != nil {
		return err
	}
	return confirm(ctx)
}

// SaveState stores the cookies and storage of the run's space, unless any of them could be the user's.
func (r *Run) SaveState(ctx context.Context, name string) (saved wire.SavedState, err error) {
	sp, err := r.acquireSpace(ctx)
	if err = cmp.Or(savedstate.CheckName(name), err); err != nil {
		return saved, err
	}
	var content logins.Login
	err = sp.exclusive.Do(ctx, func(ctx context.Context) (err error) {
		unlock := r.lock()
		jar := sp.jarLocked()
		content.Storage = sp.own.Storage()
		unlock()
		if err = r.checkOwnState(ctx, sp); err == nil {
			content.Cookies, err = jar.Read(ctx)
		}
		if err != nil {
			return err
		}
		// The user can take control at any time, so the check is made again.
		return cmp.Or(sp.readStorage(ctx, &content), r.checkOwnState(ctx, sp))
	})
	if err != nil {
		return saved, err
	}
	return r.sandbox.States().Save(name, content)
}

func (r *Run) checkOwnState(ctx context.Context, sp *space) error {
	unlock := r.lock()
	own := sp.leaseholder == r && sp.logins.Secrets() == nil && !sp.own.UserHadControl && len(r.bound) == 0 && !r.toolScope.Active()
	unlock()
	if own {
		return nil
	}
	return r.deny(ctx, "state is never saved by a site tool, or after a login, a borrowed tab or the user's control",
		"In a new run and a new space, sign in with a test account by fillInput, and save that.")
}

// UseSpaceWithState is UseSpace, and starts the space from a saved state unless it has already started from that one.
func (r *Run) UseSpaceWithState(ctx context.Context, key SpaceKey, existence Existence, name string) (info wire.Space, err error) {
	if r.inSiteTool() {
		return r.currentSpaceInfo(ctx)
	}
	state, err := r.sandbox.States().Load(name)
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
		needed, err := sp.own.Needs(name, sp.name, sp.logins.Count() > 0)
		unlock()
		if !needed {
			return err
		}
		// A script chose these values, so a login that arrives later must not meet them.
		sp.willRunScriptCode()
		state.Site = name
		if err := r.installLogin(ctx, sp, &state.Login); err != nil {
			return err
		}
		defer r.lock()()
		sp.own.Start(name, state)
		r.bindToLocked(sp)
		return nil
	})
}
