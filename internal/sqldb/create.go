package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// Bytes is a column type beside the spec's field types, for the runner's own records.
const Bytes = "bytes"

// columnTypes gives each field type's column, by Dialect.
//
// A SQLite column with no type keeps each value as it is given: a number stays
// a number that sorts and sums, and one with more digits than a REAL holds stays
// text. JSON is text in MySQL, whose own JSON type rounds long numbers.
var columnTypes = map[string][2]string{
	"":         {SQLite: "", MySQL: "LONGTEXT"},
	"string":   {SQLite: "TEXT", MySQL: "LONGTEXT"},
	"url":      {SQLite: "TEXT", MySQL: "LONGTEXT"},
	"json":     {SQLite: "TEXT", MySQL: "LONGTEXT"},
	"int":      {SQLite: "BIGINT", MySQL: "BIGINT"},
	"float":    {SQLite: "REAL", MySQL: "DOUBLE"},
	"decimal":  {SQLite: "", MySQL: "DECIMAL(38,18)"},
	"bool":     {SQLite: "BOOLEAN", MySQL: "BOOLEAN"},
	"date":     {SQLite: "DATE", MySQL: "DATE"},
	"datetime": {SQLite: "DATETIME", MySQL: "DATETIME(6)"},
	Bytes:      {SQLite: "BLOB", MySQL: "LONGBLOB"},
}

// An InnoDB key has at most 3,072 bytes, and a character takes four.
const (
	keyCharacters    = 3072 / 4
	numberCharacters = 5
)

// Create makes a table unless it exists, with a primary key that compares
// bytes. It needs no right to create tables when the table is there. In MySQL
// it must not run inside a transaction.
func (db *DB) Create(ctx context.Context, name string, columns []value.Column, key []string) error {
	if _, err := db.Table(ctx, name); !errors.Is(err, ErrNoTable) {
		return err
	}
	var parts []string
	for _, c := range columns {
		kind := columnTypes[c.Type][db.Dialect]
		if slices.Contains(key, c.Name) {
			if kind == "LONGTEXT" {
				kind = db.keyText(columns, key)
			}
			kind += " NOT NULL"
		}
		parts = append(parts, strings.TrimSpace(db.Quote(c.Name)+" "+kind))
	}
	if len(key) > 0 {
		parts = append(parts, "PRIMARY KEY ("+db.quoteAll(key)+")")
	}
	statement := "CREATE TABLE IF NOT EXISTS " + db.Quote(name) + " (" + strings.Join(parts, ", ") + ")"
	if db.Dialect == MySQL {
		statement += " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4"
	}
	if _, err := db.ExecContext(ctx, statement); err != nil {
		return fmt.Errorf("creating the table %s in %s: %w", name, db, err)
	}
	return nil
}

// keyText is the type of a MySQL key's text columns, which share the room that
// its other columns leave. utf8mb4_bin would not do: it ignores trailing spaces.
func (db *DB) keyText(columns []value.Column, key []string) string {
	room, texts := keyCharacters, 0
	for _, c := range columns {
		switch {
		case !slices.Contains(key, c.Name):
		case columnTypes[c.Type][MySQL] == "LONGTEXT":
			texts++
		default:
			room -= numberCharacters
		}
	}
	collation := "utf8mb4_0900_bin"
	if db.mariaDB {
		collation = "utf8mb4_nopad_bin"
	}
	return fmt.Sprintf("VARCHAR(%d) COLLATE %s", room/texts, collation)
}

func (db *DB) quoteAll(names []string) string {
	return strings.Join(db.perColumn(names, "%s"), ", ")
}
