package tasktable

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// Open checks the task table against the spec, and creates the batch record
// table and the list of failed tasks if they are missing. It changes no task.
func (p *Plan) Open(ctx context.Context, db *sqldb.DB, fence *sqldb.Fence, opts Options) (*Table, error) {
	check, err := p.inspect(ctx, db)
	if err != nil {
		return nil, err
	}
	tasks, info, rows := p.tasks, check.info, check.rows
	upstream := upstreams{db: db, stageAt: opts.StageAt}
	if tasks.Batch != nil {
		upstream.crawls = tasks.Batch.FinishAfter
	}
	if err := errors.Join(check.id(ctx), check.state(), check.columns(opts), upstream.check(ctx)); err != nil {
		return nil, err
	}
	if err := check.clauses(ctx); err != nil {
		return nil, err
	}
	prog := &progress{fence: fence, zone: db.Zone}
	if p.zone != nil {
		prog.zone = p.zone
	}
	if tasks.Batch != nil {
		if prog.records, err = createRecords(ctx, db, tasks.Batch.Table); err != nil {
			return nil, fmt.Errorf("%s: %w", tasks.Batch.Pos, err)
		}
	}
	if prog.tallies, err = p.createTallies(ctx, db); err != nil {
		return nil, err
	}
	if err := db.Create(ctx, listTable, listColumns, []string{"task_state", "digest"}); err != nil {
		return nil, err
	}
	advice, err := check.indexAdvice(ctx)
	if err != nil {
		return nil, err
	}
	values := &rowValues{p, db, info}
	failed := &failedList{rows, prog, strings.ToLower(tasks.State) + " of " + info.Name, values.cleared()}
	cur := &cursor{rows: rows, progress: prog, orderBy: db.Verbatim(tasks.OrderBy.Value), refill: p.refill}
	return &Table{
		Batches:     &Batches{plan: p, rows: rows, cursor: cur, progress: prog, failed: failed, upstreams: upstream, now: db.Now},
		IndexAdvice: advice, rows: rows, cursor: cur, progress: prog, ender: &ender{rows, prog, failed, values},
	}, nil
}

// inspect reads the task table's columns.
func (p *Plan) inspect(ctx context.Context, db *sqldb.DB) (checker, error) {
	info, err := db.Table(ctx, p.tasks.Table.Value)
	if errors.Is(err, sqldb.ErrNoTable) {
		return checker{}, p.missingTable(ctx, db)
	} else if err != nil {
		return checker{}, err
	}
	id, _ := info.Column(p.tasks.ID)
	state, _ := info.Column(p.tasks.State)
	return checker{p, db, info, &taskRows{
		db: db, name: info.Name, idColumn: id.Name, stateColumn: state.Name, windowSize: windowRows,
		table: db.QuoteTable(info.Name), id: db.Quote(id.Name), state: db.Quote(state.Name),
	}}, nil
}

func (p *Plan) missingTable(ctx context.Context, db *sqldb.DB) error {
	name, fix := p.tasks.Table.Value, fmt.Sprintf("create it, with at least (%s int primary key, %s int default 0)", p.tasks.ID, p.tasks.State)
	// The names serve only as a hint, so the message stands without them.
	names, _ := db.TableNames(ctx)
	if nearest, ok := suggest.Nearest(name, names); ok {
		fix = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Errorf("%s: %s has no table %q; %s", p.tasks.Table.Pos, db, name, fix)
}

// checker compares a task table with what the spec asks of it.
type checker struct {
	plan *Plan
	db   *sqldb.DB
	info *sqldb.Table
	rows *taskRows
}

func (k checker) missingColumn(pos schema.Pos, name, use string) error {
	hint := "its columns are " + strings.Join(k.info.Names(), ", ")
	if nearest, ok := suggest.Nearest(name, k.info.Names()); ok {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Errorf("%s: the task table %s has no column %q%s; %s", pos, k.info.Name, name, use, hint)
}

var idTypes = regexp.MustCompile("int|char|text|binary|decimal|numeric|uuid|null")

func (k checker) id(ctx context.Context) error {
	pos := k.plan.tasks.Table.Pos
	id, ok := k.info.Column(k.plan.tasks.ID)
	if !ok {
		return k.missingColumn(pos, k.plan.tasks.ID, " for tasks.id")
	}
	if !k.info.Transactional {
		return fmt.Errorf("%s: %s (%s) could lose tasks in a crash; it must be %s", pos, k.info.Name, k.info.Engine, k.db.SafeTable())
	}
	if !k.info.IsUnique(id.Name) {
		return fmt.Errorf("%s: %s.%s must name one row, but is not the primary key; set tasks.id to the key, or run: create unique index %[4]s_%[3]s on %[2]s (%[3]s)", pos, k.info.Name, id.Name, k.info.BareName())
	}
	kind, err := k.db.StoredType(ctx, k.info.Name, id)
	if err != nil {
		return err
	}
	if !idTypes.MatchString(kind) {
		return fmt.Errorf("%s: %s.%s holds %s, and a task's id is a whole number or text; set tasks.id to such a column", pos, k.info.Name, id.Name, kind)
	}
	return nil
}

func (k checker) state() error {
	pos := k.plan.tasks.Table.Pos
	state, ok := k.info.Column(k.plan.tasks.State)
	if !ok {
		return k.missingColumn(pos, k.plan.tasks.State, " for tasks.state")
	}
	if !state.HoldsIntegers {
		return fmt.Errorf("%s: %s.%s is %s, and must hold the numbers 0, 1, 2 and -1; make it an int", pos, k.info.Name, state.Name, state.Type)
	}
	return nil
}

// columns names each wrong column once, where the spec first uses it.
func (k checker) columns(opts Options) error {
	var faults []error
	reported := map[string]bool{}
	report := func(c schema.Text, err error) {
		if !reported[c.Value] {
			reported[c.Value], faults = true, append(faults, err)
		}
	}
	for _, c := range slices.Concat(opts.Read, k.plan.read) {
		if !slices.Contains(k.info.Names(), c.Value) {
			report(c, k.missingColumn(c.Pos, c.Value, ""))
		}
	}
	set := xslices.Map(slices.Concat(k.plan.onDone, k.plan.onFailed), func(s setting) schema.Text { return s.column })
	for _, c := range slices.Concat(opts.Written, set) {
		if column, ok := k.info.Column(c.Value); !ok {
			report(c, k.missingColumn(c.Pos, c.Value, ""))
		} else if column.Generated || strings.EqualFold(c.Value, k.plan.tasks.ID) {
			report(c, fmt.Errorf("%s: %s.%s is the task's id or is generated, and cannot be set; remove it", c.Pos, k.info.Name, column.Name))
		}
	}
	return errors.Join(faults...)
}

// clauses has the database parse `where` and `order_by`, without reading a row.
func (k checker) clauses(ctx context.Context) error {
	tasks := k.plan.tasks
	where, err := bind(k.db, k.plan.where, value.Run{HasBatch: tasks.Batch != nil})
	if err != nil {
		return err
	}
	if where.text != "" {
		if _, err := k.rows.query(ctx, sqlf("SELECT * FROM %s WHERE (%s\n) LIMIT 0", k.rows.table, where)); err != nil {
			return fmt.Errorf("%s: tasks.where is not a condition on %s: %w", tasks.Where.Pos, k.info.Name, err)
		}
	}
	if order := tasks.OrderBy; order.Value != "" {
		if _, err := k.rows.query(ctx, sqlf("SELECT * FROM %s ORDER BY %s\nLIMIT 0", k.rows.table, order.Value)); err != nil {
			return fmt.Errorf("%s: tasks.order_by is not an order for %s: %w", order.Pos, k.info.Name, err)
		}
	}
	return nil
}

// indexAdvice looks for an index in which the state comes before another column.
func (k checker) indexAdvice(ctx context.Context) (string, error) {
	tasks := k.plan.tasks
	if tasks.OrderBy.Value == "" {
		return "", nil
	}
	leading, err := k.db.LeadingColumns(ctx, k.info.Name)
	if err != nil || slices.ContainsFunc(leading, func(name string) bool { return strings.EqualFold(name, tasks.State) }) {
		return "", err
	}
	return fmt.Sprintf("with order_by, each refill reads all of %s; if it is large, run: create index %s_order on %[1]s (%[3]s, %[4]s)",
		k.info.Name, k.info.BareName(), tasks.State, tasks.OrderBy.Value), nil
}
