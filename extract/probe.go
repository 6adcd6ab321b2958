package extract

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// This file lets a Sample read a field of a real spec, whose expressions may need its vars and the other fields.

// Setting is all that a field sees of its place in a page.
type Setting struct {
	Row selector.Node
	// RowNo counts from 1.
	RowNo int
	// Link is what "." stands for in a follow's `with`, or nil.
	Link *selector.Node
	// Item and Page have the values of the other fields.
	Item, Page []value.Field
}

// Sample opens a response to a request for one of the program's parsers.
func (p *Program) Sample(in Input) *Sample {
	x := p.newExtraction(in, p.parsers[in.Request.Parser])
	x.cursor.outcomes = make([]outcome, maxLoneQueries)
	return &Sample{x}
}

// CompileField compiles a field of a parser, which may read the named fields as `item`. It reports false if
// the field has a mistake, or reads a name that only its place in the spec has, such as one from `for`.
func (p *Program) CompileField(parser string, src schema.Field, item []string) (LoneField, bool) {
	apart := *p
	apart.queries, apart.literals = nil, map[string]*selector.Selector{}
	c := &compiler{Program: &apart, diags: new(schema.Diagnostics), secrets: secrets{tainted: map[eval.Read]bool{}}}
	owner, _ := p.spec.Parsers.Get(parser)
	names := withItem(c.parserNames(owner.Page.Names(), p.graph.passedTo(parser)), item...)
	names.Has |= eval.NameRowNo | eval.NameRowKey
	f := c.compileField(schema.Text{}, src, keyContext{names: names})
	return LoneField{f}, !c.diags.Failed() && len(c.queries) <= maxLoneQueries
}

// Reads lists the members, such as item.price, that the field's own expression and those of its `else` name.
func (l LoneField) Reads() (reads []eval.Read) {
	for f := l.field; f != nil; f = f.otherwise {
		reads = append(reads, f.expr.Reads()...)
	}
	return reads
}

// ReadAt gives the field's value as a run would store it.
func (s *Sample) ReadAt(f LoneField, at Setting) (any, error) {
	s.moveTo(&at)
	return s.x.fields.read(f.field)
}

// ReadMatch gives what the field would make of n, had its selector found that. It tries no `else` or `default`.
func (s *Sample) ReadMatch(f LoneField, at Setting, n selector.Node) (any, error) {
	s.moveTo(&at)
	return s.x.fields.readMatch(f.field, &n)
}

// Matches gives what the field's selector finds, or failing that its `else`. With no `all`, only the first is used.
func (s *Sample) Matches(f LoneField, at Setting) (nodes []selector.Node) {
	s.moveTo(&at)
	for choice := f.field; choice != nil && len(nodes) == 0; choice = choice.otherwise {
		if choice.query != nil {
			nodes, _ = s.x.cursor.all(choice.query) // ReadAt gives the error
		}
	}
	return nodes
}

func (s *Sample) moveTo(at *Setting) {
	x := s.x
	x.cursor.position = position{row: at.Row, link: at.Link, counted: countedRow{&at.Row, at.RowNo}}
	x.scope.Item, x.scope.Page = at.Item, func(name string) (any, error) {
		if i := slices.IndexFunc(at.Page, func(f value.Field) bool { return f.Name == name }); i >= 0 {
			return at.Page[i].Value, nil
		}
		return nil, nil
	}
	x.response.allowance = newAllowance(sampleMaxBody)
}
