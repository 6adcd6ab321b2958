package schema

import (
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/eval"
)

func parseStart(t *testing.T, keys string) (Start, eval.Names, *Diagnostics) {
	t.Helper()
	spec, diags := Parse("books.yaml", []byte("parsers: {list: {follow: [a]}}\nvars: {cities: [Oslo]}\nstart:\n  - url: ./a\n"+keys), Options{})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	return spec.Start[0], spec.Names(eval.Crawl | eval.NameTask | eval.NameSession), diags
}

func TestCompileMistakesAreAtTheirPlace(t *testing.T) {
	start, names, diags := parseStart(t, "    when: batch.id > 1\n    json:\n      a: ['茶 ${{ vars.citis }}', '${{ session.id }}']\n")
	if diags.Cond(start.When, names) != nil || diags.Node(*start.JSON, names) != nil || diags.Template(start.Body, names) != nil {
		t.Error("something wrong or left out compiled")
	}
	var places []string
	for _, d := range diags.List {
		places = append(places, fmt.Sprint(d.Pos.Line, ":", d.Pos.Col))
	}
	if got := strings.Join(places, " "); got != "5:11 7:23 7:39" {
		t.Errorf("got %v", diags.List)
	}
}

func TestFailureInARunNamesItsPlace(t *testing.T) {
	start, names, diags := parseStart(t, "    when: task.id > 1\n")
	var when *eval.Expr
	columns := diags.TaskColumns(func() { when = diags.Cond(start.When, names) })
	if len(columns) != 1 || columns[0].Value != "id" || columns[0].Pos.Col != 16 {
		t.Errorf("columns: %v", columns)
	}
	if _, err := when.Bool(new(eval.Scope)); err == nil || !strings.HasPrefix(err.Error(), "books.yaml:5:19: in `task.id > 1`: ") {
		t.Errorf("got %v", err)
	}
}

func TestFormsOfFor(t *testing.T) {
	start, names, diags := parseStart(t, "    for: {a: 1..3, b: vars.cities, c: '${{ vars.cities }}', d: [x, 1.50]}\n")
	grid, err := diags.For(start.For, names).Open(new(eval.Scope))
	if err != nil || grid.Len() != 6 || fmt.Sprint(grid.At(5)) != "[{a 3} {b Oslo} {c Oslo} {d 1.50}]" {
		t.Errorf("got %v, %v, %v", grid, err, diags.List)
	}
}
