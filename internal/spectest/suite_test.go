package spectest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

const (
	parsers  = "\nparsers: {book: {items: {book: {fields: {title: h1, url: {expr: url}, seen: {expr: now()}}}}}}\n"
	bookSpec = "start: [{url: 'http://127.0.0.1:1/'}]" + parsers
)

func TestRunWritesOnlyWhenAsked(t *testing.T) {
	t.Chdir(t.TempDir())
	suite := New(load(t, writeFile(t, "books.yaml", bookSpec+"tests: [{name: Sold Out!}]"), NoEnv))
	_, err := suite.Run(t.Context(), 0, IfMissing)
	wantError(t, err, filepath.FromSlash("tests/books/sold-out.html")+" is not there")

	writeFile(t, "tests/books/sold-out.html", "<h1>Odes</h1>")
	_, err = suite.Run(t.Context(), 0, Never)
	wantError(t, err, "write it with --update")
	want(t, "missing", run(t, suite, IfMissing), "written")
	want(t, "fixed clock", strings.Contains(readFile(t, "tests/books/sold-out.expect.json"), "2025-01-15T12:00:00Z"), true)
	want(t, "same", run(t, suite, IfDifferent), "")

	writeFile(t, "tests/books/sold-out.html", "<h1>Elegies</h1>")
	const difference = `items.book[0].title: expected "Odes", got "Elegies"`
	want(t, "changed", run(t, suite, IfMissing), difference)
	want(t, "updated", run(t, suite, IfDifferent), difference+"; written")
	want(t, "after the update", run(t, suite, Never), "")
}

func TestSavedPageHasOneURLOnEveryMachine(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "pages/odes.html", "<h1>Odes</h1>")
	run(t, New(load(t, writeFile(t, "books.yaml", "start: [{url: ./pages/odes.html}]"+parsers+"tests: [{file: pages/odes.html}]"), NoEnv)), IfMissing)
	want(t, "URL", strings.Contains(readFile(t, "tests/books/odes.expect.json"), `"file:///pages/odes.html"`), true)
}

func TestInheritedTestReadsTheBaseAndWritesItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "tests/base/one.html", "<h1>Odes</h1>")
	run(t, New(load(t, writeFile(t, "base.yaml", bookSpec+"tests: [{name: one}]"), NoEnv)), IfMissing)
	before := readFile(t, "tests/base/one.expect.json")

	child := New(load(t, writeFile(t, "child.yaml", "extends: base.yaml"), NoEnv))
	want(t, "the base's expectation", run(t, child, Never), "")
	writeFile(t, "tests/child/one.html", "<h1>Elegies</h1>")
	run(t, child, IfDifferent)
	want(t, "its own expectation", strings.Contains(readFile(t, "tests/child/one.expect.json"), "Elegies"), true)
	want(t, "the base's file", readFile(t, "tests/base/one.expect.json"), before)
}

func TestNothingIsWrittenOutsideTheSpecsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "spec/page.html", "<h1>Odes</h1>")
	if err := os.Symlink("..", "spec/up"); err != nil {
		t.Skip("this machine has no symbolic links")
	}
	for expect, problem := range map[string]string{"../out.json": "outside the spec's folder", "up/out.json": "cannot write"} {
		suite := New(load(t, writeFile(t, "spec/books.yaml", bookSpec+"tests: [{file: page.html, expect: "+expect+"}]"), NoEnv))
		_, err := suite.Run(t.Context(), 0, IfMissing)
		wantError(t, err, problem)
		want(t, "written outside", exists("out.json"), false)
	}
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	for tests, problem := range map[string]string{
		"[{name: One}, {name: one!}]":      "would share",
		"[{file: /pages/a.html}]":          "one machine only",
		"[{file: a.json, expect: a.json}]": "the same file",
		"[{parser: boko}]":                 "boko",
	} {
		diags := new(schema.Diagnostics)
		Check(load(t, writeFile(t, "books.yaml", bookSpec+"tests: "+tests), NoEnv).Spec, diags)
		want(t, tests, diags.Failed() && strings.Contains(diags.List[0].Message, problem), true)
	}
}

func TestRecord(t *testing.T) {
	var down atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, "<h1>%s</h1>", r.Header.Get("X-Token"))
	}))
	defer site.Close()
	t.Chdir(t.TempDir())
	path := writeFile(t, "books.yaml", "http: {headers: {X-Token: '${{ env.TOKEN }}'}}\nstart: [{url: '"+site.URL+"/'}]"+parsers+"tests: [{name: live}, {name: typed}]")
	recorder := NewRecorder(load(t, path, func(string) (string, bool) { return "tk-0123456789", true }), "test")
	defer recorder.Close()

	did, err := recorder.Record(t.Context(), 0)
	must(t, err)
	want(t, did, strings.HasSuffix(did, "(status 200), with its secrets hidden"), true)
	run(t, New(load(t, path, NoEnv)), IfMissing)
	want(t, "expectation", strings.Contains(readFile(t, "tests/books/live.expect.json"), `"title": "[env.TOKEN]"`), true)

	down.Store(true)
	_, err = recorder.Record(t.Context(), 0)
	wantError(t, err, "status 503")
	want(t, "recording", readFile(t, "tests/books/live.html"), "<h1>[env.TOKEN]</h1>")

	typed := writeFile(t, "tests/books/typed.html", "<h1>Odes</h1>")
	did, err = recorder.Record(t.Context(), 1)
	must(t, err)
	want(t, did, strings.Contains(did, "saved by hand"), true)
	want(t, "page saved by hand", readFile(t, typed), "<h1>Odes</h1>")
}

func load(t *testing.T, path string, env func(string) (string, bool)) *crawl.Plan {
	t.Helper()
	plan, diags := crawl.Load(path, schema.Options{LookupEnv: env, Offline: true}, crawl.Connections{})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	return plan
}

// run runs the first test, and gives its differences, followed by "written" if it wrote the expectation.
func run(t *testing.T, suite *Suite, write Write) string {
	t.Helper()
	result, err := suite.Run(t.Context(), 0, write)
	must(t, err)
	if result.Written {
		result.Differences = append(result.Differences, "written")
	}
	return strings.Join(result.Differences, "; ")
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}
