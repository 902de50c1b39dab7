package loginwindow

import (
	"strings"
	"testing"

	"run-browser/internal/config"
	"run-browser/internal/wire"
)

func TestAWindowThatCannotOpenIsExplained(t *testing.T) {
	for _, c := range []struct{ address, connect, want string }{
		{"file:///a", "", "not the address of a web page"},
		{"example.com", "auto", "browser.connect is set"},
	} {
		var env wire.Env
		_, err := New(t.TempDir(), &config.Config{Browser: config.Browser{Connect: c.connect}}, env, c.address)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
