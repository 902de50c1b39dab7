// Package logins stores the user's logins by site, and reads the files that browsers export them to. A site is a
// registrable domain, as policy.Site returns it.
package logins

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/indexeddb"
	"run-browser/sandbox/policy"
)

// A site deletes a cookie by setting a value that expires sooner than this.
const shortestRotation = time.Minute

// A Login is the data that keeps the user signed in to one site.
type Login struct {
	Site    string   `json:"-"`
	Cookies []Cookie `json:"cookies,omitzero"`
	// Storage is localStorage, by origin and key.
	Storage Storage `json:"storage,omitzero"`
	// Session is sessionStorage.
	Session   Storage   `json:"sessionStorage,omitzero"`
	Databases Databases `json:"indexedDB,omitzero"`
	// Saved is set by the store.
	Saved time.Time `json:"saved"`
}

// Storage is localStorage or sessionStorage, by origin and key.
type Storage map[string]map[string]string

// Databases is IndexedDB, by origin.
type Databases map[string][]indexeddb.Database

// A Summary describes a login without any of its values.
type Summary struct {
	Site string `json:"site"`
	// Cookies counts those that haven't expired, and Session those with no expiry.
	Cookies            int `json:"cookies"`
	Session            int `json:"session"`
	StorageKeys        int `json:"storageKeys"`
	SessionStorageKeys int `json:"sessionStorageKeys,omitzero"`
	Databases          int `json:"databases,omitzero"`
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
	for _, items := range l.Session {
		summary.SessionStorageKeys += len(items)
	}
	for _, databases := range l.Databases {
		summary.Databases += len(databases)
	}
	return summary
}

// Group sorts cookies and local storage into logins, in the order of their sites.
func Group(cookies []Cookie, storage Storage) []Login {
	return Login{Cookies: cookies, Storage: storage}.BySite()
}

// BySite splits the data of several sites into one login for each, in the order of their sites.
func (l Login) BySite() (grouped []Login) {
	sites := map[string]Login{}
	for _, cookie := range l.Cookies {
		login := sites[cookie.Site()]
		login.Cookies = append(login.Cookies, cookie)
		sites[cookie.Site()] = login
	}
	add := func(origin string, size int, part Login) {
		if parsed, err := url.Parse(origin); err == nil && parsed.Host != "" && size > 0 {
			site := policy.Site(parsed.Hostname())
			sites[site] = sites[site].merged(part)
		}
	}
	for origin, items := range l.Storage {
		add(origin, len(items), Login{Storage: Storage{origin: items}})
	}
	for origin, items := range l.Session {
		add(origin, len(items), Login{Session: Storage{origin: items}})
	}
	for origin, databases := range l.Databases {
		add(origin, len(databases), Login{Databases: Databases{origin: databases}})
	}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		grouped = append(grouped, Login{Site: site}.merged(sites[site]))
	}
	return grouped
}

// Join returns the data of all the logins as one.
func Join(logins []Login) (all Login) {
	for _, login := range logins {
		all = all.merged(login)
	}
	return all
}

// IsEmpty reports whether there is nothing to lend.
func (l Login) IsEmpty() bool {
	return len(l.Cookies)+len(l.Storage)+len(l.Session)+len(l.Databases) == 0
}

// Origins returns the origins that have local storage or databases.
func (l Login) Origins() []string {
	origins := slices.AppendSeq(slices.Collect(maps.Keys(l.Storage)), maps.Keys(l.Databases))
	slices.Sort(origins)
	return slices.DeleteFunc(slices.Compact(origins), func(origin string) bool { return len(l.Storage[origin])+len(l.Databases[origin]) == 0 })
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
	l.Storage, l.Session = l.Storage.merged(newer.Storage), l.Session.merged(newer.Session)
	for origin, databases := range newer.Databases {
		if l.Databases == nil {
			l.Databases = Databases{}
		}
		for _, database := range databases {
			others := slices.DeleteFunc(l.Databases[origin], func(old indexeddb.Database) bool { return old.Name == database.Name })
			l.Databases[origin] = append(others, database)
		}
	}
	return l
}

func (s Storage) merged(newer Storage) Storage {
	for origin, items := range newer {
		if s == nil {
			s = Storage{}
		}
		if s[origin] == nil {
			s[origin] = map[string]string{}
		}
		maps.Copy(s[origin], items)
	}
	return s
}

// A Store is one private file, so each change is atomic. It caches no logins, and any goroutine or process may use it.
type Store struct {
	dir      string
	keychain Keychain
}

// Open returns the store in a folder of its own, which the first change creates.
func Open(dir string) *Store { return &Store{dir: dir} }

// WithKeychain returns the store with a keychain, so that it can be encrypted.
func (s *Store) WithKeychain(keychain Keychain) *Store { return &Store{s.dir, keychain} }

// List describes every login, in the order of their sites.
func (s *Store) List() ([]Summary, error) {
	sites, _, err := s.read()
	summaries := []Summary{}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		summaries = append(summaries, sites[site].Summary())
	}
	return summaries, err
}

// Get returns a site's login without its expired cookies, and whether one is stored.
func (s *Store) Get(site string) (Login, bool, error) {
	sites, _, err := s.read()
	login, found := sites[site]
	now := time.Now()
	login.Cookies = slices.DeleteFunc(login.Cookies, func(c Cookie) bool { return c.expiredAt(now) })
	return login, found, err
}

// Lendable is Get with a not_found error, which says how to sign in, if there is nothing to lend.
func (s *Store) Lendable(site string) (Login, error) {
	login, found, err := s.Get(site)
	if err != nil || !login.IsEmpty() {
		return login, err
	}
	missing := wire.Errorf(wire.NotFound, "no login is stored for %s", site)
	if found {
		missing = wire.Errorf(wire.NotFound, "the stored login for %s has expired", site)
	}
	return login, missing.WithHint("Ask the user to sign in with `browserctl login URL`. If the vault has a password, open the sign-in page and call login().")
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
	return s.update(true, func(sites map[string]Login) bool {
		for _, login := range logins {
			stored := keep(sites[login.Site])
			// Store only this site's cookies, so that lending its login never lends another site's.
			for _, part := range login.BySite() {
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
	err = s.update(false, func(sites map[string]Login) bool {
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
	err = s.update(false, func(sites map[string]Login) bool {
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
