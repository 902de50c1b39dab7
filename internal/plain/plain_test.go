package plain

import (
	"encoding/json"
	"testing"
)

func TestLine(t *testing.T) {
	if got := Line("Pay\n\nSite:\tbank\u009b\u200b \x1b \ufe01한글\rnow", NoLimit); got != "Pay Site: bank 한글 now" {
		t.Errorf("got %q", got)
	}
	if got := Line("abcdef", 4); got != "abc…" {
		t.Errorf("got %q", got)
	}
}

func TestForTerminalLosesNoData(t *testing.T) {
	const family = "👨\u200d👩\t❤\ufe0f\n"
	if got := ForTerminal(family); got != family {
		t.Errorf("got %q", got)
	}
	const text = "\x7f\u009b\u202e"
	shown, decoded := ForTerminal(`"`+text+`"`), ""
	if err := json.Unmarshal([]byte(shown), &decoded); err != nil || decoded != text || shown != `"\u007f\u009b\u202e"` {
		t.Errorf("%q decodes to %q: %v", shown, decoded, err)
	}
}
