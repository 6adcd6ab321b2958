package fetch

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"crawlrun/internal/web"
)

var (
	acceptAny      = []string{"*/*"}
	acceptEncoding = []string{"gzip, deflate, br, zstd"}
	// ownHeaders describe the connection, so a copy pasted from a browser is dropped.
	ownHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Transfer-Encoding", "Upgrade"}
)

// hop is one exchange of a request, which redirects may make several of.
type hop struct {
	method string
	url    string
	to     web.Parts
	body   []byte
	header http.Header
}

// trusts also holds for the https form of a trusted http origin on the default
// port, since that is the same host, better protected.
func trusts(req *web.Request, abs string) bool {
	origin := web.Origin(abs)
	if slices.Contains(req.Trusted, origin) {
		return true
	}
	host, secure := strings.CutPrefix(origin, "https://")
	return secure && (strings.HasSuffix(host, "]") || !strings.Contains(host, ":")) && slices.Contains(req.Trusted, "http://"+host)
}

// dress gives the hop the headers that its origin may see.
func (h *hop) dress(req *web.Request, jar web.Jar, agent []string) error {
	h.header = http.Header{"User-Agent": agent, "Accept": acceptAny, "Accept-Encoding": acceptEncoding}
	if req.ContentType != "" {
		h.header["Content-Type"] = []string{req.ContentType}
	}
	var cookies []web.Pair
	if trusts(req, h.url) {
		cookies = specCookies(req)
		copyHeaders(h.header, req.Header)
	}
	if i := slices.IndexFunc(cookies, func(p web.Pair) bool { return strings.Contains(p.Value, ";") }); i >= 0 {
		return fail(Refused, "bad request", "the cookie %q holds a semicolon, which would begin another cookie; write it as %%3B", cookies[i].Name)
	}
	if h.method != req.Method && req.Method != "" {
		delete(h.header, "Content-Type")
	}
	delete(h.header, "Cookie")
	if line := jar.Header(h.url, cookies, time.Now()); line != "" {
		h.header["Cookie"] = []string{line}
	}
	return h.checkHeaders()
}

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if name = http.CanonicalHeaderKey(name); !slices.Contains(ownHeaders, name) {
			to[name] = values
		}
	}
}

// specCookies counts a Cookie header as cookies, so that a site can replace those too.
func specCookies(req *web.Request) []web.Pair {
	cookies := slices.Clip(req.SpecCookies)
	for _, line := range req.Header["Cookie"] {
		cookies = append(cookies, splitCookies(line)...)
	}
	return cookies
}

func splitCookies(line string) []web.Pair {
	var pairs []web.Pair
	for pair := range strings.SplitSeq(line, ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			pairs = append(pairs, web.Pair{Name: name, Value: value})
		}
	}
	return pairs
}

// checkHeaders refuses for good what net/http would refuse at every retry.
func (h *hop) checkHeaders() error {
	if !httpguts.ValidHeaderFieldName(h.method) {
		return fail(Refused, "bad request", "%q is not an HTTP method", h.method)
	}
	for name, values := range h.header {
		if !httpguts.ValidHeaderFieldName(name) || slices.ContainsFunc(values, func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }) {
			return fail(Refused, "bad request", "the header %q for %s holds a line break or another character that HTTP forbids", name, h.to.Host)
		}
	}
	return nil
}

func (h *hop) request(ctx context.Context, absoluteForm bool) *http.Request {
	r := http.Request{Method: h.method, URL: verbatimURL(h.to, absoluteForm), Header: h.header, Host: h.header.Get("Host")}
	if len(h.body) > 0 {
		r.ContentLength = int64(len(h.body))
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(h.body)), nil }
		r.Body, _ = r.GetBody()
	}
	if h.to.UserInfo != "" && h.header["Authorization"] == nil {
		user, password, _ := strings.Cut(h.to.UserInfo, ":")
		r.SetBasicAuth(unescaped(user), unescaped(password))
	}
	return r.WithContext(ctx)
}

func unescaped(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// verbatimURL makes net/http send a path and query exactly as they are written.
func verbatimURL(to web.Parts, absoluteForm bool) *url.URL {
	path, query, hasQuery := strings.Cut(to.Target, "?")
	u := &url.URL{Scheme: to.Scheme, Host: to.Host, RawQuery: query, ForceQuery: hasQuery}
	if !absoluteForm && !strings.HasPrefix(path, "//") {
		u.Opaque = path
		return u
	}
	// An Opaque that begins with "//" is read as a host and a path.
	u.Path, _ = url.PathUnescape(path)
	if u.RawPath = path; u.EscapedPath() != path {
		u.Opaque = "//" + to.Host + path
	}
	return u
}
