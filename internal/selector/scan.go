package selector

import (
	"fmt"
	"iter"
	"strings"
)

// outside yields the offset of each byte of source that is not in quotes or
// brackets. The outermost brackets themselves are yielded. Backslashes escape
// in CSS, but not in XPath.
func outside(source string, escapes bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		depth, quote := 0, byte(0)
		for i := 0; i < len(source); i++ {
			c, before := source[i], depth
			switch {
			case escapes && c == '\\':
				i += escapeLength(source[i+1:])
				continue
			case quote != 0:
				if c == quote {
					quote = 0
				}
				continue
			case c == '"', c == '\'':
				quote = c
			case c == '(', c == '[':
				depth++
			case c == ')', c == ']':
				depth--
			}
			if (before == 0 || depth == 0) && !yield(i) {
				return
			}
		}
	}
}

// escapeLength measures what follows a backslash in CSS: one character, or
// up to six hex digits and a space.
func escapeLength(rest string) int {
	digits := min(6, len(rest)-len(strings.TrimLeft(rest, "0123456789abcdefABCDEF")))
	if digits == 0 || strings.HasPrefix(rest[digits:], " ") {
		return digits + 1
	}
	return digits
}

// splitOutside cuts source at each separator that is not in quotes or brackets.
func splitOutside(source string, separator byte, escapes bool) []string {
	var parts []string
	start := 0
	for i := range outside(source, escapes) {
		if source[i] == separator {
			parts = append(parts, strings.TrimSpace(source[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(source[start:]))
}

// cutBracket splits text that starts with a bracket into its content and what follows.
func cutBracket(text string, escapes bool) (content, rest string, ok bool) {
	for i := range outside(text, escapes) {
		if i > 0 {
			return text[1:i], text[i+1:], true
		}
	}
	return "", "", false
}

// Limits on the source of a CSS, XPath or JSONPath selector.
const (
	maxLength  = 4096
	maxNesting = 32
)

// checkBrackets finds the first quote or bracket that has no partner.
func checkBrackets(source string, escapes bool) *Error {
	if len(source) > maxLength {
		return &Error{Message: fmt.Sprintf("it is longer than %d bytes; split it into a chain or several fields", maxLength)}
	}
	var open []int
	for i := 0; i < len(source); i++ {
		c, last := source[i], byte(0)
		if len(open) > 0 {
			last = source[open[len(open)-1]]
		}
		quoted := last == '"' || last == '\''
		switch {
		case escapes && c == '\\':
			i++
		case quoted && c == last, c == ')' && last == '(', c == ']' && last == '[':
			open = open[:len(open)-1]
		case quoted:
		case c == ')', c == ']':
			return &Error{i, "this " + string(c) + " closes nothing; remove it, or add the bracket that it closes"}
		case strings.IndexByte(`(["'`, c) >= 0:
			if open = append(open, i); len(open) > maxNesting {
				return &Error{i, fmt.Sprintf("brackets are nested more than %d deep; simplify it", maxNesting)}
			}
		}
	}
	if len(open) > 0 {
		i := open[len(open)-1]
		closer := strings.NewReplacer("(", ")", "[", "]").Replace(source[i : i+1])
		return &Error{i, "this " + source[i:i+1] + " is never closed; add " + closer}
	}
	return nil
}
