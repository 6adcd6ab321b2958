package mend

import (
	"net/http"
	"slices"

	"crawlrun/extract"
	"crawlrun/internal/induce"
	"crawlrun/internal/specedit"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// A page is the response of one test.
type page struct {
	*induce.Page
	test test
	// whole is the row in which the parser's `page` fields are read.
	whole *row
}

// A parserMender mends one parser from the pages of its tests.
type parserMender struct {
	*mender
	program *extract.Program
	name    string
	path    specedit.Path
	pages   []*page
	// groups has every list of fields that has been met, the `page` fields first.
	groups []*group
}

// mendParser reports whether the parser had a test to mend.
func (m *mender) mendParser(run *testRun, parser schema.Entry[schema.Parser]) bool {
	name := parser.Name.Value
	// A page that a rule turns away, or that is gone, says nothing of selectors.
	tests := slices.DeleteFunc(slices.Clone(run.tests), func(t test) bool {
		return t.err != nil || t.Request.Parser != name || t.Want["verdict"] != string(schema.ThenAccept) ||
			t.Action != schema.ThenAccept && (t.ByRule || t.Astray || t.Response.Status >= http.StatusMultipleChoices)
	})
	if !slices.ContainsFunc(tests, func(t test) bool { return !t.passes() }) {
		return false
	}
	p := &parserMender{mender: m, program: run.plan.Program, name: name, path: specedit.Path{"parsers", name}}
	for _, t := range tests {
		pg := &page{Page: induce.PageOf(t.Sample()), test: t}
		pg.whole = &row{page: pg, at: extract.Setting{Row: pg.Root(), Page: make([]value.Field, len(parser.Value.Page))}}
		p.pages = append(p.pages, pg)
	}
	p.mend(parser.Value)
	return true
}

func (p *parserMender) mend(src schema.Parser) {
	known := len(p.findings)
	wholes := xslices.Map(p.pages, func(pg *page) *row { return pg.whole })
	pageFields := p.newGroup(p.path.To("page"), p.name+": page", src.Page, nil)
	pageFields.isPage = true
	pageFields.setRows(wholes)

	var follows []*follow
	for _, item := range src.Items {
		path := p.path.To("items", item.Name.Value)
		g := p.newGroup(path.To("fields"), item.Name.Value, item.Value.Fields, nil)
		list := rowList{
			group: g, path: path.To("each"), key: item.Name.Value + ": each", each: item.Value.Each, until: item.Value.Until,
			isFiltered: item.Value.When.IsSet() || item.Value.Max > 0, isRecord: len(item.Value.Each) == 0, pos: item.Name.Pos,
		}
		for _, pg := range p.pages {
			items, _ := pg.test.Want["items"].(map[string]any)
			wants := objects(items[item.Name.Value])
			if len(item.Value.For) > 0 {
				wants = g.oncePerRow(wants)
			}
			list.cases = append(list.cases, listCase{pg.whole, wants})
		}
		rows := list.mend()
		g.mendFields()
		follows = append(follows, p.newFollows(path, item.Name.Value, item.Value.Follow, rows, item.Value.Fields.Names())...)
	}
	pageFields.mendFields()
	follows = append(follows, p.newFollows(p.path, p.name, src.Follow, wholes, nil)...)
	links := linkMender{p, follows, src.Next}
	links.mend()
	for _, g := range p.groups {
		g.mendUnseen()
	}
	isRedesigned := slices.ContainsFunc(p.findings[known:], func(f Finding) bool { return f.Kind != Changed && f.Kind != Skipped })
	for _, g := range p.groups {
		g.report(isRedesigned)
	}
}

// objects gives the objects of an expected list, or a lone one as a list.
func objects(want any) (found []map[string]any) {
	list, isList := want.([]any)
	if !isList {
		list = []any{want}
	}
	for _, member := range list {
		if object, ok := member.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

func sources(chain schema.Chain) []string {
	return xslices.Map(chain, func(s schema.Selector) string { return s.Value })
}

func chainOf(steps []string) schema.Chain { return induce.Field{Select: steps}.Spec().Select }

func showChain(steps []string) string { return induce.Field{Select: steps}.String() }
