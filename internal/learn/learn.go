package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"crawlrun/internal/secret"
	"crawlrun/internal/specedit"
	"crawlrun/internal/spectest"
	"crawlrun/internal/trial"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// Options is one call of learn.
type Options struct {
	// Path names the spec, and Plan is that spec as a run would load it. Plan is nil if there is no such file yet.
	Path string
	Plan *crawl.Plan
	// Page has the Values. From, if set, is a list that links to it. Neither has a Parser.
	Page   trial.Target
	From   *trial.Target
	Values []Value
	// Parser and Item may be empty. Rows says that the values are those of one row among many.
	Parser, Item string
	Rows         bool
	// Version is the program's, for its User-Agent.
	Version string
	// Vars overrides the spec's vars.
	Vars map[string]string
}

// Value is what a user typed for one field: nothing if the page has no such value, and several texts for a list.
type Value struct {
	Name  string
	Texts []string
}

// A lesson is the state of one call.
type lesson struct {
	Options
	// spec and suite are the spec as it was, loaded for tests. live is the same with the real environment.
	spec    *schema.Spec
	suite   *spectest.Suite
	live    *trial.Trial
	fetcher *trial.Fetcher

	target   target
	doc      *specedit.Doc
	notes    *notes
	pages    []*page
	newTests []specedit.Value
	// learnt has the fields that this call has written.
	learnt []string
	report Report
}

// Run learns from one page. With an error, nothing has been written.
func Run(ctx context.Context, opts Options) (Report, error) {
	l := &lesson{Options: opts}
	if err := l.open(); err != nil {
		return Report{}, err
	}
	l.fetcher = l.live.Fetcher(opts.Version)
	defer l.fetcher.Close()
	err := l.run(ctx)
	if errors.Is(err, errNothingLearnt) {
		l.report.say("note", "nothing was written")
		return l.report, nil
	}
	return l.report, err
}

// errNothingLearnt ends a call whose report says why.
var errNothingLearnt = errors.New("nothing was learnt")

// probe is a spec with which to fetch the first page of one that is not there yet.
const probe = "start: ./probe\nparsers: {probe: {follow: a}}\n"

func (l *lesson) open() (err error) {
	text := []byte(probe)
	if l.Plan != nil {
		if l.doc, err = specedit.Open(l.Path); err != nil {
			return err
		}
		text = l.doc.Bytes()
	}
	plan, err := l.compile(text)
	if err != nil {
		return err
	}
	l.spec, l.suite = plan.Spec, spectest.New(plan)
	if l.Plan != nil {
		l.live = trial.New(l.Plan, "learn", time.Now())
		if l.notes, err = readNotes(l.Path); err != nil {
			return err
		}
		l.target, err = chooseTarget(l.spec, l.Options)
		return err
	}
	l.live, l.notes = trial.New(plan, "learn", time.Now()), newNotes()
	if l.target, err = chooseTarget(new(schema.Spec), l.Options); err != nil {
		return err
	}
	return l.newDoc()
}

// newDoc begins a spec that starts at the list, or else at the page. The parser of that must be written first.
func (l *lesson) newDoc() (err error) {
	if l.doc, err = specedit.New(l.Path, []byte("start: page\n")); err != nil {
		return err
	}
	return l.doc.Set(specedit.Path{"start"}, specedit.Text(l.startURL(*cmp.Or(l.From, &l.Page))))
}

// compile loads a text of the spec as its tests see it.
func (l *lesson) compile(text []byte) (*crawl.Plan, error) {
	spec, diags := schema.Parse(l.Path, text, schema.Options{Vars: l.Vars, Offline: true, LookupEnv: spectest.NoEnv})
	plan := crawl.Compile(spec, diags, crawl.Connections{})
	if plan != nil {
		spectest.Check(spec, diags)
	}
	if !diags.Failed() {
		return plan, nil
	}
	var found strings.Builder
	diags.WriteText(&found, false)
	return nil, fmt.Errorf("with what was learnt the spec would not load, so nothing was written:\n%s", &found)
}

func (l *lesson) secrets() *secret.Set { return l.live.Spec.Secrets() }

func (l *lesson) run(ctx context.Context) error {
	if err := l.savedPages(ctx, l.target.parser); err != nil {
		return err
	}
	given, err := l.givenPage(ctx, l.Page, l.target.parser)
	if err != nil {
		return err
	}
	if l.respell(given); l.From != nil {
		err = l.learnFrom(ctx, given)
	}
	if err == nil {
		err = l.learnItem(given)
	}
	if err != nil {
		return err
	}
	for _, test := range l.newTests {
		if err := l.doc.Append(specedit.Path{"tests"}, test); err != nil {
			return err
		}
	}
	files, err := l.reviseTests(ctx)
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	changed := l.doc.Changed()
	wrote, err := commit(filepath.Dir(l.Path), files, l.doc)
	if changed {
		l.report.say("wrote", "%s", l.Path)
	}
	for _, path := range wrote {
		// The files that go with these need no reading.
		if strings.HasSuffix(path, spectest.ExpectSuffix) {
			l.report.say("wrote", "%s", path)
		}
	}
	if l.report.open {
		l.report.say("note", "the examples leave a choice open; a page on which the selectors differ settles it")
	}
	return err
}

func (l *lesson) learnItem(given *page) error {
	if err := l.learnRows(given); err != nil {
		return err
	}
	if err := l.learnFields(given); err != nil || !l.Rows {
		return err
	}
	if l.From != nil {
		return l.learnPager(given)
	}
	return cmp.Or(l.learnPager(given), l.startAt(l.Page, given.parser))
}
