package activity

import (
	"slices"
	"testing"
)

func TestSignIns(t *testing.T) {
	old, renewed := []Cookie{{Domain: ".shop.test", Value: "1"}}, []Cookie{{Domain: ".shop.test", Value: "2"}}
	for _, row := range []struct {
		input, currentTab string
		cookies           Cookies
		want              bool
	}{
		{"keys", "other", Cookies{}, true},
		{"mouse", "other", Cookies{Before: old, After: renewed}, true},
		{"mouse", "other", Cookies{Before: old, After: old}, false},
		{"mouse", "other", Cookies{Unknown: true}, true},
		{"", "tab", Cookies{After: old}, true},
		{"", "other", Cookies{After: old}, false},
	} {
		var log Log
		if log.Shown("tab", "shop.test"); row.input != "" {
			log.Input("tab", "shop.test", row.input == "keys")
		}
		if got := log.SignIns(row.currentTab, row.cookies); slices.Contains(got, "shop.test") != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
