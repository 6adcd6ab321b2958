package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
)

func TestUnpacked(t *testing.T) {
	packed := func(text string) *Response {
		var b bytes.Buffer
		z := gzip.NewWriter(&b)
		_, _ = z.Write([]byte(text))
		_ = z.Close()
		return &Response{Body: b.Bytes()}
	}
	if plain, err := packed("a,b").Unpacked(3); err != nil || string(plain.Body) != "a,b" {
		t.Errorf("got %v, %v", plain, err)
	}
	if _, err := packed(strings.Repeat("a", 1<<20)).Unpacked(1000); !errors.Is(err, ErrUnpacksTooFar) {
		t.Errorf("a body past the limit gives %v", err)
	}
	archive := packed("name" + strings.Repeat("\x00", 2000))
	if plain, err := archive.Unpacked(1000); plain != archive || err != nil {
		t.Errorf("a binary file was unpacked: %v", err)
	}
	cut := packed("a,b")
	cut.Body = cut.Body[:len(cut.Body)-4]
	if _, err := cut.Unpacked(1000); err == nil {
		t.Error("a body that is cut off was read")
	}
}
