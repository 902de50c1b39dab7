package spacelogins

import (
	"fmt"
	"slices"
	"sync"

	"run-browser/sandbox/internal/logins"
)

// LearnCookies adds the values of the HttpOnly cookies to the secrets.
func (s *State) LearnCookies(cookies []logins.Cookie) {
	for _, cookie := range cookies {
		if cookie.HTTPOnly {
			s.secrets.AddCookie(cookie)
		}
	}
}

// WriteBack stores the cookies that the logins' sites have renewed. It returns the sites that have new values, and a
// notice for each failure. mu guards the logins, and is not held while the store is used.
func WriteBack(store *logins.Store, all []*Login, current []logins.Cookie, mu sync.Locker) (changed, notices []string) {
	for _, login := range all {
		mu.Lock()
		before, installed := login.Stored, login.Pending == nil
		mu.Unlock()
		if before == nil || !installed {
			continue
		}
		next, _, err := store.Rotate(login.Site, before, current)
		if err != nil {
			notices = append(notices, fmt.Sprintf("the renewed cookies of %s can't be stored: %v", login.Site, err))
			continue
		}
		mu.Lock()
		if login.Stored != nil {
			login.Stored = next
		}
		mu.Unlock()
		if !slices.EqualFunc(before, next, func(a, b logins.Cookie) bool { return a.Value == b.Value }) {
			changed = append(changed, login.Site)
		}
	}
	return changed, notices
}
