package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// This file takes rows that the user has named, whatever their state.

// MaxNamed is how many rows may be named at once. They are taken in one statement.
const MaxNamed = maxIDs

// NamedError says that some of the ids name no row that the spec may crawl.
type NamedError struct {
	table             string
	unknown, excluded []string
}

// ListIDs gives the first few ids, for a message.
func ListIDs(ids []string) string {
	const shown = 10
	if len(ids) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
	}
	return strings.Join(ids, ", ")
}

func (e *NamedError) Error() string {
	var faults []string
	if len(e.unknown) > 0 {
		faults = append(faults, fmt.Sprintf("%s has no row with the id %s", e.table, ListIDs(e.unknown)))
	}
	if len(e.excluded) > 0 {
		faults = append(faults, "tasks.where leaves out "+ListIDs(e.excluded))
	}
	return "--tasks: " + strings.Join(faults, ", and ") + "; no task was changed"
}

// Find gives the rows with these ids, each once. If one is missing, or `where` leaves it out, its error is a NamedError.
func (t *Table) Find(ctx context.Context, ids []string) ([]Task, error) {
	if err := t.Batches.bindWhere(); err != nil {
		return nil, err
	}
	r, unfiltered := t.rows, *t.rows
	unfiltered.where = statement{}
	var tasks []Task
	wrong := &NamedError{table: r.name}
	for _, id := range ids {
		rows, err := r.withID(ctx, id)
		if len(rows) > 0 {
			if task := r.taskOf(rows[0]); !slices.ContainsFunc(tasks, func(t Task) bool { return t.ID == task.ID }) {
				tasks = append(tasks, task)
			}
			continue
		}
		if err == nil {
			rows, err = unfiltered.withID(ctx, id)
		}
		switch {
		case err != nil:
			return nil, r.wrap("finding tasks in", err)
		case len(rows) > 0:
			wrong.excluded = append(wrong.excluded, id)
		default:
			wrong.unknown = append(wrong.unknown, fmt.Sprintf("%.40q", id))
		}
	}
	if len(wrong.unknown)+len(wrong.excluded) > 0 {
		return nil, wrong
	}
	return tasks, nil
}

// Retake moves rows to state 2. Those that are there already are under way, and do not begin again.
// A batch that is done stays so, as it does while its failures are retried.
func (t *Table) Retake(ctx context.Context, tasks []Task) error {
	r := t.rows
	if err := t.cursor.ensureCounts(ctx); err != nil {
		return r.wrap("counting the tasks in", err)
	}
	return r.wrap("taking tasks from", t.progress.commit(ctx, t.progress.batch.done, func(tx *sql.Tx, counts *Counts) error {
		ids := xslices.Map(tasks, func(task Task) any { return r.idOf(task.Row) })
		states, err := r.lockStates(ctx, tx, ids)
		if err != nil {
			return err
		}
		var taken []string
		for id, state := range states {
			if state != stateDoing {
				counts.move(state, stateDoing)
				taken = append(taken, id)
			}
		}
		if err := r.setState(stateDoing, r.among(ids)).exec(ctx, tx); err != nil {
			return err
		}
		return t.progress.logTaken(ctx, tx, taken, true)
	}))
}

// LeaveWaiting says whether rows in state 0 are left for a later run. Take then gives none, and Close does not wait for them.
func (t *Table) LeaveWaiting(leave bool) { t.Batches.leavesWaiting = leave }

// withID gives the row whose id a user has typed, if `where` takes it.
func (r *taskRows) withID(ctx context.Context, id string) ([]map[string]any, error) {
	rows, err := r.first(ctx, "*", sqlf("%s = %s", r.id, bound(id)), r.id, maxIDs)
	if sqldb.Refused(err) != nil {
		return nil, nil //nolint:nilerr // the column cannot hold such an id
	}
	// A database may take the text 7x for the number 7, and compare long numbers as doubles.
	return slices.DeleteFunc(rows, func(row map[string]any) bool {
		switch number := r.idOf(row).(type) {
		case int, value.Decimal:
			return !sameNumber(value.Text(number), id)
		}
		return false
	}), err
}

// sameNumber compares exactly, so 7, 07 and 7.00 are the same, and two ids that round to one double are not.
func sameNumber(a, b string) bool {
	exact := func(text string) string {
		d, err := value.ParseDecimal(text)
		if err != nil {
			return text
		}
		whole, places, _ := strings.Cut(d.String(), ".")
		return whole + "." + strings.TrimRight(places, "0")
	}
	return exact(a) == exact(b)
}
