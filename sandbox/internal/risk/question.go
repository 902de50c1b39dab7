package risk

import (
	"strings"
	"unicode"
)

// GoesAhead reports whether a control's name, such as OK or Continue, only agrees to what the page proposes.
func GoesAhead(name string) bool {
	words := vocabulary()
	label := words.read(name, true).whole
	// Yes and OK are among the words that are dropped.
	bare := strings.TrimSpace(label) == "" && strings.ContainsFunc(name, unicode.IsLetter)
	return bare || words.lists["go ahead"].matches(label)
}

// OfQuestion guesses the risk of saying yes to a question, such as "Really delete this page?".
func OfQuestion(question string) Kind {
	const longest = 300
	sentences := strings.FieldsFunc(question[:min(len(question), longest)], func(r rune) bool { return strings.ContainsRune("?？.。!！\n", r) })
	for _, sentence := range sentences {
		for _, part := range labelsIn(sentence) {
			if kind := Of(part, "button"); kind != None {
				return kind
			}
		}
	}
	return None
}

// labelsIn returns the parts of a sentence that could name a button. These are the runs of words that reach the
// sentence's end and, in scripts without spaces, the short runs of characters.
func labelsIn(sentence string) (parts []string) {
	words := strings.Fields(sentence)
	for i, word := range words {
		parts = append(parts, strings.Join(words[i:], " "))
		letters := []rune(word)
		for start, letter := range letters {
			for end := start + 2; end <= min(start+5, len(letters)) && unicode.In(letter, unicode.Han, unicode.Hangul, unicode.Katakana); end++ {
				parts = append(parts, string(letters[start:end]))
			}
		}
	}
	return parts
}
