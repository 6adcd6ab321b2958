package extract

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// contentNames is the names whose values come from the body of the page.
const contentNames = eval.NameBody | eval.NameSelectors | eval.NamePage | eval.NameRowKey

// parser is one compiled entry of the spec's parsers.
type parser struct {
	name    string
	page    []*field
	rules   []*rule
	items   []*item
	follows []*follow
	next    *next
	updates []*update
	empty   *eval.Expr
	save    *savePath
	// readsContent says that some item or link depends on the page's content. If
	// so, one that does not is no proof that the site sent the expected page.
	readsContent bool
	// loops says that the parser can lead back to itself.
	loops bool
	// followsItself says that it selects links for itself to read, other than a pager's, as in a crawl of a whole site.
	followsItself bool
	readsBody     bool
}

type compiler struct {
	*Program
	diags *schema.Diagnostics
	// uses gathers the names read by what is being compiled. A selector counts as NameSelectors.
	uses    eval.Name
	secrets secrets
	// parent gathers what the parser being compiled reads of `parent`.
	parent parentReads
}

// keyContext is what a key inherits from its place in the parser.
type keyContext struct {
	names eval.Names
	// owner names the key in messages, as in "product.price".
	owner string
	// inRow says that selectors start from an element, and inJSON from a JSON value.
	inRow, inJSON bool
}

func (s keyContext) child(name string) keyContext {
	s.owner += "." + name
	return s
}

// Compile reports every mistake in the spec's parsers, rules and login. The
// Program is of use only if there was none.
func Compile(spec *schema.Spec, requests *request.Builder, diags *schema.Diagnostics) *Program {
	p := &Program{spec: spec, graph: newGraph(spec), requests: requests, parsers: map[string]*parser{}, literals: map[string]*selector.Selector{}}
	p.redact, p.taskColumns = spec.Secrets().Redact, make([][]schema.Text, len(spec.Start))
	c := &compiler{Program: p, diags: diags, secrets: secrets{tainted: map[eval.Read]bool{}}}
	shared := diags.TaskColumns(func() { p.rules = c.compileRules(spec.Rules, c.sharedNames()) })
	sharedUses, sharedParent := c.uses, c.parent
	parentByParser := map[string][]string{}
	for _, e := range spec.Parsers {
		c.uses, c.parent = sharedUses, slices.Clone(sharedParent)
		name := e.Name.Value
		columns := diags.TaskColumns(func() { p.parsers[name] = c.compileParser(e.Name, e.Value) })
		c.noteTaskReads(name, columns)
		parentByParser[name] = c.parent
	}
	for parser, names := range c.graph.readLater(parentByParser) {
		requests.ReadsParent(parser, names)
	}
	c.checkTaskColumns(c.graph.allStarts(), shared)
	p.login = c.compileLogin()
	c.describeItems()
	return p
}

func (c *compiler) names(has eval.Name) eval.Names {
	names := c.spec.Names(has)
	names.OnRead = c.noteRead
	names.Selector = func(source string) (err error) {
		c.literals[source], err = selector.Compile(source)
		return err
	}
	return names
}

func (c *compiler) parserNames(page, parent []string) eval.Names {
	names := c.names(eval.Crawl | eval.Response | eval.NameSession | eval.NameTask | eval.NamePageNo)
	if names.Parent = parent; len(parent) > 0 {
		names.Has |= eval.NameParent
	}
	return withPage(names, page)
}

func withPage(names eval.Names, page []string) eval.Names {
	if names.Page = page; len(page) > 0 {
		names.Has |= eval.NamePage
	}
	return names
}

// sharedNames lets the spec's own rules read the fields of any parser. Where a parser lacks one, it is null.
func (c *compiler) sharedNames() eval.Names {
	var page, parent []string
	for _, e := range c.spec.Parsers {
		page = append(page, e.Value.Page.Names()...)
		parent = append(parent, c.graph.passedTo(e.Name.Value)...)
	}
	return c.parserNames(distinct(page), distinct(parent))
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *compiler) compileParser(name schema.Text, src schema.Parser) *parser {
	ps := &parser{name: name.Value, loops: c.graph.leads(name.Value, name.Value)}
	c.secrets.forget(eval.NamePage)
	names := c.parserNames(nil, c.graph.passedTo(ps.name))
	names.Always = c.graph.always[ps.name]
	ps.page = c.compilePageFields(src.Page, names, "page")
	names = withPage(names, src.Page.Names())
	ps.rules = c.compileRules(src.Rules, names)
	for _, e := range src.Items {
		it := c.compileItem(ps, e.Name, e.Value, names)
		ps.items, ps.readsContent = append(ps.items, it), ps.readsContent || it.readsContent()
	}
	ps.follows = c.compileFollows(ps, src.Follow, keyContext{names: names, owner: "follow"})
	ps.next = c.compileNext(ps, src, names)
	ps.empty = c.diags.Cond(src.Empty, names)
	ps.save = c.compileSave(src.Save, names)
	names.Always = false
	ps.updates = c.compileUpdates(src.Update, names)
	ps.readsBody = c.uses&contentNames != 0

	conditional := slices.ContainsFunc(src.Update, func(u schema.Update) bool { return u.When.IsSet() })
	linked := src.Next != nil && len(src.Next.Select)+len(src.Next.Submit) > 0
	if len(src.Items)+len(src.Follow)+len(src.Rules) == 0 && !src.Save.IsSet() && !src.Empty.IsSet() && !conditional && !linked {
		c.diags.Warnf(name.Pos, "parser %q can find nothing, so its pages will fail; give it items, follow or save, or else `empty: true`", ps.name)
	}
	if len(c.spec.Start) > 0 && len(c.graph.startsOf(ps.name)) == 0 {
		c.diags.Warnf(name.Pos, "no request leads to parser %q; add `parse: %[1]s` to a start entry or a follow, or remove the parser", ps.name)
	}
	return ps
}

// hasErrorAt reports whether a line already has a mistake. A value that the
// loader refused is absent, and that needs no second message.
func (c *compiler) hasErrorAt(pos schema.Pos) bool {
	return slices.ContainsFunc(c.diags.List, func(d schema.Diagnostic) bool {
		return !d.Warning && d.Pos.File == pos.File && d.Pos.Line == pos.Line
	})
}

// namesReadBy runs compile, and returns the names read by what it compiled.
func (c *compiler) namesReadBy(compile func()) eval.Name {
	before := c.uses
	c.uses = 0
	compile()
	uses := c.uses
	c.uses |= before
	return uses
}
