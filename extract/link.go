package extract

import (
	"errors"
	"path/filepath"
	"regexp"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Why a link is left out.
const (
	offSite       = "off site"
	TooDeep       = "deeper than max_depth"
	notHTTP       = "not an http link"
	postbackLink  = "postback link, which needs `submit`"
	badLink       = "bad link"
	outsideFolder = "outside the saved pages' folder"
)

// route is how follow and next make a request, and where it may go.
type route struct {
	// At most one of links and submit is set.
	links, submit *query
	template      *request.Template
	// loops says that the request's parser can lead back to itself.
	loops bool
	// fixedHost says that the spec, not the page, names the host.
	fixedHost bool
	// fromPage says that the URL begins with a value, which is read as a link of the page.
	fromPage bool
}

var wholeHost = regexp.MustCompile(`^\s*(\w+:)?//[^/?#]+[/?#]`)

func (c *compiler) compileRoute(links, submit schema.Chain, url schema.Template, src schema.Request, parser string, at keyContext) route {
	r := route{
		links:    c.compileQuery(links, at),
		submit:   c.compileSubmit(submit, src, at),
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
			r.fixedHost, r.fromPage = wholeHost.MatchString(start), i == 0
			return r
		case i == 0:
			start = "//host"
		default:
			start += "x"
		}
	}
	r.fixedHost = wholeHost.MatchString(start + "/")
	return r
}

// linkFilter keeps a crawl from leaving its site, or its folder of saved pages.
type linkFilter struct {
	http        *schema.HTTP
	response    *response
	parserLoops bool
}

// check says why a request that was just made may not be sent, or is "".
func (f linkFilter) check(r *route, made *request.Request, err error) (string, error) {
	switch {
	case errors.Is(err, request.ErrScheme):
		return notHTTP, nil
	case err != nil:
		return "", err
	}
	return f.checkURL(r, made.Target()), nil
}

func (f linkFilter) checkURL(r *route, abs string) string {
	current := f.response.request
	saved := web.IsSaved(f.response.url)
	switch {
	case saved && web.IsSaved(abs):
		if !inFolderOf(current.Start, abs) {
			return outsideFolder
		}
		return ""
	case !web.Split(abs).IsHTTP():
		return notHTTP
	case r.fixedHost, !saved && !r.loops:
		return ""
	// The current host is allowed if this is a start page, or one that has passed this filter itself.
	case web.Host(abs) == web.Host(current.Target()) && (current.Depth == 0 || f.parserLoops):
		return ""
	case web.Allowed(f.http.Allow, abs):
		return ""
	case saved:
		return outsideFolder
	}
	if site := web.Site(abs); site != web.Site(current.Start) && site != f.response.movedTo() {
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
