package keys

// SelectAll returns the commands that press the shortcut that selects all text.
func SelectAll(goos string) []Command {
	if goos == "darwin" {
		return Chord{key: keyOf('a'), Modifiers: metaBit}.Commands(goos)
	}
	return Chord{key: keyOf('a'), Modifiers: controlBit}.Commands(goos)
}

// SelectAllSilently returns commands that select a native field's text without a key that the page could take for a
// character.
func SelectAllSilently() []Command { return keyboard()["shift"].press(0, []string{"selectAll"}) }

// ToEnd returns the commands that press the shortcut that moves the caret to the end of the text.
func ToEnd(goos string) []Command {
	if goos == "darwin" {
		return Chord{key: keyboard()["arrowdown"], Modifiers: metaBit}.Commands(goos)
	}
	return Chord{key: keyboard()["end"], Modifiers: controlBit}.Commands(goos)
}
