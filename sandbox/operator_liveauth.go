package sandbox

import (
	"crypto/rand"
	"encoding/base64"

	"github.com/chromedp/cdproto/fetch"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/liveinput"
	"run-browser/sandbox/internal/weburl"
)

// promptInPanelLocked keeps a site's HTTP authentication challenge for the live view. It returns false if the user
// does not control the space, or works in its window, where the browser has its own prompt.
func (s *session) promptInPanelLocked(id fetch.RequestID, challenge fetch.AuthChallenge) bool {
	t := s.tab
	if c := t.space.takeover; c == nil || t.space.onDesktopLocked() && !c.inPanel {
		return false
	}
	t.live.challenges.Add(liveinput.Challenge{
		ID: rand.Text(), Origin: challenge.Origin, Realm: plain.Line(challenge.Realm, 200), Page: t.main.navigation.Loader,
		Respond: func(response *fetch.AuthChallengeResponse) {
			sendInternal(s, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: id, AuthChallengeResponse: response})
		},
	})
	return true
}

// answerChallengeLocked passes the user's credentials to the browser, which sends them with the site's later requests
// too. The space therefore counts as signed in there, and they are redacted in case a page repeats them.
func (t *tab) answerChallengeLocked(in LiveInput) error {
	origin := t.live.challenges.Answer(in)
	if in.Kind != "authenticate" {
		return nil
	}
	if origin == "" {
		return wire.Errorf(wire.NotFound, "the page no longer asks for that password, so it was not sent")
	}
	sp, site := t.space, weburl.Site(origin)
	sp.bindLoginLocked(site)
	sp.recordLoginLocked(site, "HTTP authentication by the user")
	for _, secret := range []string{in.Password, base64.StdEncoding.EncodeToString([]byte(in.User + ":" + in.Password))} {
		sp.logins.Secrets().AddPassword(site, secret)
	}
	return nil
}
