package sandbox

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/vault"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// SignIn is the use of one saved password in one tab. While it lasts, no other call reaches the space.
type SignIn struct {
	// Outcome goes into the audit log.
	Outcome string

	tab      Tab
	entry    vault.Entry
	password vault.Secret
	// filled is the document that got the password.
	filled *document
	origin string
}

// SignIn runs work with the space to itself, and then removes the traces of the password.
func (t Tab) SignIn(ctx context.Context, work func(context.Context, *SignIn) error) error {
	if t.tab.loan != nil {
		// The user's profile can't be started afresh, and so can't be rid of a script's code.
		return t.run.deny(ctx, "a password is never filled in a borrowed tab", "Open the sign-in page in a tab of the space's own.")
	}
	return t.tab.space.exclusively(ctx, func(ctx context.Context) error {
		s := &SignIn{tab: t}
		err := work(ctx, s)
		if s.filled != nil {
			s.end(err)
		}
		return err
	})
}

// Check says why a form, which lies in that origin and is sent to action, can't be filled for the user.
func (s *SignIn) Check(origin, action, user string) error {
	_, err := s.entryFor(origin, action, user)
	return err
}

func (s *SignIn) entryFor(origin, action, user string) (vault.Entry, error) {
	r, site := s.tab.run, weburl.Site(origin)
	if site == "" {
		return vault.Entry{}, policy.Never("a password is filled only in a page of its own site, and this form lies in none").Err()
	}
	entry, err := r.sandbox.vault.Find(site, user)
	if err != nil {
		return entry, err
	}
	if !s.isSecure(origin) {
		return entry, policy.Never("a password is filled only over HTTPS or on loopback, and the form is at %s", origin).Err()
	}
	if strings.HasPrefix(action, "http") && (weburl.Site(action) != site || !s.isSecure(action)) {
		return entry, policy.Never("the form would send the password of %s to %s", site, plain.Line(action, 100)).Err()
	}
	return entry, nil
}

// isSecure reports whether no one on the network can read or change what passes to the address.
func (s *SignIn) isSecure(address string) bool {
	u, err := policy.ParseURL(address)
	if err != nil {
		return false
	}
	var dialled netip.Addr
	unlock := s.tab.run.lock()
	route, proxied := s.tab.tab.space.route, s.tab.tab.closed == nil && !s.tab.tab.unproxiedLocked()
	unlock()
	if route != nil && proxied {
		var known bool
		if dialled, known = route.Dialled(u.Hostname(), policy.Port(u)); !known {
			dialled, _ = s.tab.run.config.Rules.Mapped(u.Hostname())
		}
	}
	return isSecureConnection(u, dialled)
}

// isSecureConnection goes by the host's name only where the address is unknown.
func isSecureConnection(u *url.URL, dialled netip.Addr) bool {
	return u.Scheme == "https" || dialled.IsLoopback() || !dialled.IsValid() && policy.HostZone(u.Hostname()) == policy.Loopback
}

// Begin gets the password for a form's origin, and binds the space. It returns the tab
// to go on in, which is a new one if the space had to be rid of a script's code.
func (s *SignIn) Begin(ctx context.Context, origin, user string) (_ Tab, err error) {
	r, sp := s.tab.run, s.tab.tab.space
	if s.entry, err = s.entryFor(origin, "", user); err != nil {
		return Tab{}, err
	}
	if err := s.checkAccess(ctx); err != nil {
		return Tab{}, err
	}
	if s.password, err = r.sandbox.vault.Password(ctx, vault.Access(r.config.Vault), s.entry); err != nil {
		return Tab{}, err
	}
	s.tab.Activate()
	r.resetIfScripted(ctx, sp)
	if err := r.restoreLogins(ctx, sp); err != nil {
		return Tab{}, err
	}
	if s.tab, err = r.Tab(ctx, ""); err != nil {
		return Tab{}, err
	}
	sp.syncLogins(ctx)

	defer r.lock()()
	held := sp.bindLoginLocked(s.entry.Site)
	held.origins[origin] = true
	if !held.approved {
		held.approved = true
		sp.setLoginExpiryLocked(held, r.config.LongestLoan)
	}
	if password := s.password.Reveal(); len(password) >= shortestPassword {
		sp.logins.secrets.add(s.entry.Site, password)
	}
	return s.tab, nil
}

// checkAccess looks at the vault's lock first, so that no approval is used up in vain.
func (s *SignIn) checkAccess(ctx context.Context) error {
	r, site := s.tab.run, s.entry.Site
	p := r.Policy()
	decision := p.Login(site)
	p.Logins = append(p.Logins, site)
	if refusal := policy.Strictest(decision, p.Act(policy.SendInput)); refusal.Verdict == policy.Deny {
		return r.Decide(ctx, refusal)
	}
	if err := r.sandbox.vault.Usable(vault.Access(r.config.Vault), s.entry); err != nil {
		r.Audit(audit.Entry{Kind: audit.KindDenial, Helper: "login", Target: site, Rule: "vault.access"})
		return err
	}
	unlock := r.lock()
	held := s.tab.tab.space.logins.bySite[site]
	approved := held != nil && held.approved
	unlock()
	if approved {
		return nil
	}
	return r.Decide(ctx, decision)
}

// Covers reports whether an origin is of the password's site.
func (s *SignIn) Covers(origin string) bool { return weburl.Site(origin) == s.entry.Site }

// Credentials returns what to fill into a document whose own code says that it has
// that origin. The password is empty unless it is asked for.
func (s *SignIn) Credentials(ctx context.Context, doc Document, origin, action string, withPassword bool) (user, password string, err error) {
	r, sp := s.tab.run, s.tab.tab.space
	if !s.Covers(origin) {
		return "", "", r.Decide(ctx, policy.Never("the password of %s is not filled in a page of %s", s.entry.Site, plain.Line(origin, 100)))
	}
	if _, err := s.entryFor(origin, action, s.entry.User); err != nil {
		return "", "", err
	}
	if err := r.WillAct(ctx); err != nil || !withPassword {
		return s.entry.User, "", err
	}
	defer r.lock()()
	if sp.logins.scripted {
		return "", "", policy.Never("a script's code may be watching the page").Err()
	}
	s.filled, s.origin = doc.document, origin
	sp.logins.password.beginLocked(doc.document)
	return s.entry.User, s.password.Reveal(), nil
}

// PasswordFor returns the password if the frame is one that could have been filled with it.
func (s *SignIn) PasswordFor(frame Frame) (string, bool) {
	if address := frame.URL(); !s.Covers(address) || !s.isSecure(address) {
		return "", false
	}
	return s.password.Reveal(), true
}

// Clear empties the password field. It needs no hold on the space, and comes
// before any later command to the page, even one that waits behind a dialog.
func (s *SignIn) Clear() {
	defer s.tab.run.lock()()
	if d := s.filled; d != nil && !d.gone {
		sendInternal(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "dispatch('clearSignIn')", UniqueContextID: d.uniqueID})
	}
}

func (s *SignIn) end(failure error) {
	s.Clear()
	t, sp := s.tab.tab, s.tab.tab.space
	unlock := s.tab.run.lock()
	if t.closed == nil {
		t.forgetHistoryLocked()
	}
	sp.logins.password.endLocked(sp.tabs)
	unlock()
	entry := audit.Entry{Kind: audit.KindLogin, Helper: "login", Origin: s.origin, Target: s.entry.Site, Detail: strings.TrimSpace("password used " + s.Outcome)}
	if failure != nil {
		entry.Code = wire.AsError(failure, wire.PageError).Code
	}
	s.tab.run.Audit(entry)
}

// forgetHistoryLocked follows a sign-in: going back or forward could send the form again, or show an answer that repeats it.
func (t *tab) forgetHistoryLocked() {
	sendWithRetryLocked(t.main.session, page.ResetNavigationHistory, proto.Empty{}, t.forgetHistoryLocked)
}

// passwordTraces is where a space's pages may have left a password.
type passwordTraces struct {
	// filled says that one is in a form now, and used that one ever was.
	filled, used bool
	// requests are those made while it was filled.
	requests map[string]bool
	// documents got it. Their scripts may remember it for as long as they live.
	documents []*document
}

func (p *passwordTraces) beginLocked(d *document) {
	if p.requests == nil {
		p.requests = map[string]bool{}
	}
	p.filled, p.used = true, true
	p.documents = append(slices.DeleteFunc(p.documents, func(d *document) bool { return d.gone }), d)
}

// endLocked removes from the tabs' logs what the pages may have said of the password, in whatever spelling.
func (p *passwordTraces) endLocked(tabs []*tab) {
	p.filled = false
	for _, t := range tabs {
		t.logs.Console(true)
		t.logs.TakeEvents()
		for _, entry := range t.logs.Requests() {
			if u, err := url.Parse(entry.URL); err == nil && p.requests[entry.ID] {
				entry.URL = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
			}
		}
	}
}

// knownToPageLocked reports whether a page that got a password is still open. Every
// page of the space may have a way to its scripts, as its opener or its frame.
func (p *passwordTraces) knownToPageLocked(t *tab) bool {
	return slices.ContainsFunc(p.documents, func(d *document) bool {
		return !d.gone && (d.frame.tab == t || weburl.Site(d.frame.url) == weburl.Site(t.main.url) || weburl.Site(t.main.url) == "")
	})
}

// KnowsPassword reports whether the scripts of the document's page could hold a password that login() filled.
func (d Document) KnowsPassword() bool {
	t := d.Frame.Tab
	defer t.run.lock()()
	return t.tab.space.logins.password.knownToPageLocked(t.tab)
}
