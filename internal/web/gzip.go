package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// GzipMagic is how a .gz file begins.
const GzipMagic = "\x1f\x8b"

// ErrUnpacksTooFar is wrapped by the error for a .gz body that is past its limit when unpacked.
var ErrUnpacksTooFar = errors.New("unpacked, it is larger")

// Unpacked gives the response for the file inside a .gz body, of at most limit bytes. Any other response is returned as it is.
func (r *Response) Unpacked(limit int64) (*Response, error) {
	if !bytes.HasPrefix(r.Body, []byte(GzipMagic)) {
		return r, nil
	}
	plain := *r
	plain.Body = nil
	z, err := gzip.NewReader(bytes.NewReader(r.Body))
	if err == nil {
		plain.Body, err = io.ReadAll(io.LimitReader(z, limit+1))
	}
	if format := http.DetectContentType(plain.Body); len(plain.Body) > 0 && !strings.HasPrefix(format, "text/") && format != "application/zip" && strings.IndexByte("<{[", plain.Body[0]) < 0 {
		// A tar file or the like, whatever its size, is still no page.
		return r, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the gzip cannot be unpacked: %w", err)
	}
	if int64(len(plain.Body)) > limit {
		return nil, fmt.Errorf("%w than %g MB", ErrUnpacksTooFar, float64(limit)/(1<<20))
	}
	if !mayBeText(r.MediaType()) {
		// The Content-Type is that of the archive.
		plain.Header = nil
	}
	return &plain, nil
}
