package request

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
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
	// start, if set, is the sitemap's. Its rows are text from the network, so
	// they get no trust of their own.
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
		e := startEntry{src: src, parser: startParser(spec, src.Parse, diags)}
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

func startParser(spec *schema.Spec, name schema.Text, diags *schema.Diagnostics) string {
	if len(spec.Parsers) == 0 {
		return name.Value
	}
	if _, ok := spec.Parsers.Get(name.Value); !ok && name.IsSet() {
		diags.Errorf(name.Pos, "there is no parser %q; %s", name.Value, suggest.Hint(name.Value, spec.Parsers.Names()))
	}
	return cmp.Or(name.Value, spec.Parsers[0].Name.Value)
}

func hasRows(spec *schema.Spec, src schema.Start) bool {
	return spec.Tasks != nil || src.SQL.IsSet() || src.File.IsSet() || src.Sitemap.IsSet() || src.Redis.IsSet()
}

func (s *Starts) compile(e *startEntry, diags *schema.Diagnostics) {
	spec := s.builder.spec
	names := spec.Names(eval.Crawl | eval.NameTask)
	e.when = diags.Cond(e.src.When, names)
	names = spec.Names(names.Has | eval.NameSession)
	names.Always = !e.src.When.IsSet()
	shared := s.builder.withoutURL(e.src.Request, names, diags)

	urls := e.src.URL
	if _, listed := e.src.For.Get("url"); len(urls) == 0 && (listed || hasRows(spec, e.src)) {
		urls = []schema.Template{{Text: schema.Text{Value: "${{ task.url }}", Pos: e.src.Pos}}}
	} else if len(urls) == 0 {
		diags.Errorf(e.src.Pos, "this start entry has no url; give it one, or a source whose rows have a url")
	}
	for _, url := range urls {
		u := startURL{Template: shared.withURL(url, names, diags)}
		u.check(url, spec.DirOf(url.Pos), diags)
		u.fromRow = !u.saved && writtenOrigin(u.url) == ""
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

// pathStart is how a path begins and a host does not: with a dot, a slash, a
// drive, a folder that has no dot in its name, or as the name of a page.
var pathStart = regexp.MustCompile(`(?i)^(\.\.?[/\\]|/[^/]|[a-z]:[/\\]|[^./:]+/|[^/:]+\.(html?|xhtml|json|xml|rss|atom|txt)$)`)

// check refuses what can never be fetched, and turns a path into a saved page.
func (u *startURL) check(src schema.Template, dir string, diags *schema.Diagnostics) {
	text, whole := written(u.url)
	if len(u.url) == 0 && src.Value == "" && src.IsSet() {
		diags.Errorf(src.Pos, "the url is empty; write one that begins with https://")
	}
	if len(u.url) > 0 && u.url[0].expr.Uses()&eval.NameSession != 0 {
		diags.Errorf(src.Pos, "a start URL is queued before the login, so it cannot begin with a value from session; write its host")
	}
	switch isPath := pathStart.MatchString(text) && !strings.HasPrefix(text, "localhost/"); {
	case text == "":
	case (isPath || isSaved(text)) && !whole:
		diags.Errorf(src.Pos, "a row cannot name a saved page; list the paths under url, or start at a page that links to them")
	case isPath || isSaved(text):
		u.url, u.saved = []slot{{raw: true, value: savedURL(text, dir)}}, true
	case whole || len(text) > len("https://") && strings.ContainsAny(text, "/?"):
		if err := checkWritten(text, whole); err != nil {
			diags.Errorf(src.Pos, "cannot start at this URL: %v", err)
		}
	}
}

func savedURL(text, dir string) string {
	switch {
	case isSaved(text):
		return text
	case filepath.IsAbs(text):
		return web.FileURL(filepath.Clean(text))
	}
	return web.FileURL(filepath.Join(dir, text))
}

func checkWritten(text string, whole bool) error {
	if scheme, _, found := strings.Cut(text, "://"); !found {
		return errors.New("begin it with https:// or http://, or with ./ for a saved page")
	} else if !whole {
		return checkScheme(strings.ToLower(scheme)+":", false)
	}
	abs, err := web.Parse(text)
	if err != nil {
		return err
	}
	return checkScheme(abs, false)
}

// Requests makes the requests of one row. There are none if the entry's `when`
// does not hold. An error means that the row is unusable.
func (s *Starts) Requests(entry int, row map[string]any, run eval.Run) ([]*Request, error) {
	requests, err := s.requests(&s.entries[entry], &eval.Scope{Run: run, Task: row})
	if err != nil {
		return nil, s.builder.redacted(err)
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
		s.mark(r, id, e.src.Dedup)
		requests[i] = r
	}
	return requests, nil
}

// mark lets only an entry's own dedup drop a start request.
func (s *Starts) mark(r *Request, id identity, own *schema.Scope) {
	if own != nil {
		s.builder.markFirst(r, id, nil, *own)
		return
	}
	s.builder.markFirst(r, id, nil, schema.Scope{Kind: min(s.builder.spec.Dedup.Requests.Kind, schema.ScopeRun)})
	r.Mark.Always = !r.Mark.Run.IsZero()
}

// VariedHosts reports whether the host of some start request comes from its row.
func (s *Starts) VariedHosts() bool { return s.varied }

// NeedsColumns lists the task columns that an entry's requests read.
func (s *Starts) NeedsColumns(entry int) []schema.Text {
	return slices.Concat(s.entries[entry].columns, s.builder.columns)
}
