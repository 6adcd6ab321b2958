package extract

import (
	"cmp"
	"fmt"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// maxRequests is the most that one page may lead to.
const maxRequests = 1_000_000

// follow is one compiled entry of a follow list.
type follow struct {
	route
	src    schema.Follow
	parser string
	each   *query
	grid   *eval.Combinations
	when   *eval.Expr
	match  *selector.Pattern
	with   []*field
	// looks says that its requests depend on what the page holds.
	looks bool
}

func (c *compiler) compileFollows(ps *parser, src []schema.Follow, at setting) []*follow {
	follows := make([]*follow, len(src))
	for i, s := range src {
		f := &follow{src: s, parser: cmp.Or(s.Parse.Value, ps.name)}
		c.spec.CheckParser(s.Parse, c.diags)
		f.looks = c.reading(func() { c.compileFollow(f, at) })&content != 0
		follows[i], ps.looks = f, ps.looks || f.looks
	}
	return follows
}

func (c *compiler) compileFollow(f *follow, at setting) {
	src := f.src
	each := at
	each.owner += " (each)"
	f.each = c.compileQuery(src.Each, each)
	at = f.each.under(at)
	c.keepOutOfQueue(src.Pos, "for", c.reading(func() { f.grid = c.diags.For(src.For, at.names) }))
	at.names.Locals = map[string]eval.Members{}
	for _, name := range f.grid.Names() {
		at.names.Locals[name] = nil
	}
	f.when = c.diags.Cond(src.When, at.names)
	at.names.Always = at.names.Always && !src.When.IsSet()
	f.match = c.compilePattern(src.Match)
	if strings.HasPrefix(src.Match.Value, "^/") {
		c.diags.Warnf(src.Match.Pos, "`match` reads the whole URL, from https:// on, so this matches no link; remove the ^")
	}
	f.route = c.queuedRoute(src.Pos, func() route { return c.compileRoute(src.Select, src.URL, src.Request, f.parser, at) })
	f.with = c.compileFields(src.With, at.child("with"))
	for _, w := range f.with {
		c.keepOutOfQueue(w.pos, "with", w.uses)
	}
}

func (p *page) follow(follows []*follow) error {
	for _, f := range follows {
		if p.isEmpty && f.looks && f.links == nil && f.each == nil && p.scope.Item == nil {
			// Its URL would be made of values that an empty page does not have.
			continue
		}
		if err := p.inRows(f.each, func() error { return p.followRow(f) }); p.readOn(err) != nil {
			return err
		}
	}
	return nil
}

// followRow makes the requests of the current row, for each combination of `for`.
func (p *page) followRow(f *follow) error {
	links, err := p.links(f)
	if len(links) == 0 {
		return err
	}
	grid, err := f.grid.Open(&p.scope)
	if err != nil {
		return err
	}
	if grid.Len() > (maxRequests-len(p.result.Follow))/len(links) {
		err := fmt.Errorf("the follow at %s makes over %d requests from one page; narrow it, or use `next`", line(f.src.Pos), maxRequests)
		return &failure{reason: "too many requests", final: true, err: err}
	}
	for i := 0; i < grid.Len() && err == nil; i++ {
		p.scope.Locals = grid.At(i)
		err = p.followLinks(f, links)
	}
	p.scope.Locals = nil
	return err
}

// links gives the absolute URLs that a follow selects and matches. A follow
// with a url has one link, which is empty.
func (p *page) links(f *follow) ([]string, error) {
	if f.links == nil {
		return []string{""}, nil
	}
	nodes, err := p.all(f.links)
	links := make([]string, 0, len(nodes))
	for _, n := range nodes {
		written, err := n.Links()
		if err != nil {
			return nil, err
		}
		for _, link := range written {
			abs, err := p.resolve(link, n)
			if err != nil {
				p.leaveOut(link, badLink)
			} else if p.matches(f, abs) {
				p.record(link)
				links = append(links, abs)
			}
		}
	}
	p.found = p.found || len(links) > 0
	return links, err
}

func (p *page) matches(f *follow, abs string) bool {
	if f.match == nil || f.match.MatchString(abs) {
		return true
	}
	p.trace.leftOut(p.Program, abs, "`match` does not match")
	return false
}

func (p *page) followLinks(f *follow, links []string) error {
	if wanted, err := f.when.Bool(&p.scope); !wanted {
		p.turnedDownRow(f.each != nil)
		for _, link := range links {
			p.trace.leftOut(p.Program, cmp.Or(link, f.src.URL.Value), "`when` is false")
		}
		return err
	}
	with, err := p.readFields(f.with, nil, len(f.with))
	if err == nil {
		err = p.checkRequired(f.with, with)
	}
	with = stored(f.with[:len(with)], with)
	for i := 0; i < len(links) && err == nil; i++ {
		err = p.followLink(f, links[i], with)
	}
	return err
}

func (p *page) followLink(f *follow, link string, with []value.Field) error {
	from := p.from(&f.route, link)
	from.Parser, from.Priority, from.With = f.parser, f.src.Priority, with
	made, err := f.template.Follow(&p.scope, from)
	reason, err := p.refusal(&f.route, made, err)
	if err != nil {
		return err
	}
	if link == "" && made != nil {
		if link = made.Target(); !p.matches(f, link) {
			return nil
		}
		if p.recording && f.template.Uses()&perRequest == 0 && (f.looks || p.scope.Item != nil) {
			p.record(link + "\n" + made.Body())
		}
	}
	p.found = p.found || f.looks || !p.parser.looks
	if limit := p.spec.HTTP.MaxDepth; reason == "" && limit != nil && made.Depth > *limit {
		reason = tooDeep
	}
	if reason != "" {
		p.leaveOut(cmp.Or(link, f.src.URL.Value), reason)
		return nil
	}
	p.result.Follow = append(p.result.Follow, made)
	return nil
}
