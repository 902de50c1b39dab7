package keys

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
)

func TestChords(t *testing.T) {
	for _, c := range [][3]string{
		{"linux", "Control+a", "Control/2 a/2"},
		{"linux", "ctrl+A", "Control/2 a/2"},
		{"linux", "Meta+a", "Meta/4 a/4[selectAll]"},
		{"linux", "Shift+a", "Shift/8 A/8=A"},
		{"linux", "Control++", "Control/2 +/10"},
		{"linux", "enter", "Enter/0=\r"},
		{"linux", "한", "한/0=한"},
		{"darwin", "Control+a", "Control/2 a/2[selectAll]"},
		{"darwin", "Meta+Shift+z", "Meta/4 Shift/12 Z/12[redo]"},
		{"darwin", "Alt+Backspace", "Alt/1 Backspace/1[deleteWordBackward]"},
		{"darwin", "Shift+Home", "Shift/8 Home/8[moveToBeginningOfLineAndModifySelection]"},
	} {
		pressed, err := ParseChord(c[1])
		if err != nil {
			t.Fatal(err)
		}
		var downs []string
		commands := pressed.Commands(c[0])
		for _, sent := range commands[:len(commands)/2] {
			event := sent.Params.(input.DispatchKeyEventParams)
			down := fmt.Sprintf("%s/%d%v=%s", event.Key, event.Modifiers, event.Commands, event.Text)
			downs = append(downs, strings.TrimSuffix(strings.Replace(down, "[]", "", 1), "="))
		}
		if got := strings.Join(downs, " "); got != c[2] {
			t.Errorf("%s on %s presses %q, want %q", c[1], c[0], got, c[2])
		}
	}
	for _, wrong := range []string{"", "Entr", "Hyper+a", "hello world"} {
		if _, err := ParseChord(wrong); err == nil {
			t.Errorf("%q was taken for a key", wrong)
		}
	}
}

func TestParseModifiers(t *testing.T) {
	const invalid = -1
	for value, want := range map[string]int64{
		`null`: 0, `10`: 10, `"Control+Alt"`: 3, `["shift","cmd"]`: 12, `16`: invalid, `1.5`: invalid, `"Enter"`: invalid,
	} {
		got, err := ParseModifiers([]byte(value))
		if err != nil {
			got = invalid
		}
		if got != want {
			t.Errorf("%s gives %d, want %d", value, got, want)
		}
	}
}

func TestType(t *testing.T) {
	for _, c := range []struct {
		text  string
		keyed int
		want  string
	}{
		{"aB", 5, "a B"},
		{"김치 ab", 1, "[김치 a] b"},
		{"a\nb", 5, "a [\n] b"},
	} {
		var got []string
		for _, command := range Type(c.text, c.keyed) {
			if event, isKey := command.Params.(input.DispatchKeyEventParams); !isKey {
				got = append(got, "["+command.Params.(input.InsertTextParams).Text+"]")
			} else if event.Type == "keyDown" {
				got = append(got, event.Text)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("Type(%q, %d) sends %q, want %q", c.text, c.keyed, got, c.want)
		}
	}
}
