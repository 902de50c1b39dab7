// Package logins stores the user's logins by site, and reads the files that browsers export them to. A site is a
// registrable domain, as policy.Site returns it.
package logins

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"run-browser/internal/privatefile"
	"run-browser/sandbox/policy"
)

const (
	formatVersion = 1
	// A site deletes a cookie by setting a value that expires sooner than this.
	shortestRotation = time.Minute
)

// A Login is the data that keeps the user signed in to one site.
type Login struct {
	Site    string   `json:"-"`
	Cookies []Cookie `json:"cookies,omitzero"`
	// Storage is localStorage, by origin and key.
	Storage Storage `json:"storage,omitzero"`
	// Saved is set by the store.
	Saved time.Time `json:"saved"`
}

// Storage is localStorage, by origin and key.
type Storage map[string]map[string]string

// A Summary describes a login without any of its values.
type Summary struct {
	Site string `json:"site"`
	// Cookies counts those that haven't expired, and Session those with no expiry.
	Cookies     int `json:"cookies"`
	Session     int `json:"session"`
	StorageKeys int `json:"storageKeys"`
	// Expires is the latest expiry of any cookie, or zero if none has one.
	Expires time.Time `json:"expires,omitzero"`
	Saved   time.Time `json:"saved"`
}

// Summary describes the login.
func (l Login) Summary() Summary {
	summary := Summary{Site: l.Site, Saved: l.Saved}
	now := time.Now()
	for _, cookie := range l.Cookies {
		if cookie.Expires == 0 {
			summary.Session++
		} else if expires := time.Unix(int64(cookie.Expires), 0).UTC(); expires.After(summary.Expires) {
			summary.Expires = expires
		}
		if !cookie.expiredAt(now) {
			summary.Cookies++
		}
	}
	for _, items := range l.Storage {
		summary.StorageKeys += len(items)
	}
	return summary
}

// Group sorts cookies and storage into logins, in the order of their sites.
func Group(cookies []Cookie, storage Storage) []Login {
	sites := map[string]Login{}
	for _, cookie := range cookies {
		site := cookie.Site()
		login := sites[site]
		login.Cookies = append(login.Cookies, cookie)
		sites[site] = login
	}
	for origin, items := range storage {
		if parsed, err := url.Parse(origin); err == nil && parsed.Host != "" && len(items) > 0 {
			site := policy.Site(parsed.Hostname())
			sites[site] = sites[site].merged(Login{Storage: Storage{origin: items}})
		}
	}
	var grouped []Login
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		login := Login{Site: site}.merged(sites[site])
		grouped = append(grouped, login)
	}
	return grouped
}

// merged returns l with newer's cookies and keys added. They replace any that l already has.
func (l Login) merged(newer Login) Login {
	all := slices.Concat(l.Cookies, newer.Cookies)
	places := map[identity]int{}
	l.Cookies = nil
	for _, cookie := range all {
		if place, seen := places[cookie.identity()]; seen {
			l.Cookies[place] = cookie
		} else {
			places[cookie.identity()] = len(l.Cookies)
			l.Cookies = append(l.Cookies, cookie)
		}
	}
	for origin, items := range newer.Storage {
		if l.Storage == nil {
			l.Storage = Storage{}
		}
		if l.Storage[origin] == nil {
			l.Storage[origin] = map[string]string{}
		}
		maps.Copy(l.Storage[origin], items)
	}
	return l
}

// A Store is one private file, so each change is atomic. It caches nothing, and any goroutine or process may use it.
type Store struct{ dir string }

type storeFile struct {
	Version int              `json:"version"`
	Sites   map[string]Login `json:"sites"`
}

// Open returns the store in a folder of its own, which the first change creates.
func Open(dir string) *Store { return &Store{dir} }

// List describes every login, in the order of their sites.
func (s *Store) List() ([]Summary, error) {
	sites, err := s.read()
	summaries := []Summary{}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		summaries = append(summaries, sites[site].Summary())
	}
	return summaries, err
}

// Get returns a site's login without its expired cookies, and whether one is stored.
func (s *Store) Get(site string) (Login, bool, error) {
	sites, err := s.read()
	login, found := sites[site]
	now := time.Now()
	login.Cookies = slices.DeleteFunc(login.Cookies, func(c Cookie) bool { return c.expiredAt(now) })
	return login, found, err
}

// Replace stores logins, and discards everything that their sites had before.
func (s *Store) Replace(logins ...Login) error {
	return s.put(logins, func(Login) Login { return Login{} })
}

// Merge stores logins, and keeps their sites' other cookies and keys.
func (s *Store) Merge(logins ...Login) error {
	return s.put(logins, func(stored Login) Login { return stored })
}

func (s *Store) put(logins []Login, keep func(Login) Login) error {
	return s.update(func(sites map[string]Login) bool {
		for _, login := range logins {
			stored := keep(sites[login.Site])
			// Store only this site's cookies, so that lending its login never lends another site's.
			for _, part := range Group(login.Cookies, login.Storage) {
				if part.Site == login.Site {
					stored = stored.merged(part)
					stored.Saved = time.Now().UTC().Truncate(time.Second)
					sites[login.Site] = stored
				}
			}
		}
		return true
	})
}

// Forget removes a site's login, and reports whether there was one.
func (s *Store) Forget(site string) (found bool, err error) {
	err = s.update(func(sites map[string]Login) bool {
		_, found = sites[site]
		delete(sites, site)
		return found
	})
	return found, err
}

// Rotate writes back the cookies whose value or expiry a site has renewed. lent is what the space was given, and
// current is what it has now. Rotate never adds or removes a cookie, and skips one that has changed in the store
// meanwhile. It returns what to pass as lent next time, and how many cookies it wrote.
func (s *Store) Rotate(site string, lent, current []Cookie) (next []Cookie, written int, err error) {
	latest := map[identity]Cookie{}
	for _, cookie := range current {
		latest[cookie.identity()] = cookie
	}
	renewed := map[identity]int{}
	for i, before := range lent {
		if after, kept := latest[before.identity()]; kept && renews(before, after) {
			renewed[before.identity()] = i
		}
	}
	if len(renewed) == 0 {
		return lent, 0, nil
	}
	next = slices.Clone(lent)
	err = s.update(func(sites map[string]Login) bool {
		stored := sites[site].Cookies
		for i, cookie := range stored {
			if place, ok := renewed[cookie.identity()]; ok && cookie.Value == lent[place].Value {
				after := latest[cookie.identity()]
				stored[i].Value, stored[i].Expires = after.Value, after.Expires
				next[place] = stored[i]
				written++
			}
		}
		return written > 0
	})
	if err != nil {
		return lent, 0, err
	}
	return next, written, nil
}

func renews(before, after Cookie) bool {
	// A page's script can evict an HttpOnly cookie and set its own, but it can't make that one HttpOnly.
	forged := before.HTTPOnly && !after.HTTPOnly
	blank := after.Value == "" || after.Value == `""`
	if forged || blank || after.expiredAt(time.Now().Add(shortestRotation)) {
		return false
	}
	return after.Value != before.Value || before.Expires != 0 && after.Expires > before.Expires+1
}

func (s *Store) path() string { return filepath.Join(s.dir, "logins.json") }

func (s *Store) read() (map[string]Login, error) {
	var file storeFile
	if err := privatefile.ReadJSON(s.path(), formatVersion, &file); err != nil {
		return nil, err
	}
	sites := make(map[string]Login, len(file.Sites))
	for site, login := range file.Sites {
		login.Site = site
		sites[site] = login
	}
	return sites, nil
}

func (s *Store) update(change func(sites map[string]Login) (changed bool)) error {
	unlock, err := privatefile.Lock(s.dir)
	if err != nil {
		return err
	}
	defer unlock()
	sites, err := s.read()
	if err != nil || !change(sites) {
		return err
	}
	return privatefile.WriteJSON(s.path(), storeFile{formatVersion, sites})
}
