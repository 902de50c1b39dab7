package sandbox

import (
	"cmp"
	"context"

	"run-browser/sandbox/internal/headers"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// SetHeaders replaces the headers and credentials that the space's pages send to an origin. With a login they could
// change what the user's requests do, so they then count as the script's code.
func (r *Run) SetHeaders(ctx context.Context, given string, fields map[string]string, user, password string) error {
	extra := headers.Extra{Fields: fields, User: user, Password: password}
	origin, err := headers.ParseOrigin(given)
	if err = cmp.Or(err, extra.Check()); err != nil {
		return err
	}
	return r.changeSpace(ctx, func(sp *space) error {
		if extra.IsEmpty() {
			return nil
		}
		unlock := r.lock()
		sp.own.AddSecrets(origin, extra.Secrets())
		r.bindToLocked(sp)
		unlock()
		if _, err := r.checkURL(ctx, origin, policy.ScriptFetch); err != nil || len(r.Policy().Logins) == 0 && !r.inSiteTool() {
			return err
		}
		return r.checkSpaceCode(ctx, sp, Subject{Origin: origin, Role: "headers", Name: extra.Names(), Code: "Send these headers to " + origin + ": " + extra.Names()})
	}, func(sp *space) error { return sp.headers.Put(origin, extra) })
}

// addHeadersLocked looks at each hop of a redirect on its own, so a header never follows one to another origin.
func (r *pausedRequest) addHeadersLocked() requestAction {
	sp := r.space
	if !sp.headers.Active() || r.tab != nil && r.tab.loan != nil {
		return undecided
	}
	extra := sp.headers.For(r.Request.URL)
	if len(extra) > 0 && sp.logins.Of(weburl.Site(r.Request.URL)) != nil {
		// The site may start a session for whoever the headers name.
		sp.logins.StopWritingBack()
	}
	r.addedHeaders = extra.With(r.addedHeaders)
	return undecided
}

// prepareForLoginLocked ends the settings that a script could make only because the space had no login for the site.
func (sp *space) prepareForLoginLocked(site string) {
	sp.dropMocksLocked()
	if sp.headers.DropFields(site) {
		sp.notifyLocked("login", "the extra headers for %s were removed, because its login arrived; setHeaders() sets them again", site)
	}
	if sp.emulation.AcceptLocalCertificates {
		sp.emulation.AcceptLocalCertificates = false
		sp.updateCertificatesLocked()
		sp.notifyLocked("login", "acceptLocalCertificates is off now, because the space has a login")
	}
}
