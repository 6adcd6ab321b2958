package sinks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
	"crawlrun/sinks/sinkspec"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func text(value string) schema.Text {
	return schema.Text{Value: value, Pos: schema.Pos{File: "spec.yaml", Line: 1, Col: 1}}
}

func texts(values ...string) []schema.Text {
	list := []schema.Text{}
	for _, v := range values {
		list = append(list, text(v))
	}
	return list
}

func toFile(path string, items ...string) schema.Sink {
	return schema.Sink{File: schema.Template{Text: text(path)}, Items: texts(items...)}
}

func toTable(name string, items ...string) schema.Sink {
	return schema.Sink{Table: text(name), Items: texts(items...)}
}

// shape reads fields such as "*id:int", where a star marks the key.
func shape(name string, fields ...string) value.Shape {
	s := value.Shape{Name: name}
	for _, field := range fields {
		field, inKey := strings.CutPrefix(field, "*")
		name, kind, _ := strings.Cut(field, ":")
		s.Columns = append(s.Columns, value.Column{Name: name, Type: kind})
		if inKey {
			s.Key = append(s.Key, name)
		}
	}
	return s
}

func item(s value.Shape, values ...any) value.Item {
	it := value.Item{Name: s.Name}
	for i, v := range values {
		it.Fields = append(it.Fields, value.Field{Name: s.Columns[i].Name, Value: v})
	}
	return it
}

func entry(n int, items ...value.Item) sinks.Entry {
	return sinks.Entry{ID: dedup.Of(fmt.Append(nil, n)), Items: items}
}

func number(digits string) value.Decimal { return must(value.ParseDecimal(digits)) }

// note is the item of most tests. It has no key, so a repeat would show.
var note = shape("note", "n:int", "text:string")

func notes(numbers ...int) []sinks.Entry {
	var entries []sinks.Entry
	for _, n := range numbers {
		entries = append(entries, entry(n, item(note, n, "x")))
	}
	return entries
}

func sequence(start, n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

// crawl is a spec's folder, and the run that is going on in it.
type crawl struct {
	*testing.T
	spec   *schema.Spec
	shapes []value.Shape
	opts   sinks.Options
	// last is the sinks that were opened last.
	last *sinks.Set
	// These are set for a table. server is nil for SQLite.
	db     *sqldb.DB
	server testserver.SQLServer
}

func newCrawl(t *testing.T, dir string, list ...schema.Sink) *crawl {
	env := func(name string) (string, bool) {
		if name == "BUCKET" {
			return os.LookupEnv(name)
		}
		return "eu", name == "REGION"
	}
	return &crawl{
		T:      t,
		spec:   &schema.Spec{Name: "shop", Dir: dir, Sinks: list, Globals: eval.NewGlobals(map[string]any{"out": "a.csv"}, env)},
		shapes: []value.Shape{note},
		opts:   sinks.Options{Name: "shop", StateDir: filepath.Join(dir, "state"), Run: value.Run{ID: "first"}},
	}
}

// onEach runs a test with an empty database of each dialect.
func onEach(t *testing.T, test func(c *crawl, db *sqldb.DB)) {
	testserver.EachDatabase(t, func(t *testing.T, url string) { test(withDatabase(t, url)) })
}

func withDatabase(t *testing.T, url string) (*crawl, *sqldb.DB) {
	c := newCrawl(t, t.TempDir(), toTable("t"))
	c.connect(url)
	return c, c.db
}

func (c *crawl) connect(url string) {
	c.spec.Database = schema.Fixed(url)
	c.db = must(sqldb.Open(c.Context(), url, "", sqldb.Options{}))
	c.Cleanup(func() { c.db.Close() })
}

func (c *crawl) plan() *sinkspec.Plan {
	c.Helper()
	var diags schema.Diagnostics
	plan := sinkspec.Compile(c.spec, c.shapes, &diags)
	if diags.Failed() {
		c.Fatal(diags.List)
	}
	return plan
}

func (c *crawl) open() *sinks.Set {
	c.Helper()
	set, err := c.plan().Open(c.Context(), c.opts)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { set.Close() })
	c.last = set
	return set
}

func (c *crawl) openError() error {
	set, err := c.plan().Open(c.Context(), c.opts)
	if err == nil {
		check(set.Close())
	}
	return err
}

func (c *crawl) write(set *sinks.Set, entries ...sinks.Entry) []sinks.Rejection {
	c.Helper()
	rejected, err := set.Write(c.Context(), entries)
	if err != nil {
		c.Fatal(err)
	}
	return rejected
}

// run opens the sinks, writes entries and finishes.
func (c *crawl) run(entries ...sinks.Entry) []sinks.Rejection {
	c.Helper()
	set := c.open()
	rejected := c.write(set, entries...)
	set.Acked()
	if err := errors.Join(set.Finish(c.Context(), true), set.Close()); err != nil {
		c.Fatal(err)
	}
	return rejected
}

func (c *crawl) path(name string) string { return filepath.Join(c.spec.Dir, name) }
func (c *crawl) read(name string) string { return string(must(os.ReadFile(c.path(name)))) }
func (c *crawl) put(name, data string)   { check(os.WriteFile(c.path(name), []byte(data), 0o600)) }

func (c *crawl) wantFile(name, want string) {
	c.Helper()
	if got := c.read(name); got != want {
		c.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// rows gives a query's result as "a|b; c|d".
func rows(db *sqldb.DB, query string) string {
	result := must(db.Query(query)) //nolint:rowserrcheck // checked below
	defer result.Close()
	var lines []string
	for scanner := must(db.Scanner(result)); result.Next(); {
		row := must(scanner.Row())
		var cells []string
		for _, name := range scanner.Names {
			cells = append(cells, value.Text(row[name]))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	check(result.Err())
	return strings.Join(lines, "; ")
}

func (c *crawl) wantRows(db *sqldb.DB, query, want string) {
	c.Helper()
	if got := rows(db, query); got != want {
		c.Fatalf("%s gave %q, want %q", query, got, want)
	}
}
