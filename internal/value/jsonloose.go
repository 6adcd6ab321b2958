package value

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// This file has what ReadJSON takes beyond the standard. The reader comes here
// only where standard JSON would be in error, so valid text does not pay for it.

var (
	// opener is the start of a CDATA section or HTML comment, or a guard that keeps an answer from running as a script.
	opener    = regexp.MustCompile(`^(?:(?://[ \t]*)?(?:<!\[CDATA\[|<!--)|\)\]\}'?,?|while ?\((?:1|true)\);|for ?\(;;\);|throw [^;\n]{1,80};(?: *< don't be evil' >)?|\{\} ?&&)`)
	jsonpCall = regexp.MustCompile(`^(?:[\w$. ='"]+&&\s*)?(?:[\w$.]+\s*)?\(`)
	closer    = regexp.MustCompile(`^(?:;|\]\]>|-->)`)
)

// opening skips what comes before the value, and reports whether that opens a JSONP call.
func (r *jsonReader) opening() (i int, inCall bool) {
	if r.strict {
		return r.space(0), false
	}
	for i < len(r.data) {
		rest := r.data[i:]
		if c := rest[0]; c == '[' || c == '"' || c == '{' && r.at(i+1) != '}' {
			break
		}
		size := looseSpace(rest)
		if size > 0 && rest[0] != '/' {
			i += size
			continue
		}
		// The bound keeps a long run of comments from being searched once for each.
		head := rest[:min(len(rest), 256)]
		if mark := opener.Find(head); mark != nil {
			size = len(mark)
		} else if size == 0 && !inCall {
			size = len(jsonpCall.Find(head))
			inCall = size > 0
		}
		if size == 0 {
			if !inCall && r.closing(i, false) == len(r.data) {
				return len(r.data), false
			}
			break
		}
		i += size
	}
	return i, inCall
}

// closing skips what may follow the value.
func (r *jsonReader) closing(i int, inCall bool) int {
	if i = r.space(i); inCall {
		if r.at(i) != ')' {
			return r.unexpected(i, "the ) of the call")
		}
		i = r.space(i + 1)
	}
	for !r.strict && i < len(r.data) {
		mark := closer.Find(r.data[i:min(i+3, len(r.data))])
		if mark == nil {
			break
		}
		i = r.space(i + len(mark))
	}
	return i
}

// looseSpace measures the comment, or the space or control character, that text begins with.
func looseSpace(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	}
	if comment, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if end := bytes.Index(comment, []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
		return 0
	}
	if c, size := utf8.DecodeRune(text); c < ' ' || unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b' {
		return size
	}
	return 0
}

// looseWords are JavaScript's other constants. Those that JSON has no value for are null.
var looseWords = []struct {
	word string
	kind jsonKind
}{
	{"NaN", jsonNull}, {"Infinity", jsonNull}, {"-Infinity", jsonNull}, {"+Infinity", jsonNull},
	{"undefined", jsonNull}, {"void 0", jsonNull}, {"!0", jsonTrue}, {"!1", jsonFalse},
}

// looseValue reads a string in single quotes, a constant, or a number such as .5, +1 or 0x1F.
// It refuses 010, which is eight to JavaScript and ten to a reader.
func (r *jsonReader) looseValue(start int) int {
	if r.strict {
		return r.unexpected(start, "a value")
	}
	if r.at(start) == '\'' {
		return r.quoted(start)
	}
	for _, w := range looseWords {
		if r.has(start, w.word) {
			r.add(w.kind, 0, 0)
			return start + len(w.word)
		}
	}
	i := start
	if r.at(i) == '-' || r.at(i) == '+' {
		i++
	}
	if r.at(i) == '0' && r.at(i+1)|0x20 == 'x' {
		end := r.word(i)
		if _, err := strconv.ParseInt(string(r.data[start:end]), 0, 0); err == nil {
			r.add(jsonHex, start, end)
			return end
		}
	}
	if r.at(i) == '0' && isDigit(r.at(i+1)) {
		return r.unexpected(i+1, "the end of a number that begins with 0")
	}
	if !isDigit(r.at(i)) && (r.at(i) != '.' || !isDigit(r.at(i+1))) {
		return r.unexpected(start, "a value")
	}
	if i = r.digits(i); r.at(i) == '.' {
		i = r.digits(i + 1)
	}
	return r.checkedNumber(start, i)
}

// looseName reads a member's name in single quotes, or in none.
func (r *jsonReader) looseName(start int) int {
	if r.at(start) == '\'' && !r.strict {
		return r.quoted(start)
	}
	end := r.word(start)
	if end == start || r.strict {
		return r.unexpected(start, "a name in quotes")
	}
	r.add(jsonString, start, end)
	return end
}

func (r *jsonReader) word(i int) int {
	for i < len(r.data) {
		c, size := utf8.DecodeRune(r.data[i:])
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) && c != '_' && c != '$' && c != '@' && c != '-' {
			break
		}
		i += size
	}
	return i
}
