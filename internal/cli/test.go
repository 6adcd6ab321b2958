package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/spectest"
	"crawlrun/internal/terminal"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// A tester runs the tests of some specs, and counts what came of them.
type tester struct {
	*app
	flags          specFlags
	record, update bool
	only, junitTo  string

	junit                   spectest.JUnit
	passed, written, failed int
	// broken counts the specs that do not load.
	broken int
}

func (a *app) testCommand() *cobra.Command {
	t := &tester{app: a}
	cmd := &cobra.Command{
		Use:   "test SPEC|FOLDER...",
		Short: "Run the tests of specs, offline, on saved responses",
		Long: `Run the tests of specs: put each saved response through its parser, and compare
the items, links, rule and updates with the test's JSON file.

Without --record it needs no network, database or secrets, and the clock is
fixed. It exits with 2 if a spec does not load, and else with 3 if a test fails.`,
		Example: `  crawlrun test specs/ --junit report.xml
  crawlrun test books.yaml --record --only "sold out"
  crawlrun test books.yaml --update`,
		Args: someSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer release()
			return t.run(ctx, args)
		},
	}
	t.flags.addVars(cmd)
	cmd.Flags().BoolVar(&t.record, "record", false, "fetch and save the pages first, and write the expectations that are missing")
	cmd.Flags().BoolVar(&t.update, "update", false, "rewrite the expectations with what the pages now give")
	cmd.Flags().StringVar(&t.only, "only", "", "take only the tests whose name holds `TEXT`")
	cmd.Flags().StringVar(&t.junitTo, "junit", "", "also write the results to `FILE`, as JUnit XML")
	return cmd
}

func (t *tester) run(ctx context.Context, args []string) error {
	// `--junit specs/*.yaml`, with the file left out, would overwrite the first spec.
	if ext := strings.ToLower(filepath.Ext(t.junitTo)); ext == ".yaml" || ext == ".yml" {
		return usagef("--junit takes the file to write, as in --junit report.xml, but %s is a spec's name", t.junitTo)
	}
	set, err := t.flags.findSpecs(args)
	if err != nil {
		return err
	}
	t.sayAll(set.PassedOver)
	for _, path := range set.Paths {
		if t.spec(ctx, set, path); ctx.Err() != nil {
			return exit(exitInterrupted)
		}
	}
	t.sayAll(set.Unsearched)
	err = t.conclude(set)
	if t.junitTo != "" {
		if err := t.junit.Save(t.junitTo); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return err
}

func (t *tester) conclude(set *specset.Set) error {
	switch ran := t.passed + t.written + t.failed; {
	case ran == 0 && t.broken > 0:
		return exit(exitUsage)
	case ran == 0 && t.only != "":
		return usagef("no test has %q in its name", t.only)
	case ran == 0:
		return usagef("there are no tests; add some like this one, then run `crawlrun test --record %s`:\ntests:\n  - {name: one page, parser: NAME, url: \"https://...\"}", set.Paths[0])
	}
	summary := fmt.Sprintf("%d passed, %d failed", t.passed, t.failed)
	if t.broken > 0 {
		summary += ", " + report.Plural(int64(t.broken), "spec") + " with mistakes"
	}
	if t.written > 0 {
		summary += fmt.Sprintf(", %d written; read what was written before you commit it", t.written)
	}
	t.say("%s", summary)
	switch {
	case t.broken > 0:
		return exit(exitUsage)
	case t.failed > 0:
		return exit(exitFailures)
	}
	return nil
}

// plan gives nil for a spec that does not load, and counts that.
func (t *tester) plan(flags specFlags, set *specset.Set, path string, offline bool) *crawl.Plan {
	c := flags.compileIn(set, path, offline)
	if t.showFindings(c.diags); c.plan == nil {
		var text strings.Builder
		c.diags.WriteText(&text, false)
		t.junit.Error("the spec loads", 0, strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"))
		t.broken++
	}
	return c.plan
}

func (t *tester) spec(ctx context.Context, set *specset.Set, path string) {
	t.junit.Begin(path)
	offline := t.flags
	offline.lookupEnv = spectest.NoEnv
	plan := t.plan(offline, set, path, true)
	if plan == nil {
		return
	}
	t.redact = plan.Redact
	suite := spectest.New(plan)
	var recorder *spectest.Recorder
	if t.record {
		live := t.plan(t.flags, set, path, false)
		if live == nil {
			return
		}
		t.redact = func(s string) string { return plan.Redact(live.Redact(s)) }
		recorder = spectest.NewRecorder(live, version())
		defer recorder.Close()
	}
	if len(suite.Names()) == 0 {
		t.say("%s: no tests", path)
	}
	for i, name := range suite.Names() {
		if strings.Contains(name, t.only) && ctx.Err() == nil {
			t.test(ctx, suite, recorder, i, path, name)
		}
	}
}

func (t *tester) test(ctx context.Context, suite *spectest.Suite, recorder *spectest.Recorder, index int, path, name string) {
	title, began := path+": "+name, time.Now()
	var details []string
	var result spectest.Result
	var err error
	write := spectest.Never
	if recorder != nil {
		var did string
		if did, err = recorder.Record(ctx, index); err == nil {
			write, details = spectest.IfMissing, []string{did}
		}
	}
	if t.update {
		write = spectest.IfDifferent
	}
	if err == nil {
		result, err = suite.Run(ctx, index, write)
		details = append(details, result.Differences...)
	}
	name, took := t.redact(name), time.Since(began)
	switch {
	case err != nil:
		t.failed++
		t.say("FAIL   %s", title)
		details = append(details, err.Error())
		t.junit.Error(name, took, []string{t.redact(err.Error())})
	case result.Written:
		t.written++
		t.junit.Pass(name, took)
		t.say("wrote  %s (%s)", title, result.Gave)
		details = append(append(details, result.Notes...), "see "+result.Expect)
	case len(result.Differences) > 0:
		t.failed++
		t.say("FAIL   %s", title)
		details = append(append(details, result.Notes...), "if the new result is right, --update writes it to "+result.Expect,
			"if the page was redesigned, `crawlrun learn "+path+"` finds new selectors")
		t.junit.Fail(name, took, xslices.Map(details, t.redact))
	default:
		t.passed++
		t.junit.Pass(name, took)
		t.say("ok     %s (%s)", title, result.Gave)
	}
	for _, line := range details {
		t.say("         %s", line)
	}
}

func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, terminal.Safe(a.redact(fmt.Sprintf(format, args...))))
}

func (a *app) sayAll(lines []string) {
	for _, line := range lines {
		a.say("%s", line)
	}
}
