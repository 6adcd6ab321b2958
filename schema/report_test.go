package schema

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected messages, spec.schema.json and docs/reference.md")

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || got != string(want) {
		t.Errorf("%s is out of date; check the change, then run: go test ./schema -update\ngot:\n%s", path, clip(got))
	}
}

func TestMessages(t *testing.T) {
	t.Chdir("testdata/err")
	opts := Options{LookupEnv: environment("TOKEN", "tok-1234")}
	for _, path := range must(filepath.Glob("*.yaml")) {
		t.Run(path, func(t *testing.T) {
			_, diags := Load(path, opts)
			if !diags.Failed() {
				t.Fatal("no mistake was found")
			}
			golden(t, strings.TrimSuffix(path, ".yaml")+".out", report(diags))
			for form, saved := range savedAs(string(must(os.ReadFile(path)))) {
				_, again := Parse(path, saved, opts)
				equal(t, form, report(again), report(diags))
			}
		})
	}
}

func TestReportIsSortedAndSafe(t *testing.T) {
	_, diags := Parse("a.yaml", []byte(minimal+"x-long: "+strings.Repeat("ab", 300)), Options{})
	diags.Warnf(Pos{"a.yaml", 2, 11}, "late")
	diags.Errorf(Pos{"a.yaml", 1, 1}, "red \x1b[31m<b>")
	diags.Warnf(Pos{"a.yaml", 2, 11}, "late")
	equal(t, "text", report(diags), `a.yaml:1:1: red \x1b[31m<b>
    1 | start: https://books.example/
      | ^
a.yaml:2:11: warning: late
    2 | parsers: {book: {follow: a}}
      |           ^
`)
	var b strings.Builder
	if err := diags.WriteJSON(&b); err != nil {
		t.Fatal(err)
	}
	equal(t, "JSON", strings.Join(strings.Fields(b.String()), ""),
		`[{"file":"a.yaml","line":1,"column":1,"severity":"error","message":"red\u001b[31m<b>"},`+
			`{"file":"a.yaml","line":2,"column":11,"severity":"warning","message":"late"}]`)

	diags.List = []Diagnostic{{Pos: Pos{"a.yaml", 3, 309}, Message: "far"}}
	lines := strings.Split(report(diags), "\n")
	equal(t, "a long line", lines[1], "    3 | ..."+strings.Repeat("ab", 100)+"...")
	equal(t, "its caret", lines[2], "      | "+strings.Repeat(" ", 103)+"^")
}

func TestMissingFile(t *testing.T) {
	spec, diags := Load("absent.yaml", Options{})
	if got := report(diags); spec != nil || !strings.HasPrefix(got, "absent.yaml: cannot read the spec: ") {
		t.Errorf("got %q", got)
	}
}
