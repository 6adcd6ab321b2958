package extract

import (
	"cmp"
	"fmt"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// maxRequests is the most that one page may lead to.
const maxRequests = 1_000_000

// follow is one compiled entry of a follow list.
type follow struct {
	route
	src          schema.Follow
	parser       string
	each         *query
	combinations *eval.Combinations
	when         *eval.Expr
	match        *selector.Pattern
	with         []*field
	// readsContent says that its requests depend on what the page holds.
	readsContent bool
}

func (c *compiler) compileFollows(ps *parser, src []schema.Follow, at keyContext) []*follow {
	follows := make([]*follow, len(src))
	for i, s := range src {
		f := &follow{src: s, parser: cmp.Or(s.Parse.Value, ps.name)}
		c.spec.CheckParser(s.Parse, c.diags)
		f.readsContent = c.namesReadBy(func() { c.compileFollow(f, at) })&contentNames != 0
		follows[i], ps.readsContent = f, ps.readsContent || f.readsContent
		ps.followsItself = ps.followsItself || f.parser == ps.name && (f.links != nil || f.fromPage) && !isPager(s)
	}
	return follows
}

func (c *compiler) compileFollow(f *follow, at keyContext) {
	src := f.src
	each := at
	each.owner += " (each)"
	f.each = c.compileQuery(src.Each, each)
	c.edit(f.each, src.Until, nil)
	at = f.each.inRows(at)
	c.keepOutOfQueue(src.Pos, "for", c.namesReadBy(func() { f.combinations = c.diags.For(src.For, at.names) }))
	at.names = withLocals(at.names, f.combinations)
	f.when = c.diags.Cond(src.When, at.names)
	at.names.Always = at.names.Always && !src.When.IsSet()
	f.match = c.compilePattern(src.Match)
	if strings.HasPrefix(src.Match.Value, "^/") {
		// With alternatives, another may match.
		c.diags.Doubtf(!strings.Contains(src.Match.Value, "|"), src.Match.Pos, "`match` reads the whole URL, from https:// on, so this matches no link; remove the ^")
	}
	f.route = c.queuedRoute(src.Pos, func() route {
		r := c.compileRoute(src.Select, src.Submit, src.URL, src.Request, f.parser, at)
		r.template.SetVersion(src.Version, at.names, c.diags)
		return r
	})
	f.with = c.compileFields(src.With, at.child("with"))
	for _, w := range f.with {
		c.keepOutOfQueue(w.pos, "with", w.uses)
	}
}

// follower makes the requests of `follow` entries.
type follower struct {
	parser   *parser
	scope    *eval.Scope
	cursor   *cursor
	fields   *fieldReader
	response *response
	filter   linkFilter
	out      *output
	trace    *tracer
	// made has the requests of the current entry, if it has a `max`.
	made map[string]bool
	// addedPageText says that the fingerprint has the page's text.
	addedPageText bool
}

func (r *follower) isFull(f *follow) bool { return f.src.Max > 0 && len(r.made) >= f.src.Max }

func (r *follower) followAll(follows []*follow) error {
	for _, f := range follows {
		if r.out.isEmpty && f.readsContent && f.links == nil && f.submit == nil && f.each == nil && r.scope.Item == nil {
			// Its URL would be made of values that an empty page does not have.
			continue
		}
		if f.src.Max > 0 {
			r.made = map[string]bool{}
		}
		if err := r.cursor.eachRow(f.each, func() error { return r.followRow(f) }); r.trace.tolerate(err) != nil {
			return err
		}
	}
	return nil
}

// followRow makes the requests of the current row, for each combination of `for`.
func (r *follower) followRow(f *follow) error {
	if r.isFull(f) {
		return nil
	}
	links, err := r.links(f)
	if len(links) == 0 {
		return err
	}
	combinations, err := f.combinations.Open(r.scope)
	if err != nil {
		return err
	}
	if combinations.Len() > (maxRequests-len(r.out.result.Follow))/len(links) {
		err := fmt.Errorf("the follow at %s makes over %d requests from one page; narrow it, or use `next`", line(f.src.Pos), maxRequests)
		return &failure{reason: "too many requests", noRetry: true, err: err}
	}
	outer := r.scope.Locals
	for i := 0; i < combinations.Len() && err == nil && !r.isFull(f); i++ {
		r.scope.Locals = append(combinations.At(i), outer...)
		err = r.followLinks(f, links)
	}
	r.scope.Locals = outer
	return err
}

// links gives the links that a follow selects and matches.
func (r *follower) links(f *follow) ([]link, error) {
	if f.submit != nil {
		return r.forms(f)
	}
	if f.links == nil {
		return []link{{}}, nil
	}
	nodes, err := r.cursor.all(f.links)
	links := make([]link, 0, len(nodes))
	for _, match := range nodes {
		for _, n := range match.LinkHolders() {
			written, err := n.Link()
			if err != nil {
				return nil, err
			} else if written == "" {
				continue
			}
			if abs, err := r.response.resolve(written, n); err != nil {
				r.out.leaveOut(written, badLink)
			} else if r.matches(f, abs) {
				r.out.fingerprint.add(written)
				links = append(links, link{url: abs, node: n.AsLinkOf(r.cursor.row)})
			}
		}
	}
	r.out.found = r.out.found || len(links) > 0
	return links, err
}

func (r *follower) matches(f *follow, abs string) bool {
	if f.match == nil || f.match.MatchString(abs) {
		return true
	}
	r.trace.leftOut(abs, "`match` does not match")
	return false
}

func (r *follower) followLinks(f *follow, links []link) error {
	if wanted, err := f.when.Bool(r.scope); !wanted {
		if r.out.linkUnwanted = true; f.each != nil {
			r.out.skipRow(r.cursor.row)
		}
		for _, l := range links {
			r.trace.leftOut(cmp.Or(l.url, f.src.URL.Value), "`when` is false")
		}
		return err
	}
	with := withReader{reader: r.fields, fields: f.with}
	var hasWording map[string]bool
	for i := 0; i < len(links) && !r.isFull(f); i++ {
		l := &links[i]
		values, err := with.read(l)
		if with.dependsOnLink() && l.form == nil && !l.hasText() {
			if hasWording == nil {
				hasWording = worded(links)
			}
			if hasWording[l.url] {
				continue
			}
		}
		if err == nil {
			err = r.fields.checkRequired(f.with, values)
		}
		if err == nil {
			err = r.followLink(f, *l, stored(f.with, values))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *follower) followLink(f *follow, l link, with []value.Field) error {
	from, link := r.response.from(&f.route, r.cursor.row, l), l.url
	from.Parser, from.Priority, from.With = f.parser, f.src.Priority, with
	made, err := f.template.Follow(r.scope, from)
	reason, err := r.filter.check(&f.route, made, err)
	if err != nil {
		return err
	}
	if link == "" && made != nil {
		if link = made.Target(); !r.matches(f, link) {
			return nil
		}
		if r.out.fingerprint.enabled && f.template.Uses()&perRequest == 0 && (f.readsContent || r.scope.Item != nil) {
			r.out.fingerprint.add(link + "\n" + made.Body())
		}
	}
	r.out.found = r.out.found || f.readsContent || !r.parser.readsContent
	if limit := r.filter.http.MaxDepth; reason == "" && limit != nil && made.Depth > *limit {
		reason = TooDeep
	}
	if reason != "" {
		r.out.leaveOut(cmp.Or(link, f.src.URL.Value), reason)
		return nil
	}
	if f.src.Max > 0 {
		// Lists often link to a page twice, which counts once.
		r.made[web.WithoutFragment(made.Target())+"\n"+made.Body()] = true
	}
	r.out.result.Follow = append(r.out.result.Follow, made)
	return r.response.allowance.spend(made.Size())
}
