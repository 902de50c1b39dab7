package egress

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

func TestAProbeCountsOnlyItsOwnURL(t *testing.T) {
	p, err := NewProbe()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", p.Port)})}
	for _, address := range []string{"http://other.localhost/", p.URL} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		response, err := transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if p.Reached() != (address == p.URL) {
			t.Errorf("after %s, Reached is %v", address, p.Reached())
		}
	}
}
