package hook

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// approved maps each command to the arguments and the input that run must get from a shell.
var approved = map[string]string{
	"run":                  "<>",
	"  run help click\n\n": "[help][click]<>",
	"run ./dir/tâche.js --arg a=b --columns a,b --allow localhost:3000": "[./dir/tâche.js][--arg][a=b][--columns][a,b][--allow][localhost:3000]<>",
	"run -e 'a; b | c > d $(e) `f` {g,h} *\n'":                          "[-e][a; b | c > d $(e) `f` {g,h} *\n]<>",
	`run -e 'it'\''s' 'it'"'"'s' '' ""`:                                 "[-e][it's][it's][][]<>",
	"run -e \"f({ a: 'b' }, \\\"\\$x\\\", \\`y\\`)\"":                   "[-e][f({ a: 'b' }, \"$x\", `y`)]<>",
	"run \\\n  --json":                                     "[--json]<>",
	"run <<'EOF'\nf({ a: 'b' })\nEOF":                      "<f({ a: 'b' })\n>",
	"run --space 'my task' << \"JS\"\n$(a) `b` ${c}\nJS\n": "[--space][my task]<$(a) `b` ${c}\n>",
	"run <<'EOF' --json\n\t# é\n EOF\nEOF \nEOF":           "[--json]<\t# é\n EOF\nEOF \n>",
	"run <<'EOF'\na\\\nEOF":                                "<a\\\n>",
	"run <<'EOF'\nEO\\\nF\nother\nEOF":                     "<EO\\\nF\nother\n>",
	"run <<'EOF'\nEOF":                                     "<>",
}

var notApproved = map[string][]string{
	"another program": {
		"", " ", "other", "browserctl approve 1", "browserctl <<'EOF'\nyes\nEOF", "running", "run2", "./run", "/tmp/run", "Run", "r\\un", "'run'",
		"run''x", "run\u00a0x", "$run", "sudo run", "command run", "exec run", "time run", "nohup run", "sh -c run", "coproc run", "<<'EOF'\na\nEOF",
	},
	"a second command": {
		"run; other", "run;", "run && other", "run || other", "run | other", "run |& other", "other | run", "run &", "run & other", "run &!",
		"run\nother", "run\nrun", "cd /; run", "run; browserctl stop", "! run", "(run)", "{ run; }", "run() { other; }", "if run; then other; fi",
		"run # \\\nother", "run #'\nother\n#'", "# a\nrun", "run\n# a", "run -e 'a\\'; other; '\\'", "run \\\\\nother",
		"run <<'EOF'\na\nEOF\nother", "run <<'EOF'; other\na\nEOF", "run <<'EOF' | other\na\nEOF", "run <<'EOF' && other\na\nEOF",
		"run <<'EOF' &\na\nEOF", "run <<'EOF'\na\nEOF\nother\nEOF", "run <<'EOF'\na\\\nEOF\nother\nEOF", "run <<'EOF' # \\\nEOF\nother\nEOF",
	},
	"an expansion": {
		"run $(other)", "run `other`", `run "$(other)"`, "run \"`other`\"", "run $A", `run "$A"`, `run "${A:=b}"`, "run $((1))", "run $[1]", `run "$[1]"`,
		"run <(other)", "run >(other)", "run =(other)", "run =other", `run "$=A"`, `run "$~A"`, `run $'\x41'`, `run $"a"`, `run "\\$(other)"`,
		"run \"$\\\n(other)\"", "run *", "run a?", "run [a]", "run ~", "run a=~", "run {a,b}", "run @(a)", "run *(e:other:)", "run !!", "run ^a", "run 'a'$(other)",
	},
	"a changed environment": {"RUN_HOME=/tmp run", "PATH=. run", "A=1", "env A=1 run", "export A=1; run", "A=1 run <<'EOF'\na\nEOF"},
	"a redirection": {
		"run > a", "run >> a", "run < a", "run <> a", "run 2>&1", "run &> a", "run >| a", "run <&3", "run <<< 'a'", "> a run", "run {fd}<<'EOF'\na\nEOF",
		"run 3<<'EOF'\na\nEOF", "run <<'EOF' > a\na\nEOF", "run <<'A' <<'B'\nA\nB", "run < /dev/tcp/localhost/1",
	},
	"a heredoc that shells expand or disagree about": {
		"run <<EOF\na\nEOF", "run <<EOF\n$(other)\nEOF", "run <<-'EOF'\n\ta\nEOF", "run <<E'O'F\na\nEOF", "run <<\\EOF\na\nEOF", "run <<$'EOF'\na\nEOF",
		"run <<''\na\n\nother", "run <<'EOF'\na", "run <<'EOF'", "run <<'EOF'\r\na\r\nEOF\r\n", "run <<'EOF'\nEOF\r\nother\nEOF", "run <<'EOF'\nE\x00OF\nother\nEOF",
	},
	"bad syntax": {"run 'a", `run "a`, "run (", "run \xff"},
}

func answer(t *testing.T, event map[string]any) string {
	t.Helper()
	encoded, _ := json.Marshal(event)
	var out strings.Builder
	if err := Answer(strings.NewReader(string(encoded)), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func bashEvent(command string) map[string]any {
	return map[string]any{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": map[string]any{"command": command}}
}

func TestTheHookApprovesASingleRunCommand(t *testing.T) {
	folder := t.TempDir()
	const stub = "#!/bin/sh\nfor a; do printf '[%s]' \"$a\"; done; printf '<'; /bin/cat; printf '>'"
	if err := os.WriteFile(filepath.Join(folder, "run"), []byte(stub), 0o700); err != nil {
		t.Fatal(err)
	}
	for command, want := range approved {
		if !strings.Contains(answer(t, bashEvent(command)), `"permissionDecision":"allow"`) {
			t.Errorf("%q is not approved", command)
		}
		shell := exec.Command("/bin/sh", "-c", command)
		shell.Dir, shell.Env = folder, []string{"PATH=" + folder}
		if got, err := shell.CombinedOutput(); string(got) != want || err != nil {
			t.Errorf("%q: a shell gave %q, %v", command, got, err)
		}
	}
}

func TestTheHookApprovesNothingElse(t *testing.T) {
	for kind, commands := range notApproved {
		for _, command := range commands {
			if got := answer(t, bashEvent(command)); got != "" {
				t.Errorf("%s: %q gets %s", kind, command, got)
			}
		}
	}
	for _, difference := range []map[string]any{
		{"hook_event_name": "PostToolUse"},
		{"tool_name": "PowerShell"},
		{"permission_mode": "plan"},
		{"tool_input": nil},
		{"tool_input": map[string]any{"command": []string{"run"}}},
		{"tool_input": map[string]any{"command": "other", "commanD": "run", "COMMAND": "run"}},
		{"tool_input": map[string]any{"command": "run", "dangerouslyDisableSandbox": true}},
		{"tool_input": map[string]any{"command": "run", "dangerouslyDisableSandbox": "true"}},
	} {
		event := bashEvent("run")
		maps.Copy(event, difference)
		if got := answer(t, event); got != "" {
			t.Errorf("%v gets %s", difference, got)
		}
	}
}

func TestTheHookRejectsADamagedEvent(t *testing.T) {
	tooLarge, _ := json.Marshal(bashEvent("run " + strings.Repeat("a", maxEvent)))
	for _, event := range []string{"", "{", "[]", string(tooLarge)} {
		var out strings.Builder
		if err := Answer(strings.NewReader(event), &out); err == nil || out.Len() > 0 {
			t.Errorf("%.20q: %q, %v", event, &out, err)
		}
	}
}
