package fetch

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// newClient makes a client that pays no heed to robots.txt or the environment's proxies, unless change says so.
func newClient(t testing.TB, change ...func(*schema.Spec)) *Client {
	t.Helper()
	spec := &schema.Spec{Dir: t.TempDir(), Globals: eval.NewGlobals(nil, nil), HTTP: schema.HTTP{
		Concurrency: 8, Timeout: time.Minute, MaxBody: 1 << 20, Browser: schema.Browser{Tabs: 4},
	}}
	for _, f := range change {
		f(spec)
	}
	c, err := New(spec, Options{Version: "1.2"})
	if err != nil {
		t.Fatal(err)
	}
	c.network.fromEnv = nil
	t.Cleanup(c.Close)
	return c
}

func obeyRobots(s *schema.Spec) { s.HTTP.Robots = true }

// site is a loopback server that records what it is asked.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	asked []*http.Request
}

// routes maps a path to its handler. Any other path answers with itself.
type routes map[string]http.HandlerFunc

func serve(t testing.TB, r routes) *site { return serveAt(t, "127.0.0.1", r) }

func serveAt(t testing.TB, addr string, r routes) *site {
	t.Helper()
	l, err := net.Listen("tcp", addr+":0")
	if err != nil {
		t.Skipf("this machine has no loopback address %s", addr)
	}
	s := &site{}
	s.Server = &httptest.Server{Listener: l, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, req)
		s.mu.Unlock()
		if h := r[req.URL.Path]; h != nil {
			h(w, req)
		} else {
			fmt.Fprint(w, req.RequestURI)
		}
	})}}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests(path string) (found []*http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.asked {
		if path == "" || r.URL.Path == path {
			found = append(found, r)
		}
	}
	return found
}

// reply answers with a status, a body and pairs of header names and values.
func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func redirectTo(location string) http.HandlerFunc {
	return reply(http.StatusFound, "", "Location", location)
}

// get is the start request for a URL.
func get(abs string) *web.Request {
	return &web.Request{Method: http.MethodGet, URL: abs, Start: abs, Trusted: []string{web.Origin(abs)}, CacheKey: abs}
}

// linked is the request for a URL in a crawl that began at start.
func linked(start, abs string) *web.Request {
	req := get(start)
	req.URL, req.CacheKey = abs, abs
	return req
}

func mustDo(t testing.TB, c *Client, req *web.Request) *web.Response {
	t.Helper()
	resp, err := c.Do(t.Context(), req)
	if err != nil {
		t.Fatalf("%s: %v", req.URL, err)
	}
	return resp
}

func wantBody(t *testing.T, c *Client, req *web.Request, want string) *web.Response {
	t.Helper()
	resp := mustDo(t, c, req)
	if string(resp.Body) != want {
		t.Errorf("%s gave %.200q, want %.200q", req.URL, resp.Body, want)
	}
	return resp
}

func wantError(t *testing.T, c *Client, req *web.Request, kind Kind, reason string, says ...string) Error {
	t.Helper()
	resp, err := c.Do(t.Context(), req)
	e, ok := errors.AsType[*Error](err)
	if !ok || resp != nil || e.Kind != kind || e.Reason != reason {
		t.Fatalf("%s gave %#v (%[2]v), want kind %d and reason %q", req.URL, err, kind, reason)
	}
	for _, text := range says {
		if !strings.Contains(e.Err.Error(), text) {
			t.Errorf("%q does not say %q", e, text)
		}
	}
	return *e
}

// serveRaw answers each connection as a broken or unusual server would, and returns its address.
func serveRaw(t *testing.T, handle func(net.Conn)) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return l.Addr().String()
}

// hangUp is a server that closes every connection at once.
func hangUp(t *testing.T) string { return serveRaw(t, func(net.Conn) {}) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
