package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/spectest"
	"crawlrun/internal/terminal"
)

// A tester runs the tests of some specs, and counts what came of them.
type tester struct {
	*app
	flags          specFlags
	record, update bool
	only           string

	passed, written, failed int
}

func (a *app) testCommand() *cobra.Command {
	t := &tester{app: a}
	cmd := &cobra.Command{
		Use:   "test SPEC...",
		Short: "Run the tests of specs, offline, on saved responses",
		Long: `Run the tests of specs: put each saved response through its parser, and compare
the items, links, rule and updates with the test's JSON file.

Without --record it needs no network, database or secrets, and the clock is
fixed. It exits with 3 if a test fails.`,
		Example: `  crawlrun test specs/*.yaml
  crawlrun test books.yaml --record --only "sold out"
  crawlrun test books.yaml --update`,
		Args: someSpecs,
		RunE: func(cmd *cobra.Command, paths []string) error {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer release()
			return t.run(ctx, paths)
		},
	}
	t.flags.addVars(cmd)
	cmd.Flags().BoolVar(&t.record, "record", false, "fetch and save the pages first, and write the expectations that are missing")
	cmd.Flags().BoolVar(&t.update, "update", false, "rewrite the expectations with what the pages now give")
	cmd.Flags().StringVar(&t.only, "only", "", "take only the tests whose name holds `TEXT`")
	return cmd
}

func (t *tester) run(ctx context.Context, paths []string) (err error) {
	for _, path := range paths {
		if failed := t.spec(ctx, path); ctx.Err() != nil {
			return exit(exitInterrupted)
		} else if failed != nil {
			err = failed
		}
	}
	switch ran := t.passed + t.written + t.failed; {
	case ran == 0 && err != nil:
		return err
	case ran == 0 && t.only != "":
		return usagef("no test has %q in its name", t.only)
	case ran == 0:
		return usagef("there are no tests; add some like this one, then run `crawlrun test --record %s`:\ntests:\n  - {name: one page, parser: NAME, url: \"https://...\"}", paths[0])
	}
	summary := fmt.Sprintf("%d passed, %d failed", t.passed, t.failed)
	if t.written > 0 {
		summary += fmt.Sprintf(", %d written; read what was written before you commit it", t.written)
	}
	t.say("%s", summary)
	if err == nil && t.failed > 0 {
		return exit(exitFailures)
	}
	return err
}

func (t *tester) spec(ctx context.Context, path string) error {
	offline := t.flags
	offline.lookupEnv = spectest.NoEnv
	plan, err := t.load(&offline, path, true)
	if err != nil {
		return err
	}
	suite := spectest.New(plan)
	var recorder *spectest.Recorder
	if t.record {
		live, err := t.load(&t.flags, path, false)
		if err != nil {
			return err
		}
		t.redact = func(s string) string { return plan.Spec.Secrets().Redact(live.Spec.Secrets().Redact(s)) }
		recorder = spectest.NewRecorder(live, version())
		defer recorder.Close()
	}
	if len(suite.Names()) == 0 {
		t.say("%s: no tests", path)
	}
	for i, name := range suite.Names() {
		if strings.Contains(name, t.only) && ctx.Err() == nil {
			t.test(ctx, suite, recorder, i, path+": "+name)
		}
	}
	return nil
}

func (t *tester) test(ctx context.Context, suite *spectest.Suite, recorder *spectest.Recorder, index int, title string) {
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
	switch {
	case err != nil:
		t.failed++
		t.say("FAIL   %s", title)
		details = append(details, err.Error())
	case result.Written:
		t.written++
		t.say("wrote  %s (%s)", title, result.Gave)
		details = append(append(details, result.Notes...), "see "+result.Expect)
	case len(result.Differences) > 0:
		t.failed++
		t.say("FAIL   %s", title)
		details = append(append(details, result.Notes...), "if the new result is right, --update writes it to "+result.Expect)
	default:
		t.passed++
		t.say("ok     %s (%s)", title, result.Gave)
	}
	for _, line := range details {
		t.say("         %s", line)
	}
}

func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, terminal.Safe(a.redact(fmt.Sprintf(format, args...))))
}
