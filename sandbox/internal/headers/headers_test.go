package headers

import (
	"slices"
	"testing"
)

func TestHeadersThatAScriptMayNotSet(t *testing.T) {
	for _, fields := range []Fields{
		{"HOST": "a"}, {"Cookie": "a"}, {"Proxy-Authorization": "a"}, {"X-HTTP-Method-Override": "DELETE"},
		{"a b": "c"}, {"a": "b\r\nc: d"}, {"user": "a", "password": "b"},
	} {
		if (Extra{Fields: fields}).Check() == nil {
			t.Errorf("%v is accepted", fields)
		}
	}
}

func TestHeadersAreForOneOrigin(t *testing.T) {
	var set Set
	origin, err := ParseOrigin("https://App.test:443/")
	if err != nil || set.Put(origin, Extra{Fields: Fields{"A": "b"}, User: "u"}) != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]int{
		"https://app.test/x?y": 2, "http://app.test/": 0, "https://app.test:444/": 0, "https://a.app.test/": 0, "https://app.test@b.test/": 0, "data:,": 0,
	} {
		if got := set.For(address); len(got) != want {
			t.Errorf("%s gets %v", address, got)
		}
	}
	if !set.DropFields("app.test") || set.For(origin).Get("a") != "" || set.For(origin).Get("authorization") == "" {
		t.Errorf("a login leaves %v", set.For(origin))
	}
}

func TestWhichValuesAreSecret(t *testing.T) {
	extra := Extra{Fields: Fields{"Accept": "application/json", "X-Mode": "staging", "X-Key": "key-12345", "Authorization": "Bearer abc.def"}}
	if got := extra.Secrets(); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"abc.def", "key-12345"}) {
		t.Errorf("got %q", got)
	}
}
