package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"crawlrun/internal/fetch/proxy"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const (
	// proxyTries is how many proxies one request may try, when the failures are the proxies' own.
	proxyTries      = 3
	maxProviderList = 4 << 20
	// proxyDialTimeout is short, to leave the request time to try another proxy.
	proxyDialTimeout = 8 * time.Second
)

// useProxies sets up the spec's proxies, or else the environment's.
func (c *Client) useProxies(background context.Context, spec *schema.Spec) error {
	p := cmp.Or(spec.HTTP.Proxy, &schema.Proxy{})
	username, userErr := p.Username.Get()
	password, passwordErr := p.Password.Get()
	source, sourceErr := p.Provider.Get()
	if err := errors.Join(userErr, passwordErr, sourceErr); err != nil {
		return err
	}
	defaults := proxy.Defaults{Scheme: p.Scheme}
	if username != "" {
		defaults.User = url.UserPassword(username, password)
	}
	fixed, err := fixedProxies(p.URLs, defaults)
	if err != nil {
		return err
	}
	var provider *proxy.Provider
	if source != "" {
		if source, err = parseHTTP(source); err != nil {
			return fmt.Errorf("http.proxy.provider: %w", err)
		}
		provider = &proxy.Provider{Defaults: defaults, Refresh: p.Refresh, Fetch: func() ([]byte, error) { return c.fetchProxyList(background, source) }}
	}
	if provider == nil && len(fixed) == 0 {
		c.network.fromEnv = proxy.FromEnvironment()
	} else {
		c.network.pool = proxy.NewPool(fixed, provider)
	}
	return nil
}

// fixedProxies skips empty settings, so that `env.PROXY ?? ""` can mean none.
func fixedProxies(settings []schema.Setting, defaults proxy.Defaults) ([]*url.URL, error) {
	var fixed []*url.URL
	for _, s := range settings {
		if !s.IsSet() {
			continue
		}
		text, err := s.Get()
		if err != nil {
			return nil, err
		}
		u, err := defaults.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("http.proxy: %w", err)
		}
		fixed = append(fixed, u)
	}
	return fixed, nil
}

func parseHTTP(text string) (string, error) {
	abs, err := web.Parse(text)
	if err == nil && !web.Split(abs).IsHTTP() {
		err = errors.New("it must begin with https:// or http://")
	}
	return abs, err
}

// fetchProxyList uses no proxy and no address guard, since the spec itself names the provider.
func (c *Client) fetchProxyList(ctx context.Context, source string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	h := &hop{method: http.MethodGet, to: web.Split(source), header: http.Header{"User-Agent": c.agents.next()}}
	raw, err := sendDirect(ctx, h, c.network.unguarded)
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	if !web.IsSuccess(raw.StatusCode) {
		return nil, fmt.Errorf("%s answered with status %d", h.to.Host, raw.StatusCode)
	}
	return io.ReadAll(io.LimitReader(raw.Body, maxProviderList))
}

func (n *network) sendThroughPool(ctx context.Context, h *hop) (*http.Response, error) {
	for try := 1; ; try++ {
		member, err := n.pool.Pick(ctx)
		if err != nil {
			return nil, fail(Proxy, "proxy provider", "the proxy provider gave no proxy: %w", err)
		}
		raw, err := n.sendThrough(ctx, h, member.URL)
		failure, failed := errors.AsType[*Error](err)
		switch {
		case !failed:
			n.pool.Succeeded(member)
		case !errors.Is(ctx.Err(), context.Canceled):
			n.pool.Failed(member, failure.Kind == Proxy)
		}
		if !failed || failure.Kind != Proxy || try == proxyTries || ctx.Err() != nil {
			return raw, err
		}
	}
}

type proxyKey struct{}

func chosenProxy(r *http.Request) (*url.URL, error) {
	via, _ := r.Context().Value(proxyKey{}).(*url.URL)
	return via, nil
}

func (n *network) sendThrough(ctx context.Context, h *hop, via *url.URL) (*http.Response, error) {
	forwarded := h.to.Scheme == "http" && strings.HasPrefix(via.Scheme, "http")
	raw, err := n.unguarded.RoundTrip(h.request(context.WithValue(ctx, proxyKey{}, via), forwarded))
	switch {
	case err != nil:
		return nil, proxyError(via, h.to.Host, err)
	case forwarded && raw.StatusCode == http.StatusProxyAuthRequired:
		raw.Body.Close()
		return nil, wrongCredentials(via)
	}
	return raw, nil
}

func checkTunnel(_ context.Context, via *url.URL, connect *http.Request, resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return wrongCredentials(via)
	}
	return fail(Unreachable, "proxy could not connect", "the proxy %s could not connect to %s: status %d", via.Host, connect.Host, resp.StatusCode)
}

func wrongCredentials(via *url.URL) *Error {
	return fail(Proxy, "proxy credentials", "the proxy %s refused the credentials; check its user name and password", via.Host)
}

// proxyError works out whether the proxy or the host failed. SOCKS errors differ only in their text.
func proxyError(via *url.URL, host string, err error) *Error {
	op, ok := errors.AsType[*net.OpError](err)
	socks := ok && op.Op == "socks connect"
	switch {
	case socks && strings.Contains(op.Err.Error(), "authentication"):
		return wrongCredentials(via)
	case socks && strings.HasPrefix(op.Err.Error(), "unknown error "):
		return fail(Unreachable, "proxy could not connect", "the proxy %s could not connect to %s: %s", via.Host, host, strings.TrimPrefix(op.Err.Error(), "unknown error "))
	case socks && !isTimeout(err), ok && op.Op == "proxyconnect":
		_, detail := describeNetError(op.Err)
		return fail(Proxy, "proxy failed", "cannot use the proxy %s: %s", via.Host, detail)
	}
	e := noAnswer(host, err)
	if e.Kind == Unreachable && !errors.Is(err, e) {
		e.Err = fmt.Errorf("%w (through the proxy %s)", e.Err, via.Host)
	}
	return e
}
