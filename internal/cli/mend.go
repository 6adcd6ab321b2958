package cli

import (
	"context"
	"fmt"
	"strings"

	"crawlrun/internal/mend"
	"crawlrun/internal/spectest"
	"crawlrun/internal/terminal"
)

// mend is learn with no page. The diff goes to standard output, and all else to standard error.
// It exits with 0 only if every test passes with the spec as it is left on disk.
func (a *app) mend(ctx context.Context, flags *specFlags, path string, write bool) error {
	offline := *flags
	offline.lookupEnv = spectest.NoEnv
	plan, err := a.load(&offline, path, true)
	if err != nil {
		return err
	}
	if len(plan.Spec.Tests) == 0 {
		return usagef("%s has no tests, so nothing says which values are right; name a page and its values, as in `crawlrun learn %s https://... title=...`", path, path)
	}
	vars, _ := flags.parseVars() // load has checked them
	result, err := mend.Run(ctx, path, vars)
	if err != nil {
		return err
	}
	if result.Failed == 0 {
		a.say("%s: nothing to mend, since no test fails; if the site has changed, first fetch its pages again with `crawlrun test --record %[1]s`", path)
		return nil
	}
	for _, f := range result.Findings {
		a.say("%-9s  %s (line %d): %s", f.Kind, f.Key, f.Pos.Line, f.Lines[0])
		for _, line := range f.Lines[1:] {
			a.say("           %s", line)
		}
	}
	for line := range strings.Lines(result.Doc.Diff()) {
		text := strings.TrimRight(line, "\r\n")
		fmt.Fprint(a.stdout, terminal.Safe(text), line[len(text):])
	}
	changed := result.Doc.Changed()
	if write && changed {
		if err := result.Doc.Save(); err != nil {
			return err
		}
	}
	a.sumUpMending(result, path, changed, write)
	if len(result.Failures) > 0 || !write {
		return exit(exitFailures)
	}
	return nil
}

func (a *app) sumUpMending(result *mend.Result, path string, changed, written bool) {
	const mostLines = 5
	for _, f := range result.Failures {
		a.say("%-9s  test %q", "FAIL", f.Test)
		for _, line := range f.Lines[:min(len(f.Lines), mostLines)] {
			a.say("           %s", line)
		}
		if len(f.Lines) > mostLines {
			a.say("           and more, which `crawlrun test` shows")
		}
	}
	passing := fmt.Sprintf("%d of %d", result.Tests-len(result.Failures), result.Tests)
	switch {
	case !changed:
		a.say("no selector was changed; tests that pass: %s", passing)
	case written:
		a.say("wrote %s; tests that now pass: %s", path, passing)
	default:
		a.say("nothing is written without --write; tests that would then pass: %s", passing)
	}
	if result.Has(mend.Unsure) {
		a.say("for a key that is unsure, add a test whose page differs from the others, or write its selector yourself")
	}
	switch {
	case result.Has(mend.Broken):
		a.say("for a field that is broken, show its value: `crawlrun learn %s URL NAME=VALUE`", path)
	case result.Has(mend.Skipped):
		// Storing the new values would store that page's too.
	case result.Has(mend.Inferred) || result.Has(mend.Changed):
		a.say("the expectations are as they were; if the new values are right, `crawlrun test --update %s` stores them once the spec is written", path)
	}
}
