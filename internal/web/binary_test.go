package web

import (
	"errors"
	"strings"
	"testing"
)

func TestBinaryFilesAreNamed(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/pdf", "%PDF-1.4\n%\xe2\xe3", "a PDF"},
		{"text/html; charset=utf-8", "%PDF-1.7\nall ASCII", "a PDF"},
		{"application/pdf", "\r\n%PDF-1.4\n\xe2", "a PDF"},
		{"", png, "a picture (image/png)"},
		{"text/html", png, "a picture"},
		{"image/avif", "\x00\x00\x00\x1cftypavif", "a picture (image/avif)"},
		{"application/zip", "PK\x03\x04\x14\x00", "a binary file (application/zip)"},
		{"application/pdf", "Please sign in", ""},
		{"text/plain", "BMW 320", ""},
		{"application/json", " {\"a\": \"\x01\"}", ""},
		{"application/rss+xml", "Notice\x02 <rss/>", ""},
		{"text/plain; charset=utf-16le", "a\x00b\x00", ""},
	} {
		_, err := Decode(response(c.contentType, c.body), "")
		if c.want == "" && err != nil || c.want != "" && (!errors.Is(err, ErrNotText) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q as %q gave %v; want %q", c.body, c.contentType, err, c.want)
		}
	}
}

func TestLabelsAreReadAsMeant(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=gb2312", "\x81\x39\xEE\x39\x80", "㐀€"},
		{"application/json; charset=ISO-8859-1", `"é"`, `"é"`},
		{"application/ld+json;charset=latin1", `"é"`, `"é"`},
		{"application/json; charset=windows-1252", "\"\xe9\"", `"é"`},
		{"text/xml", "Notice: x <?xml version='1.0' encoding='koi8-r'?><r>\xc4", "Notice: x <?xml version='1.0' encoding='koi8-r'?><r>д"},
		{"text/html; charset=iso-8859-1", "\xe9", "é"},
	} {
		if got, err := Decode(response(c.contentType, c.body), ""); err != nil || string(got.UTF8) != c.want {
			t.Errorf("%s gave %q, %v", c.contentType, got.UTF8, err)
		}
	}
}
