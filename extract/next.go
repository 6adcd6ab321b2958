package extract

import (
	"cmp"
	"reflect"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// Why a chain of pages stops.
const (
	noNextLink  = "no next link"
	whileFalse  = "while is false"
	maxReached  = "max reached"
	emptyPage   = "empty page"
	pageRepeats = "page repeats the one before"
)

type next struct {
	route
	while *eval.Expr
	max   int
}

func (c *compiler) compileNext(ps *parser, parser schema.Parser, names eval.Names) *next {
	src := parser.Next
	if src == nil {
		return nil
	}
	n := &next{
		route: c.queuedRoute(src.Pos, func() route {
			return c.compileRoute(src.Select, src.URL, src.Request, ps.name, keyContext{names: names, owner: "next"})
		}),
		while: c.diags.Cond(src.While, names),
		max:   src.Max,
	}
	if src.Dedup != nil && src.Dedup.Kind == schema.ScopeLasting {
		c.diags.Errorf(src.Pos, "a `next` page is fetched in every run, so its `dedup` can only be `run` or `none`; put a lasting one on the follow that leads to the items")
	}
	switch {
	case len(src.Select) > 0:
		ps.readsContent = true
	case !src.URL.IsSet() && reflect.ValueOf(src.Request).IsZero():
		if !c.hasErrorAt(src.Pos) {
			c.diags.Errorf(src.Pos, "this `next` would ask for the same page again; give it `select`, `url`, or what changes, such as `query`")
		}
	case !src.While.IsSet() && src.Max == 0 && !parser.Empty.IsSet():
		c.diags.Errorf(src.Pos, "nothing says when this paging ends; add `while` or `max`, or give the parser an `empty` condition")
	}
	return n
}

// pager makes the request of a parser's `next`.
type pager struct {
	parser   *parser
	scope    *eval.Scope
	cursor   *cursor
	response *response
	filter   linkFilter
	out      *output
	trace    *tracer
}

// followNext adds the request for the next page, or counts why there is none.
func (p *pager) followNext() error {
	if p.parser.next == nil {
		return nil
	}
	stop, err := p.nextPage(p.parser.next)
	if stop != "" {
		p.out.count("paging:"+stop, 1)
		p.trace.paging(stop)
	}
	return err
}

func (p *pager) nextPage(n *next) (stop string, err error) {
	var digest dedup.Key
	if seen := p.out.fingerprint.data; len(seen) > 0 {
		digest = dedup.Of(seen)
	}
	if !digest.IsZero() && digest == p.response.request.Previous {
		p.out.result.Items, p.out.result.Follow, p.out.result.SavePath = nil, nil, ""
		return pageRepeats, nil
	}
	if p.out.isEmpty {
		return emptyPage, nil
	}
	var link string
	if n.links != nil {
		if link, err = p.nextLink(n); link == "" {
			return noNextLink, err
		}
		p.out.found = p.out.found || len(p.parser.items)+len(p.parser.follows) == 0
	} else if !p.out.found {
		// The page will fail with "found nothing", which an error from `while` would hide.
		return "", nil
	}
	if more, err := n.while.Bool(p.scope); !more {
		return whileFalse, err
	}
	if n.max > 0 && p.scope.PageNo >= n.max {
		return maxReached, nil
	}
	// This is set only once the link is followed, so that a last page on which nothing matched still fails.
	p.out.found = true
	made, err := n.template.Next(p.scope, p.response.from(&n.route, p.cursor.row, link))
	reason, err := p.filter.check(&n.route, made, err)
	if reason != "" {
		p.out.leaveOut(cmp.Or(link, "the next page"), reason)
		return "next link left out", nil
	}
	if err == nil {
		made.Previous = digest
		p.out.result.Follow = append(p.out.result.Follow, made)
	}
	return "", err
}

// nextLink is empty if there is none, or if it is a disabled button's "#" or "javascript:".
func (p *pager) nextLink(n *next) (string, error) {
	node, ok, err := p.cursor.first(n.links)
	if !ok {
		return "", err
	}
	link, err := node.Link()
	if link == "" || link[0] == '#' || strings.HasPrefix(strings.ToLower(link), "javascript:") {
		return "", err
	}
	abs, invalid := p.response.resolve(link, node)
	if invalid != nil {
		p.out.leaveOut(link, badLink)
	}
	return abs, nil
}
