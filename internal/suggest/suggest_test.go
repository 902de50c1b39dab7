package suggest

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"click", "doubleClick", "fillInput", "fillForm", "captureScreenshot", "timeout"}
	for miss, want := range map[string]string{
		"clik": "click", "FILLINPUT": "fillInput", "screenshot": "captureScreenshot",
		"timeoutMs": "timeout", "somethingElse": "",
	} {
		got, near := Nearest(miss, names)
		if near != (want != "") || near && got != want {
			t.Errorf("Nearest(%q) = %q, %v; want %q", miss, got, near, want)
		}
	}
}
