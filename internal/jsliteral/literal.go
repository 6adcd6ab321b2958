package jsliteral

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"crawlrun/internal/value"
)

// literalEnd is the index after the literal that begins at token i, or 0 if none does.
func (s *script) literalEnd(i int) int {
	switch kind := s.kind(i); {
	case kind == js.OpenBraceToken, kind == js.OpenBracketToken:
		return int(s.tokens[i].after)
	case js.IsNumeric(kind), kind == js.TrueToken, kind == js.FalseToken, kind == js.NullToken:
		return i + 1
	case (kind == js.SubToken || kind == js.AddToken) && js.IsNumeric(s.kind(i+1)), s.are(i, "!", "0"), s.are(i, "!", "1"):
		return i + 2
	case s.parsesJSON(i):
		if _, end := s.argument(i + 4); end > 0 && s.kind(end) == js.CloseParenToken {
			return end + 1
		}
	}
	return s.stringEnd(i)
}

func (s *script) parsesJSON(i int) bool {
	return s.are(i, "JSON", ".", "parse", "(") || s.are(i+1, ".", "parseJSON", "(")
}

// stringEnd is literalEnd for strings, which may be joined by +.
func (s *script) stringEnd(i int) (end int) {
	for ; s.kind(i) == js.StringToken || s.kind(i) == js.TemplateToken; i += 2 {
		if end = i + 1; s.kind(end) != js.AddToken {
			break
		}
	}
	return end
}

// argument gives the function, if any, that decodes the string given to JSON.parse, and the index after both.
func (s *script) argument(i int) (decoder string, end int) {
	if !s.are(i, "decodeURIComponent", "(") && !s.are(i, "atob", "(") {
		return "", s.stringEnd(i)
	}
	if end = s.stringEnd(i + 2); end == 0 || s.kind(end) != js.CloseParenToken {
		return "", 0
	}
	return s.text(i), end + 1
}

// writer turns a literal into text that value.ReadJSON reads. That knows JavaScript's quotes and escapes.
type writer struct {
	*script
	out []byte
	err error
}

func (w *writer) literal(i, depth int) {
	switch kind := w.kind(i); {
	case depth > value.MaxDepth:
		w.err = fmt.Errorf("lists and objects nest more than %d deep", value.MaxDepth)
	case kind == js.OpenBraceToken, kind == js.OpenBracketToken:
		w.container(i, depth)
	case kind == js.StringToken && w.kind(i+1) != js.AddToken:
		w.out = append(w.out, w.text(i)...)
	case kind == js.StringToken, kind == js.TemplateToken:
		w.out = value.AppendJSON(w.out, w.joined(i))
	case kind == js.SubToken:
		w.out = append(w.out, '-')
		w.number(w.text(i + 1))
	case kind == js.AddToken:
		w.number(w.text(i + 1))
	case js.IsNumeric(kind):
		w.number(w.text(i))
	case kind == js.NotToken:
		w.out = strconv.AppendBool(w.out, w.text(i+1) == "0")
	case w.parsesJSON(i):
		w.parsed(i + 4)
	default:
		w.out = append(w.out, w.text(i)...)
	}
}

func (w *writer) number(text string) {
	text = strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), "n")
	if len(text) > 1 && text[0] == '0' {
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			text = strconv.FormatUint(n, 10)
		}
	}
	w.out = append(w.out, text...)
}

// joined is the value of the strings that begin at token i.
func (w *writer) joined(i int) string {
	var b strings.Builder
	for end := w.stringEnd(i); i < end; i += 2 {
		quoted := w.text(i)
		if w.kind(i) == js.TemplateToken {
			quoted = `"` + templateQuotes.Replace(quoted[1:max(1, len(quoted)-1)]) + `"`
		}
		v, err := value.ParseLooseJSON([]byte(quoted))
		if err != nil {
			w.err = err
		}
		b.WriteString(value.Text(v))
	}
	return b.String()
}

var templateQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`, "\\`", "`", `\$`, `$`)

// parsed writes the JSON that is given to JSON.parse at token i.
func (w *writer) parsed(i int) {
	decoder, _ := w.argument(i)
	if decoder != "" {
		i += 2
	}
	text := w.joined(i)
	var err error
	switch decoder {
	case "decodeURIComponent":
		text, err = url.PathUnescape(text)
	case "atob":
		var data []byte
		data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		text = string(data)
	}
	if err == nil {
		_, err = value.ReadJSON([]byte(text))
	}
	if err != nil {
		w.err = fmt.Errorf("in what is given to JSON.parse, %w", err)
	}
	w.out = append(append(w.out, text...), '\n')
}

func (w *writer) container(open, depth int) {
	isObject, closer := w.kind(open) == js.OpenBraceToken, int(w.tokens[open].after)-1
	w.out = append(w.out, w.text(open)...)
	for i := open + 1; i < closer && w.err == nil; {
		end := i
		for end < closer && w.kind(end) != js.CommaToken {
			end = max(end+1, int(w.tokens[end].after))
		}
		if !isObject {
			w.element(i, end, depth)
		} else if w.key(i) {
			w.element(i+2, end, depth)
		}
		i = end + 1
	}
	w.out = append(w.out, w.text(closer)...)
}

// key writes a member's name, if it has one. A method, a spread and a computed name have none.
func (w *writer) key(i int) bool {
	switch kind := w.kind(i); {
	case w.kind(i+1) != js.ColonToken:
		return false
	case kind == js.StringToken:
		w.out = append(w.out, w.text(i)...)
	case js.IsIdentifierName(kind), js.IsNumeric(kind):
		w.out = append(append(append(w.out, '"'), w.text(i)...), '"')
	default:
		return false
	}
	w.out = append(w.out, ':')
	return true
}

func (w *writer) element(i, end, depth int) {
	if w.literalEnd(i) == end {
		w.literal(i, depth+1)
	} else {
		w.out = append(w.out, "null"...)
	}
	w.out = append(w.out, ',')
}
