package sandbox

import (
	"context"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/profile"
)

// attachedLogin reads a site's login from the profile of the browser that browser.connect names.
func (r *Run) attachedLogin(ctx context.Context, site string) (logins.Login, error) {
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return logins.Login{}, err
	}
	found, notes, err := profile.Read(ctx, profile.Of(b.attachment.Attacher), []string{site}, nil)
	if err != nil {
		return logins.Login{}, err
	}
	for _, note := range notes {
		r.Notify("login", "%s", note)
	}
	if len(found) == 0 {
		return logins.Login{}, wire.Errorf(wire.NotFound, "the user's browser has no login for %s", site).
			WithHint("Ask the user to sign in there and leave the tab open. If the vault has a password, open the sign-in page and call login().")
	}
	return found[0], nil
}
