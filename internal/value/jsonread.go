package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"unicode/utf8"
)

// ErrNoJSON is the error for text that holds only white space, comments or an empty wrapper.
var ErrNoJSON = errors.New("there is no JSON value, only white space")

var (
	errCutOff   = errors.New("the JSON is cut off")
	errMoreText = errors.New("more text follows the JSON value")
)

// ReadJSON reads one value as sites send it: JSON, or the JavaScript that passes
// for it. jsonloose.go has what is forgiven. The result refers to data.
func ReadJSON(data []byte) (JSON, error) { return readJSON(data, false) }

// ParseLooseJSON gives the value of what ReadJSON reads.
func ParseLooseJSON(data []byte) (any, error) { return valueOf(readJSON(data, false)) }

// ParseJSON reads one value of standard JSON, and forgives nothing.
func ParseJSON(data []byte) (any, error) { return valueOf(readJSON(data, true)) }

func valueOf(j JSON, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	defer j.Close()
	return j.Value(), nil
}

// jsonReader lists a text's tokens in one pass. Its methods take the offset to
// read from, and return the offset after what they read. A fault sets err and
// returns the end of the text, where every loop stops.
type jsonReader struct {
	jsonText
	strict bool
	err    error
}

func readJSON(data []byte, strict bool) (JSON, error) {
	if uint64(len(data)) > math.MaxUint32 {
		return JSON{}, errors.New("the JSON is larger than 4 GB")
	}
	r := &jsonReader{jsonText: jsonText{data: data}, strict: strict}
	// Nearly every token but the first follows a comma, a colon or a brace.
	separators := bytes.Count(data, []byte(",")) + bytes.Count(data, []byte(":")) + bytes.Count(data, []byte("{"))
	r.tokens = newTokens(min(separators+separators/8, len(data)/2) + 2)
	i, inCall := r.opening()
	if i == len(data) && r.err == nil {
		return JSON{}, ErrNoJSON
	}
	if i = r.closing(r.value(i, 0), inCall); i < len(data) {
		r.fail(errMoreText)
	}
	if r.err != nil {
		return JSON{}, r.err
	}
	return JSON{text: &r.jsonText}, nil
}

func (r *jsonReader) fail(err error) int {
	if r.err == nil {
		r.err = err
	}
	return len(r.data)
}

func (r *jsonReader) unexpected(i int, wanted string) int {
	if i >= len(r.data) {
		return r.fail(errCutOff)
	}
	c, _ := utf8.DecodeRune(r.data[i:])
	line := bytes.Count(r.data[:i], []byte("\n")) + 1
	column := utf8.RuneCount(r.data[bytes.LastIndexByte(r.data[:i], '\n')+1:i]) + 1
	return r.fail(fmt.Errorf("invalid character %q at line %d, column %d, where %s should be", c, line, column, wanted))
}

// at is the byte at i, or 0 at the end.
func (r *jsonReader) at(i int) byte {
	if i < len(r.data) {
		return r.data[i]
	}
	return 0
}

func (r *jsonReader) add(kind jsonKind, start, end int) {
	r.tokens = append(r.tokens, jsonToken{kind, uint32(start), uint32(end)})
}

// space skips white space and comments.
func (r *jsonReader) space(i int) int {
	if i < len(r.data) && r.data[i]-'0' < utf8.RuneSelf-'0' {
		return i
	}
	return r.spaces(i)
}

func (r *jsonReader) spaces(i int) int {
	for i < len(r.data) {
		switch c := r.data[i]; {
		case c == ' ', c == '\n', c == '\t', c == '\r':
			i++
		case c > ' ' && c < utf8.RuneSelf && c != '/', r.strict:
			return i
		default:
			size := looseSpace(r.data[i:])
			if size == 0 {
				return i
			}
			i += size
		}
	}
	return i
}

func (r *jsonReader) value(i, depth int) int {
	if depth > MaxDepth {
		return r.fail(errTooDeep)
	}
	switch c := r.at(i); {
	case c == '"':
		return r.quoted(i)
	case c == '{':
		return r.container(i, depth, jsonObject, '}')
	case c == '[':
		return r.container(i, depth, jsonList, ']')
	case c == '-', isDigit(c):
		return r.number(i)
	case r.has(i, "true"):
		r.add(jsonTrue, 0, 0)
		return i + len("true")
	case r.has(i, "false"):
		r.add(jsonFalse, 0, 0)
		return i + len("false")
	case r.has(i, "null"):
		r.add(jsonNull, 0, 0)
		return i + len("null")
	}
	return r.looseValue(i)
}

func (r *jsonReader) has(i int, word string) bool {
	return len(r.data)-i >= len(word) && string(r.data[i:i+len(word)]) == word
}

func (r *jsonReader) container(i, depth int, kind jsonKind, closer byte) int {
	own, count := len(r.tokens), 0
	r.add(kind, 0, 0)
	for i = r.space(i + 1); r.at(i) != closer; count++ {
		if kind == jsonObject {
			i = r.name(i)
		}
		if i = r.value(i, depth+1); r.at(i) != ',' {
			i = r.space(i)
		}
		switch r.at(i) {
		case ',':
			if i = r.space(i + 1); r.strict && r.at(i) == closer {
				return r.unexpected(i, "a value")
			}
		case closer:
		default:
			return r.unexpected(i, "a comma or "+string(closer))
		}
	}
	r.tokens[own] = jsonToken{kind, uint32(count), uint32(len(r.tokens))}
	return i + 1
}

// name reads a member's name and its colon.
func (r *jsonReader) name(i int) int {
	if r.at(i) == '"' {
		i = r.quoted(i)
	} else {
		i = r.looseName(i)
	}
	if i = r.space(i); r.at(i) != ':' {
		return r.unexpected(i, "a colon")
	}
	return r.space(i + 1)
}

// quoted reads a string that ends with the quote that it begins with.
func (r *jsonReader) quoted(start int) int {
	data, kind, quote := r.data, jsonString, r.data[start]
	for i := start + 1; i < len(data); i++ {
		// Eight bytes at a time, find the first quote, backslash or control character.
		const ones, highs = 0x0101010101010101, 0x8080808080808080
		for ; i+8 < len(data); i += 8 {
			w := binary.LittleEndian.Uint64(data[i:])
			if found := ((w ^ ones*uint64(quote) - ones) | (w ^ ones*'\\' - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch c := data[i]; {
		case c == quote:
			r.add(kind, start+1, i)
			return i + 1
		case c == '\\':
			if r.strict && !isStandardEscape(data[i+1:]) {
				return r.unexpected(i+1, "an escape")
			}
			kind = jsonEscaped
			i++
		case c < ' ' && r.strict:
			return r.unexpected(i, "an escape")
		}
	}
	return r.fail(errCutOff)
}

func isDigit(c byte) bool { return c-'0' < 10 }

func (r *jsonReader) digits(i int) int {
	for i < len(r.data) && isDigit(r.data[i]) {
		i++
	}
	return i
}

func (r *jsonReader) number(start int) int {
	first := start
	if r.data[start] == '-' {
		first++
	}
	i := r.digits(first)
	if i == first || r.data[first] == '0' && (i > first+1 || r.at(i)|0x20 == 'x') {
		return r.looseValue(start)
	}
	if r.at(i) == '.' {
		if !isDigit(r.at(i + 1)) {
			return r.looseValue(start)
		}
		i = r.digits(i + 1)
	}
	if r.at(i)|0x20 == 'e' || i-start > MaxDigits {
		return r.checkedNumber(start, i)
	}
	r.add(jsonNumber, start, i)
	return i
}

// checkedNumber takes a number whose exponent, if any, is at i, and which may have too many digits.
func (r *jsonReader) checkedNumber(start, i int) int {
	if r.at(i)|0x20 == 'e' {
		if i++; r.at(i) == '+' || r.at(i) == '-' {
			i++
		}
		if !isDigit(r.at(i)) {
			return r.unexpected(start, "a value")
		}
		i = r.digits(i)
	}
	if _, err := ParseDecimal(string(r.data[start:i])); err != nil {
		return r.fail(errDigits)
	}
	r.add(jsonNumber, start, i)
	return i
}
