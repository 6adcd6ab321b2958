package value

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"
)

var errTooDeep = fmt.Errorf("lists and objects nest more than %d deep", MaxDepth)

// AppendJSON writes a value on one line. A map's keys are sorted, and a float
// that JSON cannot hold is null.
func AppendJSON(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case string:
		return appendJSONString(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case Decimal:
		return append(b, v.String()...)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return append(b, "null"...)
		}
		return appendFloat(b, v)
	case []any:
		b = append(b, '[')
		for i, element := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendJSON(b, element)
		}
		return append(b, ']')
	}
	if fields, ok := Fields(v); ok {
		return appendJSONObject(b, fields)
	}
	return appendJSONString(b, Text(v))
}

func appendJSONObject(b []byte, fields []Field) []byte {
	b = append(b, '{')
	for i, f := range fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendJSON(append(appendJSONString(b, f.Name), ':'), f.Value)
	}
	return append(b, '}')
}

// appendFloat uses an exponent only where JavaScript does.
func appendFloat(b []byte, f float64) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}

// plainInJSON has the ASCII characters that need no escape.
var plainInJSON = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

func appendJSONString(b []byte, s string) []byte {
	b = append(b, '"')
	done := 0
	for i, size := 0, 0; i < len(s); i += size {
		if size = 1; plainInJSON[s[i]] {
			continue
		}
		var r rune
		r, size = utf8.DecodeRuneInString(s[i:])
		// Some readers of JSON Lines also break lines at U+0085, U+2028 and U+2029.
		if r >= utf8.RuneSelf && r != '\u0085' && r != '\u2028' && r != '\u2029' && r != utf8.RuneError {
			continue
		}
		b = append(b, s[done:i]...)
		done = i + size
		switch r {
		case '"', '\\':
			b = append(b, '\\', byte(r))
		case '\n':
			b = append(b, `\n`...)
		case '\r':
			b = append(b, `\r`...)
		case '\t':
			b = append(b, `\t`...)
		case utf8.RuneError:
			b = utf8.AppendRune(b, r)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(append(b, s[done:]...), '"')
}
