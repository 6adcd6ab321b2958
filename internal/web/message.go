// Package web holds the types shared by the code that makes requests and the code that reads
// responses: URLs as browsers parse them, messages, cookies and encodings. It does no I/O.
//
// A chain is a start request and all the requests that follow from it. They inherit its Start and its cookies.
package web

import (
	"net/http"
	"time"

	"crawlrun/internal/memory"
)

// Request is ready to send: all its expressions have been evaluated. It may hold secrets, and is never stored.
type Request struct {
	Method string
	// URL is absolute, and is sent as it stands.
	URL  string
	Body []byte
	// ContentType goes wherever Body goes.
	ContentType string
	// Header and SpecCookies come from the spec. At every hop they are sent
	// only to the origins in Trusted.
	Header      http.Header
	SpecCookies []Pair
	Trusted     []string
	// From is the page that led here, which Referer is made from at each hop. OwnReferer, if not
	// nil, is the spec's header in its place. Neither holds a secret, so they go to any origin.
	From       string
	OwnReferer []string
	// Secrets are the values that were computed from env for this attempt alone, such as a signature.
	Secrets []string
	// Jar is what sites have set along the chain. It wins over SpecCookies.
	Jar Jar
	// Start is the URL that the chain began at. It decides whether private
	// addresses may be reached, and which folder of saved pages.
	Start string
	// Timeout, if not zero, replaces the spec's.
	Timeout time.Duration
	Render  *Render
	// Encoding is the spec's override, which the browser must read the page in too.
	Encoding string
	// CacheKey names the request in the cache. Nothing that depends on env or
	// the clock is part of it.
	CacheKey string
	// FormerCacheKey, if set, is the key that an entry of format 1 has.
	FormerCacheKey string
	// Fresh bypasses the cache and replaces its entry. Retries set it, since the cached response is what failed.
	Fresh bool
	// AlwaysAsk says that a cached response needs the site's word, even within max_age.
	AlwaysAsk bool
	// Version is the request's `version`. A cached response that had another one is not trusted.
	Version string
	// Validator, if set, asks the site whether a cached response still holds.
	Validator *Validator
	// SpoolDir, if set, is where a 2xx body is streamed to, in place of memory.
	SpoolDir string
	// IsSitemap allows a body of MaxSitemapSize, even if http.max_body is less.
	IsSitemap bool
	// Memory, if set, is the room that the body must fit in, or wait for.
	Memory *memory.Share
}

// MaxSitemapSize leaves some room above the protocol's 50 MB.
const MaxSitemapSize = 64 << 20

// A Validator is the header that makes a GET conditional. It goes only to the hop with this URL.
type Validator struct{ URL, Header, Value string }

// Pair is a name and its value.
type Pair struct{ Name, Value string }

// Render asks for the page as Chromium builds it.
type Render struct {
	WaitFor string
	Steps   []RenderStep
}

// RenderStep is one action in the browser: a click, a scroll or a fill.
type RenderStep struct {
	// Click is clicked up to Times times, for as long as it is there.
	Click  string
	Times  int
	Scroll int
	Fill   string
	With   string
}

// Response is a complete response, after redirects and decompression.
type Response struct {
	URL    string
	Status int
	Header http.Header
	// Body is not yet decoded to text. For a spooled response it is filled
	// only if that is asked for.
	Body []byte
	// Rendered says that Body is UTF-8 from the browser, whatever it declares.
	Rendered bool
	// Unchanged says that the site answered 304, so Body is the copy from http.cache.
	Unchanged bool
	// Spooled is the temporary file that holds the body, if SpoolDir was set.
	Spooled string
	// Redirects counts the redirects that led back to the first host, which count against its rate limit.
	Redirects int
	// RedirectSetCookie says that a redirect on the way to URL set a cookie.
	RedirectSetCookie bool
	// Jar is the request's jar with what this exchange set.
	Jar Jar
}

// IsSuccess reports whether a status is a 2xx.
func IsSuccess(status int) bool { return status/100 == 2 }

// IsTemporary reports whether a status is worth a retry: 408, 429, or 500 and above.
func IsTemporary(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Jar is the cookies of one chain of requests. It is never changed in place.
type Jar []Cookie

// Cookie is a stored cookie. Its value goes back byte for byte.
type Cookie struct {
	Name, Value      string
	Domain, Path     string
	HostOnly, Secure bool
	// Expires is zero for a cookie that lasts as long as the chain.
	Expires time.Time
}
