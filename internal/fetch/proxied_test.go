package fetch

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/fetch/proxy"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

func useProxy(urls ...string) func(*schema.Spec) {
	return func(s *schema.Spec) {
		s.HTTP.Proxy = &schema.Proxy{}
		for _, u := range urls {
			s.HTTP.Proxy.URLs = append(s.HTTP.Proxy.URLs, schema.Fixed(u))
		}
	}
}

func splice(conn net.Conn, addr string) {
	far, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer far.Close()
	go func() { _, _ = io.Copy(conn, far) }()
	_, _ = io.Copy(far, conn)
}

// httpProxy wants the password "pw", tunnels only to one address, and answers plain requests itself.
func httpProxy(only string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:pw")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			fmt.Fprint(w, "proxied "+r.RequestURI)
		case r.Host != only:
			w.WriteHeader(http.StatusBadGateway)
		default:
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, only)
		}
	}
}

// socksProxy wants the password "pw", takes any IPv4 target to one address, and refuses host names.
func socksProxy(to string) func(net.Conn) {
	return func(conn net.Conn) {
		r := bufio.NewReader(conn)
		take := func(n byte) []byte {
			b := make([]byte, n)
			_, _ = io.ReadFull(r, b)
			return b
		}
		take(take(2)[1])
		_, _ = conn.Write([]byte{5, 2})
		take(take(2)[1])
		if string(take(take(1)[0])) != "pw" {
			_, _ = conn.Write([]byte{1, 1})
			return
		}
		_, _ = conn.Write([]byte{1, 0})
		if take(4)[3] != 1 {
			_, _ = conn.Write([]byte{5, 4, 0, 1, 0, 0, 0, 0, 0, 0})
			return
		}
		take(6)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		splice(conn, to)
	}
}

func TestKindsOfProxy(t *testing.T) {
	target, trust := serveTLS(t)
	addr := web.Host(target.URL)
	plain, secure := httptest.NewServer(httpProxy(addr)), httptest.NewTLSServer(httpProxy(addr))
	defer plain.Close()
	defer secure.Close()
	for _, via := range []string{plain.URL, secure.URL, "socks5://" + serveRaw(t, socksProxy(addr))} {
		t.Run(web.Split(via).Scheme, func(t *testing.T) {
			c := newClient(t, trust, useProxy(strings.Replace(via, "//", "//me:pw@", 1)))
			useFakeDNS(c)
			wantBody(t, c, get(target.URL+"/a%2Fb"), "HTTP/2.0 /a%2Fb")
			wantError(t, c, get("https://down.test/"), Unreachable, "proxy could not connect", "down.test")

			wrong := newClient(t, trust, useProxy(strings.Replace(via, "//", "//me:hunter2@", 1)))
			useFakeDNS(wrong)
			for _, abs := range []string{target.URL + "/", "http://shop.test/"} {
				if e := wantError(t, wrong, get(abs), Proxy, "proxy credentials", web.Host(via)); strings.Contains(e.Err.Error(), "hunter2") {
					t.Errorf("%q holds the password", e.Err)
				}
			}
			if strings.HasPrefix(via, "http") {
				wantBody(t, c, get("http://shop.test/a%2Fb|c?x"), "proxied http://shop.test/a%2Fb|c?x")
			}
		})
	}
}

func TestFailingProxyIsPassedOver(t *testing.T) {
	var tries atomic.Int32
	bad := serveRaw(t, func(net.Conn) { tries.Add(1) })
	s := serve(t, nil)
	c := newClient(t, useProxy("socks5://"+bad, s.URL))
	for range 10 {
		wantBody(t, c, get(s.URL+"/a"), s.URL+"/a")
	}
	if tries.Load() != 1 {
		t.Errorf("the bad proxy was tried %d times", tries.Load())
	}

	closed := serve(t, nil)
	closed.Close()
	wantError(t, newClient(t, useProxy(closed.URL)), get(s.URL+"/direct"), Proxy, "proxy failed", "connection refused")
	if len(s.requests("/direct")) != 0 {
		t.Error("a request went round its proxy")
	}
}

func TestProxiesFromAProvider(t *testing.T) {
	via := httptest.NewServer(httpProxy(""))
	defer via.Close()
	s := serve(t, routes{"/list": reply(200, web.Host(via.URL)+"\r\n"), "/broke": reply(402, "")})
	from := func(path string) *Client {
		return newClient(t, func(spec *schema.Spec) {
			spec.HTTP.Proxy = &schema.Proxy{Provider: schema.Fixed(s.URL + path), Refresh: time.Hour, Username: schema.Fixed("me"), Password: schema.Fixed("pw")}
		})
	}
	c := from("/list")
	for range 3 {
		wantBody(t, c, get(s.URL+"/a"), "proxied "+s.URL+"/a")
	}
	if n := len(s.requests("/list")); n != 1 {
		t.Errorf("the provider was asked %d times", n)
	}
	wantError(t, from("/broke"), get(s.URL+"/a"), Proxy, "proxy provider", "status 402")
}

func TestProxyVariables(t *testing.T) {
	via, shop := serve(t, nil), serve(t, nil)
	for name, value := range map[string]string{"HTTP_PROXY": "", "http_proxy": "", "ALL_PROXY": via.URL, "NO_PROXY": "shop.test", "no_proxy": "shop.test"} {
		t.Setenv(name, value)
	}
	c := newClient(t)
	c.network.fromEnv = proxy.FromEnvironment()
	useFakeDNS(c)
	wantBody(t, c, get("http://far.test/a"), "http://far.test/a")
	wantBody(t, c, get(shop.named("shop.test")+"/a"), "/a")
}
