package sqldb

import (
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/value"
)

const datetimeLayout = "2006-01-02 15:04:05.999999"

// Arg turns a user's value into an argument of a statement. Lists and objects
// become JSON. Where the column is known, Fit also guards against rounding.
func (db *DB) Arg(val any) any {
	switch v := val.(type) {
	case int:
		return int64(v)
	case value.Decimal:
		if db.Dialect == SQLite {
			return sqliteNumber(v.String())
		}
		return v.String()
	case value.Date:
		return v.String()
	case time.Time:
		return v.In(db.Zone).Format(datetimeLayout)
	case []any, map[string]any, value.Object:
		return string(value.AppendJSON(nil, v))
	}
	return val
}

// Args applies Arg to each value.
func (db *DB) Args(values []any) []any {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = db.Arg(v)
	}
	return args
}

// sqliteNumber is a number if SQLite has one of exactly that value, else the digits.
func sqliteNumber(digits string) any {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	if f, exact := asFloat(digits, 64); exact {
		return f
	}
	return digits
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
		s.types = append(s.types, strings.TrimPrefix(c.DatabaseTypeName(), "UNSIGNED "))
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
	switch v := raw.(type) {
	case int64:
		return int(v), nil
	case uint64:
		if v > math.MaxInt64 {
			return value.ParseDecimal(strconv.FormatUint(v, 10))
		}
		return int(v), nil
	case float32:
		return strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	case time.Time:
		return timeValue(v, columnType), nil
	case []byte:
		if s.db.Dialect == MySQL {
			return mysqlValue(v, columnType)
		}
		return string(v), nil
	}
	return raw, nil
}

func timeValue(t time.Time, columnType string) any {
	switch {
	case t.IsZero():
		// MySQL's 0000-00-00 stands for no date.
		return nil
	case columnType == "DATE":
		return value.DateOf(t)
	}
	return t
}

// mysqlValue reads what the driver leaves as bytes. JSON stays text, since
// MariaDB does not tell it from other text.
func mysqlValue(raw []byte, columnType string) (any, error) {
	switch columnType {
	case "DECIMAL":
		return value.ParseDecimal(string(raw))
	case "BIGINT":
		return value.ParseNumber(string(raw))
	case "BIT":
		var n int
		for _, b := range raw {
			n = n<<8 | int(b)
		}
		return n, nil
	}
	return string(raw), nil
}
