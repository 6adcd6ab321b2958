// Package mend finds new selectors for a spec whose tests fail because their pages were redesigned.
//
// The expectations say which values are right, and are never changed. Nothing is written: the result is an
// edited copy of the spec's text. A key that gives what every test expects is left as it is, and a test that
// passed still passes. A wrong selector is worse than a broken one, since it stores wrong data in silence, so
// where the evidence is thin or in conflict the key is reported and not changed.
//
// A parser is mended from the outside in. The rows of each `each` are matched with the expected ones (rows.go),
// and then each field is searched for in those rows (field.go). Every selector is tried with the field's own
// regex, expr and type, by the code that a run uses. Where the expected values have changed, it goes by their
// neighbours (infer.go), and where their rows have gone, by their kind (turnover.go).
package mend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crawlrun/internal/specedit"
	"crawlrun/internal/spectest"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// Kind is what became of a key.
type Kind string

// The kinds of Finding.
const (
	// Mended is a new selector that gives the expected values.
	Mended Kind = "mended"
	// Unsure is a selector, new or old, that gives the expected values, but may well give wrong ones on other pages.
	Unsure Kind = "unsure"
	// Inferred is a new selector that gives other values than some test expects, since the site's have changed.
	Inferred Kind = "inferred"
	// Changed is a selector that is left alone, since it is the site's values that have changed.
	Changed Kind = "changed"
	// Broken is a selector for which no other could be trusted.
	Broken Kind = "broken"
	// Unchecked is a selector in a redesigned page, for which no test has a value.
	Unchecked Kind = "unchecked"
	// Skipped is a test whose page is no longer the one that it was written for.
	Skipped Kind = "skipped"
)

// Finding is what became of one key.
type Finding struct {
	Kind Kind
	Pos  schema.Pos
	// Key names it, as in "book.price" or "shelf: next".
	Key string
	// Lines say what was done, and on what evidence. They may hold text from the site.
	Lines []string
}

// Failure is a test that does not pass.
type Failure struct {
	Test  string
	Lines []string
}

// Result is what mending came to.
type Result struct {
	// Doc is the spec with the new selectors.
	Doc      *specedit.Doc
	Findings []Finding
	// Tests counts them all, and Failed those that failed before.
	Tests, Failed int
	// Failures has the tests that fail with the new selectors.
	Failures []Failure
}

// Has reports whether there is a finding of a kind.
func (r *Result) Has(kind Kind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

// Run mends the spec at a path. If the spec has mistakes, the error is the first.
func Run(ctx context.Context, path string, vars map[string]string) (*Result, error) {
	doc, err := specedit.Open(path)
	if err != nil {
		return nil, err
	}
	m := &mender{doc: doc, runTests: func(doc *specedit.Doc) (*testRun, error) { return runTests(ctx, path, doc, vars) }}
	before, err := m.runTests(doc)
	if err != nil {
		return nil, err
	}
	last := before
	for _, parser := range before.plan.Spec.Parsers {
		kept, known := m.doc.Clone(), len(m.findings)
		if !m.mendParser(before, parser) {
			continue
		}
		after, err := m.runTests(m.doc)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err = cmp.Or(err, after.spoils(before)); err != nil {
			m.doc, m.findings = kept, m.findings[:known]
			m.note(Broken, parser.Name.Pos, parser.Name.Value, fmt.Sprintf("new selectors were found, but not kept: %v", err))
			continue
		}
		last = after
	}
	slices.SortStableFunc(m.findings, func(a, b Finding) int { return a.Pos.Line - b.Pos.Line })
	return &Result{m.doc, m.findings, len(before.tests), len(before.failures()), last.failures()}, nil
}

// A mender holds the edits and findings so far.
type mender struct {
	doc      *specedit.Doc
	findings []Finding
	runTests func(*specedit.Doc) (*testRun, error)
}

func (m *mender) note(kind Kind, pos schema.Pos, key string, lines ...string) {
	m.findings = append(m.findings, Finding{kind, pos, key, lines})
}

// edit makes a change whole or not at all, and notes it. The editor refuses one in a base of `extends`, for example.
func (m *mender) edit(found Finding, change func(*specedit.Doc) error) {
	doc := m.doc.Clone()
	if err := change(doc); err != nil {
		found.Kind, found.Lines = Broken, append(found.Lines, fmt.Sprintf("make this change yourself: %v", err))
	} else {
		m.doc = doc
	}
	m.findings = append(m.findings, found)
}

// A testRun is the tests of one version of the spec.
type testRun struct {
	plan  *crawl.Plan
	tests []test
}

type test struct {
	spectest.Example
	// err is why it could not be run.
	err error
}

func (t test) passes() bool { return t.err == nil && len(t.Differences) == 0 }

func runTests(ctx context.Context, path string, doc *specedit.Doc, vars map[string]string) (*testRun, error) {
	spec, diags := schema.Parse(path, doc.Bytes(), schema.Options{Vars: vars, LookupEnv: spectest.NoEnv, Offline: true})
	run := new(testRun)
	if spec != nil {
		run.plan = crawl.Compile(spec, diags, crawl.Connections{})
	}
	for _, d := range diags.List {
		if !d.Warning {
			return nil, fmt.Errorf("%s: %s", d.Pos, d.Message)
		}
	}
	suite := spectest.New(run.plan)
	for i := range suite.Names() {
		example, err := suite.Example(ctx, i)
		run.tests = append(run.tests, test{example, err})
	}
	return run, nil
}

// spoils names a test that passed before and now fails. The run may be nil.
func (r *testRun) spoils(before *testRun) error {
	for i, t := range before.tests {
		if r != nil && t.passes() && !r.tests[i].passes() {
			return fmt.Errorf("test %q would fail", t.Name)
		}
	}
	return nil
}

func (r *testRun) failures() (failures []Failure) {
	for _, t := range r.tests {
		switch {
		case t.err != nil:
			failures = append(failures, Failure{t.Name, []string{t.err.Error()}})
		case t.passes():
		case t.Action != schema.ThenAccept:
			failures = append(failures, Failure{t.Name, append(t.Differences, t.Message)})
		default:
			failures = append(failures, Failure{t.Name, t.Differences})
		}
	}
	return failures
}
