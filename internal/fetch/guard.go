package fetch

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jellydator/ttlcache/v3"

	"crawlrun/internal/web"
)

const (
	hostBudget    = 100_000
	lookupTimeout = 10 * time.Second
	proxiedTTL    = time.Minute
)

// reserved lists the ranges that are not on the internet, but that netip does not count as private.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("fec0::/10"),
}

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[2:6]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// guard keeps a crawl that began on a public address away from private ones.
type guard struct {
	allow    []string
	resolver *net.Resolver
	private  func(netip.Addr) bool
	starts   *lookupCache[bool]
	proxied  *lookupCache[[]netip.Addr]
}

func newGuard(background context.Context, allow []string, shared *Shared) *guard {
	return &guard{
		allow: allow, resolver: net.DefaultResolver, private: isPrivate,
		// Another client must not push out a start host's first answer.
		starts:  newLookupCache(background, newLookups[bool](hostBudget)),
		proxied: newLookupCache(background, shared.proxied),
	}
}

// startedPrivate reports whether every address of the start URL's host is private. Behind a proxy, a
// name that does not resolve here counts as public.
func (g *guard) startedPrivate(ctx context.Context, start string, proxied bool) (bool, error) {
	p := web.Split(start)
	if !p.IsHTTP() {
		return false, nil
	}
	name := p.Hostname()
	if private, ok := g.starts.cached(name); ok {
		return private, nil
	}
	return g.starts.get(ctx, strings.Clone(name), func(ctx context.Context) (lookup[bool], error) {
		addrs, err := g.lookup(ctx, name)
		if err != nil && proxied {
			return lookup[bool]{ttl: proxiedTTL, cost: 1}, nil
		}
		public := slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !g.private(a) })
		// The first answer never expires, so a DNS change cannot later open private addresses to the crawl.
		return lookup[bool]{value: err == nil && !public, ttl: ttlcache.NoTTL, cost: 1}, err
	})
}

func (g *guard) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	if strings.HasSuffix("."+strings.TrimSuffix(name, "."), ".localhost") {
		return []netip.Addr{netip.IPv6Loopback()}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return g.resolver.LookupNetIP(ctx, "ip", name)
}

// dialer checks the very address that is being connected to, so no DNS answer
// can change between the check and the connection.
func (g *guard) dialer(timeout time.Duration, guarded bool) dialFunc {
	return func(ctx context.Context, network, hostPort string) (net.Conn, error) {
		d := net.Dialer{Timeout: timeout, Resolver: g.resolver}
		if ctx.Value(proxyKey{}) != nil {
			d.Timeout = proxyDialTimeout
		}
		if guarded {
			d.Control = func(_, address string, _ syscall.RawConn) error {
				to, err := netip.ParseAddrPort(address)
				if err != nil {
					return err
				}
				return g.check(web.Parts{Host: hostPort}, to.Addr())
			}
		}
		return d.DialContext(ctx, network, hostPort)
	}
}

// checkProxied checks the addresses that the host resolves to here. The proxy may resolve it
// differently, but the address that it connects to cannot be seen.
func (g *guard) checkProxied(ctx context.Context, to web.Parts) error {
	name := strings.Clone(to.Hostname())
	addrs, err := g.proxied.get(ctx, name, func(ctx context.Context) (lookup[[]netip.Addr], error) {
		addrs, _ := g.lookup(ctx, name) // the proxy may know names that this machine does not
		return lookup[[]netip.Addr]{value: addrs, ttl: proxiedTTL, cost: 1}, nil
	})
	for _, addr := range addrs {
		if err := g.check(to, addr); err != nil {
			return err
		}
	}
	return err
}

func (g *guard) check(to web.Parts, addr netip.Addr) error {
	addr = addr.Unmap()
	if !g.private(addr) || web.ExplicitlyAllowed(g.allow, to) || web.ExplicitlyAllowed(g.allow, web.Parts{Host: net.JoinHostPort(addr.String(), to.Port())}) {
		return nil
	}
	return fail(Refused, "private address", "%s is at the private address %s, and the crawl began on a public one; to reach it, add %s to http.allow",
		to.Host, addr, to.Hostname())
}
