package extract

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// page is the state of reading one response.
type page struct {
	*Program
	in     Input
	parser *parser
	scope  eval.Scope
	doc    *selector.Document
	// text is set once the body is decoded.
	text web.Text
	// row is what selectors start from.
	row      selector.Node
	fields   []pageValue
	outcomes []outcome
	// whyMissing has the cause for each required field that was missing when last read.
	whyMissing map[*field]string
	// wholeList is an each whose one row was a JSON list.
	wholeList *query
	// hits counts the times that a selector has found something.
	hits int
	// found says that the page has shown itself to be the right kind of page.
	found bool
	// isEmpty says that the parser's empty condition holds.
	isEmpty bool
	// seen gathers what items and links were made from, if recording is set.
	seen      []byte
	recording bool

	result Result
	trace  *Trace
	// spoiled is the first failure that a trace has read on past.
	spoiled error
}

type pageValue struct {
	value any
	err   error
	done  bool
}

var errUndecodable = errors.New("undecodable page")

func (p *Program) newPage(in Input, ps *parser) *page {
	pg := &page{Program: p, in: in, parser: ps, fields: make([]pageValue, len(ps.page)), outcomes: make([]outcome, len(p.queries))}
	pg.doc = selector.NewDocument(pg.decode)
	pg.row = pg.doc.Root()
	r := in.Request
	pg.scope = eval.Scope{
		Run: in.Run, Now: in.Now, Task: r.Task, Parent: r.Parent, Session: in.Session, Error: in.Error,
		Attempt: max(1, in.Attempt), Depth: r.Depth, PageNo: r.PageNo, Body: pg.doc.Source, Doc: pg,
	}
	if in.Now.IsZero() {
		pg.scope.Now = time.Now()
	}
	if resp := in.Response; resp != nil {
		pg.scope.URL, pg.scope.Status, pg.scope.Headers, pg.scope.Page = resp.URL, resp.Status, resp.Header, pg.pageField
	} else {
		pg.scope.URL = r.URL()
	}
	if in.Trace {
		pg.trace = new(Trace)
	}
	return pg
}

func (p *page) decode() ([]byte, error) {
	if p.in.Response == nil {
		return nil, nil
	}
	if p.parser.save != nil && p.in.Response.IsBinary() {
		return nil, fmt.Errorf("%w: the response is not text, so `body` and selectors cannot read it; use `url`, `headers` or values passed down by `with`", errUndecodable)
	}
	var err error
	if p.text, err = web.Decode(p.in.Response, p.in.Request.Encoding); err != nil {
		return nil, fmt.Errorf("%w: %w", errUndecodable, err)
	}
	if p.text.BadBytes > 0 {
		p.count("text:bad bytes replaced", p.text.BadBytes)
	}
	return p.text.UTF8, nil
}

func (p *page) count(counter string, n int) {
	if p.result.Counts == nil {
		p.result.Counts = map[string]int64{}
	}
	p.result.Counts[counter] += int64(n)
}

// record adds to what the next page is compared with.
func (p *page) record(val any) {
	if p.recording {
		p.seen = value.AppendValue(p.seen, val)
	}
}

// pageField reads one of the parser's page fields, at most once.
func (p *page) pageField(name string) (any, error) {
	i := slices.IndexFunc(p.parser.page, func(f *field) bool { return f.name == name })
	if i < 0 {
		return nil, nil
	}
	v := &p.fields[i]
	if !v.done {
		// An expression in the middle of some row may be the first to ask.
		scope, row, hits, recording := p.scope, p.row, p.hits, p.recording
		p.row, p.recording, p.scope.Item = p.doc.Root(), false, nil
		v.value, v.err = p.field(p.parser.page[i])
		v.done = true
		p.scope, p.row, p.hits, p.recording = scope, row, hits, recording
	}
	return v.value, v.err
}

// readPageFields reads those that no rule has, and holds each to being required.
func (p *page) readPageFields() error {
	for _, f := range p.parser.page {
		value, err := p.pageField(f.name)
		if err == nil && f.lacks(value) {
			err = p.missing(f)
		}
		p.trace.pageField(f.name, value)
		if err = p.readOn(err); err != nil {
			return err
		}
	}
	return nil
}

// readOn lets a trace go past a failure, so that one try shows all of a page's mistakes.
func (p *page) readOn(err error) error {
	if p.trace == nil {
		return err
	}
	if p.spoiled == nil {
		p.spoiled = err
	}
	return nil
}
