package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func compress(text string, codings ...string) string {
	for _, coding := range codings {
		var out bytes.Buffer
		var w io.WriteCloser
		switch coding {
		case "gzip":
			w = gzip.NewWriter(&out)
		case "deflate":
			w = zlib.NewWriter(&out)
		case "raw":
			w, _ = flate.NewWriter(&out, flate.BestSpeed)
		case "br":
			w = brotli.NewWriter(&out)
		case "zstd":
			w, _ = zstd.NewWriter(&out)
		}
		fmt.Fprint(w, text)
		w.Close()
		text = out.String()
	}
	return text
}

func longText() string {
	var out strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&out, "<li>%d</li>", i*i)
	}
	return out.String()
}

func TestContentCodings(t *testing.T) {
	c, text := newClient(t), longText()
	for _, k := range []struct{ header, codings string }{
		{"GZIP", "gzip"}, {"deflate", "deflate"}, {"deflate", "raw"}, {"br", "br"}, {"zstd", "zstd"}, {"gzip, br", "gzip br"}, {"none", ""},
	} {
		t.Run(k.header, func(t *testing.T) {
			codings := strings.Fields(k.codings)
			packed := compress(text, codings...)
			coded := func(body string) http.HandlerFunc { return reply(200, body, "Content-Encoding", k.header) }
			s := serve(t, routes{
				"/whole": coded(packed),
				"/half":  coded(packed[:len(packed)/2]),
				"/short": reply(200, packed, "Content-Encoding", k.header, "Content-Length", strconv.Itoa(len(packed)+5)),
				"/bomb":  coded(compress(strings.Repeat("x", 1<<20+1), codings...)),
				"/empty": coded(""),
			})
			whole := get(s.URL + "/whole")
			whole.Header = http.Header{"Accept-Encoding": {"sdch"}}
			c.Release(wantBody(t, c, whole, text))
			if len(codings) > 0 {
				wantError(t, c, get(s.URL+"/half"), Broken, "cut-off body")
			}
			wantError(t, c, get(s.URL+"/short"), Broken, "cut-off body")
			wantError(t, c, get(s.URL+"/bomb"), Refused, "max_body", "http.max_body")
			wantBody(t, c, get(s.URL+"/empty"), "")
			wantBody(t, c, whole, text)
			if got := s.requests("/whole")[0].Header.Get("Accept-Encoding"); got != acceptEncoding[0] {
				t.Errorf("asked for %q", got)
			}
		})
	}
}

func TestOddBodies(t *testing.T) {
	full := strings.Repeat("x", 1<<20)
	s := serve(t, routes{
		"/junk":  reply(200, compress("page", "gzip")+"\n", "Content-Encoding", "gzip"),
		"/junks": reply(200, compress("page", "gzip")+"<!-- took 0.2 s -->", "Content-Encoding", "gzip"),
		"/two":   reply(200, compress("pa", "gzip")+compress("ge", "gzip"), "Content-Encoding", "gzip"),
		"/lie":   reply(200, "this was never compressed", "Content-Encoding", "gzip"),
		"/deep":  reply(200, compress("page", "gzip", "gzip", "gzip", "gzip", "gzip"), "Content-Encoding", "gzip,gzip,gzip,gzip,gzip"),
		"/full":  reply(200, full),
		"/huge":  reply(200, "", "Content-Length", "99999999999"),
	})
	c := newClient(t)
	wantBody(t, c, get(s.URL+"/junk"), "page")
	wantBody(t, c, get(s.URL+"/junks"), "page")
	wantBody(t, c, get(s.URL+"/two"), "page")
	wantError(t, c, get(s.URL+"/lie"), Broken, "unreadable body")
	wantError(t, c, get(s.URL+"/deep"), Broken, "unreadable body")
	wantBody(t, c, get(s.URL+"/full"), full)
	wantError(t, c, get(s.URL+"/huge"), Refused, "max_body")
	head := get(s.URL + "/huge")
	head.Method = http.MethodHead
	wantBody(t, c, head, "")
}

func TestReadUpToWithAnyGuess(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 2)), longText()
	for range 300 {
		want, limit := text[:r.IntN(len(text))], r.IntN(len(text))
		got, err := readUpTo(nil, iotest.HalfReader(strings.NewReader(want)), int64(r.IntN(len(text))-1), int64(limit))
		if err != nil || !strings.HasPrefix(want, string(got)) || len(got) < min(len(want), limit+1) {
			t.Fatalf("of %d bytes with limit %d, read %d, %v", len(want), limit, len(got), err)
		}
		putBuffer(got)
	}
}
