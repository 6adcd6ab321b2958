package mend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/specedit"
	"crawlrun/internal/spectest"
)

// A project is a spec with a test for each of its pages, in a folder of its own.
type project struct {
	t    testing.TB
	path string
}

// A saved is one test's page.
type saved struct{ parser, url, body string }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newProject writes a spec with tests, and the expectations that its pages give.
func newProject(t testing.TB, spec string, pages []saved) project {
	p := project{t, filepath.Join(t.TempDir(), "spec.yaml")}
	spec += "\ntests:\n"
	for i, page := range pages {
		spec += fmt.Sprintf("  - {name: t%d, parser: %s, url: \"https://shop.example%s\", file: t%[1]d.txt}\n", i, page.parser, page.url)
	}
	p.write("spec.yaml", spec)
	p.record(pages)
	suite := spectest.New(p.run().plan)
	for i := range pages {
		if result := must(suite.Run(t.Context(), i, spectest.IfMissing)); !strings.Contains(result.Gave, "item") {
			t.Fatalf("the spec does not fit page %d: %s %s", i, result.Gave, result.Notes)
		}
	}
	return p
}

func (p project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(filepath.Dir(p.path), name), []byte(text), 0o666); err != nil {
		p.t.Fatal(err)
	}
}

// record puts other pages in the place of the tests' own.
func (p project) record(pages []saved) {
	for i, page := range pages {
		p.write(fmt.Sprintf("t%d.txt", i), page.body)
	}
}

func (p project) run() *testRun {
	return must(runTests(p.t.Context(), p.path, must(specedit.Open(p.path)), nil))
}

func (p project) mend() *Result { return must(Run(p.t.Context(), p.path, nil)) }

// specOf is a mended spec without its tests.
func specOf(r *Result) string {
	spec, _, _ := strings.Cut(string(r.Doc.Bytes()), "\ntests:\n")
	return spec
}

func describe(r *Result) string {
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "%s %s: %s\n", f.Kind, f.Key, strings.Join(f.Lines, "\n\t"))
	}
	return b.String()
}

// outcomes gives what a spec makes of some pages: for each key, such as book.price or links, its values on each page.
func outcomes(t testing.TB, spec string, pages []saved) map[string][]string {
	p := project{t, filepath.Join(t.TempDir(), "spec.yaml")}
	spec += "\ntests:\n"
	for i, page := range pages {
		spec += fmt.Sprintf("  - {name: t%d, parser: %s, url: \"https://shop.example%s\", file: t%[1]d.txt, expect: none%[1]d.json}\n", i, page.parser, page.url)
	}
	p.write("spec.yaml", spec)
	p.record(pages)
	got := map[string][]string{}
	add := func(key string, page int, v any) {
		if got[key] == nil {
			got[key] = make([]string, len(pages))
		}
		if !isNone(v) {
			got[key][page] += keyOf(v) + " "
		}
	}
	for i, test := range p.run().tests {
		// A page that fails stores nothing, but its other fields are still right or wrong.
		for _, item := range append(test.Items, test.Trace.Items...) {
			for _, f := range item.Fields {
				add(item.Name+"."+f.Name, i, f.Value)
			}
		}
		for _, link := range append(test.Follow, test.Trace.Follow...) {
			add(pages[i].parser+" to "+link.Parser, i, link.URL())
			for name, v := range link.Parent {
				add(pages[i].parser+" with "+name, i, v)
			}
		}
	}
	return got
}
