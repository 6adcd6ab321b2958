package spectest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"crawlrun/internal/request"
	"crawlrun/internal/trial"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// clock is now(), run.started and batch.date in every test. Expectations hold it, so it never changes.
var clock = time.Date(2025, time.January, 15, 12, 0, 0, 0, time.UTC)

// NoEnv is the environment that the plan of a Suite must be loaded with.
func NoEnv(string) (string, bool) { return "", false }

// Suite is the tests of one spec.
type Suite struct {
	trial *trial.Trial
	cases []*testCase
	// restore replaces each [env.NAME] in a recording with that variable's stand-in value.
	restore *strings.Replacer
}

// New makes the suite of a plan. It changes the plan, by giving env variables and the session stand-in values.
func New(plan *crawl.Plan) *Suite {
	spec := plan.Spec
	s := &Suite{trial: trial.New(plan, "test", clock), cases: compile(spec, new(schema.Diagnostics))}
	bases := urlVariables(spec)
	var labels []string
	for name, value := range spec.Globals.StandIn(func(name string) string {
		if !bases[name] {
			return "env-" + strings.ToLower(name) + ".invalid"
		}
		return "https://" + strings.ToLower(name) + ".env.invalid"
	}) {
		labels = append(labels, "[env."+name+"]", value)
	}
	s.restore = strings.NewReplacer(labels...)
	s.trial.Session = plan.Program.StandInSession()
	return s
}

var leadingVariable = regexp.MustCompile(`^\s*\$\{\{\s*(?:raw\(\s*)?env\W+(\w+)`)

// urlVariables finds the variables that begin a URL, whose stand-ins must be URLs.
func urlVariables(spec *schema.Spec) map[string]bool {
	var urls []schema.Template
	for _, start := range spec.Start {
		urls = append(urls, start.URL...)
	}
	for _, test := range spec.Tests {
		urls = append(urls, test.URL)
	}
	for _, f := range spec.Follows() {
		urls = append(urls, f.URL)
	}
	for _, p := range spec.Parsers {
		if next := p.Value.Next; next != nil {
			urls = append(urls, next.URL)
		}
	}
	found := map[string]bool{}
	for _, url := range urls {
		if m := leadingVariable.FindStringSubmatch(url.Value); m != nil {
			found[m[1]] = true
		}
	}
	return found
}

// Names lists the tests. Other methods take an index into it.
func (s *Suite) Names() []string {
	return xslices.Map(s.cases, func(c *testCase) string { return c.name })
}

// Write says when Run writes a test's expectation.
type Write int

// The values of Write.
const (
	Never Write = iota
	IfMissing
	IfDifferent
)

// Result is what came of a test that could be run.
type Result struct {
	// Gave sums up the page's outcome.
	Gave string
	// Differences are from the expectation as it was before the test.
	Differences []string
	// Notes say why the page failed, or why fields were missing.
	Notes []string
	// Expect is where the expectation is written, and Written says that it now holds the outcome.
	Expect  string
	Written bool
}

// Run runs one test.
func (s *Suite) Run(ctx context.Context, index int, write Write) (Result, error) {
	c := s.cases[index]
	page, err := s.parse(ctx, c)
	if err != nil {
		return Result{}, err
	}
	got := trial.JSON(s.trial.Outcome(page))
	result := Result{Gave: page.Summary(), Notes: page.Notes(), Expect: c.own.displayPath(c.own.expect)}
	in := c.expectationFiles()
	want, err := readExpectation(in.path(in.expect))
	switch missing := errors.Is(err, errNoExpectation); {
	case missing && write == Never:
		return result, fmt.Errorf("%s is not there yet; write it with --update, then read it", result.Expect)
	case missing:
		result.Written = true
	case err != nil:
		return result, fmt.Errorf("cannot use %s: %w; mend it, or delete it and use --update", in.displayPath(in.expect), err)
	default:
		if result.Differences, err = differences(want, got); err != nil {
			return result, err
		}
		result.Written = write == IfDifferent && len(result.Differences) > 0
	}
	if result.Written {
		return result, c.own.write(c.own.expect, got)
	}
	return result, nil
}

func (s *Suite) parse(ctx context.Context, c *testCase) (page trial.Parsed, err error) {
	in, name, found := c.response()
	if !found {
		return page, fmt.Errorf("the saved response %s is not there; fetch it with --record, or save the page there yourself", in.displayPath(name))
	}
	to, err := c.target(s.trial.Spec)
	if err != nil {
		return page, err
	}
	to.File = in.path(name)
	req, err := s.trial.Request(ctx, to)
	if err == nil {
		req, err = s.relocate(req)
	}
	if err != nil {
		return page, err
	}
	saved := c.staged
	if saved == nil {
		if saved, err = s.trial.ReadSaved(to.File); err != nil {
			return page, err
		}
	}
	resp, err := s.trial.Response(saved, req, s.restore.Replace)
	if err != nil {
		return page, err
	}
	return s.trial.Parse(req, resp), nil
}

// relocate gives a saved page the URL that it would have if the spec's folder were /.
func (s *Suite) relocate(req *request.Request) (*request.Request, error) {
	if web.Split(req.Target()).IsHTTP() {
		return req, nil
	}
	root := func(abs string) string {
		path, _ := web.FilePath(abs)
		inside, _ := filepath.Rel(s.trial.Spec.Dir, path) // both are absolute
		return web.FileURL(filepath.Join("/", inside))
	}
	moved, err := req.At(root(req.Target()))
	moved.Start = root(req.Start)
	return moved, err
}
