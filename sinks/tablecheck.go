package sinks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// Check implements Destination.
func (d Table) Check(ctx context.Context, opts Options) error {
	_, _, err := d.inspect(ctx, opts)
	return sinkError(err)
}

// inspect connects, and checks the table, which is nil if it has yet to be created.
func (d Table) inspect(ctx context.Context, opts Options) (*sqldb.DB, *sqldb.Table, error) {
	db, err := opts.databases.open(ctx, d, opts)
	if err != nil {
		return nil, nil, err
	}
	t, err := db.Table(ctx, d.TableName)
	switch missing := errors.Is(err, sqldb.ErrNoTable); {
	case missing && opts.Stored:
		return nil, nil, fmt.Errorf("%w, though this run has stored items already; put the table back, or start over with --fresh", err)
	case missing:
		return db, nil, nil
	case err != nil:
		return nil, nil, err
	}
	if faults := d.mismatches(db, t); len(faults) > 0 {
		return nil, nil, fmt.Errorf("the table %s in %s cannot take the item %s: %s",
			d.TableName, db, strings.Join(d.Items, ", "), strings.Join(faults, ". Also, "))
	}
	return db, t, nil
}

// lacking lists the fields that a table has no column for.
func (d Table) lacking(t *sqldb.Table) []value.Column {
	return slices.DeleteFunc(d.Columns(), func(field value.Column) bool {
		_, ok := t.Column(field.Name)
		return ok
	})
}

// mismatches lists why an existing table cannot take the sink's items, each with its fix.
func (d Table) mismatches(db *sqldb.DB, t *sqldb.Table) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if !t.Transactional {
		fault("it is a %s, so a crash could lose or repeat rows; use %s", t.Engine, db.SafeTable())
	}
	// The rows that are there would have no value for a new column of the key.
	lacking := d.lacking(t)
	inKey := slices.ContainsFunc(lacking, func(c value.Column) bool { return slices.Contains(d.Key(), c.Name) })
	if len(lacking) > 0 && (inKey || !d.AddColumns) {
		names := xslices.Map(lacking, func(c value.Column) string {
			if near, ok := suggest.Nearest(c.Name, t.Names()); ok {
				return fmt.Sprintf("%q (did you mean %q?)", c.Name, near)
			}
			return strconv.Quote(c.Name)
		})
		fix := "set add_columns: true on the sink, mark the field hidden, or run"
		if inKey {
			fix = "add_columns leaves the key alone, so fill its column yourself after you run"
		}
		statements := xslices.Map(lacking, func(c value.Column) string { return db.AddColumnSQL(t.Name, c) })
		fault("it has no column %s; %s: %s", strings.Join(names, " or "), fix, strings.Join(statements, "; "))
	}
	for _, field := range d.Columns() {
		if c, _ := t.Column(field.Name); c.Generated {
			fault("its column %q is generated; mark the field hidden", c.Name)
		}
	}
	if key := d.Key(); len(key) > 0 && !t.IsUnique(key...) {
		fault("it has no unique index on the key; run CREATE UNIQUE INDEX %s_key ON %s (%s)", t.BareName(), t.Name, strings.Join(key, ", "))
	}
	for _, c := range t.Columns {
		lacks := func(shape value.Shape) bool {
			return !slices.ContainsFunc(shape.Columns, func(f value.Column) bool { return strings.EqualFold(f.Name, c.Name) })
		}
		if c.NotNull && !c.Filled && !c.Generated && slices.ContainsFunc(d.Shapes, lacks) {
			fault("its column %q is NOT NULL with no default, and not every parser of the item fills it; add the field, or give the column a default", c.Name)
		}
	}
	return faults
}
