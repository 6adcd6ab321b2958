package extract

import (
	"errors"
	"math"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Sample is a page that stays parsed, so that many fields can be tried on it. It belongs to one goroutine.
type Sample struct{ x *extraction }

// sampleMaxBody bounds a .gz sample when it is unpacked.
const sampleMaxBody = 1 << 30

// NewSample reads a response as a run does. encoding is the spec's, or empty.
func NewSample(resp *web.Response, encoding string) *Sample {
	p := &Program{spec: new(schema.Spec), redact: func(text string) string { return text }, queries: make([]*query, maxLoneQueries)}
	p.spec.HTTP.MaxBody = sampleMaxBody
	return &Sample{p.newExtraction(Input{Request: &request.Request{Encoding: encoding, PageNo: 1}, Response: resp, Now: time.Now()}, new(parser))}
}

// Root is the whole page.
func (s *Sample) Root() selector.Node { return s.x.response.doc.Root() }

// URL is the address of the page.
func (s *Sample) URL() string { return s.x.response.url }

// Absolute resolves a link that was found at n.
func (s *Sample) Absolute(link string, n selector.Node) (string, error) {
	return s.x.response.resolve(link, n)
}

// LoneField is a field that is compiled with no spec around it. Its expressions may read the response, but no vars or other fields.
type LoneField struct{ field *field }

// maxLoneQueries is the most selectors in one LoneField, with its `else` and `fields`.
const maxLoneQueries = math.MaxUint8

// CompileField gives the first mistake in a field as its error.
func CompileField(src schema.Field) (LoneField, error) {
	c := &compiler{
		Program: &Program{spec: new(schema.Spec), literals: map[string]*selector.Selector{}},
		diags:   new(schema.Diagnostics), secrets: secrets{tainted: map[eval.Read]bool{}},
	}
	f := c.compileField(schema.Text{Value: "value"}, src, keyContext{names: c.names(eval.Response), owner: "value"})
	for _, d := range c.diags.List {
		if !d.Warning {
			return LoneField{}, errors.New(d.Message)
		}
	}
	if len(c.queries) > maxLoneQueries {
		return LoneField{}, errors.New("the field has too many selectors")
	}
	return LoneField{f}, nil
}

// Read gives the field's value in a row of the page, or nil. An error is one that would fail the page.
func (s *Sample) Read(f LoneField, row selector.Node) (any, error) {
	s.x.cursor.position = position{row: row}
	s.x.response.allowance = newAllowance(sampleMaxBody)
	value, err := s.x.fields.read(f.field)
	if err != nil || f.field.isMissing(value) {
		return nil, err
	}
	return value, nil
}
