package sandbox

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/ctxsync"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/internal/vault"
)

// Options configures a Sandbox.
type Options struct {
	// Home is the state folder.
	Home string
	// Private lists other folders that no script may access.
	Private []string
	// Helpers lists the helper names that the config may use, in addition to classes and CDP methods.
	Helpers []string
	// WorldScript runs in our isolated world of each document, before the page's own scripts.
	WorldScript string
	// Env is the daemon's environment, which names any upstream proxy.
	Env wire.Env
}

// Sandbox owns the browser, the proxy and the spaces.
type Sandbox struct {
	options   Options
	toolNames []string
	audit     auditlog.Queue
	written   *files.Ledger
	proxy     *egress.Proxy
	vault     *vault.Vault
	// launching is held while the browser is started or stopped.
	launching ctxsync.Mutex
	// connecting is guarded by launching.
	connecting *chrome.Attempt
	// background counts the goroutines that Close waits for.
	background sync.WaitGroup
	// exiting is set by BeginExit.
	exiting atomic.Bool

	// mu guards the fields below and everything reachable from them: spaces, tabs, frames and runs. Nothing may block
	// while it is held.
	mu          sync.Mutex
	browser     *browser
	endpoints   []chrome.Endpoint
	fileServer  files.Server
	panelPort   int
	spaces      []*space
	lastSpaceID int
	approvals   approval.Store
	// screenshots holds a picture for each open approval request, by its id.
	screenshots map[string]*askScreenshot
	onAsk       func(wire.Ask)
	saving      saving
	// spaceIdle is the idle timeout in the config that the last run read. expired names the spaces that it most
	// recently ended.
	spaceIdle time.Duration
	expired   []string
	calls     map[*activeCall]bool
	closed    bool
}

// New returns a Sandbox. It starts no browser until a script needs one.
func New(options Options) (*Sandbox, error) {
	proxy, err := egress.Listen(egress.UpstreamFromEnv(options.Env))
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		options:     options,
		toolNames:   ToolNames(options.Helpers),
		audit:       auditlog.NewQueue(options.Home),
		written:     files.NewLedger(filepath.Join(options.Home, "written")),
		proxy:       proxy,
		vault:       vault.Open(filepath.Join(options.Home, "vault")),
		screenshots: map[string]*askScreenshot{},
		calls:       map[*activeCall]bool{},
	}
	if err := s.loadSpaces(); err != nil {
		return nil, errors.Join(err, proxy.Close())
	}
	return s, nil
}

// Idle reports whether there is no space, no approval request or answer, and no unlocked vault.
func (s *Sandbox) Idle() bool {
	defer s.lock()()
	return len(s.spaces) == 0 && s.approvals.Empty() && !s.vault.Unlocked()
}

// Close returns when the browser is gone. The next Sandbox restores the spaces, unless Stop was called first.
func (s *Sandbox) Close() error {
	s.BeginExit()
	s.syncAllLogins()
	s.saving.Stop()
	s.disconnectLogins()
	_ = s.launching.Acquire(context.Background())
	unlock := s.lock()
	s.closed = true
	b := s.browser
	unlock()
	s.connecting.Abandon()
	s.launching.Release()
	if b != nil {
		b.shutDown()
	}
	s.fileServer.Close()
	s.background.Wait()
	s.audit.Flush(nil)
	return s.proxy.Close()
}

// AuditFolder returns the folder of the audit log within a state folder.
func AuditFolder(home string) string { return auditlog.Folder(home) }

// lock locks mu, and returns a function that unlocks it.
func (s *Sandbox) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}
