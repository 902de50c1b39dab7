package endpoint

import (
	"os"
	"strings"
	"testing"
)

func TestTheSandboxHintNamesTheAgentsSetup(t *testing.T) {
	const longestHint = 360
	for variable, want := range map[string]string{
		"CLAUDECODE": "setup claude-code", "CODEX_SANDBOX": "setup codex", "CODEX_THREAD_ID": "setup codex", "CURSOR_AGENT": "setup cursor", "OTHER": "fallback",
	} {
		hint := sandboxHint(func(name string) string { return map[string]string{variable: "1"}[name] }, "fallback")
		if !strings.Contains(hint, want) || len(hint) > longestHint {
			t.Errorf("%s: %s", variable, hint)
		}
	}
}

func TestOnlyALiveDaemonInAnotherTmpIsReported(t *testing.T) {
	e := Endpoint{Home: t.TempDir()}
	if err := e.CheckTmp(); err != nil {
		t.Errorf("before any daemon: %v", err)
	}
	withdraw := e.AnnounceTmp()
	if err := e.CheckTmp(); err != nil {
		t.Errorf("in the same /tmp: %v", err)
	}
	if err := os.WriteFile(e.tmpLock(), []byte("0:0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := e.CheckTmp(); err == nil || !strings.Contains(err.Error(), "another /tmp") {
		t.Errorf("in another /tmp: %v", err)
	}
	withdraw()
	if err := e.CheckTmp(); err != nil {
		t.Errorf("after the daemon has exited: %v", err)
	}
}
