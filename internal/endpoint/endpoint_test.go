package endpoint

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestASocketFolderThatOthersCouldUseIsRefused(t *testing.T) {
	parent := t.TempDir()
	open, link := filepath.Join(parent, "open"), filepath.Join(parent, "link")
	if os.Mkdir(open, 0o700) != nil || os.Chmod(open, 0o777) != nil || os.Symlink(t.TempDir(), link) != nil {
		t.Fatal("the folders can't be made")
	}
	for path, private := range map[string]bool{open: false, link: false, filepath.Join(parent, "new"): true} {
		if err := privateFolder(path); (err == nil) != private {
			t.Errorf("%s: %v", filepath.Base(path), err)
		}
	}
}

func TestBlockedNamesTheCause(t *testing.T) {
	for errno, cause := range map[syscall.Errno]string{syscall.EPERM: "sandbox", syscall.EROFS: "sandbox", syscall.ENOSPC: "disk is full"} {
		err := &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
		if hint := Blocked("no socket", err).Hint; !strings.Contains(hint, cause) {
			t.Errorf("%v: %s", errno, hint)
		}
	}
}
