package request

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Starts makes the requests of a spec's start entries.
type Starts struct {
	builder *Builder
	entries []startEntry
	varied  bool
}

type startEntry struct {
	src     schema.Start
	parser  string
	when    *eval.Expr
	urls    []startURL
	columns []schema.Text
	// start is the sitemap's origin, if the entry has one. It is the Start of every URL listed there, so
	// that a sitemap cannot make another host trusted.
	start string
}

type startURL struct {
	*Template
	// saved says that the URL is a file that the spec itself names.
	saved bool
	// fromRow says that the row decides the origin.
	fromRow bool
}

// CompileStart compiles the requests of the start entries, but not their sources.
func CompileStart(b *Builder, spec *schema.Spec, diags *schema.Diagnostics) *Starts {
	s := &Starts{builder: b}
	for _, src := range spec.Start {
		spec.CheckParser(src.Parse, diags)
		e := startEntry{src: src, parser: spec.ParserOf(src)}
		e.columns = diags.TaskColumns(func() { s.compile(&e, diags) })
		checkColumns(spec, e, diags)
		if sitemap, err := src.Sitemap.Get(); err == nil {
			if abs, err := web.Parse(sitemap); err == nil && web.Split(abs).IsHTTP() {
				e.start = startOf(abs)
				b.trust(web.Origin(abs))
			}
		}
		s.entries = append(s.entries, e)
	}
	return s
}

func hasRows(spec *schema.Spec, src schema.Start) bool {
	return spec.Tasks != nil || src.HasSource()
}

func (s *Starts) compile(e *startEntry, diags *schema.Diagnostics) {
	spec := s.builder.spec
	names := spec.Names(eval.Crawl | eval.NameTask)
	e.when = diags.Cond(e.src.When, names)
	names = spec.Names(names.Has | eval.NameSession)
	names.Always = !e.src.When.IsSet()
	shared := s.builder.withoutURL(e.src.Request, names, diags)
	shared.SetVersion(e.src.Version, names, diags)

	urls := e.src.URL
	if _, listed := e.src.For.Get("url"); len(urls) == 0 && (listed || hasRows(spec, e.src)) {
		urls = []schema.Template{{Text: schema.Text{Value: "${{ task.url }}", Pos: e.src.Pos}}}
	} else if len(urls) == 0 {
		diags.Errorf(e.src.Pos, "this start entry has no url; give it one, or a source whose rows have a url")
	}
	for _, url := range urls {
		u := startURL{Template: shared.withURL(url, names, diags)}
		u.check(url, spec, diags)
		u.fromRow = !u.saved && staticOrigin(u.url) == ""
		s.varied = s.varied || u.fromRow
		e.urls = append(e.urls, u)
	}
}

// checkColumns checks task columns where the spec itself makes the rows.
func checkColumns(spec *schema.Spec, e startEntry, diags *schema.Diagnostics) {
	for _, column := range e.columns {
		switch names := e.src.For.Names(); {
		case slices.Contains(names, column.Value):
		case len(names) > 0:
			diags.Errorf(column.Pos, "task has no %q; %s", column.Value, suggest.Hint(column.Value, names))
		case !hasRows(spec, e.src):
			diags.Errorf(column.Pos, "this start entry has no rows, so task has no %q; add `for`, `file` or another source", column.Value)
		}
	}
}

// Requests makes the requests of one row. There are none if the entry's `when`
// does not hold. An error means that the row is unusable.
func (s *Starts) Requests(entry int, row map[string]any, run value.Run) ([]*Request, error) {
	requests, err := s.requests(&s.entries[entry], &eval.Scope{Run: run, Task: row})
	if err != nil {
		return nil, s.builder.secrets.RedactError(err)
	}
	return requests, nil
}

func (s *Starts) requests(e *startEntry, scope *eval.Scope) ([]*Request, error) {
	if holds, err := e.when.Bool(scope); !holds {
		return nil, err
	}
	requests := make([]*Request, len(e.urls))
	for i, u := range e.urls {
		r := s.builder.newRequest(e.parser, e.src.Priority)
		r.Task = scope.Task
		id, err := u.complete(r, scope, From{}, u.saved)
		if err != nil {
			return nil, err
		}
		if r.Start = startOf(r.target); e.start != "" && u.fromRow {
			r.Start = e.start
		}
		s.mark(r, id, &e.src, u.scope())
		requests[i] = r
	}
	return requests, nil
}

// mark sets the dedup mark. A start request is dropped as a duplicate only if its own entry has `dedup` or `version`,
// or if it comes from a sitemap, which the user did not write.
func (s *Starts) mark(r *Request, id identity, src *schema.Start, scope schema.Scope) {
	if src.Dedup != nil || src.Version.IsSet() {
		s.builder.markFirst(r, id, scope)
		return
	}
	s.builder.markFirst(r, id, schema.Scope{Kind: min(s.builder.spec.Dedup.Requests.Kind, schema.ScopeRun)})
	r.Mark.Always = r.Mark.Always || !r.Mark.Run.IsZero() && !src.Sitemap.IsSet()
}

// Sitemap makes the request for an entry's sitemap, or for one that its index lists.
// All have the first one's Start, so an index cannot make another host trusted.
func (s *Starts) Sitemap(entry int, url string) (*Request, error) {
	r, err := s.builder.Direct(url, "", nil)
	if err != nil {
		return nil, err
	}
	r.isSitemap = true
	root, _ := s.entries[entry].src.Sitemap.Get() // the source has read it
	if first, err := s.builder.Direct(root, "", nil); err == nil {
		r.Start = first.Start
	}
	return r, nil
}

// VariedHosts reports whether the host of some start request comes from its row.
func (s *Starts) VariedHosts() bool { return s.varied }

// NeedsColumns lists the task columns that an entry's requests read.
func (s *Starts) NeedsColumns(entry int) []schema.Text {
	return slices.Concat(s.entries[entry].columns, s.builder.columns)
}
