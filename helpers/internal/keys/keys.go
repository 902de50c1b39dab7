// Package keys converts key names, key combinations and text to CDP input commands for a US keyboard.
package keys

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/args"
	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
)

// Command is a CDP command that has not been sent yet.
type Command struct {
	Method string
	Params any
}

// The protocol's modifier bits.
const (
	altBit int64 = 1 << iota
	controlBit
	metaBit
	shiftBit
)

// key is a key of a US keyboard, or a character that has no key.
type key struct {
	name, code string
	keyCode    int64
	// text is what the key types. shifted is set if that needs Shift.
	text    string
	shifted bool
}

// location returns the key's KeyboardEvent.location.
func (k key) location() int64 {
	switch {
	case strings.HasPrefix(k.code, "Numpad"):
		return numpadLocation
	case modifierBit(k) == 0:
		return 0
	case strings.HasSuffix(k.code, "Right"):
		return rightLocation
	}
	return leftLocation
}

const (
	leftLocation = 1 + iota
	rightLocation
	numpadLocation
)

var modifierKeys = []struct {
	bit int64
	key key
}{
	{controlBit, key{name: "Control", code: "ControlLeft", keyCode: 17}},
	{altBit, key{name: "Alt", code: "AltLeft", keyCode: 18}},
	{metaBit, key{name: "Meta", code: "MetaLeft", keyCode: 91}},
	{shiftBit, key{name: "Shift", code: "ShiftLeft", keyCode: 16}},
}

// keyboard maps characters, and lower-case key names and codes, to keys.
var keyboard = sync.OnceValue(func() map[string]key {
	keys := map[string]key{}
	printing := func(code string, keyCode int64, plain, shifted byte) {
		keys[string(shifted)] = key{string(shifted), code, keyCode, string(shifted), true}
		keys[string(plain)] = key{string(plain), code, keyCode, string(plain), false}
		keys[strings.ToLower(code)] = keys[string(plain)]
	}
	for letter := byte('A'); letter <= 'Z'; letter++ {
		printing("Key"+string(letter), int64(letter), letter+'a'-'A', letter)
	}
	for digit := range byte(10) {
		printing(fmt.Sprint("Digit", digit), int64('0'+digit), '0'+digit, ")!@#$%^&*("[digit])
	}
	for i, code := range strings.Fields("Semicolon Equal Comma Minus Period Slash Backquote") {
		printing(code, int64(186+i), ";=,-./`"[i], ":+<_>?~"[i])
	}
	for i, code := range strings.Fields("BracketLeft Backslash BracketRight Quote") {
		printing(code, int64(219+i), `[\]'`[i], `{|}"`[i])
	}
	printing("Space", 32, ' ', ' ')
	named := map[string]int64{
		"Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "ContextMenu": 93,
		"PrintScreen": 44, "Help": 47, "NumLock": 144, "ScrollLock": 145,
	}
	for i, name := range strings.Fields("BrowserBack BrowserForward BrowserRefresh BrowserStop BrowserSearch BrowserFavorites BrowserHome " +
		"AudioVolumeMute AudioVolumeDown AudioVolumeUp MediaTrackNext MediaTrackPrevious MediaStop MediaPlayPause LaunchMail") {
		named[name] = int64(166 + i)
	}
	for n := range int64(24) {
		named[fmt.Sprint("F", n+1)] = 112 + n
	}
	for name, keyCode := range named {
		keys[strings.ToLower(name)] = key{name: name, code: name, keyCode: keyCode}
	}
	for _, modifier := range modifierKeys {
		name, right := strings.ToLower(modifier.key.name), modifier.key
		right.code = modifier.key.name + "Right"
		if modifier.bit == metaBit {
			right.keyCode++
		}
		keys[name], keys[name+"left"], keys[name+"right"] = modifier.key, modifier.key, right
	}
	// The number pad types as it does with Num Lock on.
	numpad := func(code string, keyCode int64, text string) {
		keys[strings.ToLower(code)] = key{name: text, code: code, keyCode: keyCode, text: text}
	}
	for digit := range int64(10) {
		numpad(fmt.Sprint("Numpad", digit), 96+digit, fmt.Sprint(digit))
	}
	for i, name := range strings.Fields("Multiply Add Comma Subtract Decimal Divide") {
		numpad("Numpad"+name, int64(106+i), "*+,-./"[i:i+1])
	}
	numpad("NumpadEqual", 187, "=")
	keys["numpadenter"] = key{name: "Enter", code: "NumpadEnter", keyCode: 13, text: "\r"}
	keys["intlbackslash"] = key{name: `\`, code: "IntlBackslash", keyCode: 226, text: `\`}
	keys["altgraph"] = key{name: "AltGraph", code: "AltRight", keyCode: 225}
	keys["enter"] = key{name: "Enter", code: "Enter", keyCode: 13, text: "\r"}
	for alias, name := range map[string]string{
		"return": "enter", "\n": "enter", "\r": "enter", "\t": "tab", "esc": "escape", "del": "delete", "plus": "+", "ctrl": "control",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright", "cmd": "meta", "command": "meta", "option": "alt",
	} {
		keys[alias] = keys[name]
	}
	return keys
})

// keyOf returns the key that types a character.
func keyOf(character rune) key {
	if known, found := keyboard()[string(character)]; found {
		return known
	}
	return key{name: string(character), text: string(character)}
}

func keyNamed(name string) (key, error) {
	if character, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 {
		return keyOf(character), nil
	}
	if known, found := keyboard()[strings.ToLower(name)]; found {
		return known, nil
	}
	failure := wire.Errorf(wire.BadArgument, "there is no key %q", plain.Line(name, 40))
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(keyboard())), func(name string) bool {
		return len(keyboard()[name].name) < 2 && !strings.HasPrefix(name, "numpad")
	})
	if nearest, near := suggest.Nearest(name, names); near {
		meant := keyboard()[nearest].name
		if code := keyboard()[nearest].code; strings.EqualFold(code, nearest) {
			meant = code
		}
		return key{}, failure.WithHint("Did you mean %s? For text, use typeText.", meant)
	}
	return key{}, failure.WithHint("Use a key such as Enter, Tab, Escape, ArrowDown, a or Control+a. For text, use typeText.")
}

// Chord is a key with its modifiers.
type Chord struct {
	key       key
	Modifiers int64
}

// ParseChord parses a key or a combination, such as "Enter", "Control+Shift+a" or "Control++".
func ParseChord(text string) (Chord, error) {
	modifiers, last := "", text
	if i := strings.LastIndex(text[:max(len(text)-1, 0)], "+"); i > 0 {
		modifiers, last = text[:i], text[i+1:]
	}
	held, err := namedModifiers(modifiers)
	if err != nil {
		return Chord{}, err
	}
	pressed, err := keyNamed(last)
	return Chord{pressed, held}, err
}

// Name returns the DOM name of the chord's main key, such as "Enter" or "a".
func (c Chord) Name() string { return c.key.name }

// String returns the chord as a user would write it, such as "Control+Enter".
func (c Chord) String() (text string) {
	for _, modifier := range modifierKeys {
		if c.Modifiers&modifier.bit != 0 {
			text += modifier.key.name + "+"
		}
	}
	return text + strings.Replace(c.key.name, " ", "Space", 1)
}

// HasControlOrMeta reports whether Control or Meta is among the modifiers.
func (c Chord) HasControlOrMeta() bool { return c.Modifiers&(controlBit|metaBit) != 0 }

// EventInit returns the options of a DOM KeyboardEvent for the chord.
func (c Chord) EventInit() map[string]any {
	return map[string]any{
		"key": c.key.name, "code": c.key.code, "keyCode": c.key.keyCode, "which": c.key.keyCode, "location": c.key.location(),
		"altKey": c.Modifiers&altBit != 0, "ctrlKey": c.Modifiers&controlBit != 0,
		"metaKey": c.Modifiers&metaBit != 0, "shiftKey": c.Modifiers&shiftBit != 0,
	}
}

// ChordOf returns the chord that types a character.
func ChordOf(character rune) Chord { return Chord{key: keyOf(character)} }

// Backspace returns the commands that press and release Backspace.
func Backspace() []Command { return keyboard()["backspace"].press(0, nil) }

// Escape returns the commands that press and release Escape.
func Escape() []Command { return keyboard()["escape"].press(0, nil) }

func namedModifiers(names string) (held int64, err error) {
	for _, name := range strings.FieldsFunc(names, func(r rune) bool { return r == '+' || r == ' ' }) {
		if strings.EqualFold(name, "ControlOrMeta") || strings.EqualFold(name, "Mod") {
			name = map[bool]string{true: "Meta", false: "Control"}[runtime.GOOS == "darwin"]
		}
		bit := modifierBit(keyboard()[strings.ToLower(name)])
		if bit == 0 {
			return 0, wire.Errorf(wire.BadArgument, "%q is not a modifier", plain.Line(name, 40)).WithHint("Use Control, Shift, Alt, Meta or ControlOrMeta.")
		}
		held |= bit
	}
	return held, nil
}

func modifierBit(k key) int64 {
	for _, modifier := range modifierKeys {
		if modifier.key.name == k.name {
			return modifier.bit
		}
	}
	return 0
}

// ParseModifiers converts modifier names, a list of names or a number to the protocol's modifier bits.
func ParseModifiers(value json.RawMessage) (int64, error) {
	if args.TypeOf(value) != "number" {
		return namedModifiers(strings.Join(args.Texts(value), "+"))
	}
	if bits := args.Decode(value, int64(-1)); bits >= 0 && bits < 16 {
		return bits, nil
	}
	return 0, wire.Errorf(wire.BadArgument, "modifiers must be a sum of Alt 1, Control 2, Meta 4 and Shift 8")
}

// Commands returns the events that press the modifiers and the key, and release them in reverse order.
func (c Chord) Commands(goos string) []Command {
	pressed := c.key
	if letter := rune(pressed.keyCode); unicode.IsUpper(letter) && strings.HasPrefix(pressed.code, "Key") && c.Modifiers != 0 {
		// In Control+A, the capital letter doesn't mean Shift.
		pressed = keyOf(unicode.ToLower(letter))
	}
	if c.Modifiers&shiftBit != 0 && pressed.text != "" {
		for _, other := range keyboard() {
			if other.code == pressed.code && other.shifted {
				pressed = other
			}
		}
	}
	var downs, ups []Command
	var held int64
	for _, modifier := range modifierKeys {
		if c.Modifiers&modifier.bit != 0 {
			ups = append(ups, modifier.key.event("keyUp", held))
			held |= modifier.bit
			downs = append(downs, modifier.key.event("rawKeyDown", held))
		}
	}
	slices.Reverse(ups)
	return slices.Concat(downs, pressed.press(held, editingCommands(goos, held, pressed)), ups)
}

// press returns the events that press and release the key while the modifiers in held are down.
func (k key) press(held int64, editing []string) []Command {
	if k.shifted {
		held |= shiftBit
	}
	down := k.params("rawKeyDown", held|modifierBit(k))
	if k.text != "" && held&^shiftBit == 0 {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", k.text, k.text
	}
	down.Commands = editing
	return []Command{{input.CommandDispatchKeyEvent, down}, k.event("keyUp", held)}
}

func (k key) event(kind input.DispatchKeyEventType, held int64) Command {
	return Command{Method: input.CommandDispatchKeyEvent, Params: k.params(kind, held)}
}

func (k key) params(kind input.DispatchKeyEventType, held int64) input.DispatchKeyEventParams {
	params := input.DispatchKeyEventParams{Type: kind, Key: k.name, Code: k.code, WindowsVirtualKeyCode: k.keyCode, Modifiers: held}
	if location := k.location(); location == numpadLocation {
		params.IsKeypad = new(true)
	} else {
		params.Location = location
	}
	return params
}

// editingCommands returns the text editing commands for a chord. On macOS the system maps keys to commands, so a chord
// sent without its command does nothing. Control and Meta both work everywhere, so that a script behaves the same on
// every system.
func editingCommands(goos string, held int64, k key) []string {
	selecting := map[bool]string{true: "AndModifySelection"}[held&shiftBit != 0]
	primary := held&^shiftBit == controlBit || held&^shiftBit == metaBit
	if primary && (goos == "darwin" || held&metaBit != 0) {
		name := map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo", "KeyY": "redo"}[k.code]
		switch {
		case name == "undo" && selecting != "":
			return []string{"redo"}
		case name != "" && selecting == "":
			return []string{name}
		}
	}
	if goos != "darwin" {
		return nil
	}
	byWord := map[string]string{"ArrowLeft": "moveWordLeft", "ArrowRight": "moveWordRight", "Backspace": "deleteWordBackward", "Delete": "deleteWordForward"}
	name := map[int64]map[string]string{
		0:      {"Home": "moveToBeginningOfLine", "End": "moveToEndOfLine"},
		altBit: byWord,
		metaBit: {
			"ArrowLeft": "moveToBeginningOfLine", "ArrowRight": "moveToEndOfLine", "Backspace": "deleteToBeginningOfLine",
			"ArrowUp": "moveToBeginningOfDocument", "ArrowDown": "moveToEndOfDocument",
		},
		controlBit: {"Home": "moveToBeginningOfDocument", "End": "moveToEndOfDocument"},
	}[held&^shiftBit][k.code]
	if name == "" && held&^shiftBit == controlBit {
		name = byWord[k.code]
	}
	switch {
	case name == "":
		return nil
	case strings.HasPrefix(name, "move"):
		name += selecting
	}
	return []string{name}
}

// Keystrokes returns the commands that type text one key at a time. Line breaks and tabs are inserted as text, because
// their keys have other effects. So is an emoji, as a keypress event has room for only half of it.
func Keystrokes(text string) []Command {
	var commands []Command
	for _, character := range text {
		if character < ' ' || utf16.RuneLen(character) > 1 {
			commands = append(commands, InsertText(string(character)))
		} else {
			commands = append(commands, keyOf(character).press(0, nil)...)
		}
	}
	return commands
}

func InsertText(text string) Command {
	return Command{Method: input.CommandInsertText, Params: input.InsertTextParams{Text: text}}
}

// Type returns the commands that enter text. The last keyed characters are key presses, and the rest is inserted in one
// piece.
func Type(text string, keyed int) []Command {
	characters := []rune(text)
	split := max(len(characters)-keyed, 0)
	if split == 0 {
		return Keystrokes(text)
	}
	return append([]Command{InsertText(string(characters[:split]))}, Keystrokes(string(characters[split:]))...)
}
