package liveinput

import (
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
)

// Challenge is a server's request for HTTP authentication.
type Challenge struct {
	ID     string `json:"id"`
	Origin string `json:"origin"`
	Realm  string `json:"realm"`
	// Page is the loader of the page that the tab showed then. The browser drops the request when that page goes.
	Page proto.LoaderID `json:"-"`
	// Respond lets the request continue.
	Respond func(*fetch.AuthChallengeResponse) `json:"-"`
}

// Challenges are those of one tab that wait for the user. The zero value is empty. It is not safe for concurrent use.
type Challenges struct{ waiting []Challenge }

// Add appends a challenge, or cancels it if too many are waiting.
func (c *Challenges) Add(challenge Challenge) {
	const maxChallenges = 100
	c.respond(cancelAuth, func(old Challenge) bool { return old.Page != challenge.Page })
	if len(c.waiting) >= maxChallenges {
		challenge.Respond(cancelAuth)
		return
	}
	c.waiting = append(c.waiting, challenge)
}

// First returns the challenge to show over a page, or nil.
func (c *Challenges) First(page proto.LoaderID) *Challenge {
	if len(c.waiting) == 0 || c.waiting[0].Page != page {
		return nil
	}
	return new(c.waiting[0])
}

// Answer responds to the challenge that an input names, and to the others of the same origin and realm. It returns
// that origin, or "" if the challenge is no longer waiting.
func (c *Challenges) Answer(in Input) (origin string) {
	i := slices.IndexFunc(c.waiting, func(other Challenge) bool { return other.ID == in.Challenge })
	if i < 0 {
		return ""
	}
	shown, response := c.waiting[i], cancelAuth
	if in.Kind == "authenticate" {
		response = &fetch.AuthChallengeResponse{
			Response: fetch.AuthChallengeResponseResponseProvideCredentials, Username: in.User, Password: in.Password,
		}
	}
	c.respond(response, func(other Challenge) bool { return other.Origin == shown.Origin && other.Realm == shown.Realm })
	return shown.Origin
}

// CancelAll lets every waiting request end with its 401 response.
func (c *Challenges) CancelAll() { c.respond(cancelAuth, func(Challenge) bool { return true }) }

var cancelAuth = &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}

func (c *Challenges) respond(response *fetch.AuthChallengeResponse, to func(Challenge) bool) {
	for _, challenge := range c.waiting {
		if to(challenge) {
			challenge.Respond(response)
		}
	}
	c.waiting = slices.DeleteFunc(c.waiting, to)
}
