package fetch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/memory"
	"crawlrun/schema"
)

func TestABodyWaitsForRoomWithoutTimingOut(t *testing.T) {
	const timeout = time.Second
	temp, text := t.TempDir(), strings.Repeat("0123456789", 100_000)
	t.Setenv("TMPDIR", temp)
	s := serve(t, routes{
		"/announced": reply(http.StatusOK, text, "Content-Length", fmt.Sprint(len(text))),
		"/chunked":   reply(http.StatusOK, text),
		"/over":      reply(http.StatusOK, text+text),
	})
	c, budget := newClient(t), memory.NewBudget(8<<20)
	other := budget.NewShare(t.Context())
	must(t, other.Await(1<<20))

	over := get(s.URL + "/over")
	over.Memory = budget.NewShare(t.Context())
	wantError(t, c, over, Refused, reasonTooLarge)

	done := make(chan error)
	for _, path := range []string{"/announced", "/chunked"} {
		go func() {
			req := get(s.URL + path)
			req.Memory, req.Timeout = budget.NewShare(t.Context()), timeout
			resp, err := c.Do(t.Context(), req)
			if req.Memory.Release(); err == nil && string(resp.Body) != text {
				err = fmt.Errorf("%s gave another text, of %d bytes", path, len(resp.Body))
			}
			done <- err
		}()
	}
	select {
	case err := <-done:
		t.Fatalf("a body did not wait for room: %v", err)
	case <-time.After(timeout + timeout/4):
	}
	other.Release()
	must(t, <-done)
	must(t, <-done)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

func TestManyHostsKeepTheirRulesAndConnections(t *testing.T) {
	// Their files are 40 MB in all, nearly all of it for another crawler.
	const hosts = 200
	file := "User-agent: *\nDisallow: /cart\n\nUser-agent: other\n" + strings.Repeat("Disallow: /"+strings.Repeat("a", 989)+"\n", 200)
	if idleConns(8) < hosts {
		t.Skip("this process may not open enough files")
	}
	sites := make([]*site, hosts)
	for i := range sites {
		sites[i] = serve(t, routes{"/robots.txt": reply(http.StatusOK, file)})
	}
	c := newClient(t, obeyRobots)
	for range 3 {
		for _, s := range sites {
			wantBody(t, c, get(s.URL+"/page"), "/page")
		}
	}
	reconnected := 0
	for _, s := range sites {
		asked := s.requests("")
		if len(asked) != 4 {
			t.Fatalf("a host got %d requests, want 4", len(asked))
		}
		if asked[0].RemoteAddr != asked[3].RemoteAddr {
			reconnected++
		}
	}
	// On a busy machine net/http drops a connection now and then, if its writer is slow to report.
	if reconnected > hosts/20 {
		t.Errorf("%d of %d hosts got a second connection", reconnected, hosts)
	}
}

func TestIdleHTTP2ConnectionsAreBounded(t *testing.T) {
	const most = 3
	n, err := newNetwork(t.Context(), &schema.Spec{}, 1, NewShared())
	must(t, err)
	defer n.close()
	n.conns.most.Store(most)
	for range 3 * most {
		s := httptest.NewUnstartedServer(reply(http.StatusOK, "ok"))
		s.EnableHTTP2 = true
		s.StartTLS()
		defer s.Close()
		n.unguarded.usual.TLSClientConfig.RootCAs = s.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		raw, err := n.unguarded.RoundTrip(httptest.NewRequest(http.MethodGet, s.URL, nil))
		must(t, err)
		discard(raw)
		if open := n.conns.open.Load(); raw.ProtoMajor != 2 || open > most {
			t.Fatalf("%d connections are open, the last in %s", open, raw.Proto)
		}
	}
}

func TestAPanicInALookupStopsOnlyTheRun(t *testing.T) {
	c := newClient(t)
	c.network.guard.private = func(netip.Addr) bool { panic("oops") }
	wantError(t, c, get(serve(t, routes{}).URL+"/"), Fatal, "internal error", "a bug in crawlrun", "oops")
}
