// Package request builds requests from a spec, and encodes them for the queue.
//
// Most values are evaluated when a request is queued. A late value, one that reads env, now(), session
// or request, is queued as its expression and the other values that this reads, and is evaluated at
// each attempt. Only those count in the dedup key. No payload holds a value from env,
// though one may hold a signature that the site repeated in a link: see NoteEchoes.
package request

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/web"
)

// Request is a request as it lives in the queue.
type Request struct {
	Parser                  string
	Priority, Depth, PageNo int
	Task, Parent            map[string]any
	// Start is the origin that the chain began at, or the URL of its saved page.
	Start string
	// MovedTo is the other site that the start URL redirected to, if any. Links may lead there, but it is not trusted.
	MovedTo string
	Jar     web.Jar
	// Version is that of the request's `version`, or of the first page of its chain.
	Version dedup.Version
	// History is for a chain of `next` pages.
	History
	// Encoding is the request's own, else the spec's. It may be empty.
	Encoding string
	// referer is the page that led to the request. It holds no secret.
	referer string
	// echoes are the secrets of an earlier attempt, such as its signature, that the site put into this request.
	echoes []string
	// turnsPage says that it is a next page which the site may know only by its session, as others are asked for alike.
	turnsPage bool
	// StandsForLink says that `try` or `test` was given a URL that no start entry has. It is not in the payload.
	StandsForLink bool
	// isSitemap is not in the payload, since a sitemap is never queued.
	isSitemap bool

	// Mark, Dropped, UnlessSeen and ID are for queueing the request, and are not in its payload.
	Mark       dedup.Mark
	Dropped    string
	UnlessSeen []dedup.Key
	// ID is the request's lasting.Page.ID. It is zero if the spec has neither lasting dedup of requests nor `until_seen`.
	ID dedup.Key
	// noDedup says that the request, or the first of its `next` chain, has `dedup: none`.
	noDedup bool
	// formerKeys says that the request, or one that led to it, was queued by format 1. The run has
	// marks of that format, so the requests that it leads to get their Mark.Run in the same way.
	formerKeys bool

	method string
	// address is the URL before query is merged in or, if urlParts has late
	// values, what they are relative to.
	address  string
	urlParts []piece
	// target is the whole URL, with a ~ for each late value.
	target         string
	query, headers []piece
	bodyKind       bodyKind
	// body holds a form's entries, or else one piece.
	body    []piece
	style   formStyle
	timeout time.Duration
	render  *render
	chain   chain
	secrets *secret.Set
}

// History is what a page knows of those before it in its chain, to tell when the site repeats itself.
type History struct {
	// Previous is the digest of the previous page's values, and Repeats counts the pages in a row that have had it again.
	Previous dedup.Key
	Repeats  int
	// Earlier has short digests of the earlier pages, end to end.
	Earlier string
	// Entries, under `until_seen`, has short digests of the previous page's links and items, end to end.
	Entries string
}

type bodyKind int

const (
	noBody bodyKind = iota
	formBody
	jsonBody
	textBody
)

// render is a web.Render with a piece for the `with` text of each step, which may be late.
type render struct {
	web.Render
	with []piece
}

// Method is the spec's, else POST for a request with a body, else GET.
func (r *Request) Method() string {
	if r.bodyKind != noBody {
		return cmp.Or(r.method, http.MethodPost)
	}
	return cmp.Or(r.method, http.MethodGet)
}

// Target is the absolute URL, with a ~ for each late value. It may hold values from env, so show URL instead.
func (r *Request) Target() string { return r.target }

// URL is Target for logs and failures, with no secret.
func (r *Request) URL() string { return r.redact(r.target) }

func (r *Request) redact(text string) string {
	return secret.RedactAny(r.secrets.Redact(text), r.echoes)
}

// Host is host[:port], or "file" for a saved page. It holds no value from env.
func (r *Request) Host() string { return r.secrets.Redact(web.Host(r.target)) }

// Referer gives what the requests that are made from the response may say of it, under the policy of its markup.
func (r *Request) Referer(resp *web.Response, policy string) string {
	page := resp.Referer(policy)
	// Of a URL's own parts, one that reads only env is known to the secrets, and may be just the host.
	signed := uses(r.query...)&(eval.NameEnv|eval.NameSession) != 0 || slices.ContainsFunc(r.urlParts, func(p piece) bool {
		read := uses(p) &^ eval.NameVars
		return read&(eval.NameEnv|eval.NameSession) != 0 && (read != eval.NameEnv || len(p.captured) > 0)
	})
	if page != "" && (signed || secret.HoldsAny(page, r.echoes)) {
		return web.Origin(page) + "/"
	}
	return r.secrets.Referer(page)
}

// Body is the body for display, with a ~ for each late value and no value from env.
func (r *Request) Body() string {
	c, err := r.compose(new(eval.Scope), newStableResolver(r.secrets))
	if err != nil {
		return lateMarker
	}
	return r.redact(c.body)
}

// startOf gives the Start of a chain that begins at abs: its origin, or the whole URL of a saved page.
func startOf(abs string) string {
	if web.Split(abs).IsHTTP() {
		return web.Origin(abs) + "/"
	}
	return abs
}

// At returns a copy of the request with another absolute URL. It keeps the late `query` entries, such
// as a signature, and those that the new URL does not have.
func (r *Request) At(abs string) (*Request, error) {
	moved := new(*r)
	moved.address, moved.urlParts, moved.query = abs, nil, keepUnlessNamed(r.query, abs)
	c, err := moved.compose(new(eval.Scope), newStableResolver(r.secrets))
	moved.target, moved.Start = c.url, startOf(abs)
	return moved, err
}
