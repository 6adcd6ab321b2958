package seed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// crawl is a spec with one start entry, and what a store keeps of its seeding.
type crawl struct {
	*testing.T
	dir  string
	plan *Plan
	opts Options

	position []byte
	once     map[dedup.Key]bool
	rows     []Row
}

func compileStart(t testing.TB, dir, source string) (*Plan, *schema.Diagnostics) {
	t.Helper()
	text := "start:\n  - url: http://127.0.0.1/\n    " + strings.ReplaceAll(source, "\n", "\n    ") +
		"\nvars: {cities: [Oslo, Rome], least: 2}\nparsers: {page: {items: {page: {fields: {title: h1}}}}}\n"
	spec, diags := schema.Parse(filepath.Join(dir, "shop.yaml"), []byte(text), schema.Options{})
	if spec == nil {
		t.Fatal(diags.List)
	}
	return Compile(spec, diags), diags
}

func newCrawl(t *testing.T, source string, columns ...string) *crawl {
	t.Helper()
	c := &crawl{T: t, dir: t.TempDir(), once: map[dedup.Key]bool{}}
	var diags *schema.Diagnostics
	if c.plan, diags = compileStart(t, c.dir, source); diags.Failed() {
		t.Fatal(diags.List)
	}
	c.opts.SpoolDir = filepath.Join(c.dir, "spool")
	c.opts.Columns = columnsNamed(columns...)
	return c
}

func columnsNamed(names ...string) (columns []schema.Text) {
	for _, name := range names {
		columns = append(columns, schema.Text{Value: name, Pos: schema.Pos{File: "shop.yaml", Line: 9, Col: 3}})
	}
	return columns
}

func (c *crawl) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *crawl) write(name, text string) {
	c.Helper()
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o777))
	c.must(os.WriteFile(path, []byte(text), 0o666))
}

func (c *crawl) check() error { return c.plan.Check(c.Context(), 0, c.opts) }

// failure gives the error that stops the source before its next row.
func (c *crawl) failure() error {
	source, err := c.plan.Open(c.Context(), 0, c.position, c.opts)
	if err == nil {
		defer source.Close()
		_, err = source.Next(c.Context(), 1)
	}
	return err
}

func (c *crawl) open() Source {
	c.Helper()
	source, err := c.plan.Open(c.Context(), 0, c.position, c.opts)
	c.must(err)
	return source
}

func (c *crawl) store(batch Batch) {
	for _, row := range batch.Rows {
		if row.RowKey.IsZero() || !c.once[row.RowKey] {
			c.once[row.RowKey], c.rows = true, append(c.rows, row)
		}
	}
	c.position = batch.Position
}

// feed stores one batch.
func (c *crawl) feed(source Source, limit int) State {
	c.Helper()
	batch, err := source.Next(c.Context(), limit)
	c.must(err)
	c.store(batch)
	c.must(source.Queued(c.Context()))
	return batch.State
}

// live is one process's life: it stores one batch, reads another, and is killed.
func (c *crawl) live(limit int) State {
	c.Helper()
	source := c.open()
	defer source.Close()
	state := c.feed(source, limit)
	if state == More {
		_, err := source.Next(c.Context(), limit)
		c.must(err)
	}
	return state
}

func (c *crawl) drain() {
	c.Helper()
	source := c.open()
	defer source.Close()
	for state := More; state == More; {
		state = c.feed(source, 1000)
	}
}

func (c *crawl) drainWithKills(limit int) {
	c.Helper()
	for state := More; state == More; {
		state = c.live(limit)
	}
}

// want compares the stored rows, each written as its columns with | between, or as ! if unusable.
func (c *crawl) want(want ...string) {
	c.Helper()
	var got []string
	for _, row := range c.rows {
		var cells []string
		for _, column := range c.opts.Columns {
			cells = append(cells, value.Text(row.Values[column.Value]))
		}
		if row.Err != nil {
			cells = []string{"!"}
		}
		got = append(got, strings.Join(cells, "|"))
	}
	if strings.Join(got, "\x00") != strings.Join(want, "\x00") {
		c.Fatalf("\n got %q\nwant %q", got, want)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
