// Package request makes requests from a spec, and holds them while they wait.
//
// A waiting request has its static parts worked out. Whatever depends on env,
// now(), session or request is kept as an expression with the values that it
// captured, and is worked out at each attempt by any worker. Such a part counts
// in the dedup key only by those values. No payload holds a value from env.
package request

import (
	"cmp"
	"net/http"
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
	Jar   web.Jar
	// Previous is the digest of the page before, in a next chain.
	Previous dedup.Key
	// Encoding is the request's own, else the spec's. It may be empty.
	Encoding string

	// Mark and Dropped are for queueing the request, and are not in its payload.
	Mark    dedup.Mark
	Dropped string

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
	timeout time.Duration
	render  *render
	chain   chain
	secrets *secret.Set
}

type bodyKind int

const (
	noBody bodyKind = iota
	formBody
	jsonBody
	textBody
)

// render is a web.Render whose texts to fill in, one for each step, may be late.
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

// Target is the absolute URL, with a ~ for each value that is worked out at
// each attempt. It may hold values from env, so it is not for showing.
func (r *Request) Target() string { return r.target }

// URL is Target for logs and failures, with no value from env.
func (r *Request) URL() string { return r.secrets.Redact(r.target) }

// Host is host[:port], or "file" for a saved page. It holds no value from env.
func (r *Request) Host() string { return r.secrets.Redact(web.Host(r.target)) }

// Body is the body for showing, written as URL is.
func (r *Request) Body() string {
	w, err := r.compose(new(eval.Scope), newSketch(r.secrets))
	if err != nil {
		return unknown
	}
	return r.secrets.Redact(w.body)
}

// startOf is as much of a URL as decides where its chain may go.
func startOf(abs string) string {
	if web.Split(abs).IsHTTP() {
		return web.Origin(abs) + "/"
	}
	return abs
}

// At gives the same request for another absolute URL. It keeps the entries of
// its query that the URL does not name, and any signature.
func (r *Request) At(abs string) (*Request, error) {
	moved := new(*r)
	moved.address, moved.urlParts, moved.query = abs, nil, keepUnlessNamed(r.query, abs)
	w, err := moved.compose(new(eval.Scope), newSketch(r.secrets))
	moved.target, moved.Start = w.url, startOf(abs)
	return moved, err
}
