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
	// transportHeaders are ours to set, so they are dropped from headers that were pasted from a browser.
	transportHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Transfer-Encoding", "Upgrade"}
)

// hop is one HTTP request. Each redirect adds another.
type hop struct {
	method string
	url    string
	to     web.Parts
	body   []byte
	header http.Header
}

// trusts reports whether a URL may be sent the spec's headers and cookies. A trusted origin vouches
// for its www twin, and an http one on the default port for its https form too.
func trusts(req *web.Request, abs string) bool {
	if trustsOrigin(req, web.Origin(abs)) {
		return true
	}
	to := web.Split(abs)
	twin := web.Twin(to.Hostname())
	return twin != "" && trustsOrigin(req, to.Scheme+"://"+twin+strings.TrimPrefix(to.Host, to.Hostname()))
}

func trustsOrigin(req *web.Request, origin string) bool {
	if slices.Contains(req.Trusted, origin) {
		return true
	}
	host, secure := strings.CutPrefix(origin, "https://")
	return secure && (strings.HasSuffix(host, "]") || !strings.Contains(host, ":")) && slices.Contains(req.Trusted, "http://"+host)
}

// setHeaders sets the default headers and the jar's cookies, and adds the spec's if the origin is trusted.
func (h *hop) setHeaders(req *web.Request, jar web.Jar, agent []string) error {
	h.header = http.Header{"User-Agent": agent, "Accept": acceptAny, "Accept-Encoding": acceptEncoding}
	if req.ContentType != "" {
		h.header["Content-Type"] = []string{req.ContentType}
	}
	if req.OwnReferer != nil {
		h.header["Referer"] = req.OwnReferer
	} else if referer := web.Referer(req.From, h.url); referer != "" {
		h.header["Referer"] = []string{referer}
	}
	var cookies []web.Pair
	if trusts(req, h.url) {
		cookies = specCookies(req)
		copyHeaders(h.header, req.Header)
	} else if language := req.Header["Accept-Language"]; language != nil {
		// It is no credential, and without it a site that has moved would answer in another language.
		h.header["Accept-Language"] = language
	}
	if i := slices.IndexFunc(cookies, func(p web.Pair) bool { return strings.Contains(p.Value, ";") }); i >= 0 {
		return fail(Refused, "bad request", "the cookie %q holds a semicolon, which would begin another cookie; write it as %%3B", cookies[i].Name)
	}
	if h.method != req.Method && req.Method != "" {
		delete(h.header, "Content-Type")
	}
	if h.header.Get("Referer") == "" {
		delete(h.header, "Referer")
	}
	if v := req.Validator; v != nil && v.URL == h.url && h.method == http.MethodGet {
		h.header[v.Header] = []string{v.Value}
	}
	delete(h.header, "Cookie")
	if line := jar.Header(h.url, cookies, time.Now()); line != "" {
		h.header["Cookie"] = []string{line}
	}
	return h.checkHeaders()
}

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if name = http.CanonicalHeaderKey(name); !slices.Contains(transportHeaders, name) {
			to[name] = values
		}
	}
}

// specCookies lists the spec's cookies, with those in a Cookie header, so that Set-Cookie can override both.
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

// checkHeaders reports as permanent what net/http would reject at every retry.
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
