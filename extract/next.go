package extract

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// Why a chain of pages stops.
const (
	noNextLink  = "no next link"
	whileFalse  = "while is false"
	maxReached  = "max reached"
	emptyPage   = "empty page"
	linkLeftOut = "next link left out"
	pageRepeats = "page repeats the one before"
	pageReturns = "page repeats an earlier one"
)

// MaxPagesCounter counts the chains of pages that `max` cut short.
const MaxPagesCounter = pagingCounters + maxReached

const pagingCounters = "paging:"

type next struct {
	route
	while *eval.Expr
	max   int
	// provesPage says that the link is all that the parser looks for, so a page that has it is the expected one.
	provesPage bool
	untilSeen  bool
	// digest is schema.Next's.
	digest string
}

func (c *compiler) compileNext(ps *parser, parser schema.Parser, names eval.Names) *next {
	src := parser.Next
	if src == nil {
		return nil
	}
	n := &next{
		route: c.queuedRoute(src.Pos, func() route {
			return c.compileRoute(src.Select, src.Submit, src.URL, src.Request, ps.name, keyContext{names: names, owner: "next"})
		}),
		while: c.diags.Cond(src.While, names),
		max:   src.Max, untilSeen: src.UntilSeen, digest: src.Digest,
	}
	if src.UntilSeen {
		c.checkUntilSeen(ps, src.Pos)
	}
	if src.Dedup != nil && src.Dedup.Kind == schema.ScopeLasting {
		c.diags.Errorf(src.Pos, "a `next` page is fetched in every run, so its `dedup` can only be `run` or `none`; put a lasting one on the follow that leads to the items")
	}
	switch {
	case len(src.Select)+len(src.Submit) > 0:
		n.provesPage, ps.readsContent = !ps.readsContent, true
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
	requests *request.Builder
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
		p.out.count(pagingCounters+stop, 1)
		p.trace.paging(stop)
	}
	if p.parser.next.untilSeen && err == nil {
		p.list()
	}
	return err
}

func (p *pager) nextPage(n *next) (stop string, err error) {
	var found link
	var leftOut string
	switch {
	case n.links != nil && (!p.out.isEmpty || p.out.found):
		found, leftOut, err = p.nextLink(n)
	case n.submit != nil && !p.out.isEmpty:
		found, leftOut, err = p.nextForm(n)
	}
	if err != nil {
		return "", err
	}
	link := found.url
	history, stop, err := p.compare(n, link)
	switch {
	case err != nil:
		return "", err
	case stop != "":
		p.out.result.Items, p.out.result.Follow, p.out.result.SavePath = nil, nil, ""
		return stop, nil
	case p.out.isEmpty && link == "":
		return emptyPage, nil
	case leftOut != "":
		p.out.leaveOut(link, leftOut)
		p.out.found = p.out.found || n.provesPage
		return linkLeftOut, nil
	case (n.links != nil || n.submit != nil) && link == "":
		return noNextLink, nil
	case !p.out.found && !n.provesPage:
		// The page will fail with "found nothing", which an error from `while` would hide.
		return "", nil
	}
	p.out.found = p.out.found || len(p.parser.items)+len(p.parser.follows) == 0
	if more, err := n.while.Bool(p.scope); !more {
		return whileFalse, err
	}
	if n.max > 0 && p.scope.PageNo >= n.max {
		return maxReached, nil
	}
	if history.Repeats >= maxRepeats && n.max == 0 && n.while == nil {
		return "", errEndless
	}
	p.out.found = true
	from := p.response.from(&n.route, p.cursor.row, found)
	from.Values = history.Previous
	made, err := n.template.Next(p.scope, from)
	reason, err := p.filter.check(&n.route, made, err)
	if reason != "" {
		p.out.leaveOut(cmp.Or(link, "the next page"), reason)
		return linkLeftOut, nil
	}
	if err == nil {
		made.History = history
		p.out.result.Follow = append(p.out.result.Follow, made)
	}
	return "", err
}

// nextForm is nextLink for `submit`.
func (p *pager) nextForm(n *next) (_ link, leftOut string, err error) {
	links, err := submissions(n.submit, p.cursor, p.response, true)
	switch {
	case len(links) == 0:
		return link{}, "", err
	case links[0].url == "":
		return link{url: links[0].form.Action}, badLink, nil
	}
	return links[0], "", nil
}

var idleScript = regexp.MustCompile(`^(?i:javascript:)\s*(void\s*\(?\s*0?\s*\)?)?\s*;?$`)

// nextLink gives the absolute link, or else the link as written and why it is left out. It gives none
// for a disabled button: "#", or a script that does nothing where earlier pages had a real link.
func (p *pager) nextLink(n *next) (_ link, leftOut string, err error) {
	node, written, err := p.firstLink(n.links)
	switch {
	case written == "" || written[0] == '#' || p.scope.PageNo > 1 && idleScript.MatchString(written):
		return link{}, "", err
	case strings.Contains(written, "__doPostBack(") || strings.Contains(written, "WebForm_DoPostBack"):
		return link{url: written}, postbackLink, nil
	case strings.HasPrefix(strings.ToLower(written), "javascript:"):
		return link{url: written}, notHTTP, nil
	}
	if abs, invalid := p.response.resolve(written, node); invalid == nil {
		return link{url: abs, node: node}, "", nil
	}
	return link{url: written}, badLink, nil
}

// firstLink passes over matches that have no link, such as a label beside the button.
func (p *pager) firstLink(q *query) (selector.Node, string, error) {
	var node selector.Node
	ok, err := p.cursor.first(q, &node)
	if !ok {
		return node, "", err
	}
	link, err := node.Link()
	if link != "" || err != nil || node.IsJSON() {
		return node, link, err
	}
	nodes, err := q.chain.All(p.cursor.row)
	for i := 1; i < len(nodes) && link == "" && err == nil; i++ {
		node = nodes[i]
		link, err = node.Link()
	}
	return node, link, err
}
