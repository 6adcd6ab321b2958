// Package textfile turns the bytes of a text file into UTF-8, as its byte order
// mark says. Without a mark, the bytes pass unchanged. It never guesses.
package textfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads r as UTF-8, without the byte order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is NewReader for a file that is already in memory.
func Decode(data []byte) []byte {
	text, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // bad UTF-16 becomes U+FFFD, not an error
	return text
}
