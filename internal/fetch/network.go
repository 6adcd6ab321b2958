package fetch

import (
	"context"
	"crypto/x509"
	"net/http"
	"net/url"
	"time"

	"crawlrun/internal/cafile"
	"crawlrun/internal/fetch/proxy"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

const (
	maxHeaderBytes = 256 << 10
	idleTimeout    = time.Minute
	// minDialTimeout is needed because net/http keeps dialing after the request is cancelled.
	minDialTimeout = 30 * time.Second
)

// network sends single requests. It has two connection pools, so that a request which may not reach a
// private address never reuses a connection to one.
type network struct {
	guard              *guard
	unguarded, guarded *transport
	conns              *connLimit
	// At most one of pool and fromEnv is set.
	pool    *proxy.Pool
	fromEnv func(*url.URL) (*url.URL, error)
}

func newNetwork(background context.Context, spec *schema.Spec, concurrency int, shared *Shared) (*network, error) {
	roots, err := loadRoots(spec)
	if err != nil {
		return nil, err
	}
	n := &network{guard: newGuard(background, spec.HTTP.Allow, shared), conns: shared.conns}
	dialTimeout := max(spec.HTTP.Timeout, minDialTimeout)
	idle := idleConns(concurrency)
	build := func(guarded bool) *http.Transport {
		t := &http.Transport{
			DialContext:            n.conns.counting(n.guard.dialer(dialTimeout, guarded)),
			TLSClientConfig:        tlsConfig(roots, idle),
			TLSHandshakeTimeout:    dialTimeout,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
			DisableCompression:     true,
			MaxIdleConns:           idle,
			MaxIdleConnsPerHost:    concurrency + 8,
			IdleConnTimeout:        idleTimeout,
			MaxResponseHeaderBytes: maxHeaderBytes,
		}
		if !guarded {
			t.Proxy, t.OnProxyConnectResponse = chosenProxy, checkTunnel
		}
		return t
	}
	insecure := xslices.Map(spec.HTTP.Insecure, func(host schema.Text) string { return host.Value })
	n.unguarded = newTransport(func() *http.Transport { return build(false) }, insecure)
	n.guarded = newTransport(func() *http.Transport { return build(true) }, insecure)
	n.conns.set(n, concurrency)
	return n, nil
}

// loadRoots adds http.ca_file to the system's authorities. nil stands for the system's alone.
func loadRoots(spec *schema.Spec) (*x509.CertPool, error) {
	path, err := specPath(spec, spec.HTTP.CAFile)
	if path == "" {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	return roots, cafile.Add(roots, "http.ca_file", path)
}

// specPath reads a setting that is a path relative to the spec. It is "" if unset.
func specPath(spec *schema.Spec, setting schema.Setting) (string, error) {
	path, err := setting.Get()
	if err != nil || path == "" {
		return "", err
	}
	return spec.PathAt(setting.Pos, path), nil
}

func (n *network) close() {
	n.conns.set(n, 0)
	n.closeIdle()
}

func (n *network) closeIdle() {
	n.unguarded.close()
	n.guarded.close()
}

// send makes one request and follows no redirect. start is the URL that its crawl began at.
func (n *network) send(ctx context.Context, h *hop, start string) (*http.Response, error) {
	var envProxy *url.URL
	if n.fromEnv != nil {
		envProxy, _ = n.fromEnv(&url.URL{Scheme: h.to.Scheme, Host: h.to.Host}) // fails only under CGI
	}
	proxied := n.pool != nil || envProxy != nil
	// If the start host no longer resolves, only the requests to that host fail.
	private, err := n.guard.startedPrivate(ctx, start, proxied)
	if err != nil && web.Split(start).Hostname() == h.to.Hostname() {
		return nil, noAnswer(h.to.Host, err)
	}
	if proxied && !private {
		if err := n.guard.checkProxied(ctx, h.to); err != nil {
			return nil, noAnswer(h.to.Host, err)
		}
	}
	switch {
	case n.pool != nil:
		return n.sendThroughPool(ctx, h)
	case envProxy != nil:
		return n.sendThrough(ctx, h, envProxy)
	case private:
		return sendDirect(ctx, h, n.unguarded)
	}
	return sendDirect(ctx, h, n.guarded)
}

func sendDirect(ctx context.Context, h *hop, pool *transport) (*http.Response, error) {
	raw, err := pool.RoundTrip(h.request(ctx, false))
	if err != nil {
		return nil, noAnswer(h.to.Host, err)
	}
	return raw, nil
}
