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

// A trip is the hops of one request, from its URL to the page that its redirects lead to.
type trip struct {
	client     *Client
	req        *web.Request
	obeyRobots bool
	agent      []string
	jar        web.Jar
	// next is the hop to send.
	next *hop
	// hops counts the redirects so far, and sameHost those that led to the first host.
	hops, sameHost int
	setCookie      bool
}

func (c *Client) newTrip(req *web.Request, obeyRobots bool) *trip {
	first := &hop{method: cmp.Or(req.Method, http.MethodGet), url: web.WithoutFragment(req.URL), to: web.Split(req.URL), body: req.Body}
	return &trip{client: c, req: req, obeyRobots: obeyRobots, agent: c.agents.next(), jar: req.Jar, next: first}
}

// follow sends the next hop and follows its HTTP redirects. It returns the response
// without its body, and the last exchange, whose body the caller must close.
func (t *trip) follow(ctx context.Context) (*web.Response, *http.Response, error) {
	if to := t.next.to; !to.IsHTTP() {
		return nil, nil, fail(Refused, "bad request", "cannot fetch a %q URL; only http and https are fetched", to.Scheme)
	}
	for {
		h := t.next
		if err := h.setHeaders(t.req, t.jar, t.agent); err != nil {
			return nil, nil, err
		}
		raw, err := t.client.network.send(ctx, h, t.req.Start)
		if err != nil {
			return nil, nil, err
		}
		t.jar = t.jar.Set(h.url, raw.Header["Set-Cookie"], time.Now())
		if !isRedirect(raw) {
			return &web.Response{URL: h.url, Status: raw.StatusCode, Header: raw.Header, Jar: t.jar, Redirects: t.sameHost, RedirectSetCookie: t.setCookie}, raw, nil
		}
		discard(raw)
		if h, err = h.redirect(t.req, raw); err == nil {
			err = t.moveOn(ctx, h, raw.Header)
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

// moveOn takes a redirect, whose answer had the given headers.
func (t *trip) moveOn(ctx context.Context, next *hop, answer http.Header) (err error) {
	if t.hops == maxRedirects {
		return fail(Refused, reasonLoop, "%s redirects in a loop: still no page after %d redirects", t.next.to.Host, maxRedirects)
	}
	t.next, t.hops, t.setCookie = next, t.hops+1, t.setCookie || len(answer["Set-Cookie"]) > 0
	if next.to.Host == web.Host(t.req.URL) {
		t.sameHost++
	}
	if t.obeyRobots {
		_, err = t.client.admit(ctx, t.req, next.url)
	}
	return err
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
