package fetch

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"crawlrun/internal/web"
)

const (
	maxLayers = 4
	// maxZstdWindow is the limit that RFC 9659 sets for HTTP.
	maxZstdWindow = 8 << 20
)

var openers = map[string]func(*layer) error{
	"gzip": (*layer).openGzip, "x-gzip": (*layer).openGzip, "deflate": (*layer).openDeflate, "br": (*layer).openBrotli, "zstd": (*layer).openZstd,
}

var layers = sync.Pool{New: func() any { return &layer{in: bufio.NewReader(nil)} }}

// layer decodes one Content-Encoding. Layers are pooled, and keep their decoders for reuse.
type layer struct {
	in     *bufio.Reader
	out    io.Reader
	gzip   gzip.Reader
	flate  io.ReadCloser
	brotli *brotli.Reader
	zstd   *zstd.Decoder
}

// decodedBody reads a body through its layers.
type decodedBody struct {
	io.Reader
	layers []*layer
}

// decompress ignores unknown codings, as browsers do: servers send "none" and "utf-8" there.
func decompress(raw *http.Response) (*decodedBody, error) {
	body := &decodedBody{Reader: raw.Body}
	codings := raw.Header["Content-Encoding"]
	if len(codings) == 0 {
		return body, nil
	}
	for _, coding := range slices.Backward(strings.Split(strings.ToLower(strings.Join(codings, ",")), ",")) {
		open := openers[strings.TrimSpace(coding)]
		if open == nil {
			continue
		}
		if len(body.layers) == maxLayers {
			return nil, errors.New("it is compressed too many times over")
		}
		l := layers.Get().(*layer)
		l.in.Reset(body.Reader)
		_, err := l.in.Peek(1)
		if errors.Is(err, io.EOF) {
			break // HEAD and 204 name a coding and send nothing
		}
		if err == nil {
			err = open(l)
		}
		if err != nil {
			return nil, err
		}
		body.Reader, body.layers = l, append(body.layers, l)
	}
	return body, nil
}

func (b *decodedBody) close() {
	for _, l := range b.layers {
		l.in.Reset(nil)
		layers.Put(l)
	}
}

// Read drains the input after the compressed stream ends, which detects a truncated body and frees the
// connection. A gzip stream may be followed by another. Other trailing bytes are ignored.
func (l *layer) Read(p []byte) (int, error) {
	n, err := l.out.Read(p)
	if err != io.EOF {
		return n, err
	}
	if next, _ := l.in.Peek(len(web.GzipMagic)); l.out == &l.gzip && string(next) == web.GzipMagic {
		return n, l.openGzip()
	}
	if _, err = l.in.Discard(maxDrain); err == nil {
		err = io.EOF
	}
	return n, err
}

func (l *layer) openGzip() error {
	l.out = &l.gzip
	err := l.gzip.Reset(l.in)
	l.gzip.Multistream(false)
	return err
}

// openDeflate reads both zlib, which the standard means by "deflate", and the raw form that some servers send.
func (l *layer) openDeflate() (err error) {
	if h, _ := l.in.Peek(2); len(h) == 2 && h[0]&0x8F == 8 && (int(h[0])<<8|int(h[1]))%31 == 0 {
		l.out, err = zlib.NewReader(l.in)
		return err
	}
	if l.flate == nil {
		l.flate = flate.NewReader(nil)
	}
	l.out = l.flate
	return l.flate.(flate.Resetter).Reset(l.in, nil)
}

func (l *layer) openBrotli() error {
	if l.brotli == nil {
		l.brotli = brotli.NewReader(nil)
	}
	l.out = l.brotli
	return l.brotli.Reset(l.in)
}

func (l *layer) openZstd() (err error) {
	if l.zstd == nil {
		if l.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
			return err
		}
	}
	l.out = l.zstd
	return l.zstd.Reset(l.in)
}
