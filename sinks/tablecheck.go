package sinks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
)

// Check implements Destination.
func (d Table) Check(ctx context.Context, opts Options) error {
	_, _, err := d.inspect(ctx, opts)
	return sinkError(err)
}

// inspect connects, and checks the table, which is nil if it has yet to be created.
func (d Table) inspect(ctx context.Context, opts Options) (_ *sqldb.DB, _ *sqldb.Table, err error) {
	address := d.URL + "\x00" + d.Dir
	db, ok := opts.clients[address].(*sqldb.DB)
	if !ok {
		if db, err = sqldb.Open(ctx, d.URL, d.Dir, sqldb.Options{Lease: opts.Lease}); err != nil {
			return nil, nil, err
		}
		opts.clients[address] = db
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
	if faults := d.mismatches(t); len(faults) > 0 {
		return nil, nil, fmt.Errorf("the table %s in %s cannot take the item %s: %s",
			d.TableName, db, strings.Join(d.Items, ", "), strings.Join(faults, ". Also, "))
	}
	return db, t, nil
}

// mismatches lists why an existing table cannot take the sink's items, each with its fix.
func (d Table) mismatches(t *sqldb.Table) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if !t.Transactional {
		fault("it is a %s, which has no transactions, so a crash could repeat rows; use a plain table, on MySQL with ENGINE=InnoDB", t.Engine)
	}
	for _, field := range d.Columns() {
		switch c, ok := t.Column(field.Name); {
		case !ok:
			hint := ""
			if near, ok := suggest.Nearest(field.Name, t.Names()); ok {
				hint = fmt.Sprintf(" (did you mean %q?)", near)
			}
			fault("it has no column %q%s; add the column, or mark the field hidden", field.Name, hint)
		case c.Generated:
			fault("its column %q is generated; mark the field hidden", c.Name)
		}
	}
	if key := d.Key(); len(key) > 0 && !t.IsUnique(key...) {
		fault("it has no unique index on the key; run CREATE UNIQUE INDEX %s_key ON %s (%s)", t.Name, t.Name, strings.Join(key, ", "))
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
