package tasktable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/schema"
)

// Open checks the task table against the spec, and creates the batch record
// table and the runner's list if they are missing. It changes no task.
func (p *Plan) Open(ctx context.Context, db *sqldb.DB, fence *sqldb.Fence, opts Options) (*Table, error) {
	info, err := db.Table(ctx, p.tasks.Table.Value)
	if errors.Is(err, sqldb.ErrNoTable) {
		return nil, p.missingTable(ctx, db)
	} else if err != nil {
		return nil, err
	}
	t := &Table{
		plan: p, db: db, fence: fence, opts: opts, info: info, zone: db.Zone, now: db.Now,
		name: db.Quote(info.Name), state: db.Quote(p.tasks.State),
		walk: walk{size: windowRows},
	}
	if p.zone != nil {
		t.zone = p.zone
	}
	if err := errors.Join(t.checkID(ctx), t.checkState(), t.checkColumns(), t.checkUpstreams(ctx)); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{t.checkClauses, t.prepareTables, t.findAdvice} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return t, nil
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

func (t *Table) missingColumn(pos schema.Pos, name, use string) error {
	hint := "its columns are " + strings.Join(t.info.Names(), ", ")
	if nearest, ok := suggest.Nearest(name, t.info.Names()); ok {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Errorf("%s: the task table %s has no column %q%s; %s", pos, t.info.Name, name, use, hint)
}

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func (t *Table) checkID(ctx context.Context) error {
	pos := t.plan.tasks.Table.Pos
	id, ok := t.info.Column(t.plan.tasks.ID)
	if !ok {
		return t.missingColumn(pos, t.plan.tasks.ID, " for tasks.id")
	}
	t.idColumn, t.id = id.Name, t.db.Quote(id.Name)
	if !t.info.Transactional {
		return fmt.Errorf("%s: %s (%s) has no transactions, so a crash could lose tasks; it must be a real table, in MySQL with ENGINE=InnoDB", pos, t.info.Name, t.info.Engine)
	}
	if !t.info.IsUnique(id.Name) {
		return fmt.Errorf("%s: %s.%s must name one row, but is not the primary key; set tasks.id to the key, or run: create unique index %[2]s_%[3]s on %[2]s (%[3]s)", pos, t.info.Name, id.Name)
	}
	kind := id.Type
	if t.db.Dialect == sqldb.SQLite && !hasAny(kind, "date", "time") {
		// SQLite holds any value in any column, and sorts blobs last.
		if err := t.db.QueryRowContext(ctx, "SELECT typeof(max("+t.id+")) FROM "+t.name).Scan(&kind); err != nil {
			return err
		}
	}
	if !hasAny(kind, "int", "char", "text", "binary", "decimal", "null") {
		return fmt.Errorf("%s: %s.%s holds %s, and a task's id is a whole number or text; set tasks.id to such a column", pos, t.info.Name, id.Name, kind)
	}
	return nil
}

func (t *Table) checkState() error {
	pos := t.plan.tasks.Table.Pos
	state, ok := t.info.Column(t.plan.tasks.State)
	if !ok {
		return t.missingColumn(pos, t.plan.tasks.State, " for tasks.state")
	}
	fits := !hasAny(state.Type, "char", "text", "clob")
	if t.db.Dialect == sqldb.MySQL {
		fits = strings.Contains(state.Type, "int") && !hasAny(state.Type, "unsigned", "'")
	}
	if !fits {
		return fmt.Errorf("%s: %s.%s is %s, and must hold the numbers 0, 1, 2 and -1; make it an int", pos, t.info.Name, state.Name, state.Type)
	}
	return nil
}

// checkColumns names each wrong column once, where the spec first uses it.
func (t *Table) checkColumns() error {
	var faults []error
	reported := map[string]bool{}
	report := func(c schema.Text, err error) {
		if !reported[c.Value] {
			reported[c.Value], faults = true, append(faults, err)
		}
	}
	for _, c := range slices.Concat(t.opts.Read, t.plan.read) {
		if !slices.Contains(t.info.Names(), c.Value) {
			report(c, t.missingColumn(c.Pos, c.Value, ""))
		}
	}
	written := slices.Clone(t.opts.Written)
	for _, s := range slices.Concat(t.plan.onDone, t.plan.onFailed) {
		written = append(written, s.column)
	}
	for _, c := range written {
		if column, ok := t.info.Column(c.Value); !ok {
			report(c, t.missingColumn(c.Pos, c.Value, ""))
		} else if column.Generated || strings.EqualFold(c.Value, t.plan.tasks.ID) {
			report(c, fmt.Errorf("%s: %s.%s is the task's id or is generated, and cannot be set; remove it", c.Pos, t.info.Name, column.Name))
		}
	}
	return errors.Join(faults...)
}

func (t *Table) checkUpstreams(ctx context.Context) error {
	if t.plan.tasks.Batch == nil {
		return nil
	}
	for _, u := range t.plan.tasks.Batch.FinishAfter {
		if u.RedisKey == "" {
			if _, err := openRecords(ctx, t.db, u.BatchTable); err != nil && !errors.Is(err, sqldb.ErrNoTable) {
				return fmt.Errorf("%s: %w", u.Pos, err)
			}
		} else if t.opts.Unfinished == nil {
			return fmt.Errorf("%s: finish_after names the Redis key %s, and no Redis is set; set queue.redis or pass --redis", u.Pos, u.RedisKey)
		}
	}
	return nil
}

// checkClauses has the database read `where` and `order_by`, and no row.
func (t *Table) checkClauses(ctx context.Context) error {
	tasks := t.plan.tasks
	where, err := t.bind(t.plan.where)
	if err != nil {
		return err
	}
	from := "SELECT * FROM " + t.name
	if where.text != "" {
		if _, err := t.query(ctx, t.db, where.between(from+" WHERE (", "\n) LIMIT 0")); err != nil {
			return fmt.Errorf("%s: tasks.where is not a condition on %s: %w", tasks.Where.Pos, t.info.Name, err)
		}
	}
	if order := tasks.OrderBy; order.Value != "" {
		if _, err := t.query(ctx, t.db, statement{text: from + " ORDER BY " + order.Value + "\nLIMIT 0"}); err != nil {
			return fmt.Errorf("%s: tasks.order_by is not an order for %s: %w", order.Pos, t.info.Name, err)
		}
	}
	return nil
}

func (t *Table) prepareTables(ctx context.Context) (err error) {
	if t.plan.tasks.Batch != nil {
		t.records, err = openRecords(ctx, t.db, t.plan.tasks.Batch.Table)
		if errors.Is(err, sqldb.ErrNoTable) {
			if err = createRecords(ctx, t.db, t.plan.tasks.Batch.Table); err == nil {
				t.records, err = openRecords(ctx, t.db, t.plan.tasks.Batch.Table)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.plan.tasks.Batch.Pos, err)
		}
	}
	return createList(ctx, t.db)
}

// findAdvice looks for an index in which the state comes before another column.
func (t *Table) findAdvice(ctx context.Context) error {
	tasks := t.plan.tasks
	if tasks.OrderBy.Value == "" {
		return nil
	}
	leading, err := t.db.LeadingColumns(ctx, t.info.Name)
	if !slices.ContainsFunc(leading, func(name string) bool { return strings.EqualFold(name, tasks.State) }) {
		t.advice = fmt.Sprintf("with order_by, each refill reads all of %s; if it is large, run: create index %[1]s_order on %[1]s (%s, %s)",
			t.info.Name, tasks.State, tasks.OrderBy.Value)
	}
	return err
}
