package tasktable

import (
	"context"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// Peek reads the row with this id or, for "", the first n rows that `where`
// takes, in whatever state. It changes and creates nothing.
func (p *Plan) Peek(ctx context.Context, db *sqldb.DB, run value.Run, id string, n int) ([]map[string]any, error) {
	t := &Table{plan: p, db: db, name: db.Quote(p.tasks.Table.Value), id: db.Quote(p.tasks.ID)}
	which := statement{t.id + " = ?", []any{id}}
	if id == "" {
		which = statement{text: "1 = 1"}
		var err error
		if t.where, err = t.bindFor(p.where, run); err != nil {
			return nil, err
		}
	}
	rows, err := t.query(ctx, db, t.ours(which).between("SELECT * FROM "+t.name+" WHERE ", fmt.Sprintf(" ORDER BY %s LIMIT %d", t.id, n)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the task table %s: %w", p.tasks.Table.Value, err)
	}
	// MySQL takes the text 7x for the number 7.
	return slices.DeleteFunc(rows, func(row map[string]any) bool {
		number, isNumber := row[p.tasks.ID].(int)
		return id != "" && isNumber && value.Text(number) != id
	}), nil
}
