package logins

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
)

const year2100 = 4102444800

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func cookie(name, value string) Cookie {
	return Cookie{Name: name, Value: value, Domain: "www.shop.example", Path: "/", HTTPOnly: true}
}

func shop(cookies ...Cookie) Login { return Login{Site: "shop.example", Cookies: cookies} }

func stored(t *testing.T, store *Store) Login {
	t.Helper()
	login, _, err := store.Get("shop.example")
	must(t, err)
	return login
}

func TestFormat1(t *testing.T) {
	login := stored(t, Open("../../../testdata/formats/logins-v1"))
	same(t, "storage", login.Storage, Storage{"https://www.shop.example": {"token": "sample"}})
	key := &network.CookiePartitionKey{TopLevelSite: "https://shop.example", HasCrossSiteAncestor: true}
	same(t, "for CDP", ToCDP(login.Cookies), []*network.CookieParam{{
		Name: "__Host-sid", Value: "sample", Domain: "www.shop.example", Path: "/", Expires: year2100, HTTPOnly: true, Secure: true,
		SameSite: "None", Priority: "High", SourceScheme: "Secure", SourcePort: 443, PartitionKey: key,
	}})
	same(t, "from CDP", FromCDP([]*network.Cookie{{PartitionKeyOpaque: true}, {
		Name: "__Host-sid", Value: "sample", Domain: "www.shop.example", Path: "/", Expires: year2100, HTTPOnly: true, Secure: true,
		SameSite: "None", Priority: "High", SourceScheme: "Secure", SourcePort: 443, PartitionKey: key,
	}}), login.Cookies)
}

func TestStoreKeepsSitesApart(t *testing.T) {
	dir := t.TempDir()
	foreign, expired := cookie("sid", "secret-b"), cookie("old", "secret-c")
	foreign.Domain, expired.Expires = ".bank.co.uk", 1
	must(t, Open(dir).Replace(Group([]Cookie{cookie("sid", "secret-a"), foreign, expired}, Storage{"https://shop.example:8443": {"k": "secret-d"}})...))

	store := Open(dir)
	list, err := store.List()
	must(t, err)
	same(t, "the list", fmt.Sprint(len(list), list[0].Site, list[1].Cookies, list[1].Session, list[1].StorageKeys), "2bank.co.uk1 1 1")
	listed, _ := json.Marshal(list)
	same(t, "a value shows", strings.Contains(fmt.Sprint(string(listed), foreign), "secret"), false)

	must(t, store.Merge(shop(cookie("sid", "2"), cookie("new", "3"), foreign)))
	same(t, "merged", stored(t, store).Cookies, []Cookie{cookie("sid", "2"), cookie("new", "3")})
	same(t, "merged storage", len(stored(t, store).Storage), 1)
	must(t, store.Replace(shop(cookie("only", "4"))))
	same(t, "replaced", stored(t, store).Cookies, []Cookie{cookie("only", "4")})
	same(t, "replaced storage", len(stored(t, store).Storage), 0)
	for _, want := range []bool{true, false} {
		found, err := store.Forget("shop.example")
		must(t, err)
		same(t, "found", found, want)
	}
	bank, _, _ := store.Get("bank.co.uk")
	same(t, "the other site", bank.Cookies, []Cookie{foreign})
}

func TestRotate(t *testing.T) {
	dated := func(value string, expires float64) Cookie {
		c := cookie("sid", value)
		c.Expires = expires
		return c
	}
	lent, forged := dated("1", year2100), cookie("sid", "2")
	forged.HTTPOnly = false
	for name, c := range map[string]struct{ current, want []Cookie }{
		"a new value":    {[]Cookie{dated("2", year2100), cookie("extra", "x")}, []Cookie{dated("2", year2100)}},
		"a longer life":  {[]Cookie{dated("1", year2100+60)}, []Cookie{dated("1", year2100+60)}},
		"a shorter life": {[]Cookie{dated("1", year2100-60)}, []Cookie{lent}},
		"deleted":        {nil, []Cookie{lent}},
		"blanked":        {[]Cookie{dated(`""`, year2100)}, []Cookie{lent}},
		"about to die":   {[]Cookie{dated("deleted", float64(time.Now().Unix()+5))}, []Cookie{lent}},
		"not HttpOnly":   {[]Cookie{forged}, []Cookie{lent}},
	} {
		store := Open(t.TempDir())
		must(t, store.Replace(shop(lent)))
		next, _, err := store.Rotate("shop.example", []Cookie{lent}, c.current)
		must(t, err)
		same(t, name, stored(t, store).Cookies, c.want)
		same(t, name+", next", next, c.want)
	}
}

func TestRotateYieldsToNewerChanges(t *testing.T) {
	store := Open(t.TempDir())
	rotate := func() {
		_, written, err := store.Rotate("shop.example", []Cookie{cookie("sid", "ann")}, []Cookie{cookie("sid", "ann2")})
		must(t, err)
		same(t, "written", written, 0)
	}
	rotate()
	same(t, "a forgotten login", len(stored(t, store).Cookies), 0)
	must(t, store.Replace(shop(cookie("sid", "bob"))))
	rotate()
	same(t, "another user's login", stored(t, store).Cookies, []Cookie{cookie("sid", "bob")})
}

func TestWritersLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() { same(t, "the error", Open(dir).Merge(shop(cookie(fmt.Sprint(i), "x"))), nil) })
	}
	writers.Wait()
	store := Open(dir)
	same(t, "cookies", len(stored(t, store).Cookies), 10)

	must(t, os.WriteFile(store.path(), []byte("{half"), 0o600))
	same(t, "a write over a damaged file fails", store.Merge(shop(cookie("a", "b"))) != nil, true)
	left, _ := os.ReadFile(store.path())
	same(t, "the damaged file", string(left), "{half")
}
