package sqldb

import (
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// questionMark stands for a ? that is no placeholder. No statement can hold a NUL of its own.
const questionMark = "\x00"

// numeral is an argument that is written as a number, with all its digits.
type numeral string

var (
	errPlaceholders = errors.New("a value cannot be bound inside SQL quotes, dollar quotes or a comment; move its placeholder out of them")
	dollarQuote     = regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
	// continuation joins two quoted texts into one, if a line ends between them.
	continuation = regexp.MustCompile(`^([ \t\f\v]|--[^\r\n]*)*[\r\n]([\s\v]|--[^\r\n]*[\r\n])*'`)
)

// fillPlaceholders writes each argument as a constant in place of a ? that
// stands outside quotes and comments, as PostgreSQL reads those.
func fillPlaceholders(query string, args []driver.NamedValue) (string, error) {
	if len(args) == 0 {
		return strings.ReplaceAll(query, questionMark, "?"), nil
	}
	out := make([]byte, 0, len(query)+16*len(args))
	for query != "" {
		token := query[:tokenLength(query)]
		if query = query[len(token):]; token != "?" {
			out = append(out, strings.ReplaceAll(token, questionMark, "?")...)
			continue
		}
		if len(args) == 0 {
			return "", errors.New("the statement has more placeholders than values")
		}
		// The spaces keep it from joining its neighbours.
		var err error
		if out, err = appendConstant(append(out, ' '), args[0].Value); err != nil {
			return "", err
		}
		out, args = append(out, ' '), args[1:]
	}
	if len(args) > 0 {
		return "", errPlaceholders
	}
	return string(out), nil
}

// tokenLength measures the quoted text, comment, word or single byte that s begins with.
func tokenLength(s string) int {
	through := func(start int, end string) int {
		if i := strings.Index(s[start:], end); i >= 0 {
			return start + i + len(end)
		}
		return len(s)
	}
	switch c := s[0]; {
	case c == '\'' || c == '"':
		return through(1, s[:1])
	case c == '$':
		if tag := dollarQuote.FindString(s); tag != "" {
			return through(len(tag), tag)
		}
	case strings.HasPrefix(s, "--"):
		return min(through(2, "\n"), through(2, "\r"))
	case strings.HasPrefix(s, "/*"):
		return commentLength(s)
	case (c == 'E' || c == 'e') && strings.HasPrefix(s[1:], "'"):
		return escapedTextLength(s)
	case isLetter(c):
		n := 1
		for n < len(s) && (isLetter(s[n]) || s[n] == '$' || '0' <= s[n] && s[n] <= '9') {
			n++
		}
		return n
	}
	return 1
}

func isLetter(c byte) bool { return c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' }

// commentLength allows for comments inside the comment.
func commentLength(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// escapedTextLength measures E'…', in which a backslash escapes.
func escapedTextLength(s string) int {
	for i := 2; i < len(s); i++ {
		if s[i] == '\\' || strings.HasPrefix(s[i:], "''") {
			i++
		} else if s[i] == '\'' {
			gap := len(continuation.FindString(s[i+1:]))
			if gap == 0 {
				return i + 1
			}
			i += gap
		}
	}
	return len(s)
}

// appendConstant gives numbers, booleans and bytes their types. Text has none, so it takes that of its place.
func appendConstant(out []byte, arg any) ([]byte, error) {
	switch v := arg.(type) {
	case nil:
		return append(out, "NULL"...), nil
	case string:
		if strings.Contains(v, "\x00") {
			return nil, &Refusal{reasonValue, fmt.Sprintf("%.60q has a NUL character, which PostgreSQL cannot store", v)}
		}
		// The brackets keep it from continuing a quoted text on the line before.
		return append(appendText(append(out, '('), v), ')'), nil
	case bool:
		return strconv.AppendBool(out, v), nil
	case int, int64, uint64, numeral:
		return appendNumber(out, fmt.Sprint(v)), nil
	case float64:
		digits := strconv.FormatFloat(v, 'g', -1, 64)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return append(appendText(out, digits), "::float8"...), nil
		}
		return appendNumber(out, digits), nil
	case []byte:
		if v == nil {
			return appendConstant(out, nil)
		}
		return append(hex.AppendEncode(append(out, `'\x`...), v), "'::bytea"...), nil
	}
	return nil, fmt.Errorf("a %T cannot be bound", arg)
}

// columnArrays gives the text of an array for each column of rows.
func columnArrays(rows [][]any) []any {
	arrays := make([]any, len(rows[0]))
	var text []byte
	for i := range arrays {
		text = append(text[:0], '{')
		for _, row := range rows {
			text = append(appendElement(text, row[i]), ',')
		}
		text[len(text)-1] = '}'
		arrays[i] = string(text)
	}
	return arrays
}

// appendElement writes nil, text or a number as an element of an array.
func appendElement(out []byte, arg any) []byte {
	switch v := arg.(type) {
	case nil:
		return append(out, "NULL"...)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case string:
		out = append(out, '"')
		for i := range len(v) {
			if v[i] == '"' || v[i] == '\\' {
				out = append(out, '\\')
			}
			out = append(out, v[i])
		}
		return append(out, '"')
	}
	return fmt.Append(out, arg)
}

// appendNumber keeps a minus sign with its number, which a cast would bind more tightly.
func appendNumber(out []byte, digits string) []byte {
	if strings.HasPrefix(digits, "-") {
		digits = "(" + digits + ")"
	}
	return append(out, digits...)
}

// appendText needs standard_conforming_strings, under which a backslash is plain.
func appendText(out []byte, text string) []byte {
	return append(append(append(out, '\''), strings.ReplaceAll(text, "'", "''")...), '\'')
}
