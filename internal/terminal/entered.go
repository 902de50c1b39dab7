package terminal

// Entered returns what is closed when the person next presses Enter. It is for
// a program's last question, as it reads the terminal until then.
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
