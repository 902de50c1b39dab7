package panel

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// openOnDesktop opens the panel in the user's own browser, unless it is already open or was opened within the last
// minute. Anyone can read a process's arguments, so the link contains a ticket and never the key.
func (p *Panel) openOnDesktop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open > 0 || time.Since(p.issued) < ticketLife || !p.options.Sandbox.AttendedDesktop() {
		return
	}
	p.ticket, p.issued = rand.Text(), time.Now()
	link, err := p.linkWith(p.ticket)
	if err == nil {
		err = startOpener(link)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the panel can't be opened:", err)
	}
}

func startOpener(link string) error {
	name := "xdg-open"
	if runtime.GOOS == "darwin" {
		name = "open"
	}
	opener := exec.Command(name, link)
	// It may become the user's browser, which must outlive the daemon.
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := opener.Start(); err != nil {
		return err
	}
	go func() {
		if err := opener.Wait(); err != nil {
			fmt.Fprintf(os.Stderr, "%s didn't open the panel: %v\n", name, err)
		}
	}()
	return nil
}
