package extract

import (
	"errors"
	"path/filepath"
	"regexp"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Why a link is left out.
const (
	offSite       = "off site"
	tooDeep       = "deeper than max_depth"
	notHTTP       = "not an http link"
	badLink       = "bad link"
	outsideFolder = "outside the saved pages' folder"
)

// route is how follow and next make a request, and where it may go.
type route struct {
	links    *query
	template *request.Template
	// loops says that the request's parser can lead back to itself.
	loops bool
	// written says that the spec, not the page, names the host.
	written bool
	// fromPage says that the URL begins with a value, which is read as a link of the page.
	fromPage bool
}

var wholeHost = regexp.MustCompile(`^\s*(\w+:)?//[^/?#]+[/?#]`)

func (c *compiler) compileRoute(links schema.Chain, url schema.Template, src schema.Request, parser string, at setting) route {
	r := route{
		links:    c.compileQuery(links, at),
		template: c.requests.Template(url, src, at.names, c.diags),
		loops:    c.graph.leads(parser, parser),
	}
	// The request's own compilation has reported any mistake.
	t := new(schema.Diagnostics).Template(url, at.names)
	if t == nil {
		return r
	}
	start := ""
	for i, part := range t.Parts {
		switch {
		case part.Expr == nil:
			start += part.Text
		case part.Expr.Uses()&^eval.Settings != 0:
			r.written, r.fromPage = wholeHost.MatchString(start), i == 0
			return r
		case i == 0:
			start = "//host"
		default:
			start += "x"
		}
	}
	r.written = wholeHost.MatchString(start + "/")
	return r
}

// base is what a link found at n is relative to.
func (p *page) base(n selector.Node) string {
	base := p.scope.URL
	for _, ref := range p.doc.Bases(n) {
		// A base cannot move a page between the network and the disk.
		if abs, err := web.Resolve(base, ref, p.text.Encoding); err == nil && (web.Split(abs).IsHTTP() || web.IsSaved(abs) && web.IsSaved(base)) {
			base = abs
		}
	}
	return base
}

func (p *page) resolve(link string, n selector.Node) (string, error) {
	// Finding the base decodes the page, if nothing has yet.
	base := p.base(n)
	return web.Resolve(base, link, p.text.Encoding)
}

func (p *page) from(r *route, link string) request.From {
	base := p.scope.URL
	if r.fromPage {
		base = p.base(p.row)
	}
	return request.From{Request: p.in.Request, Base: base, PageEncoding: p.text.Encoding, Link: link, Jar: p.in.Response.Jar}
}

// refusal says why a request that was just made may not be sent, or is "".
func (p *page) refusal(r *route, made *request.Request, err error) (string, error) {
	switch {
	case errors.Is(err, request.ErrScheme):
		return notHTTP, nil
	case err != nil:
		return "", err
	}
	return p.barrier(r, made.Target()), nil
}

// barrier says what keeps the crawl from going to a URL, or is "".
func (p *page) barrier(r *route, abs string) string {
	current := p.in.Request
	saved := web.IsSaved(p.scope.URL)
	switch {
	case saved && web.IsSaved(abs):
		if !inFolderOf(current.Start, abs) {
			return outsideFolder
		}
		return ""
	case !web.Split(abs).IsHTTP():
		return notHTTP
	case r.written, !saved && !r.loops:
		return ""
	// A page of a looping parser got here by this same rule, so its host is no wandering.
	case web.Host(abs) == web.Host(current.Target()) && (current.Depth == 0 || p.parser.loops):
		return ""
	case web.Allowed(p.spec.HTTP.Allow, abs):
		return ""
	case saved:
		return outsideFolder
	case web.Site(abs) != web.Site(current.Start):
		return offSite
	}
	return ""
}

func inFolderOf(start, abs string) bool {
	first, ok := web.FilePath(start)
	path, local := web.FilePath(abs)
	inside, err := filepath.Rel(filepath.Dir(first), path)
	return ok && local && err == nil && filepath.IsLocal(inside)
}

func (p *page) leaveOut(link, reason string) {
	p.count("left out:"+reason, 1)
	p.trace.leftOut(p.Program, link, reason)
}
