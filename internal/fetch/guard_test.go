package fetch

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"crawlrun/internal/web"
	"crawlrun/schema"
)

// In these tests one loopback address stands for the internet, and another for a private network.
const (
	publicAddr  = "127.0.0.1"
	privateAddr = "127.0.0.2"
)

// fakeDNS answers from its map, over a pipe.
type fakeDNS struct{ sync.Map }

func useFakeDNS(c *Client) *fakeDNS {
	dns := &fakeDNS{}
	dns.Store("shop.test.", publicAddr)
	dns.Store("inside.test.", privateAddr)
	g := c.network.guard
	g.private = func(a netip.Addr) bool { return a.Unmap().String() != publicAddr }
	g.resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go dns.answer(far)
		return near, nil
	}}
	return dns
}

func (d *fakeDNS) answer(conn net.Conn) {
	defer conn.Close()
	var size uint16
	_ = binary.Read(conn, binary.BigEndian, &size)
	packet := make([]byte, size)
	_, _ = io.ReadFull(conn, packet)
	var m dnsmessage.Message
	if m.Unpack(packet) != nil {
		return
	}
	m.Response, m.Authoritative, m.Additionals = true, true, nil
	q := m.Questions[0]
	if addr, ok := d.Load(q.Name.String()); !ok {
		m.RCode = dnsmessage.RCodeNameError
	} else if q.Type == dnsmessage.TypeA {
		m.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(addr.(string)).As4()},
		}}
	}
	packet, _ = m.Pack()
	_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...))
}

// named is the server's origin under a host name.
func (s *site) named(host string) string { return "http://" + host + ":" + web.Split(s.URL).Port() }

func TestIsPrivate(t *testing.T) {
	for want, addrs := range map[bool]string{
		true:  "127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::",
		false: "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if isPrivate(netip.MustParseAddr(addr)) != want {
				t.Errorf("isPrivate(%s) is not %v", addr, want)
			}
		}
	}
}

func TestPublicCrawlCannotReachPrivateAddresses(t *testing.T) {
	inside := serveAt(t, privateAddr, nil)
	shop := serve(t, routes{"/out": redirectTo(inside.URL + "/secret")})
	start := shop.named("shop.test") + "/"
	c := newClient(t, func(s *schema.Spec) { s.HTTP.Allow = []string{"*", "test"} })
	useFakeDNS(c)

	// A crawl that began there may, and leaves its connections in the pool.
	wantBody(t, c, get(inside.URL+"/own"), "/own")
	wantBody(t, c, get(inside.named("inside.test")+"/own"), "/own")

	wantBody(t, c, get(start), "/")
	for _, abs := range []string{inside.URL + "/secret", inside.named("inside.test") + "/secret", start + "out"} {
		wantError(t, c, linked(start, abs), Refused, "private address", privateAddr, "http.allow")
	}
	wantError(t, c, linked("file:///site/index.html", inside.URL+"/secret"), Refused, "private address")
	wantError(t, c, get("http://missing.test/"), Unreachable, "unknown host", "missing.test")
	if n := len(inside.requests("/secret")); n != 0 {
		t.Errorf("the private server got %d requests", n)
	}
}

func TestStartHostCannotTurnPrivate(t *testing.T) {
	shop, inside := serve(t, nil), serveAt(t, privateAddr, nil)
	c := newClient(t, obeyRobots)
	dns := useFakeDNS(c)
	mustDo(t, c, get(shop.named("shop.test")+"/"))
	dns.Store("shop.test.", privateAddr)
	wantError(t, c, get(inside.named("shop.test")+"/"), Refused, "private address")
	if n := len(inside.requests("")); n != 0 {
		t.Errorf("the private server got %d requests", n)
	}
}

func TestAllowOpensAPrivateAddress(t *testing.T) {
	inside := serveAt(t, privateAddr, nil)
	for _, entry := range []string{"inside.test", privateAddr, web.Host(inside.URL), "127.0.0.0/24"} {
		c := newClient(t, func(s *schema.Spec) { s.HTTP.Allow = []string{entry} })
		useFakeDNS(c)
		wantBody(t, c, linked("http://shop.test/", inside.named("inside.test")+"/a"), "/a")
	}
}

func TestGuardHoldsThroughAProxy(t *testing.T) {
	proxy := serve(t, nil)
	c := newClient(t, useProxy(proxy.URL))
	useFakeDNS(c)
	const start = "http://only-the-proxy-knows.test/"
	wantBody(t, c, get(start), start)
	for _, host := range []string{privateAddr, "inside.test", "a.localhost"} {
		wantError(t, c, linked(start, "http://"+host+"/secret"), Refused, "private address")
	}
	if n := len(proxy.requests("/secret")); n != 0 {
		t.Errorf("the proxy got %d requests", n)
	}
}
