package convert

import "strings"

// cursor is the text that is still to be read. A method that finds what it
// looks for, after an optional space, moves past it. Otherwise it stays.
type cursor struct{ rest string }

func (c cursor) ahead() string { return strings.TrimPrefix(c.rest, " ") }

// mark takes one of the characters in marks, and gives 0 if none is there.
func (c *cursor) mark(marks string) rune {
	text := c.ahead()
	r := firstRune(text)
	if text == "" || !strings.ContainsRune(marks, r) {
		return 0
	}
	c.rest = text[len(string(r)):]
	return r
}

// number takes a whole run of digits, if it has from least to most of them.
func (c *cursor) number(least, most int) (n int, ok bool) {
	text := c.ahead()
	size := digitsAt(text, 0)
	if size < least || size > most {
		return 0, false
	}
	c.rest = text[size:]
	return atoi(text[:size]), true
}

// word takes one of the words, in any case.
func (c *cursor) word(words wordList) bool {
	text := c.ahead()
	word := firstWord(text)
	if !words.hasAnyCase(word) {
		return false
	}
	c.rest = text[len(word):]
	return true
}

// phrase takes the first of the phrases that is there, in any case, and is not the start of a longer word.
func (c *cursor) phrase(phrases ...string) bool {
	text := c.ahead()
	for _, p := range phrases {
		if len(text) >= len(p) && strings.EqualFold(text[:len(p)], p) && (!isInWord(lastRune(p)) || !isInWord(firstRune(text[len(p):]))) {
			c.rest = text[len(p):]
			return true
		}
	}
	return false
}

// name takes a word that lookup gives a number other than 0.
func (c *cursor) name(lookup func(string) int) int {
	text := c.ahead()
	word := firstWord(text)
	if word == "" {
		return 0
	}
	n := lookup(word)
	if n != 0 {
		c.rest = text[len(word):]
	}
	return n
}

// ordinal takes the ending of a day such as 3rd or 1er.
func (c *cursor) ordinal() {
	if !c.word(" st nd rd th er re º ª ste го ") && c.mark("°") == 0 {
		c.phrase("-го", ".º", ":e", ":a")
	}
}

// half takes AM or PM in its usual spellings, and gives "am", "pm" or "".
func (c *cursor) half() string {
	switch {
	case c.phrase("am", "a.m.", "a.m", "a. m.", "a. m", "上午", "早上", "凌晨", "午前", "오전", "π.μ.", "pagi", "in the morning", "de la mañana", "da manhã", "утра"):
		return "am"
	case c.phrase("pm", "p.m.", "p.m", "p. m.", "p. m", "下午", "晚上", "午後", "오후", "μ.μ.", "ptg", "petang", "in the afternoon", "in the evening",
		"de la tarde", "de la noche", "da tarde", "da noite", "du soir", "abends", "вечера"):
		return "pm"
	}
	return ""
}
