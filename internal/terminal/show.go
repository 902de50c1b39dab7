package terminal

import "fmt"

// Show writes text directly to the terminal, so that no pipe or redirection can capture it. Without a terminal the
// error is wire.ApprovalRequired.
func Show(text string) error {
	tty, err := open()
	if err != nil {
		return err
	}
	defer tty.Close()
	_, err = fmt.Fprint(tty, clean(text))
	return err
}
