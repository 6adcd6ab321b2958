package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoTable means that a table does not exist.
var ErrNoTable = errors.New("no such table")

// Table is what a database says of one of its tables.
type Table struct {
	Name    string
	Columns []Column
	// Engine is MySQL's storage engine, or "view".
	Engine        string
	Transactional bool

	// unique has the columns of each unique index that covers every row.
	unique [][]string
}

// Column is one column of a Table.
type Column struct {
	Name string
	// Type is the declared type in lower case, such as varchar(20).
	Type    string
	NotNull bool
	// Filled says that an insert may leave the column out and get a value.
	Filled bool
	// Generated columns cannot be written.
	Generated bool

	kind columnKind
	// length is in characters, and scale in decimal places; -1 is no limit.
	length, scale int
}

// Column finds a column by its name in any letter case, as SQL does.
func (t *Table) Column(name string) (Column, bool) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Column{}, false
	}
	return t.Columns[i], true
}

// Names lists the columns in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// IsUnique reports whether a unique index has exactly these columns, in any order.
func (t *Table) IsUnique(columns ...string) bool {
	return slices.ContainsFunc(t.unique, func(index []string) bool {
		return len(index) == len(columns) && !slices.ContainsFunc(columns, func(name string) bool {
			return !slices.ContainsFunc(index, func(c string) bool { return strings.EqualFold(c, name) })
		})
	})
}

// Table describes a table. The error for a missing one wraps ErrNoTable.
func (db *DB) Table(ctx context.Context, name string) (*Table, error) {
	t := &Table{Name: name}
	describe := db.describeMySQL
	if db.Dialect == SQLite {
		describe = db.describeSQLite
	}
	err := describe(ctx, t)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoTable
	}
	if err != nil {
		return nil, fmt.Errorf("table %s in %s: %w", name, db, err)
	}
	return t, nil
}

func (db *DB) describeMySQL(ctx context.Context, t *Table) error {
	const ofTable = " WHERE table_schema = DATABASE() AND table_name = ?"
	args := []any{t.Name}
	err := db.QueryRowContext(ctx, `SELECT COALESCE(t.engine, 'view'), COALESCE(e.transactions = 'YES', 0)
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine`+ofTable,
		args...).Scan(&t.Engine, &t.Transactional)
	if err != nil {
		return err
	}
	var c Column
	var dataType string
	err = each(ctx, db, `SELECT column_name, LOWER(column_type), LOWER(data_type), is_nullable = 'NO',
			(column_default IS NOT NULL AND column_default <> 'NULL') OR extra LIKE '%auto_increment%',
			COALESCE(generation_expression, '') <> '',
			COALESCE(character_maximum_length, -1), COALESCE(numeric_scale, -1)
		FROM information_schema.columns`+ofTable+" ORDER BY ordinal_position",
		args, []any{&c.Name, &c.Type, &dataType, &c.NotNull, &c.Filled, &c.Generated, &c.length, &c.scale}, func() {
			c.kind = mysqlKind(dataType)
			t.Columns = append(t.Columns, c)
		})
	if err != nil {
		return err
	}
	return db.readIndexes(ctx, t, "SELECT index_name, COALESCE(column_name, '') FROM information_schema.statistics"+
		ofTable+" AND non_unique = 0 ORDER BY index_name, seq_in_index")
}

func (db *DB) describeSQLite(ctx context.Context, t *Table) error {
	var strict, noRowID bool
	err := db.QueryRowContext(ctx, "SELECT type, strict, wr FROM pragma_table_list(?)", t.Name).Scan(&t.Engine, &strict, &noRowID)
	if err != nil {
		return err
	}
	t.Transactional = t.Engine == "table"
	c := Column{length: -1, scale: -1}
	var primary []int
	var inPrimary bool
	err = each(ctx, db, `SELECT name, lower(type), "notnull", coalesce(upper(dflt_value), 'NULL') <> 'NULL', hidden > 1, pk > 0
		FROM pragma_table_xinfo(?)`,
		[]any{t.Name}, []any{&c.Name, &c.Type, &c.NotNull, &c.Filled, &c.Generated, &inPrimary}, func() {
			c.kind = sqliteKind(c.Type, strict)
			if inPrimary {
				primary = append(primary, len(t.Columns))
			}
			t.Columns = append(t.Columns, c)
		})
	if err != nil {
		return err
	}
	// An INTEGER PRIMARY KEY is the row id: it fills itself, and has no index.
	if len(primary) == 1 && t.Columns[primary[0]].Type == "integer" && !noRowID {
		t.Columns[primary[0]].Filled = true
		t.unique = append(t.unique, []string{t.Columns[primary[0]].Name})
	}
	return db.readIndexes(ctx, t, `SELECT l.name, coalesce(i.name, '') FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND NOT l.partial ORDER BY l.name, i.seqno`)
}

// readIndexes runs a query for pairs of index and column, in order of index.
func (db *DB) readIndexes(ctx context.Context, t *Table, query string) error {
	var index, column, last string
	return each(ctx, db, query, []any{t.Name}, []any{&index, &column}, func() {
		if index != last {
			t.unique, last = append(t.unique, nil), index
		}
		t.unique[len(t.unique)-1] = append(t.unique[len(t.unique)-1], column)
	})
}
