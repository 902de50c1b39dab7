package loginwindow

import (
	"slices"
	"testing"

	"run-browser/sandbox/internal/cdp"
)

func TestVisitsEndWithTheLastPage(t *testing.T) {
	visits := NewVisits("https://shop.test/login")
	for _, row := range []struct {
		method, params string
		closed         bool
	}{
		{"targetCreated", `{"targetInfo":{"targetId":"a","type":"page","url":"https://id.test/x"}}`, false},
		{"targetCreated", `{"targetInfo":{"targetId":"b","type":"page","url":"about:blank"}}`, false},
		{"targetCreated", `{"targetInfo":{"targetId":"c","type":"iframe","url":"https://ads.test/"}}`, false},
		{"targetDestroyed", `{"targetId":"a"}`, false},
		{"targetDestroyed", `{"targetId":"c"}`, false},
		{"targetDestroyed", `{"targetId":"b"}`, true},
	} {
		visits.Follow(cdp.Event{Method: "Target." + row.method, Params: []byte(row.params)})
		closed := false
		select {
		case <-visits.Closed():
			closed = true
		default:
		}
		if closed != row.closed {
			t.Errorf("after %+v, closed is %v", row, closed)
		}
	}
	if hosts := visits.OtherHosts(); !slices.Equal(hosts, []string{"id.test"}) {
		t.Errorf("the other hosts are %v", hosts)
	}
	if sites, _ := visits.Shown(); !slices.Equal(sites, []string{"shop.test", "id.test"}) {
		t.Errorf("the sites are %v", sites)
	}
}

func TestOnlyOneWindowHasTheProfile(t *testing.T) {
	folder := t.TempDir()
	unlock, err := lockProfile(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if _, err := lockProfile(folder); err == nil {
		t.Error("the profile was locked twice")
	}
}
