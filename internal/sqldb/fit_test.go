package sqldb

import (
	"cmp"
	"database/sql"
	"math"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

type fitCase struct {
	column string
	value  any
	// stored is the value read back, or empty if it must be refused.
	stored string
}

func checkFit(t *testing.T, db *DB, cases []fitCase) {
	t.Helper()
	for _, c := range cases {
		run(t, db, "CREATE TABLE t (c "+c.column+")")
		columns := must(db.Table(t.Context(), "t")).Columns
		arg, err := db.Fit(columns[0], c.value)
		if insert := db.Upsert("t", []string{"c"}, nil, nil).Tune(columns); err == nil {
			var refused error
			err = db.Transact(t.Context(), func(tx *sql.Tx) error {
				return insert.Write(t.Context(), tx, [][]any{{arg}}, func(_ int, why *Refusal) { refused = why })
			})
			err = cmp.Or(err, refused)
		}
		var stored string
		if err == nil {
			stored = value.Text(query(t, db, "SELECT c FROM t")[0]["c"])
		} else if Refused(err) == nil {
			t.Errorf("%v into %s: %v is no refusal", c.value, c.column, err)
		}
		if stored != c.stored {
			t.Errorf("%v into %s stored %q (%v), want %q", c.value, c.column, stored, err, c.stored)
		}
		run(t, db, "DROP TABLE t")
	}
}

func number(digits string) value.Decimal { return must(value.ParseDecimal(digits)) }

func TestMySQLRoundsNothingAway(t *testing.T) {
	midnight := time.Date(2031, 5, 6, 0, 0, 0, 0, time.FixedZone("", 8*3600))
	checkFit(t, open(t, testserver.MySQL(t).NewDatabase(t), Options{}), []fitCase{
		{"INT", number("1.5"), ""},
		{"INT", "1.5", ""},
		{"INT", "12 kg", ""},
		{"INT", "1e999999999", ""},
		{"INT", number("12.00"), "12"},
		{"INT", true, "1"},
		{"TINYINT", 300, ""},
		{"DECIMAL(6,2)", number("1.005"), ""},
		{"DECIMAL(6,2)", number("1.500"), "1.50"},
		{"DECIMAL(6,2)", 0.1, "0.10"},
		{"DOUBLE", 9007199254740993, ""},
		{"DOUBLE", math.NaN(), ""},
		{"DOUBLE(6,1)", 1.25, ""},
		{"FLOAT", number("1299.99"), "1299.99"},
		{"FLOAT", 16777217, ""},
		{"VARCHAR(3)", "abc  ", ""},
		{"VARCHAR(3)", "茶茶茶", "茶茶茶"},
		{"VARCHAR(20)", number("1299.00"), "1299.00"},
		{"TEXT", value.Object{{Name: "b", Value: 1}, {Name: "a", Value: nil}}, `{"b":1,"a":null}`},
		{"ENUM('a')", "b", ""},
		{"DATE", midnight, "2031-05-06"},
		{"DATE", midnight.Add(time.Hour), ""},
		{"DATE", "soon", ""},
		{"JSON", []any{9007199254740993}, "[9007199254740993]"},
		{"JSON", "[1]", "[1]"},
	})
}

func TestSQLiteRoundsNothingAway(t *testing.T) {
	checkFit(t, open(t, "sqlite:"+t.TempDir()+"/a.db", Options{}), []fitCase{
		{"REAL", 9007199254740993, ""},
		{"REAL", number("1299.99"), "1299.99"},
		{"DECIMAL(30,2)", number("12345678901234567.89"), ""},
		{"DECIMAL(30,2)", number("9007199254740993.00"), "9007199254740993"},
		{"INTEGER", "123456789012345678901234", ""},
		{"INTEGER", "12e45678", ""},
		{"INTEGER", "n/a", "n/a"},
		{"TEXT", number("1299.00"), "1299.00"},
		{"", number("12345678901234567.89"), "12345678901234567.89"},
		{"", "007", "007"},
	})
}
