package terminal

import "fmt"

// Show writes text to the terminal alone, so that no pipe or redirection can
// take it. With no terminal the error is wire.ApprovalRequired.
func Show(text string) error {
	tty, err := open()
	if err != nil {
		return err
	}
	defer tty.Close()
	_, err = fmt.Fprint(tty, clean(text))
	return err
}
