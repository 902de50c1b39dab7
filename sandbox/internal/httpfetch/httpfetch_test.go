package httpfetch

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"run-browser/internal/wire"
)

func TestRedirects(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if next := map[string]string{"/once": "/end", "/loop": "/loop", "/away": "/forbidden"}[r.URL.Path]; next != "" {
			http.Redirect(w, r, next, http.StatusFound)
		}
	}))
	defer server.Close()
	check := func(_ string, next *url.URL) error {
		if next.Path == "/forbidden" {
			return wire.Errorf(wire.Denied, "no")
		}
		return nil
	}
	for _, row := range []struct {
		path, mode string
		status     int
		code       wire.Code
	}{
		{"/once", "", http.StatusOK, ""},
		{"/once", "manual", http.StatusFound, ""},
		{"/once", "error", 0, wire.HTTPError},
		{"/loop", "", 0, wire.Limit},
		{"/away", "", 0, wire.Denied},
	} {
		u, _ := url.Parse(server.URL + row.path)
		got, err := Do(t.Context(), server.Client().Transport, http.MethodGet, u, wire.FetchRequest{Redirect: row.mode}, check)
		if got.Status != row.status || got.Redirected != (row.status == http.StatusOK) || row.code != "" && !wire.HasCode(err, row.code) {
			t.Errorf("%+v: got %+v, %v", row, got, err)
		}
	}
}
