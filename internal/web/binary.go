package web

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
)

// ErrNotText is wrapped by Decode's error for a PDF, a picture or another binary file.
var ErrNotText = errors.New("not text")

// SniffSize is how much of a body IsBinary needs.
const SniffSize = 512

// MediaType is the Content-Type in lower case, without its parameters. A rendered page is HTML, whatever it was sent as.
func (r *Response) MediaType() string {
	if r.Rendered {
		return "text/html"
	}
	return mediaType(r.Header.Get("Content-Type"))
}

func mediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// IsBinary reports whether both the body's first bytes and its Content-Type are other than text.
func (r *Response) IsBinary() bool {
	return !strings.HasPrefix(http.DetectContentType(r.Body), "text/") && !strings.HasPrefix(r.Header.Get("Content-Type"), "text/")
}

// binaryFormat names what the body is, or gives "" if it may be text. Neither sign is enough alone: block
// pages come under a file's Content-Type, feeds hold control characters, and "BMW" begins as a bitmap does.
func (r *Response) binaryFormat() string {
	head := r.Body[:min(len(r.Body), SniffSize)]
	if len(head) == 0 || r.Rendered || strings.IndexByte("<{[", head[0]) >= 0 {
		return ""
	}
	format, declared := http.DetectContentType(head), r.MediaType()
	switch {
	case format == "application/pdf", declared == "application/pdf" && bytes.Contains(head, []byte("%PDF-")):
		return "a PDF"
	case strings.HasPrefix(format, "text/"):
		return ""
	case format == "application/octet-stream":
		if format = declared; mayBeText(declared) {
			return ""
		}
	case mayBeText(declared) && bytes.IndexByte(head, 0) < 0:
		return ""
	}
	if strings.HasPrefix(format, "image/") {
		return "a picture (" + format + ")"
	}
	return "a binary file (" + format + ")"
}

// MayBeText reports whether the Content-Type is missing, or that of some kind of text.
func (r *Response) MayBeText() bool { return mayBeText(r.MediaType()) }

func mayBeText(mediaType string) bool {
	return mediaType == "" || strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") ||
		strings.HasSuffix(mediaType, "xml") || strings.HasSuffix(mediaType, "javascript")
}
