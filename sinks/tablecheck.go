package sinks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
)

// databases gives the tables of one database the same connections.
type databases struct {
	lease time.Duration
	open  map[[2]string]*sqldb.DB
}

func (d *databases) of(ctx context.Context, s *sink) (*sqldb.DB, error) {
	url, err := s.database.Get()
	if err != nil {
		return nil, err
	}
	if url == "" {
		return nil, fmt.Errorf("the table %s needs a database; set database in the spec, pass --database, or write to a file with -o", s.table)
	}
	key := [2]string{url, s.dir}
	if db := d.open[key]; db != nil {
		return db, nil
	}
	db, err := sqldb.Open(ctx, url, s.dir, sqldb.Options{Lease: d.lease})
	if err != nil {
		return nil, err
	}
	if d.open == nil {
		d.open = map[[2]string]*sqldb.DB{}
	}
	d.open[key] = db
	return db, nil
}

func (d *databases) close() (err error) {
	for _, db := range d.open {
		err = errors.Join(err, db.Close())
	}
	d.open = nil
	return err
}

// checkTable connects, and checks the sink's table. That is nil if it has yet to be created.
func checkTable(ctx context.Context, s *sink, dbs *databases, opts Options) (*sqldb.DB, *sqldb.Table, error) {
	db, err := dbs.of(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	t, err := db.Table(ctx, s.table)
	switch missing := errors.Is(err, sqldb.ErrNoTable); {
	case missing && opts.Stored:
		return nil, nil, fmt.Errorf("%w, though this run has stored items already; put the table back, or start over with --fresh", err)
	case missing:
		return db, nil, nil
	case err != nil:
		return nil, nil, err
	}
	if faults := s.faultsOf(t); len(faults) > 0 {
		return nil, nil, fmt.Errorf("the table %s in %s cannot take the item %s: %s",
			s.table, db, strings.Join(s.items, ", "), strings.Join(faults, ". Also, "))
	}
	return db, t, nil
}

// faultsOf lists why an existing table cannot take the sink's items, each with its fix.
func (s *sink) faultsOf(t *sqldb.Table) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if !t.Transactional {
		fault("it is a %s, which has no transactions, so a crash could repeat rows; use a plain table, on MySQL with ENGINE=InnoDB", t.Engine)
	}
	for _, field := range s.columns() {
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
	if key := s.key(); len(key) > 0 && !t.IsUnique(key...) {
		fault("it has no unique index on the key; run CREATE UNIQUE INDEX %s_key ON %s (%s)", t.Name, t.Name, strings.Join(key, ", "))
	}
	for _, c := range t.Columns {
		lacks := func(shape value.Shape) bool {
			return !slices.ContainsFunc(shape.Columns, func(f value.Column) bool { return strings.EqualFold(f.Name, c.Name) })
		}
		if c.NotNull && !c.Filled && !c.Generated && slices.ContainsFunc(s.shapes, lacks) {
			fault("its column %q is NOT NULL with no default, and not every parser of the item fills it; add the field, or give the column a default", c.Name)
		}
	}
	return faults
}
