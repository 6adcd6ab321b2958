package convert

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"crawlrun/internal/value"
)

// plain writes full-width forms as ASCII, and all white space as single spaces.
func plain(text string) string {
	if value.IsCollapsed(text) {
		return text
	}
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case r == '−':
			return '-'
		case r == '’':
			return '\''
		case r == '\u200b', r == '\u200e', r == '\u200f', r == '\ufeff':
			return -1
		}
		return r
	}, text)), " ")
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isASCIILetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// digitsAt counts the digits that text has from offset i.
func digitsAt(text string, i int) int {
	n := 0
	for i+n < len(text) && isDigit(text[i+n]) {
		n++
	}
	return n
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// isUnspaced reports whether r is of a script in which a word may follow another with no space.
func isUnspaced(r rune) bool { return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hangul) }

func isInWord(r rune) bool {
	return unicode.IsLetter(r) && !isUnspaced(r) || r >= 0x300 && unicode.IsMark(r)
}

// firstWord is a run of letters, or one character of a script without spaces.
func firstWord(text string) string {
	if r := firstRune(text); isUnspaced(r) {
		return text[:utf8.RuneLen(r)]
	}
	return text[:len(text)-len(strings.TrimLeftFunc(text, isInWord))]
}

// lastWord is firstWord for the end of a text.
func lastWord(text string) string {
	if r := lastRune(text); isUnspaced(r) {
		return text[len(text)-utf8.RuneLen(r):]
	}
	return text[len(strings.TrimRightFunc(text, isInWord)):]
}

func isNotLetter(r rune) bool { return !isInWord(r) && !isUnspaced(r) }

// nextWord passes over what is not a letter, and gives a word and the text after it.
func nextWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, isNotLetter)
	word = firstWord(text)
	return word, text[len(word):]
}

// previousWord is nextWord from the end of a text.
func previousWord(text string) (word, rest string) {
	text = strings.TrimRightFunc(text, isNotLetter)
	word = lastWord(text)
	return word, text[:len(text)-len(word)]
}

// wordList is words with a space on each side of each. As a constant it costs nothing at start-up.
type wordList string

func (l wordList) has(word string) bool {
	for at := 1; word != "" && at < len(l); at++ {
		i := strings.Index(string(l[at:]), word)
		if i < 0 {
			break
		}
		if at += i; l[at-1] == ' ' && l[at+len(word)] == ' ' {
			return true
		}
	}
	return false
}

// hasAnyCase is has for a list in lower case.
func (l wordList) hasAnyCase(word string) bool { return l.has(strings.ToLower(word)) }
