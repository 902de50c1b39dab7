package terminal

// Entered returns a channel that is closed when the user next presses Enter. It keeps reading the terminal until then,
// so use it only for a program's last prompt.
func Entered() <-chan struct{} {
	entered := make(chan struct{})
	go func() {
		tty, err := open()
		if err != nil {
			return
		}
		defer tty.Close()
		if _, err := readLine(tty); err == nil {
			close(entered)
		}
	}()
	return entered
}
