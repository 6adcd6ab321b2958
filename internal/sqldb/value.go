package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

const datetimeLayout = "2006-01-02 15:04:05.999999"

// Arg turns a user's value into an argument of a statement. Lists and objects
// become JSON. Where the column is known, Fit also guards against rounding.
func (db *DB) Arg(val any) any {
	switch v := val.(type) {
	case int:
		return int64(v)
	case value.Decimal:
		return db.Dialect.encodeDecimal(v.String())
	case value.Date:
		return v.String()
	case time.Time:
		if db.Dialect.syntax().timeOffsets && v.Location() != value.NoZone {
			return db.Zone.In(v).Format(datetimeLayout + "-07:00:00")
		}
		return db.wallText(v)
	case []any, map[string]any, value.Object:
		return string(value.AppendJSON(nil, v))
	}
	return val
}

func (db *DB) wallText(t time.Time) string {
	if t.Location() != value.NoZone {
		t = db.Zone.In(t)
	}
	return t.Format(datetimeLayout)
}

// Args applies Arg to each value.
func (db *DB) Args(values []any) []any {
	return xslices.Map(values, db.Arg)
}

// Scanner reads the rows of one query as users' values.
type Scanner struct {
	// Names are the result's columns.
	Names []string

	db    *DB
	rows  *sql.Rows
	types []string
	raw   []any
	dest  []any
}

// Scanner prepares to read rows.
func (db *DB) Scanner(rows *sql.Rows) (*Scanner, error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	s := &Scanner{db: db, rows: rows, raw: make([]any, len(columns))}
	for i, c := range columns {
		s.Names = append(s.Names, c.Name())
		s.types = append(s.types, c.DatabaseTypeName())
		s.dest = append(s.dest, &s.raw[i])
	}
	return s, nil
}

// Row reads the row that rows.Next has moved to.
func (s *Scanner) Row() (map[string]any, error) {
	if err := s.rows.Scan(s.dest...); err != nil {
		return nil, err
	}
	row := make(map[string]any, len(s.raw))
	for i, name := range s.Names {
		var err error
		if row[name], err = s.value(s.raw[i], s.types[i]); err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}
	}
	return row, nil
}

func (s *Scanner) value(raw any, columnType string) (any, error) {
	raw, err := s.db.Dialect.decode(s.db, raw, columnType)
	switch v := raw.(type) {
	case int64:
		return int(v), nil
	case uint64:
		return value.ParseNumber(strconv.FormatUint(v, 10))
	case float32:
		return strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	case []byte:
		return string(v), nil
	case time.Time:
		if v.IsZero() {
			// This is how a driver gives 0000-00-00, which stands for no date.
			return nil, nil
		}
		if columnType == "DATE" {
			return value.DateOf(v), nil
		}
	}
	return raw, err
}

// ReadAll gives every row of a query whose size is bounded.
func (db *DB) ReadAll(ctx context.Context, q Querier, query string, args ...any) (all []map[string]any, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	scanner, err := db.Scanner(rows)
	for err == nil && rows.Next() {
		var row map[string]any
		row, err = scanner.Row()
		all = append(all, row)
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return nil, err
	}
	return all, nil
}
