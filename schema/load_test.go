package schema

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/value"
)

const (
	someStart   = "start: https://books.example/\n"
	someParsers = "parsers: {book: {follow: a}}\n"
	minimal     = someStart + someParsers
)

func environment(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				return pair[1], true
			}
		}
		return "", false
	}
}

func report(d *Diagnostics) string {
	var b strings.Builder
	d.WriteText(&b, false)
	return b.String()
}

func parseWith(t *testing.T, src string, opts Options) *Spec {
	t.Helper()
	spec, diags := Parse("books.yaml", []byte(src), opts)
	if len(diags.List) > 0 {
		t.Fatalf("a good spec was refused:\n%s", report(diags))
	}
	return spec
}

func parse(t *testing.T, src string) *Spec {
	t.Helper()
	return parseWith(t, src, Options{LookupEnv: environment()})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func refused(t *testing.T, src string, opts Options, want string) {
	t.Helper()
	_, diags := Parse("books.yaml", []byte(src), opts)
	if got := report(diags); len(diags.List) != 1 || !strings.Contains(got, want) {
		t.Errorf("want one mistake that says %q, got:\n%s", want, clip(got))
	}
}

func valueOf(t *testing.T, s Setting) string {
	t.Helper()
	v, err := s.Get()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestDefaults(t *testing.T) {
	s := parse(t, someStart+`
tasks: {table: book_task, batch: {every: 1d}}
parsers:
  list: {follow: a}
  book: {follow: a, retry: {retries: 9}}
retry: {backoff: 2s}
sinks:
  - {table: a}
  - {table: b, overwrite: all}
  - {table: c, overwrite: []}
`)
	equal(t, "name", s.Name, "books")
	equal(t, "queue", s.Queue, Queue{Key: "crawlrun:books", Lease: 30 * time.Second, RefillBelow: 10000, Refill: 10000})
	equal(t, "http", s.HTTP, HTTP{
		Concurrency: 64, PerHost: 8, Timeout: 30 * time.Second, MaxBody: 32 << 20,
		MaxOutage: 10 * time.Minute, Robots: true, Browser: Browser{Tabs: 4},
	})
	equal(t, "dedup", s.Dedup, Dedup{Requests: Scope{Kind: ScopeRun}})
	equal(t, "batch table", s.Tasks.Batch.Table, "books_batch_record")
	equal(t, "batch reset", s.Tasks.Batch.Reset, true)
	equal(t, "priority", s.Start[0].Priority, 300)
	equal(t, "inherited retry", *s.Parsers[0].Value.Retry, Retry{5, 2 * time.Second, time.Minute})
	equal(t, "own retry", *s.Parsers[1].Value.Retry, Retry{9, 2 * time.Second, time.Minute})
	equal(t, "overwrite left out", s.Sinks[0].Overwrite, nil)
	equal(t, "overwrite all", s.Sinks[1].Overwrite, nil)
	equal(t, "overwrite none", s.Sinks[2].Overwrite, &[]Text{})
}

func TestShortFormsMeanTheirLongForms(t *testing.T) {
	short := parse(t, `
start: https://books.example/
http: {proxy: "http://proxy.example:3128"}
parsers:
  book:
    follow: [a.book, [$.html, a]]
    next: {select: a.next, render: false}
    items: {book: {key: isbn, fields: {isbn: [script, $.isbn]}, follow: {select: a, render: true}}}
`)
	long := parse(t, `
parsers:
  book:
    items: {book: {follow: [{render: true, select: ["a"]}], fields: {isbn: {select: [script, $.isbn]}}, key: [isbn]}}
    next: {select: ["a.next"], render: false}
    follow: [{select: [a.book]}, {select: [$.html, a]}]
http: {proxy: {urls: ["http://proxy.example:3128"]}}
start: [{url: ["https://books.example/"]}]
`)
	equal(t, "hash", short.Hash, long.Hash)
	p := short.Parsers[0].Value
	equal(t, "url", short.Start[0].URL[0].Value, "https://books.example/")
	equal(t, "proxy", valueOf(t, short.HTTP.Proxy.URLs[0]), "http://proxy.example:3128")
	equal(t, "proxy scheme", short.HTTP.Proxy.Scheme, "http")
	equal(t, "second link's chain", p.Follow[1].Select[1].Value, "a")
	equal(t, "render: false", p.Next.Render.Off, true)
	equal(t, "render: true", p.Items[0].Value.Follow[0].Render.Off, false)
	equal(t, "invalid", p.Items[0].Value.Fields[0].Value.Invalid, "fail")
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]any{
		"timeout: 1.5d":     36 * time.Hour,
		"timeout: 1h30m5ms": 90*time.Minute + 5*time.Millisecond,
		"max_body: 1000":    Size(1000),
		"max_body: 1.5 kb":  Size(1536),
		"max_body: 2GiB":    Size(2 << 30),
		"rate: 0.5/s":       Rate{0.5, time.Second},
		"rate: 3/10m":       Rate{3, 10 * time.Minute},
		"delay: 1s":         Span{time.Second, time.Second},
		"delay: [0, 250ms]": Span{0, 250 * time.Millisecond},
		"max_depth: 0":      new(0),
	} {
		name, _, _ := strings.Cut(text, ":")
		http := reflect.ValueOf(parse(t, minimal+"http:\n  "+text).HTTP)
		equal(t, text, http.FieldByIndex(objectOf(http.Type()).key(name).field.Index).Interface(), want)
	}
	equal(t, "scopes", parse(t, minimal+"dedup: {requests: 7d, items: forever}").Dedup,
		Dedup{Requests: Scope{ScopeLasting, 7 * 24 * time.Hour}, Items: Scope{Kind: ScopeLasting}})
	refused(t, minimal+"http: {timeout: 999999999999d}", Options{}, "out of range")
}

func TestScalarsKeepTheirMeaning(t *testing.T) {
	s := parse(t, someParsers+`
start:
  - url: https://books.example/
    query: &all {zip: 01234, ok: no, v: 1.10, on: true, big: 123456789012345678901, id: 9007199254740993, day: 2024-01-02, hex: 0x1F, q: "7", s: !!str 8, flag: }
    headers: *all
    json: *all
`)
	written := []string{"01234", "no", "1.10", "true", "123456789012345678901", "9007199254740993", "2024-01-02", "0x1F", "7", "8", ""}
	for i, want := range written {
		query := s.Start[0].Query[i].Value
		equal(t, "kind in query", query.Kind, NodeString)
		equal(t, "text in query", query.Text.Value, want)
		equal(t, "text in headers", s.Start[0].Headers[i].Value.Value, want)
	}
	equal(t, "json", string(value.AppendJSON(nil, nodeValue(*s.Start[0].JSON, func(t Text) any { return t.Value }))),
		`{"big":123456789012345678901,"day":"2024-01-02","flag":null,"hex":"0x1F","id":9007199254740993,"ok":"no","on":true,"q":"7","s":"8","v":1.10,"zip":"01234"}`)
}

func TestMerges(t *testing.T) {
	s := parse(t, someStart+`
x-first: &first {a: .a1, b: .b1}
x-second: &second {b: .b2, c: .c2, x-kept: .x}
parsers:
  book:
    x-note: ignored at any level
    page: {z: .z, <<: [*first, *second], a: .own}
`)
	var got []string
	for _, f := range s.Parsers[0].Value.Page {
		got = append(got, f.Name.Value+"="+f.Value.Select[0].Value)
	}
	equal(t, "fields", got, []string{"z=.z", "a=.own", "b=.b1", "c=.c2", "x-kept=.x"})
}

func TestCommentsThatCutNothing(t *testing.T) {
	s := parse(t, `
start: https://books.example/#top #where it begins
parsers: #by name
  book:
    empty: text("#n") == "(" #no books
    follow: div a # each book
`)
	equal(t, "url", s.Start[0].URL[0].Value, "https://books.example/#top")
	equal(t, "selector", s.Parsers[0].Value.Follow[0].Select[0].Value, "div a")
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestExtends(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"lib/site.yaml":   "extends: polite.yaml\nstart: [/a, /b]\nparsers: {book: {page: {title: h1, price: .price}}}",
		"lib/polite.yaml": "http: {per_host: 2, timeout: 5s, ca_file: ca.pem}\ntasks: {id: isbn}",
		"slow.yaml":       "http: {timeout: 9s}",
		"books.yaml":      "extends: [lib/site.yaml, slow.yaml]\nstart: /c\ntasks: {table: t}\nhttp: {cache: pages}\nparsers: {book: {page: {isbn: .isbn, title: h2}}}",
	})
	s, diags := Load(filepath.Join(dir, "books.yaml"), Options{})
	if diags.Failed() {
		t.Fatal(report(diags))
	}
	equal(t, "name", s.Name, "books")
	equal(t, "per_host", s.HTTP.PerHost, 2)
	equal(t, "timeout", s.HTTP.Timeout, 9*time.Second)
	equal(t, "task id", s.Tasks.ID, "isbn")
	equal(t, "start entries", len(s.Start), 1)
	page := s.Parsers[0].Value.Page
	equal(t, "fields", page.Names(), []string{"title", "price", "isbn"})
	equal(t, "title", page[0].Value.Select[0].Value, "h2")
	equal(t, "folder of ca_file", s.DirOf(s.HTTP.CAFile.Pos), filepath.Join(dir, "lib"))
	equal(t, "folder of cache", s.DirOf(s.HTTP.Cache.Dir.Pos), dir)
	equal(t, "folder of a flag", s.DirOf(Pos{}), dir)
}

func TestDigests(t *testing.T) {
	const base = "vars: {n: 1}\nstart: /a\ndatabase: ${{ env.DB }}\nparsers: {p: {page: {a: .a, b: .b}}}\n"
	first := parse(t, base)
	for _, c := range []struct {
		name, old, new           string
		opts                     Options
		sameHash, sameDefinition bool
	}{
		{"layout", "start: /a", "# note\nx-note: 1\nstart:\n  - url: '/a'", Options{}, true, true},
		{"environment", "", "", Options{LookupEnv: environment("DB", "sqlite:a.db")}, true, true},
		{"an override that changes nothing", "", "", Options{Vars: map[string]string{"n": "1"}}, true, true},
		{"selector", ".a", ".c", Options{}, false, true},
		{"order of fields", "a: .a, b: .b", "b: .b, a: .a", Options{}, false, true},
		{"start", "/a", "/b", Options{}, false, false},
		{"tasks", "start:", "tasks: {table: t}\nstart:", Options{}, false, false},
		{"type of a var", "n: 1", "n: '1'", Options{}, false, false},
		{"override", "", "", Options{Vars: map[string]string{"n": "2"}}, false, false},
	} {
		s := parseWith(t, strings.Replace(base, c.old, c.new, 1), c.opts)
		equal(t, c.name+": same hash", s.Hash == first.Hash, c.sameHash)
		equal(t, c.name+": same definition", s.Definition == first.Definition, c.sameDefinition)
	}
	// A store holds this, so a change would refuse every unfinished run.
	equal(t, "definition", first.Definition, "44fa8e7a3d0b4195ea5b9f0c405fb408")
}

func TestLaterStepsAddNoFollowOnErrors(t *testing.T) {
	s, diags := Parse("books.yaml", []byte(someStart+"parsers:\n  list: {folow: a}\n  book: 3\nsinks: [{items: book}]"), Options{})
	equal(t, "parsers", s.Parsers.Names(), []string{"list", "book"})
	link := s.Parsers[0].Value.Follow[0].Select[0]
	diags.Errorf(s.Parsers[1].Value.Pos, "this parser does nothing")
	diags.Errorf(s.Sinks[0].Pos, "this sink has no place")
	equal(t, "mistakes", len(diags.List), 3)
	diags.Errorf(link.Pos, "a mistake of its own")
	equal(t, "mistakes", len(diags.List), 4)
}
