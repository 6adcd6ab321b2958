package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"crawlrun/internal/web"
)

const (
	// maxRedirects is the limit that browsers use. A repeated URL is not taken for a loop, since a page
	// may set a cookie and redirect to itself.
	maxRedirects = 20
	// maxDrain is how much of an unwanted body is read to keep its connection.
	maxDrain = 16 << 10

	reasonLoop        = "redirect loop"
	reasonBadRedirect = "bad redirect"
)

// follow sends a request and follows its redirects. It returns the response
// without its body, and the last exchange, whose body the caller must close.
func (c *Client) follow(ctx context.Context, req *web.Request, obeyRobots bool) (*web.Response, *http.Response, error) {
	h := &hop{method: cmp.Or(req.Method, http.MethodGet), url: web.WithoutFragment(req.URL), to: web.Split(req.URL), body: req.Body}
	if !h.to.IsHTTP() {
		return nil, nil, fail(Refused, "bad request", "cannot fetch a %q URL; only http and https are fetched", h.to.Scheme)
	}
	jar, agent := req.Jar, c.agents.next()
	host, sameHost, setCookie := h.to.Host, 0, false
	for hops := 0; ; hops++ {
		if hops > 0 && h.to.Host == host {
			sameHost++
		}
		if err := h.setHeaders(req, jar, agent); err != nil {
			return nil, nil, err
		}
		raw, err := c.network.send(ctx, h, req.Start)
		if err != nil {
			return nil, nil, err
		}
		jar = jar.Set(h.url, raw.Header["Set-Cookie"], time.Now())
		if !isRedirect(raw) {
			return &web.Response{URL: h.url, Status: raw.StatusCode, Header: raw.Header, Jar: jar, Redirects: sameHost, RedirectSetCookie: setCookie}, raw, nil
		}
		setCookie = setCookie || len(raw.Header["Set-Cookie"]) > 0
		discard(raw)
		if hops == maxRedirects {
			return nil, nil, fail(Refused, reasonLoop, "%s redirects in a loop: still no page after %d redirects", h.to.Host, maxRedirects)
		}
		if h, err = h.redirect(req, raw); err == nil && obeyRobots {
			_, err = c.admit(ctx, req, h.url)
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

func isRedirect(raw *http.Response) bool {
	switch raw.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return raw.Header.Get("Location") != ""
	}
	return false
}

// discard closes a body. It drains one that is known to be short, so that the connection can be reused.
func discard(raw *http.Response) {
	if raw.ContentLength > 0 && raw.ContentLength <= maxDrain {
		_, _ = io.Copy(io.Discard, raw.Body) // a failure only costs the connection
	}
	raw.Body.Close()
}

// redirect returns the hop that a redirect asks for.
func (h *hop) redirect(req *web.Request, raw *http.Response) (*hop, error) {
	abs, err := web.Resolve(h.url, escapeHighBytes(raw.Header.Get("Location")), "")
	if err != nil {
		return nil, fail(Refused, reasonBadRedirect, "%s redirects to an unusable address: %w", h.to.Host, err)
	}
	next := &hop{method: h.method, url: web.WithoutFragment(abs), to: web.Split(abs), body: h.body}
	if !next.to.IsHTTP() {
		return nil, fail(Refused, reasonBadRedirect, "%s redirects to a %q URL; only http and https are followed", h.to.Host, next.to.Scheme)
	}
	if raw.StatusCode == http.StatusSeeOther && h.method != http.MethodHead || raw.StatusCode < http.StatusSeeOther && h.method == http.MethodPost {
		next.method, next.body = http.MethodGet, nil
	}
	// A body may hold a password, so like the spec's headers it is not forwarded to an untrusted host.
	sameHost := next.to.Host == h.to.Host && (next.to.Scheme == h.to.Scheme || next.to.Scheme == "https")
	if len(next.body) > 0 && !sameHost && !trusts(req, abs) {
		return nil, fail(Refused, reasonBadRedirect, "%s asks for the request's body to be sent on to %s, which the spec does not name; if that is right, request it there directly",
			h.to.Host, web.Origin(abs))
	}
	return next, nil
}

// escapeHighBytes percent-encodes the non-ASCII bytes of a Location, so that they survive in any encoding.
func escapeHighBytes(location string) string {
	out := make([]byte, 0, len(location))
	for _, c := range []byte(location) {
		if c > '~' {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
