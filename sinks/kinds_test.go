package sinks_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// kinds are the sinks that the contract tests run on. A new sink needs a row.
var kinds = map[string]kind{
	"jsonl":            jsonlFile,
	"csv":              csvFile,
	"tsv":              fileKind("a.tsv", "n\ttext\n", "%s\tx\n"),
	"csv.gz":           convertedKind("a.csv.gz"),
	"jsonl.zst":        convertedKind("a.jsonl.zst"),
	"json array":       convertedKind("a.json"),
	"parquet":          convertedKind("a.parquet"),
	"xlsx":             convertedKind("a.xlsx"),
	"s3":               s3Object,
	"program":          program,
	"sqlite":           sqliteTable,
	"mysql":            mysqlTable,
	"postgres":         postgresTable,
	"stdout":           stdout,
	"files and sqlite": together(csvFile, sqliteTable, jsonlFile),
	"files and mysql":  together(csvFile, mysqlTable, jsonlFile),
}

// kind tells the contract tests how to set up, read and break a sink.
type kind struct {
	spec []schema.Sink
	// setUp, if set, provides a server. A private one may be killed.
	setUp func(c *crawl, private bool)
	// want checks that the sink holds the notes with these numbers, less any that it rejects.
	want func(c *crawl, numbers []string)
	// interrupt makes writes fail until restore is called. outage says that they give ErrUnavailable.
	interrupt func(c *crawl) (restore func())
	outage    bool
	// exclusion is the error that keeps two coordinators from both writing.
	exclusion error
	// rejects says that the sink refuses a note with the number tooBig.
	rejects bool
}

const tooBig = "123456789012345678901234.5"

func (k kind) start(t *testing.T, private bool) *crawl {
	c := k.in(t, t.TempDir())
	if k.setUp != nil {
		k.setUp(c, private)
	}
	return c
}

// in gives the crawl in a folder, whose standard output is a file there.
func (k kind) in(t *testing.T, dir string) *crawl {
	c := newCrawl(t, dir, k.spec...)
	c.opts.Stdout = appender(c.path("stdout"))
	return c
}

// wantNotes checks that the sink holds the notes below n.
func (k kind) wantNotes(c *crawl, n int) {
	c.Helper()
	k.want(c, strings.Fields(strings.Trim(fmt.Sprint(sequence(0, n)), "[]")))
}

var (
	jsonlFile = fileKind("a.jsonl", "", jsonLine+"\n")
	csvFile   = fileKind("a.csv", "n,text\n", "%s,x\n")
)

const jsonLine = `{"n":%s,"text":"x"}`

func fileKind(name, header, line string) kind {
	return kind{
		spec: []schema.Sink{toFile(name)},
		want: func(c *crawl, numbers []string) {
			c.Helper()
			want := []byte(header)
			for _, n := range numbers {
				want = fmt.Appendf(want, line, n)
			}
			if got := c.read(name); got != string(want) {
				c.Fatalf("%s does not hold each of %d notes once: %.200q", name, len(numbers), got)
			}
		},
		interrupt: func(c *crawl) func() { return c.moveAway(name) },
		exclusion: sinks.ErrLocked,
	}
}

func (c *crawl) moveAway(name string) (restore func()) {
	check(os.Rename(c.path(name), c.path("away")))
	return func() { check(os.Rename(c.path("away"), c.path(name))) }
}

var sqliteTable = kind{
	spec:  []schema.Sink{toTable("t")},
	setUp: func(c *crawl, _ bool) { c.connect("sqlite:" + c.path("shop.db")) },
	want:  wantTable,
	// SQLite's only outage is a lock, which takes ten seconds to time out.
	interrupt: func(c *crawl) func() {
		must(c.db.Exec("ALTER TABLE t RENAME TO away"))
		return func() { must(c.db.Exec("ALTER TABLE away RENAME TO t")) }
	},
	exclusion: sinks.ErrFenced,
	rejects:   true,
}

var mysqlTable, postgresTable = serverTable(testserver.MySQLKind), serverTable(testserver.PostgresKind)

func serverTable(server testserver.SQLKind) kind {
	return kind{
		spec: []schema.Sink{toTable("t")},
		setUp: func(c *crawl, private bool) {
			if private {
				c.server = server.Own(c.T)
			} else {
				c.server = server.Shared(c.T)
			}
			c.connect(c.server.NewDatabase(c.T))
		},
		want: wantTable,
		interrupt: func(c *crawl) func() {
			c.server.Kill()
			return c.server.Start
		},
		outage:    true,
		exclusion: sinks.ErrFenced,
		rejects:   true,
	}
}

func wantTable(c *crawl, numbers []string) {
	c.Helper()
	numbers = slices.DeleteFunc(slices.Clone(numbers), func(n string) bool { return n == tooBig })
	if got := rows(c.db, "SELECT n FROM t WHERE text = 'x' ORDER BY n"); got != strings.Join(numbers, "; ") {
		c.Fatalf("the table does not hold each of %d notes once: %.200q", len(numbers), got)
	}
	c.wantRows(c.db, "SELECT COUNT(*) FROM t", fmt.Sprint(len(numbers)))
}

// stdout is at least once, so repeats are allowed, and so is a line that a kill tore.
var stdout = kind{
	spec: []schema.Sink{toFile("-")},
	want: func(c *crawl, numbers []string) {
		c.Helper()
		got := map[string]bool{}
		for line := range strings.SplitSeq(c.read("stdout"), "\n") {
			if strings.HasSuffix(line, "}") {
				got[line] = true
			}
		}
		missing := slices.IndexFunc(numbers, func(n string) bool { return !got[fmt.Sprintf(jsonLine, n)] })
		if missing >= 0 || len(got) != len(numbers) {
			c.Fatalf("printed %d distinct notes of %d; the first one missing is at %d", len(got), len(numbers), missing)
		}
	},
	interrupt: func(c *crawl) func() {
		restore := c.moveAway("stdout")
		check(os.Mkdir(c.path("stdout"), 0o700))
		return func() { check(os.Remove(c.path("stdout"))); restore() }
	},
}

// appender adds each write to the file at its path, on a new line.
type appender string

func (a appender) Write(data []byte) (int, error) {
	file, err := os.OpenFile(string(a), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	_, err = file.WriteString("\n" + string(data))
	return len(data), err
}

// together puts a table between two files, so that a failure falls between sinks.
func together(first, table, last kind) kind {
	k := table
	k.spec, k.exclusion = slices.Concat(first.spec, table.spec, last.spec), first.exclusion
	k.want = func(c *crawl, numbers []string) {
		c.Helper()
		first.want(c, numbers)
		table.want(c, numbers)
		last.want(c, numbers)
	}
	return k
}
