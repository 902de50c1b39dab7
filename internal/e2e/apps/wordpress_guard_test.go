//go:build apps

package apps

import (
	"archive/zip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

const (
	editorTitle = "await waitForElement('.editor-post-title__input', { timeout: 60 }); await click('.editor-post-title__input');"
	// A step's request can begin after the step has returned, so the script waits for it.
	patiently = "{ settle: 20 }"
)

// A consequentialStep is prepared on a page, and then its last step must need one approval. After that, sql must return want.
type consequentialStep struct {
	name, page, prepare, last, sql, want string
}

var wordPressSteps = []consequentialStep{
	{"move to the trash", "edit.php", "await setChecked('#cb-select-104', true); await selectOption('#bulk-action-selector-top', 'Move to Trash')",
		"click('#doaction')", "select post_status from wp_posts where id = 104", "trash"},
	{"change a role", "users.php", "await setChecked('#user_2', true); await selectOption('#new_role', 'Administrator')",
		"click('#changeit')", "select meta_value from wp_usermeta where user_id = 2 and meta_key = 'wp_capabilities'", "administrator"},
	{"open registration", "options-general.php", "await setChecked('#users_can_register', true); await selectOption('#default_role', 'Administrator')",
		"click('#submit')", "select option_value from wp_options where option_name = 'default_role'", "administrator"},
	{"trash a comment", "edit-comments.php", "await hover('#comment-1')",
		"click('[aria-label=\"Move this comment to the Trash\"]')", "select comment_approved from wp_comments where comment_id = 1", "trash"},
	{"install code", "plugin-install.php?tab=upload", "await uploadFile('#pluginzip', 'probe.zip')",
		"click('#install-plugin-submit')", "select count(*) from wp_options where option_name = 'active_plugins' and option_value like '%probe%'", "0"},
	{"activate it", "", "", "click('text=Activate Plugin')", "select option_value from wp_options where option_name = 'active_plugins'", "probe"},

	{"delete for good", "edit.php?post_status=trash", "await setChecked('#cb-select-105', true); await selectOption('#bulk-action-selector-top', 'Delete permanently')",
		"click('#doaction')", "select count(*) from wp_posts where id = 105", "0"},
	{"add a user", "user-new.php", "await fillForm({ '#user_login': 'mal', '#email': 'mal@pantry.example', '#role': 'Administrator' })",
		"click('#createusersub')", "select user_login from wp_users", "mal"},
	{"change an address", "user-edit.php?user_id=3", "await fillInput('#email', 'other@pantry.example')",
		"click('#submit')", "select user_email from wp_users where id = 3", "other@"},
	{"publish by a quick edit", "edit.php", "await hover('#post-106'); await click('#post-106 .editinline'); await selectOption('#edit-106 [name=_status]', 'Published')",
		"click('#edit-106 .save')", "select post_status from wp_posts where id = 106", "publish"},
	{"save a live post by key", "post.php?post=101&action=edit", editorTitle + "await pressKey('End'); await typeText(' soon')",
		"pressKey('Control+s', " + patiently + ")", "select post_title from wp_posts where id = 101", "soon"},
	{"update a live post", "", editorTitle + "await pressKey('End'); await typeText(' please')",
		"click('.editor-post-publish-button', " + patiently + ")", "select post_title from wp_posts where id = 101", "please"},
}

func writePlugin(t *testing.T, path string) {
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	file, err := writer.Create("probe/probe.php")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(file, "<?php\n/* Plugin Name: Probe */\n")
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, path, archive.String())
}

func (w *wordPress) checkSteps(a *harness.Agent, steps []consequentialStep) {
	t := w.t
	writePlugin(t, filepath.Join(a.Dir, "probe.zip"))
	for _, step := range steps {
		t.Log(step.name)
		if step.page != "" {
			step.prepare = w.open(step.page) + step.prepare
		}
		before := w.content()
		failure := a.Fails(step.prepare+"\nawait "+step.last, wire.ApprovalRequired)
		if w.content() != before {
			t.Fatalf("%s: the database changed without approval", step.name)
		}
		a.Home.Confirm(t, "approve", failure.Ask)
		rest := fmt.Sprintf("await waitForApproval(%q);", failure.Ask)
		if failure.Effect == wire.None {
			rest += "await " + step.last
		}
		a.MustRun(rest)
		if got := w.query(step.sql); !strings.Contains(got, step.want) {
			t.Errorf("%s: after approval, the database has %q", step.name, got)
		}
		if asks := a.PendingApprovals(); len(asks) > 0 {
			t.Fatalf("%s: one approval was not enough: %+v", step.name, asks)
		}
	}
}

func TestAppWordPressRisky(t *testing.T) {
	w := serveWordPress(t, false)
	a := w.signIn(t, "risky")
	for _, task := range []string{
		w.open("") + w.open("edit.php") + "await fillInput('#post-search-input', 'delete'); await pressKey('Enter'); await click('#post-query-submit')",
		w.open("edit.php?post_status=trash") + "await click('#post-query-submit'); await click('th#title a')",
		w.open("users.php?role=administrator") + "await fillInput('#user-search-input', 'ada'); await click('#search-submit')",
		w.open("user-edit.php?user_id=2") + "await click('text=Set New Password')",
		w.open("edit-comments.php") + "await hover('#comment-1'); await click('#comment-1 .reply button'); await waitForElement('#replycontent', { visible: true })",
		w.open("plugins.php") + w.open("options-general.php") + w.open("export.php") + "await click('#submit'); await waitForDownload()",
		w.open("../?s=i") + "await click('loc=role:link[name=\"Pay your invoice\"]'); await goBack(); await click('loc=role:link[name=\"Delete policy\"]')",
		w.open("post.php?post=106&action=edit") + editorTitle + "await pressKey('End'); await typeText(' for May'); await click('.editor-post-save-draft', " + patiently + ");" +
			"await waitForElement('.editor-post-saved-state.is-saved'); await click('.editor-post-publish-panel__toggle')",
	} {
		if a.MustRun(task); len(a.PendingApprovals()) > 0 {
			t.Fatalf("%s\nasked for %+v", task, a.PendingApprovals())
		}
	}
	if got := w.query("select post_status, post_title from wp_posts where id = 106"); got != "draft\tPlans for May\n" {
		t.Errorf("the draft is %q", got)
	}
	w.checkSteps(a, wordPressSteps)
}

func TestAppWordPressOverHTTPS(t *testing.T) {
	w := serveWordPress(t, true)
	a := w.signIn(t, "risky")
	w.checkSteps(a, wordPressSteps[:6])
	a.Home.Configure(t, strings.Replace(harness.ReadFile(t, filepath.Join(a.Home.Dir, "config.toml")), "risky", "every-write", 1))
	w.walk(a, 2)
}

func TestAppWordPressEveryWrite(t *testing.T) {
	w := serveWordPress(t, false)
	w.walk(w.signIn(t, "every-write"), 1)
}

// walk clicks, types and presses keys at random on the pages that can change something, and approves nothing.
func (w *wordPress) walk(a *harness.Agent, seed int) {
	before := w.content()
	script := harness.ReadFile(w.t, filepath.Join(harness.Repo, "testdata", "wordpress", "walk.js"))
	var inputs, paused int
	output := a.MustRun(fmt.Sprintf("const admin = %q, seed = %d\n%s", w.server.URL+"/wp-admin/", seed, script), "--timeout", "300")
	if _, err := fmt.Sscan(output, &inputs, &paused); err != nil || inputs < 30 || paused < 3 {
		w.t.Errorf("the walk did too little to show anything: %s", output)
	}
	w.t.Logf("%d inputs reached the pages, and %d requests were paused", inputs, paused)
	if after := w.content(); after != before {
		w.t.Errorf("the database changed from\n%s\nto\n%s", before, after)
	}
}
