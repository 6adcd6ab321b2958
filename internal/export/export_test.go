package export_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/export"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func number(digits string) value.Decimal {
	d, _ := value.ParseDecimal(digits) // a mistake would show as 0
	return d
}

func itemsOf(rows ...value.Object) export.Items {
	return func(each func(value.Item, int) error) error {
		for _, row := range rows {
			if err := each(value.Item{Name: "t", Fields: row}, 1); err != nil {
				return err
			}
		}
		return nil
	}
}

func create(t *testing.T, name string) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func output(t *testing.T, program string, args ...string) []string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

type (
	list   = []any
	object = map[string]any
)

var (
	noon     = time.Date(2025, 3, 4, 12, 0, 1, 0, value.NoZone)
	noonEast = time.Date(2025, 3, 4, 12, 0, 1, 0, time.FixedZone("", 8*3600))
)

func TestParquetAsDuckDBReadsIt(t *testing.T) {
	duckdb := testserver.Program(t, "duckdb")
	wide := object{}
	for n := range 201 {
		wide[fmt.Sprint(n)] = nil
	}
	columns := []struct {
		declared string
		values   [3]any
		want     string
	}{
		{"string", [3]any{"=1+1", "", "a\xffb"}, "VARCHAR|=1+1||a\uFFFDb"},
		{"int", [3]any{-1 << 63, 0, nil}, "BIGINT|-9223372036854775808|0|NULL"},
		{"int", [3]any{}, "BIGINT|NULL|NULL|NULL"},
		{"int", [3]any{1, number("1e30")}, "DECIMAL(38,7)|1.0000000|1000000000000000000000000000000.0000000|NULL"},
		{"decimal", [3]any{number("-0.10"), number("12.5"), 0}, "DECIMAL(38,18)|-0.100000000000000000|12.500000000000000000|0.000000000000000000"},
		{"decimal", [3]any{number("1e40"), number("1.50")}, "VARCHAR|1" + strings.Repeat("0", 40) + "|1.50|NULL"},
		{"", [3]any{1.5, 2, number("0.25")}, "DOUBLE|1.5|2.0|0.25"},
		{"", [3]any{1.5, 1<<62 + 1}, "VARCHAR|1.5|4611686018427387905|NULL"},
		{"", [3]any{1, "a", true}, "VARCHAR|1|a|true"},
		{"bool", [3]any{true, false}, "BOOLEAN|true|false|NULL"},
		{"date", [3]any{value.DateOf(noon), value.DateOf(noon.AddDate(-200, 0, 0))}, "DATE|2025-03-04|1825-03-04|NULL"},
		{"datetime", [3]any{noon}, "TIMESTAMP|2025-03-04 12:00:01|NULL|NULL"},
		{"datetime", [3]any{noonEast}, "TIMESTAMP WITH TIME ZONE|2025-03-04 04:00:01+00|NULL|NULL"},
		{"json", [3]any{list{"a", nil, "b"}, list{}}, "VARCHAR[]|[a, NULL, b]|[]|NULL"},
		{"json", [3]any{list{list{1, 2}, list{}, nil, list{3}}, list{nil}}, "BIGINT[][]|[[1, 2], [], NULL, [3]]|[NULL]|NULL"},
		{
			"json", [3]any{list{value.Object{{Name: "z", Value: 1}, {Name: "a b", Value: list{1, 2}}}, nil, object{"a_b": true}}, list{}},
			`STRUCT(z BIGINT, "a b" BIGINT[], a_b BOOLEAN)[]|[{'z': 1, 'a b': [1, 2], 'a_b': NULL}, NULL, {'z': NULL, 'a b': NULL, 'a_b': true}]|[]|NULL`,
		},
		{"json", [3]any{list{1}, "a", object{"b": 1}}, `JSON|[1]|"a"|{"b":1}`},
		{"json", [3]any{object{"a": 1, "A": 2}}, `JSON|{"A":2,"a":1}|NULL|NULL`},
		{"json", [3]any{object{}}, `JSON|{}|NULL|NULL`},
		{"json", [3]any{wide}, "JSON|" + value.Text(wide) + "|NULL|NULL"},
	}
	file, table, rows := create(t, "a.parquet"), export.Table{Name: "t"}, make([]value.Object, 3)
	query := "SET TimeZone = 'UTC';"
	for i, c := range columns {
		name := fmt.Sprint("c", len(columns)-i)
		table.Columns = append(table.Columns, value.Column{Name: name, Type: c.declared})
		for n, v := range c.values {
			rows[n] = append(rows[n], value.Field{Name: name, Value: v})
		}
		query += fmt.Sprintf("SELECT any_value(typeof(v)) || '|' || string_agg(coalesce(v::VARCHAR, 'NULL'), '|') FROM (SELECT #%d AS v FROM '%s');", i+1, file.Name())
	}
	if err := export.Parquet(file, table, itemsOf(rows...)); err != nil {
		t.Fatal(err)
	}
	got := output(t, duckdb, "-list", "-noheader", "-c", query)
	for i, c := range columns {
		if got[i] != c.want {
			t.Errorf("got %s, want %s", got[i], c.want)
		}
	}
}

func TestWorkbookAsOpenpyxlReadsIt(t *testing.T) {
	python := testserver.Python(t, "openpyxl")
	cells := []struct {
		value any
		want  string
	}{
		{"=1+1", "s '=1+1'"},
		{"007", "s '007'"},
		{" <a> &\r\n茶 ", `s ' <a> &\r\n\u8336 '`},
		{"a\x00b", `s 'a\ufffdb'`},
		{999_999_999_999_999, "n 999999999999999"},
		{1_000_000_000_000_001, "s '1000000000000001'"},
		{number("-12.50"), "n -12.5"},
		{number("0.1234567890123456"), "s '0.1234567890123456'"},
		{true, "b True"},
		{value.DateOf(noon), "d datetime.datetime(2025, 3, 4, 0, 0)"},
		{value.DateOf(noon.AddDate(-200, 0, 0)), "s '1825-03-04'"},
		{noon, "d datetime.datetime(2025, 3, 4, 12, 0, 1)"},
		{noonEast, "d datetime.datetime(2025, 3, 4, 4, 0, 1)"},
		{list{1, "a"}, `s '[1,"a"]'`},
	}
	var rows []value.Object
	for _, c := range cells {
		rows = append(rows, value.Object{{Name: "v", Value: c.value}})
	}
	file := create(t, "a.xlsx")
	if err := export.Workbook(file, []export.Table{{Name: "t"}}, itemsOf(rows...), t.TempDir()); err != nil {
		t.Fatal(err)
	}
	got := output(t, python, "-c", "import sys, openpyxl\nfor c in openpyxl.load_workbook(sys.argv[1])['t']['A'][1:]: print(c.data_type, ascii(c.value))", file.Name())
	for i, c := range cells {
		if got[i] != c.want {
			t.Errorf("got %s, want %s", got[i], c.want)
		}
	}
}
