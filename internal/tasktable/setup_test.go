package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

const (
	plainTable = "create table job (id int primary key, state int default 0, remark varchar(40), score int)"
	weekly     = "table: job\non_failed:\n  remark: ${{ error }}\nbatch: {every: 7d}"
)

// site is a database, and the clock of the coordinators that work on it.
type site struct {
	*testing.T
	db  *sqldb.DB
	now time.Time
}

func newSite(t *testing.T, url string) *site {
	t.Helper()
	db, err := sqldb.Open(t.Context(), url, t.TempDir(), sqldb.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &site{T: t, db: db, now: db.Zone.At(time.Date(2026, 3, 4, 10, 20, 30, 0, time.UTC))}
}

func onEach(t *testing.T, test func(*site)) {
	testserver.EachDatabase(t, func(t *testing.T, url string) { test(newSite(t, url)) })
}

func onMySQL(t *testing.T) *site { return newSite(t, testserver.MySQL(t).NewDatabase(t)) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

var postgresWords = strings.NewReplacer("`", `"`, "datetime", "timestamp", " as char)", " as text)", "float(11)", "real", "drop trigger trip", "drop function trip cascade")

// inDialect respells a test's SQL, which MySQL and SQLite take as it is.
func (s *site) inDialect(statement string) string {
	if s.db.Dialect == sqldb.Postgres {
		return postgresWords.Replace(statement)
	}
	return statement
}

func (s *site) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		_, err := s.db.Exec(s.inDialect(statement))
		s.must(err)
	}
}

// jobs makes the plain table, with ids from 1.
func (s *site) jobs(states ...any) {
	s.Helper()
	s.exec(plainTable)
	values := make([]string, len(states))
	for i, state := range states {
		values[i] = fmt.Sprintf("(%d, %v)", i+1, state)
	}
	s.exec("insert into job (id, state) values " + strings.Join(values, ","))
}

// want compares a query's rows, written as "1,a 2,NULL".
func (s *site) want(query, want string) {
	s.Helper()
	rows, err := s.db.Query(s.inDialect(query))
	s.must(err)
	defer rows.Close()
	names, _ := rows.Columns()
	var got []string
	for rows.Next() {
		cells, dest := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range cells {
			dest[i] = &cells[i]
		}
		s.must(rows.Scan(dest...))
		texts := make([]string, len(cells))
		for i, c := range cells {
			if texts[i] = c.String; !c.Valid {
				texts[i] = "NULL"
			}
		}
		got = append(got, strings.Join(texts, ","))
	}
	s.must(rows.Err())
	if strings.Join(got, " ") != want {
		s.Fatalf("%s\n got %s\nwant %s", query, strings.Join(got, " "), want)
	}
}

func (s *site) wantStates(want string) {
	s.Helper()
	s.want("select state from job order by id", want)
}

func (s *site) wantRecords(want string) {
	s.Helper()
	s.want("select id, total_count, done_count, fail_count, is_done from shop_batch_record order by id", want)
}

func compileTasks(t testing.TB, tasks string) (*Plan, *schema.Diagnostics) {
	t.Helper()
	source := "tasks:\n  " + strings.ReplaceAll(tasks, "\n", "\n  ") +
		"\nvars: {region: north}\nstart: [{url: 'http://127.0.0.1/'}]\nparsers: {page: {items: {page: {fields: {title: h1}}}}}\n"
	spec, diags := schema.Parse(filepath.Join(t.TempDir(), "shop.yaml"), []byte(source), schema.Options{})
	if spec == nil {
		t.Fatal(diags.List)
	}
	return Compile(spec, diags), diags
}

func (s *site) tryStart(tasks string, opts Options) (*Table, error) {
	s.Helper()
	plan, diags := compileTasks(s, tasks)
	if diags.Failed() {
		s.Fatal(diags.List)
	}
	fence, err := s.db.Fence(s.Context(), "shop")
	s.must(err)
	return plan.Open(s.Context(), s.db, fence, opts)
}

// coordinator drives a Table as the runner does.
type coordinator struct {
	*site
	table *Table
	run   value.Run
}

// start takes over. Windows are tiny, so that every test crosses them.
func (s *site) start(tasks string) *coordinator {
	s.Helper()
	table, err := s.tryStart(tasks, Options{StageAt: func(context.Context, string) (Stage, error) { return Passed, nil }})
	s.must(err)
	table.rows.windowSize = 3
	table.Batches.now = func(context.Context) (time.Time, error) { return s.now, nil }
	return &coordinator{site: s, table: table}
}

func (c *coordinator) next() Due {
	c.Helper()
	due, err := c.table.Batches.Next(c.Context())
	c.must(err)
	return due
}

func (c *coordinator) open() *coordinator {
	c.Helper()
	if due := c.next(); !due.Work {
		c.Fatalf("no work: %+v", due)
	}
	batch, err := c.table.Batches.Open(c.Context())
	c.must(err)
	c.run = value.Run{BatchID: batch.ID, BatchDate: batch.Date, HasBatch: batch.ID != 0}
	return c
}

func (c *coordinator) takeAll() (all []Task) {
	c.Helper()
	for {
		tasks, more, err := c.table.Take(c.Context(), 2)
		c.must(err)
		if all = append(all, tasks...); len(tasks) == 0 && !more {
			return all
		}
	}
}

func (c *coordinator) doing() (all []Task) {
	c.Helper()
	for after := (*Task)(nil); ; after = &all[len(all)-1] {
		tasks, err := c.table.Doing(c.Context(), after, 2)
		c.must(err)
		if len(tasks) == 0 {
			return all
		}
		all = append(all, tasks...)
	}
}

// outcomes gives the endings of tasks by id. Any other task succeeds.
type outcomes map[string]Ending

var (
	outage    = Ending{Failed: true, Error: "status 503"}
	withdrawn = Ending{Failed: true, Permanent: true, Error: "withdrawn"}
)

func updating(pairs ...any) (e Ending) {
	for i := 0; i < len(pairs); i += 2 {
		e.Updates = append(e.Updates, value.Field{Name: pairs[i].(string), Value: pairs[i+1]})
	}
	return e
}

func (c *coordinator) end(tasks []Task, how outcomes) []Refusal {
	c.Helper()
	endings := make([]Ending, len(tasks))
	for i, task := range tasks {
		endings[i] = how[task.ID]
		endings[i].ID, endings[i].Row = task.ID, task.Row
	}
	refusals, err := c.table.End(c.Context(), c.run, endings)
	c.must(err)
	return refusals
}

func (c *coordinator) close() Closing {
	c.Helper()
	closing, err := c.table.Batches.Close(c.Context())
	c.must(err)
	return closing
}

// finish works until the batch closes, and checks which tasks that took.
func (c *coordinator) finish(wantIDs string, how outcomes) []Task {
	c.Helper()
	all := c.doing()
	c.end(all, how)
	for range 10 {
		tasks := c.takeAll()
		c.end(tasks, how)
		if all = append(all, tasks...); !c.close().Closed {
			continue
		}
		if got := idsOf(all); got != wantIDs {
			c.Fatalf("crawled %q, want %q", got, wantIDs)
		}
		return all
	}
	c.Fatal("the batch does not close")
	return nil
}

func idsOf(tasks []Task) string {
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	return strings.Join(ids, " ")
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
