package fetch

import (
	"bufio"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/web"
	"crawlrun/schema"
)

// echoTarget answers with the request line's target, even one that net/http's server refuses.
func echoTarget(conn net.Conn) {
	r := bufio.NewReader(conn)
	line, _ := r.ReadString('\n')
	for header := line; len(header) > 2; {
		header, _ = r.ReadString('\n')
	}
	target := strings.Fields(line)[1]
	if target == "/moved" {
		fmt.Fprint(conn, "HTTP/1.0 302 Found\r\nLocation: /find?q=red tea&k=\xB2\xE8\r\n\r\n")
		return
	}
	fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n"+target)
}

func TestURLsAreSentAsWritten(t *testing.T) {
	c, origin := newClient(t), "http://"+serveRaw(t, echoTarget)
	for _, target := range []string{"/v?z=1&flag&a=%252F", "/50%-off", "/a%2Fb|c[0]", "/x?", "//a/%2F", "/%e8%8c%b6?k=%B2%E8"} {
		if resp := wantBody(t, c, get(origin+target+"#one"), target); resp.URL != origin+target {
			t.Errorf("the response's URL is %s", resp.URL)
		}
	}
	wantBody(t, c, get(origin+"/moved"), "/find?q=red%20tea&k=%B2%E8")
}

func TestSecretsStayWithTrustedOrigins(t *testing.T) {
	other := serve(t, nil)
	home := serve(t, routes{"/out": redirectTo(other.URL + "/redirected")})
	c := newClient(t)
	for _, abs := range []string{strings.Replace(home.URL, "//", "//me:p%40ss@", 1) + "/out", other.URL + "/linked"} {
		req := linked(home.URL+"/", abs)
		req.Header, req.SpecCookies = http.Header{"X-Token": {"t"}, "Cookie": {"pasted=1"}}, []web.Pair{{Name: "sid", Value: "s"}}
		mustDo(t, c, req)
	}
	first := home.requests("/out")[0]
	if _, password, _ := first.BasicAuth(); password != "p@ss" || first.Header.Get("X-Token") != "t" || first.Header.Get("Cookie") != "sid=s; pasted=1" {
		t.Errorf("the trusted origin got %v", first.Header)
	}
	for _, path := range []string{"/redirected", "/linked"} {
		if h := other.requests(path)[0].Header; h.Get("X-Token")+h.Get("Cookie")+h.Get("Authorization")+h.Get("Referer") != "" {
			t.Errorf("%s on another port got %v", path, h)
		}
	}
}

func TestTrustFollowsAHostToHTTPSOnTheDefaultPortOnly(t *testing.T) {
	req := &web.Request{Trusted: []string{"http://a.test", "http://[::1]", "http://b.test:8080", "https://c.test"}}
	for abs, want := range map[string]bool{
		"https://a.test/x": true, "https://[::1]/": true, "http://b.test:8080/": true,
		"https://a.test:8443/": false, "https://[::1]:8443/": false, "https://cdn.a.test/": false,
		"https://b.test:8080/": false, "https://b.test/": false, "http://c.test/": false,
	} {
		if got := trusts(req, abs); got != want {
			t.Errorf("%s: trusted = %v", abs, got)
		}
	}
}

func TestPageThatSetsCookiesAndRedirectsToItself(t *testing.T) {
	s := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		if cookies := r.Header.Get("Cookie"); strings.Contains(cookies, "pref") {
			fmt.Fprint(w, cookies)
			return
		}
		reply(http.StatusFound, "", "Location", "/", "Set-Cookie", "sid=new", "Set-Cookie", `pref={"l":"zh"}`)(w, r)
	}})
	req := get(s.URL + "/")
	req.SpecCookies = []web.Pair{{Name: "sid", Value: "old"}, {Name: "kept", Value: "1"}}
	if resp := wantBody(t, newClient(t), req, `sid=new; pref={"l":"zh"}; kept=1`); len(resp.Jar) != 2 {
		t.Errorf("the jar holds %v", resp.Jar)
	}
}

func TestRedirectsOfAPost(t *testing.T) {
	other := serve(t, nil)
	s := serve(t, routes{
		"/302":  redirectTo("/echo"),
		"/303":  reply(303, "", "Location", "/echo"),
		"/307":  reply(307, "", "Location", "/echo"),
		"/away": reply(308, "", "Location", other.URL),
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
		},
	})
	c := newClient(t)
	post := func(path string) *web.Request {
		req := get(s.URL + path)
		req.Method, req.ContentType, req.Body = http.MethodPost, "text/plain", []byte("pw=1")
		return req
	}
	wantBody(t, c, post("/302"), "GET  ")
	wantBody(t, c, post("/303"), "GET  ")
	wantBody(t, c, post("/307"), "POST text/plain pw=1")
	wantError(t, c, post("/away"), Refused, "bad redirect", other.URL)
	if len(other.requests("")) != 0 {
		t.Error("the body went to another origin")
	}
}

func TestBadRedirects(t *testing.T) {
	s := serve(t, routes{"/loop": redirectTo("/loop"), "/junk": redirectTo("http://[/"), "/bare": reply(302, "no location")})
	c := newClient(t)
	wantError(t, c, get(s.URL+"/loop"), Refused, "redirect loop")
	if n := len(s.requests("/loop")); n != maxRedirects+1 {
		t.Errorf("the loop made %d requests", n)
	}
	wantError(t, c, get(s.URL+"/junk"), Refused, "bad redirect")
	wantBody(t, c, get(s.URL+"/bare"), "no location")
}

func TestUserAgents(t *testing.T) {
	s := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.UserAgent()) }})
	wantBody(t, newClient(t), get(s.URL+"/"), "crawlrun/1.2")
	c := newClient(t, func(s *schema.Spec) { s.HTTP.UserAgent = []schema.Setting{schema.Fixed("a/1"), schema.Fixed("b/1")} })
	seen := map[string]bool{}
	for range 60 {
		seen[string(mustDo(t, c, get(s.URL+"/")).Body)] = true
	}
	if len(seen) != 2 || !seen["a/1"] || !seen["b/1"] {
		t.Errorf("sent %v", seen)
	}
}

// serveTLS returns an HTTP/2 server, and the setting that makes a client trust it.
func serveTLS(t *testing.T) (*httptest.Server, func(*schema.Spec)) {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto+" "+r.RequestURI+r.Header.Get("Proxy-Authorization"))
	}))
	s.EnableHTTP2, s.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s, func(spec *schema.Spec) {
		must(t, os.WriteFile(filepath.Join(spec.Dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600))
		spec.HTTP.CAFile = schema.Fixed("ca.pem")
	}
}

func TestTLS(t *testing.T) {
	s, trust := serveTLS(t)
	wantError(t, newClient(t), get(s.URL+"/"), Refused, "bad certificate", "http.ca_file")
	c := newClient(t, trust)
	req := get(s.URL + "/a%2Fb|c?x")
	req.Header = http.Header{"Connection": {"upgrade"}, "Content-Length": {"7"}}
	wantBody(t, c, req, "HTTP/2.0 /a%2Fb|c?x")
	wantError(t, c, get(strings.Replace(serve(t, nil).URL, "http", "https", 1)+"/"), Refused, "not TLS")
}

func TestFailuresAreNamed(t *testing.T) {
	c := newClient(t, func(s *schema.Spec) { s.Secrets().Add("hunter2") })
	closed := serve(t, nil)
	closed.Close()
	if e := wantError(t, c, get(closed.URL+"/?key=abc"), Unreachable, "connection refused", web.Host(closed.URL)); strings.Contains(e.Err.Error(), "abc") {
		t.Errorf("%q holds the URL", e.Err)
	}
	wantError(t, c, get("http://"+hangUp(t)+"/"), Unreachable, "connection closed")
	babbler := serveRaw(t, func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprint(conn, "hunter2\r\n\r\n")
	})
	wantError(t, c, get("http://"+babbler+"/"), Unreachable, "network error", "[secret]")
	req := get(closed.URL + "/")
	req.Header = http.Header{"X-Name": {"a\r\nX-Admin: 1"}}
	wantError(t, c, req, Refused, "bad request", "X-Name")
	req.Header, req.SpecCookies = nil, []web.Pair{{Name: "city", Value: "a; admin=1"}}
	wantError(t, c, req, Refused, "bad request", "city")
	wantError(t, c, get("mailto:a@shop.test"), Refused, "bad request")
}

func TestSilentAndDrippingServersTimeOut(t *testing.T) {
	s := serve(t, routes{
		"/silent": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"/drip": func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
				time.Sleep(10 * time.Millisecond)
			}
		},
	})
	c := newClient(t)
	for _, path := range []string{"/silent", "/drip"} {
		req := get(s.URL + path)
		req.Timeout = 200 * time.Millisecond
		_, err := c.Do(t.Context(), req)
		if e, ok := errors.AsType[*Error](err); !ok || e.Reason != "timeout" {
			t.Errorf("%s gave %v", path, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := c.Do(ctx, get(s.URL+"/silent")); !errors.Is(err, context.Canceled) {
		t.Errorf("a request that was called off gave %v", err)
	}
}

func TestConnectionsAreKeptForEveryRequestAtOnce(t *testing.T) {
	const atOnce = 100
	var arrived sync.WaitGroup
	s := serve(t, routes{"/": func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, "ok")
	}})
	c := newClient(t, func(s *schema.Spec) { s.HTTP.Concurrency = atOnce })
	for range 3 {
		var done sync.WaitGroup
		arrived.Add(atOnce)
		for range atOnce {
			done.Go(func() { c.Release(wantBody(t, c, get(s.URL+"/"), "ok")) })
		}
		done.Wait()
	}
	connections := map[string]bool{}
	for _, r := range s.requests("/") {
		connections[r.RemoteAddr] = true
	}
	if len(connections) > atOnce*3/2 {
		t.Errorf("%d requests at once took %d connections", atOnce, len(connections))
	}
}

func TestCheck(t *testing.T) {
	selector := func(s string) schema.Selector {
		return schema.Selector{Text: schema.Text{Value: s, Pos: schema.Pos{Line: 1}}}
	}
	spec := &schema.Spec{
		HTTP: schema.HTTP{
			Allow:     []string{"cdn.test", "https://cdn.test/"},
			UserAgent: []schema.Setting{schema.Fixed("a\nb")},
			Proxy:     &schema.Proxy{URLs: []schema.Setting{schema.Fixed("p.test:1"), schema.Fixed("ftp://p.test")}, Provider: schema.Fixed("p.test/list")},
		},
		Start: []schema.Start{{Request: schema.Request{Render: &schema.Render{WaitFor: selector("a[href$=x]"), Steps: []schema.RenderStep{{Click: selector("a::text")}}}}}},
	}
	var diags schema.Diagnostics
	Check(spec, &diags)
	want := []string{"https://cdn.test/", "user_agent", "socks5", "absolute URL", "a::text"}
	if len(diags.List) != len(want) {
		t.Fatalf("got %v", diags.List)
	}
	for i, d := range diags.List {
		if !strings.Contains(d.Message, want[i]) {
			t.Errorf("%q does not say %q", d.Message, want[i])
		}
	}
}

func BenchmarkDo(b *testing.B) {
	page := []byte(strings.Repeat("x", 37<<10))
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
	defer s.Close()
	b.Run("client", func(b *testing.B) {
		c, req := newClient(b, obeyRobots), get(s.URL+"/item/7")
		b.ReportAllocs()
		for b.Loop() {
			c.Release(mustDo(b, c, req))
		}
	})
	b.Run("net/http", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			resp, err := s.Client().Get(s.URL + "/item/7")
			must(b, err)
			_, _ = io.ReadAll(resp.Body)
			resp.Body.Close()
		}
	})
}
