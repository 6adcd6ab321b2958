package fetch

import (
	"errors"
	"io"
	"math/bits"
	"net/http"
	"sync"

	"crawlrun/internal/memory"
	"crawlrun/internal/web"
)

const (
	reasonTooLarge = "max_body"

	minBuffer = 4 << 10
	// maxBuffer is the largest buffer that is pooled.
	maxBuffer = 4 << 20
	// maxAnnounced is the largest that is allocated on the word of a Content-Length.
	maxAnnounced = 64 << 20
	maxEstimate  = 128 << 10
)

// buffers has four size classes for each power of two, so at most a fifth of a buffer is wasted.
var buffers [4 * 24]sync.Pool

func sizeClass(n int) (class, size int) {
	n = max(n, minBuffer) - 1
	shift := bits.Len(uint(n)) - 3
	steps := n>>shift + 1
	return 4*shift + steps, steps << shift
}

func getBuffer(n int) []byte {
	if n > maxBuffer {
		return make([]byte, 0, n)
	}
	class, size := sizeClass(n)
	if b, ok := buffers[class].Get().(*[]byte); ok {
		return (*b)[:0]
	}
	return make([]byte, 0, size)
}

func putBuffer(b []byte) {
	if class, size := sizeClass(cap(b)); size == cap(b) && size <= maxBuffer {
		buffers[class].Put(&b)
	}
}

var errOverLimit = errors.New("the body is over its limit")

// readUpTo reads to the end, or until it holds more than limit bytes. With errNoRoom, it gives what it has read.
func readUpTo(share *memory.Share, r io.Reader, expect, limit int64) ([]byte, error) {
	var b []byte
	for int64(len(b)) <= limit {
		if len(b) == cap(b) {
			size := min(max(expect, 2*int64(len(b))), limit)
			if !share.Grow(size) {
				return b, errNoRoom
			}
			grown := append(getBuffer(int(size)+1), b...)
			putBuffer(b)
			b = grown
		}
		n, err := r.Read(b[len(b):cap(b)])
		if b = b[:len(b)+n]; err == io.EOF {
			break
		} else if err != nil {
			putBuffer(b)
			return nil, err
		}
	}
	return b, nil
}

// receive decompresses the body of raw into resp or its spool file, and closes it.
func (c *Client) receive(req *web.Request, resp *web.Response, raw *http.Response) error {
	defer raw.Body.Close()
	host := web.Host(resp.URL)
	body, err := decompress(raw)
	if err != nil {
		return badBody(host, err)
	}
	defer body.close()
	expect := raw.ContentLength
	if raw.Request.Method == http.MethodHead {
		expect = 0
	} else if expect < 0 || len(body.layers) > 0 {
		expect = min(c.lastSize.Load(), maxEstimate, c.maxBody)
	}
	if err := c.readBody(req, resp, body, expect); err != nil {
		failure := badBody(host, err)
		failure.NotText = failure.Reason == reasonTooLarge && !resp.MayBeText()
		return failure
	}
	return nil
}

// readBody reads r into resp or its spool file, and refuses more than http.max_body, or a sitemap's own limit.
func (c *Client) readBody(req *web.Request, resp *web.Response, r io.Reader, expect int64) error {
	limit, refuse := c.maxBody, tooLarge
	if req.IsSitemap && limit < web.MaxSitemapSize {
		limit, refuse = web.MaxSitemapSize, sitemapTooLarge
	}
	if expect > limit {
		return refuse(web.Host(resp.URL), limit)
	}
	if req.SpoolDir != "" && web.IsSuccess(resp.Status) {
		return c.spool(req.SpoolDir, resp, r)
	}
	body, err := readWithin(req.Memory, r, expect, limit)
	if int64(len(body)) > limit || errors.Is(err, errOverLimit) {
		putBuffer(body)
		return refuse(web.Host(resp.URL), limit)
	}
	c.lastSize.Store(int64(len(body)))
	resp.Body = body
	return err
}
