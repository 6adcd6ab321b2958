package tasktable

import (
	"context"
	"fmt"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/schedule"
	"crawlrun/internal/secret"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Plan is a spec's compiled `tasks`.
type Plan struct {
	tasks   *schema.Tasks
	secrets *secret.Set
	refill  int
	// key is the crawl's queue.key.
	key string

	where, add       *eval.SQL
	onDone, onFailed []setting
	// read is the columns that onDone and onFailed read.
	read []schema.Text
	// zone is nil for the database's own.
	zone sqldb.Zone
	// times is nil without a schedule.
	times *schedule.Times
}

// setting is one column of on_done or on_failed.
type setting struct {
	column schema.Text
	value  *eval.Tree
	// fromError says that the column holds the failure's text.
	fromError bool
}

// Compile gives nil for a spec with no task table.
func Compile(spec *schema.Spec, diags *schema.Diagnostics) *Plan {
	tasks := spec.Tasks
	if tasks == nil {
		return nil
	}
	// Rows are added and chosen before there is a run, so the SQL cannot read one.
	const inSQL = eval.NameVars | eval.NameEnv | eval.NameNow | eval.NameBatch
	const atEnd = inSQL | eval.NameRun | eval.NameTask
	p := &Plan{tasks: tasks, secrets: spec.Secrets(), refill: spec.Queue.Refill, key: spec.Queue.Key, times: spec.Times()}
	p.where, p.add = diags.SQL(tasks.Where, spec.Names(inSQL)), diags.SQL(tasks.Add, spec.Names(inSQL))
	p.read = diags.TaskColumns(func() {
		p.onDone = p.compileSettings(tasks.OnDone, spec.Names(atEnd), diags)
		p.onFailed = p.compileSettings(tasks.OnFailed, spec.Names(atEnd|eval.NameError), diags)
	})
	if tasks.Batch != nil {
		p.compileBatch(spec, diags)
	}
	return p
}

func (p *Plan) compileSettings(columns schema.Map[schema.Node], names eval.Names, diags *schema.Diagnostics) (settings []setting) {
	for _, e := range columns {
		value := diags.Node(e.Value, names)
		if value == nil {
			continue
		}
		if strings.EqualFold(e.Name.Value, p.tasks.ID) {
			diags.Errorf(e.Name.Pos, "%q is the task's id, and cannot be set; remove it", e.Name.Value)
		}
		if strings.EqualFold(e.Name.Value, p.tasks.State) && e.Value.Kind == schema.NodeLiteral {
			if _, err := endState(e.Value.Literal); err != nil {
				diags.Errorf(e.Value.Text.Pos, "%v", err)
			}
		}
		settings = append(settings, setting{e.Name, value, value.Uses()&eval.NameError != 0})
	}
	return settings
}

func (p *Plan) compileBatch(spec *schema.Spec, diags *schema.Diagnostics) {
	batch := p.tasks.Batch
	if batch.Every == 0 && spec.Schedule == nil && !diags.Failed() {
		diags.Errorf(batch.Pos, `"batch" needs "every", or the spec a "schedule"; add one, as in every: 7d`)
	}
	if p.times != nil {
		p.zone = sqldb.ZoneOf(p.times.Zone())
	} else if zone := batch.Zone; zone.IsSet() {
		loc, err := time.LoadLocation(zone.Value)
		if p.zone = sqldb.ZoneOf(loc); err != nil || zone.Value == "" || zone.Value == "Local" {
			diags.Errorf(zone.Pos, "%q is not an IANA zone; use a name such as Asia/Shanghai or UTC", zone.Value)
		}
	}
	if batch.Table == p.tasks.Table.Value {
		diags.Errorf(batch.Pos, "batch.table names the task table, but is for batch records; remove it, or name another table")
	}
	for _, u := range batch.FinishAfter {
		if u.BatchTable == batch.Table || u.RedisKey == spec.Queue.Key {
			diags.Errorf(u.Pos, "this crawl would wait for itself; name the crawl that adds its tasks")
		}
	}
}

func bind(db *sqldb.DB, q *eval.SQL, run value.Run) (statement, error) {
	text, args, err := q.Bind(&eval.Scope{Run: run}, db.Verbatim)
	return statement{text, db.Args(args)}, err
}

// Peek reads the row with this id or, for "", the first n rows that `where`
// takes, in whatever state. It changes and creates nothing.
func (p *Plan) Peek(ctx context.Context, db *sqldb.DB, run value.Run, id string, n int) (rows []map[string]any, err error) {
	r := &taskRows{db: db, idColumn: p.tasks.ID, table: db.QuoteTable(p.tasks.Table.Value), id: db.Quote(p.tasks.ID)}
	if id != "" {
		rows, err = r.withID(ctx, id)
	} else if r.where, err = bind(db, p.where, run); err != nil {
		return nil, err
	} else {
		rows, err = r.first(ctx, "*", sqlf("1 = 1"), r.id, n)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the task table %s: %w", p.tasks.Table.Value, err)
	}
	return rows, nil
}
