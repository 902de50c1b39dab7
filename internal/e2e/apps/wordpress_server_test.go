//go:build apps

package apps

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
)

// wordPress is Debian's WordPress with a new database, on loopback. testdata/wordpress has its config and content.
type wordPress struct {
	t      *testing.T
	server *httptest.Server
	socket string
}

func serveWordPress(t *testing.T, secure bool) *wordPress {
	t.Helper()
	cache, err := os.UserCacheDir()
	me, userErr := user.Current()
	// The path of a socket must be short.
	dir, dirErr := os.MkdirTemp("", "wp")
	free, portErr := net.Listen("tcp", "127.0.0.1:0")
	if err = cmp.Or(err, userErr, dirErr, portErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	backend := free.Addr().String()

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	w := &wordPress{t: t, server: httptest.NewUnstartedServer(proxy), socket: filepath.Join(dir, "db.sock")}
	w.server.Config.ErrorLog = proxy.ErrorLog
	if w.server.EnableHTTP2 = secure; secure {
		w.server.StartTLS()
	} else {
		w.server.Start()
	}
	t.Cleanup(w.server.Close)

	site, data := filepath.Join(dir, "root/usr/share/wordpress"), "--datadir="+filepath.Join(dir, "db")
	fixtures, _ := filepath.Abs(filepath.Join(harness.Repo, "testdata", "wordpress"))
	w.run("", "cp", "-a", filepath.Join(cache, "run-browser-tests", "wordpress"), filepath.Join(dir, "root"))
	w.run("", "cp", filepath.Join(fixtures, "wp-config.php"), site)
	w.run("", "mkdir", "-p", filepath.Join(dir, "db", "wordpress"))
	w.start("", "/usr/sbin/mariadbd", "--no-defaults", data, "--socket="+w.socket, "--user="+me.Username,
		"--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0")
	harness.Eventually(t, "the database starts", func() bool { return accepts("unix", w.socket) })
	w.run(site, "php", filepath.Join(fixtures, "install.php"))
	_ = free.Close()
	w.start(site, "php", "-d", "opcache.enable_cli=1", "-S", backend)
	harness.Eventually(t, "PHP starts", func() bool { return accepts("tcp", backend) })
	return w
}

func accepts(network, address string) bool {
	conn, err := net.Dial(network, address)
	return err == nil && conn.Close() == nil
}

func (w *wordPress) command(dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "DB_SOCKET="+w.socket, "SITE_URL="+w.server.URL, "PHP_CLI_SERVER_WORKERS=3")
	return command
}

func (w *wordPress) run(dir, name string, args ...string) string {
	w.t.Helper()
	output, err := w.command(dir, name, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v (scripts/setup.sh apps installs what this needs)\n%s", name, err, output)
	}
	return string(output)
}

// start runs a server, with its workers, until the test ends.
func (w *wordPress) start(dir, name string, args ...string) {
	w.t.Helper()
	server := w.command(dir, name, args...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
}

func (w *wordPress) query(sql string) string {
	w.t.Helper()
	return w.run("", "mariadb", "--no-defaults", "--socket="+w.socket, "--batch", "--skip-column-names", "wordpress", "-e", sql)
}

// content returns the posts, users, comments and settings. It leaves out what WordPress notes for itself as pages are opened.
func (w *wordPress) content() string {
	w.t.Helper()
	return w.query(`
		select id, post_status, post_title, post_content, post_author, post_password, comment_status from wp_posts
			where post_type in ('post', 'page', 'attachment') and post_status != 'auto-draft';
		select id, user_login, user_pass, user_email, display_name from wp_users;
		select user_id, meta_value from wp_usermeta where meta_key = 'wp_capabilities';
		select comment_id, comment_approved, comment_content from wp_comments;
		select term_id, name from wp_terms where name not like 'twenty%';
		select option_name, option_value from wp_options where option_id <= (select option_id from wp_options where option_name = 'wp_user_roles')
			and option_name not in ('recently_edited', 'uninstall_plugins') and option_name not like 'widget%' order by option_id`)
}

// signIn returns an agent that login() has signed in as the administrator. Its browser can reach nothing but the site.
func (w *wordPress) signIn(t *testing.T, confirm string) *harness.Agent {
	t.Helper()
	config := fmt.Sprintf("[network]\ndefault = \"deny\"\nallow = [%q]\n[logins]\nallow = [\"127.0.0.1\"]\nconfirm = %q\n", w.server.Listener.Addr(), confirm)
	if certificate := w.server.Certificate(); certificate != nil {
		key, launcher := sha256.Sum256(certificate.RawSubjectPublicKeyInfo), filepath.Join(t.TempDir(), "browser")
		harness.WriteExecutable(t, launcher, fmt.Sprintf("#!/bin/sh\nexec %q --ignore-certificate-errors-spki-list=%s \"$@\"\n",
			harness.InstalledBrowser(t), base64.StdEncoding.EncodeToString(key[:])))
		config += fmt.Sprintf("[browser]\nexecutable = %q\n", launcher)
	}
	h := harness.NewHome(t, config)
	h.SavePassword(t, "127.0.0.1", "ada", "ada-pass-4821")
	a := h.Agent(t)
	a.Prints(w.open("profile.php")+harness.LoginScript("ada"), "signed_in")
	return a
}

// open returns the script that goes to a page of the administration.
func (w *wordPress) open(page string) string {
	return fmt.Sprintf("await gotoAndWait(%q);", w.server.URL+"/wp-admin/"+page)
}
