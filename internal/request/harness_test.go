package request

import (
	"strings"
	"testing"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

type values = map[string]any

// process is a spec as one process has compiled it. Its first parser's follows
// and next are compiled with any page, item and parent fields.
type process struct {
	testing.TB
	*Builder
	starts  *Starts
	follows []*Template
	next    *Template
	diags   *schema.Diagnostics
}

// compile loads a spec whose lines may be indented by tabs. env is NAME=value.
func compile(t testing.TB, yaml string, env ...string) *process {
	t.Helper()
	lookup := func(name string) (string, bool) {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}
	if yaml = strings.ReplaceAll(yaml, "\t", ""); !strings.Contains(yaml, "parsers:") {
		yaml += "\nparsers: {list: {follow: [a]}}"
	}
	spec, diags := schema.Parse("/specs/books.yaml", []byte(yaml), schema.Options{LookupEnv: lookup})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	p := &process{TB: t, Builder: Compile(spec, diags), diags: diags}
	p.starts = CompileStart(p.Builder, spec, diags)
	names := spec.Names(^eval.NameRequest)
	names.Open = eval.NamePage | eval.NameItem | eval.NameParent
	parser := spec.Parsers[0].Value
	for _, f := range parser.Follow {
		p.follows = append(p.follows, p.Template(f.URL, f.Request, names, diags))
	}
	if n := parser.Next; n != nil {
		p.next = p.Template(n.URL, n.Request, names, diags)
	}
	return p
}

func load(t testing.TB, yaml string, env ...string) *process {
	t.Helper()
	p := compile(t, yaml, env...)
	if p.diags.Failed() {
		t.Fatal(p.diags.List)
	}
	return p
}

func (p *process) start(row values) *Request {
	p.Helper()
	requests, err := p.starts.Requests(0, row, value.Run{})
	if err != nil {
		p.Fatal(err)
	}
	return requests[0]
}

// stored is a request as a worker gets it from the queue.
func (p *process) stored(r *Request) *Request {
	p.Helper()
	back, err := p.Decode(p.Queued(r).Payload)
	if err != nil {
		p.Fatal(err)
	}
	return back
}

func (p *process) send(r *Request) *web.Request {
	p.Helper()
	out, err := p.Prepare(p.stored(r), noon, value.Run{}, values{"token": "tk-1"})
	if err != nil {
		p.Fatal(err)
	}
	return out
}

func pageScope(r *Request, page values) *eval.Scope {
	return &eval.Scope{Task: r.Task, PageNo: r.PageNo, URL: r.Target(), Page: func(name string) (any, error) { return page[name], nil }}
}

func (p *process) from(r *Request, link string) From {
	return From{Request: p.stored(r), Base: r.Target(), Link: link, Parser: "list"}
}

func (p *process) follow(i int, r *Request, link string, page values, with ...value.Field) *Request {
	p.Helper()
	from := p.from(r, link)
	from.With = with
	child, err := p.follows[i].Follow(pageScope(r, page), from)
	if err != nil {
		p.Fatal(err)
	}
	return child
}

func (p *process) turn(r *Request, link string, page values) *Request {
	p.Helper()
	next, err := p.next.Next(pageScope(r, page), p.from(r, link))
	if err != nil {
		p.Fatal(err)
	}
	return next
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}
