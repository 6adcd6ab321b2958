package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// Ending is what came of a task.
type Ending struct {
	ID string
	// Row is the Task's.
	Row               map[string]any
	Failed, Permanent bool
	Error             string
	// Updates are in order, and later ones win.
	Updates []value.Field
}

// Refusal is a task that was ended as failed because a value for its row was wrong.
type Refusal struct{ ID, Message string }

// End writes a group of endings and the counts in one transaction. It passes
// over those of another batch, rows that are gone, and rows that someone else
// has put at -1.
func (t *Table) End(ctx context.Context, run value.Run, endings []Ending) ([]Refusal, error) {
	if !t.loaded {
		if _, err := t.load(ctx); err != nil {
			return nil, err
		}
	}
	if len(endings) == 0 || !t.isCurrent(run) {
		return nil, nil
	}
	if err := t.count(ctx); err != nil {
		return nil, t.failure("counting the tasks in", err)
	}
	var refusals []Refusal
	g := t.newGroup(run)
	err := t.writeAndRecord(ctx, t.batch.done, func(tx *sql.Tx) (Counts, error) {
		counts := t.counts
		for some := range slices.Chunk(lastOfEach(endings), listedIDs) {
			changes, err := g.end(ctx, tx, some)
			if err != nil {
				return counts, err
			}
			for _, c := range changes {
				counts.move(c.from, c.state)
				if c.refused != "" {
					refusals = append(refusals, Refusal{c.ending.ID, c.refused})
				}
			}
		}
		return counts, nil
	})
	if err != nil {
		return nil, t.failure("ending tasks in", err)
	}
	return refusals, nil
}

func lastOfEach(endings []Ending) []Ending {
	at := make(map[string]int, len(endings))
	kept := make([]Ending, 0, len(endings))
	for _, e := range endings {
		if i, ok := at[e.ID]; ok {
			kept[i] = e
		} else {
			at[e.ID], kept = len(kept), append(kept, e)
		}
	}
	return kept
}

func (g group) end(ctx context.Context, tx *sql.Tx, endings []Ending) ([]*change, error) {
	ids := make([]any, len(endings))
	for i, e := range endings {
		ids[i] = e.Row[g.idColumn]
	}
	states, err := g.statesOf(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	listedIDs, _, err := g.readList(ctx, tx, g.entries(ids))
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, id := range listedIDs {
		listed[value.Text(id)] = true
	}
	var changes []*change
	for i, e := range endings {
		if from, ok := states[e.ID]; ok && (from != stateFailed || listed[e.ID]) {
			c := &change{ending: e, id: ids[i], from: from, listed: listed[e.ID]}
			g.fill(c)
			changes = append(changes, c)
		}
	}
	for _, alike := range g.byShape(changes) {
		if err := g.apply(ctx, tx, alike); err != nil {
			return nil, err
		}
	}
	return changes, g.relist(ctx, tx, changes)
}

// statesOf locks the rows, and gives their states by Task.ID.
func (t *Table) statesOf(ctx context.Context, tx *sql.Tx, ids []any) (map[string]int, error) {
	lock := ""
	if t.db.Dialect == sqldb.MySQL {
		lock = " FOR UPDATE"
	}
	rows, err := t.query(ctx, tx, t.among(ids).between("SELECT "+t.id+" AS id, "+t.state+" AS state FROM "+t.name+" WHERE ", lock))
	states := make(map[string]int, len(rows))
	for _, row := range rows {
		states[value.Text(row["id"])] = stateOf(row["state"])
	}
	return states, err
}

// byShape gathers the changes that one statement can make: the same state, the
// same columns, and not too many bytes. Floats are kept apart, since one of them
// in a CASE turns its other numbers to floats.
func (t *Table) byShape(changes []*change) [][]*change {
	type filling struct{ at, bytes, args int }
	var groups [][]*change
	open := map[string]filling{}
	for _, c := range changes {
		shape := fmt.Sprint(c.state)
		for _, a := range c.set {
			_, float := a.value.(float64)
			shape += fmt.Sprintf(" %q%t", a.column, float)
		}
		bytes, args := c.size(), 1+2*len(c.set)
		f, ok := open[shape]
		if !ok || f.bytes+bytes > t.room() || f.args+args > t.db.MaxArgs {
			f, groups = filling{at: len(groups)}, append(groups, nil)
		}
		groups[f.at] = append(groups[f.at], c)
		open[shape] = filling{f.at, f.bytes + bytes, f.args + args}
	}
	return groups
}

// room is the bytes of values that fit in a statement, even if each is escaped.
func (t *Table) room() int { return t.db.MaxBytes / 2 }

// apply halves a statement that is refused until it finds the rows at fault, and
// has those ask for less.
func (g group) apply(ctx context.Context, tx *sql.Tx, alike []*change) error {
	s := g.update(alike)
	_, err := tx.ExecContext(ctx, s.text, s.args...)
	refusal := sqldb.Refused(err)
	if refusal == nil {
		return err
	}
	if half := len(alike) / 2; half > 0 {
		if err := g.apply(ctx, tx, alike[:half]); err != nil {
			return err
		}
		return g.apply(ctx, tx, alike[half:])
	}
	if !g.giveWay(alike[0], refusal.Message) {
		return fmt.Errorf("task %s cannot even be set to -1: %w", alike[0].ending.ID, err)
	}
	return g.apply(ctx, tx, alike)
}

func (t *Table) update(alike []*change) statement {
	var text strings.Builder
	var args []any
	first := alike[0]
	fmt.Fprintf(&text, "UPDATE %s SET %s = %d", t.name, t.state, first.state)
	for i, a := range first.set {
		text.WriteString(", " + t.db.Quote(a.column) + " = ")
		if !slices.ContainsFunc(alike, func(c *change) bool { return c.set[i].value != a.value }) {
			text.WriteString("?")
			args = append(args, a.value)
			continue
		}
		text.WriteString("CASE " + t.id + strings.Repeat(" WHEN ? THEN ?", len(alike)) + " END")
		for _, c := range alike {
			args = append(args, t.idArg(c.id), c.set[i].value)
		}
	}
	ids := make([]any, len(alike))
	for i, c := range alike {
		ids[i] = c.id
	}
	rows := t.among(ids)
	return statement{text.String() + " WHERE " + rows.text, append(args, rows.args...)}
}
