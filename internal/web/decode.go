package web

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const utf8Name = "utf-8"

// Text is a response's body as text.
type Text struct {
	// UTF8 shares the body's memory if that needed no change.
	UTF8 []byte
	// Encoding is the standard name of the encoding that was read.
	Encoding string
	// BadBytes counts the U+FFFD that decoding put in place of bad bytes.
	BadBytes int
}

var errUndeclared = errors.New("the page declares no known encoding and is not UTF-8; name it with `encoding`, such as `encoding: gbk` or `encoding: windows-1252`")

var byteOrderMarks = []struct {
	mark []byte
	name string
}{{[]byte("\xEF\xBB\xBF"), utf8Name}, {[]byte("\xFF\xFE"), "utf-16le"}, {[]byte("\xFE\xFF"), "utf-16be"}}

// CheckEncoding says whether a label names an encoding that can be read.
func CheckEncoding(label string) error {
	if enc, name := charset.Lookup(label); enc == nil || name == "replacement" {
		return fmt.Errorf("%q is not an encoding that browsers read; use one such as utf-8, gbk, big5, shift_jis, euc-kr or windows-1252", label)
	}
	return nil
}

// Decode reads a body in the override's encoding, else the one that it
// declares, else UTF-8. It never guesses. For a PDF, a picture or the like, the
// error wraps ErrNotText.
func Decode(resp *Response, override string) (Text, error) {
	if format := resp.binaryFormat(); format != "" {
		return Text{}, fmt.Errorf("the response is %s, %w", format, ErrNotText)
	}
	label := override
	if resp.Rendered {
		label = utf8Name
	} else if label == "" {
		label = declaredEncoding(resp.Header.Get("Content-Type"), resp.Body)
	}
	if label == "" {
		if !utf8.Valid(resp.Body) {
			return Text{}, errUndeclared
		}
		return Text{UTF8: resp.Body, Encoding: utf8Name}, nil
	}
	if err := CheckEncoding(label); err != nil {
		return Text{}, fmt.Errorf("cannot read the page's encoding: %w", err)
	}
	enc, name := charset.Lookup(label)
	if name == "gbk" {
		// The Encoding Standard gives the two one decoder, which the library does not.
		enc, _ = charset.Lookup("gb18030")
	}
	text, bad := resp.Body, 0
	if name != utf8Name || !utf8.Valid(text) {
		var err error
		if text, err = enc.NewDecoder().Bytes(text); err != nil {
			return Text{}, fmt.Errorf("cannot read the page as %s: %w", name, err)
		}
		replacement := []byte(string(utf8.RuneError))
		bad = bytes.Count(text, replacement)
		if name == utf8Name {
			bad -= bytes.Count(resp.Body, replacement)
		}
	}
	return Text{UTF8: bytes.TrimPrefix(text, byteOrderMarks[0].mark), Encoding: name, BadBytes: bad}, nil
}
