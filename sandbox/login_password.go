package sandbox

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/vault"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// SignIn is one use of a saved password in one tab. While it lasts, no other call reaches the space.
type SignIn struct {
	// Outcome is written to the audit log.
	Outcome string

	tab      Tab
	entry    vault.Entry
	password vault.Secret
	// filled is the document that received the password, and origin is its origin.
	filled *document
	origin string
	// tabsBefore are the tabs that the space had when the password was filled.
	tabsBefore []*tab
}

// SignIn runs work with exclusive access to the space, and then removes every trace of the password.
func (t Tab) SignIn(ctx context.Context, work func(context.Context, *SignIn) error) error {
	if t.tab.loan != nil {
		// The user's profile can't be reset, so a script's code can't be removed from it.
		return t.run.deny(ctx, "a password is never filled in a borrowed tab", "Open the sign-in page in one of the space's own tabs.")
	}
	ctx, release, err := t.tab.space.exclusive.Acquire(ctx)
	if err != nil {
		return err
	}
	s := &SignIn{tab: t}
	release = t.tab.space.endSignInThen(release)
	if err = work(ctx, s); s.filled == nil {
		release()
		return err
	}
	// A cancelled call returns at once, but no other call reaches the space until the cleanup has finished.
	cleaned := make(chan struct{})
	go func() {
		defer close(cleaned)
		defer release()
		s.cleanUp(context.WithoutCancel(ctx), err)
	}()
	select {
	case <-cleaned:
		return err
	case <-ctx.Done():
		return cmp.Or(err, context.Cause(ctx))
	}
}

// Check returns an error if the user's password can't be filled in a form of that origin that is submitted to action.
func (s *SignIn) Check(origin, action, user string) error {
	_, err := s.entryFor(origin, action, user)
	return err
}

func (s *SignIn) entryFor(origin, action, user string) (vault.Entry, error) {
	r, site := s.tab.run, weburl.Site(origin)
	if site == "" {
		return vault.Entry{}, policy.Never("a password is filled only in a page of its own site, and this form belongs to no site").Err()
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

// isSecure reports whether traffic to the address is safe from being read or changed on the network.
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
	return weburl.IsSecureConnection(u, dialled)
}

// Begin gets the password for a form's origin from the vault, and binds the space to its site. It returns the tab to
// continue in, which is a new one if the space had to be reset to remove a script's code.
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
	// This is the last chance to write back, because binding the site ends that.
	_, _ = sp.syncLogins(ctx)

	defer r.lock()()
	login := sp.bindLoginLocked(s.entry.Site)
	login.Origins[origin] = true
	if !login.Approved {
		login.Approved = true
		sp.setLoginExpiryLocked(login, r.config.LongestLoan)
	}
	sp.logins.Secrets().AddPassword(s.entry.Site, s.password.Reveal())
	return s.tab, nil
}

// checkAccess applies the rules for logins. It checks the vault's lock before it asks for approval, so that no approval
// is wasted.
func (s *SignIn) checkAccess(ctx context.Context) error {
	r, site := s.tab.run, s.entry.Site
	p := r.Policy()
	decision := p.Login(site)
	p.Logins = append(p.Logins, site)
	if refusal := policy.Strictest(decision, p.Act(policy.SendInput)); refusal.Verdict == policy.Deny {
		return r.Decide(ctx, refusal)
	}
	if err := r.sandbox.vault.Usable(vault.Access(r.config.Vault), s.entry); err != nil {
		r.recordRefusal(ctx, site, "vault.access", wire.AsError(err, wire.Denied).Code)
		return err
	}
	unlock := r.lock()
	login := s.tab.tab.space.logins.Of(site)
	approved := login != nil && login.Approved
	unlock()
	if approved {
		return nil
	}
	return r.decideLoan(ctx, decision, Subject{}, site, r.config.LongestLoan)
}

// Covers reports whether an origin or URL belongs to the password's site.
func (s *SignIn) Covers(origin string) bool { return weburl.Site(origin) == s.entry.Site }

// SignInForm is one step of a sign-in form, as the page code reports it.
type SignInForm struct {
	// Origin is the origin of the form's document, and Action is the address that the form is submitted to.
	Origin, Action string
	// HasPassword is false for a step that asks only for the user's name.
	HasPassword bool
}

// Fill fills in a form and submits it, by calling the page code's submitSignIn, which must be loaded in the document.
// It is the only place where a password leaves the sandbox. The reply says how the form was submitted.
func (s *SignIn) Fill(ctx context.Context, doc Document, form SignInForm) (Reply, error) {
	r := s.tab.run
	if !s.Covers(form.Origin) {
		return Reply{}, r.Decide(ctx, policy.Never("the password of %s is not filled in a page of %s", s.entry.Site, plain.Line(form.Origin, 100)))
	}
	if err := s.Check(form.Origin, form.Action, s.entry.User); err != nil {
		return Reply{}, err
	}
	unlock := r.lock()
	s.tab.tab.space.guard.signingIn = doc.Frame.Tab.tab
	unlock()
	if err := r.WillAct(ctx); err != nil {
		return Reply{}, err
	}
	step, password := "user", ""
	if form.HasPassword {
		if err := s.beginExposure(doc.document, form.Origin); err != nil {
			return Reply{}, err
		}
		step, password = "password", s.password.Reveal()
	}
	var arguments []*runtime.CallArgument
	for _, argument := range []string{"submitSignIn", step, s.entry.User, password} {
		encoded, err := wire.Marshal(argument)
		if err != nil {
			return Reply{}, err
		}
		arguments = append(arguments, &runtime.CallArgument{Value: []byte(encoded)})
	}
	return doc.Send(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "globalThis.dispatch", UniqueContextID: doc.document.uniqueID, Arguments: arguments,
		AwaitPromise: new(true), ReturnByValue: new(true),
	}), nil
}

// beginExposure records that a document is about to receive the password, so that the sign-in ends with a cleanup.
func (s *SignIn) beginExposure(d *document, origin string) error {
	sp := s.tab.tab.space
	defer sp.sandbox.lock()()
	if sp.logins.Scripted() {
		return policy.Never("a script's code may be watching the page").Err()
	}
	s.filled, s.origin, s.tabsBefore = d, origin, slices.Clone(sp.tabs)
	sp.logins.password.beginLocked(d)
	return nil
}
