package report

import (
	"strings"
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/schema"
)

func TestLineChange(t *testing.T) {
	for want, items := range map[string][2]int64{
		"same": {5, 5}, "+2": {3, 1}, "+40": {40, 0}, "-100%": {0, 100}, "+2%": {1025, 1000}, "<0.1%": {99_997, 100_000}, "-0.4%": {996, 1000}, "+1,100%": {1200, 100},
	} {
		if got := (Line{Runs: []RunFigures{{Items: items[0]}, {Items: items[1]}}}).Change(); got != want {
			t.Errorf("%d after %d: got %q, want %q", items[0], items[1], got, want)
		}
	}
}

func TestLineSaysWhatNeedsAttention(t *testing.T) {
	now := time.Date(2030, 3, 4, 5, 0, 0, 0, time.UTC)
	plain, scheduled := &schema.Spec{}, &schema.Spec{Schedule: &schema.Schedule{}}
	daily := &schema.Spec{Tasks: &schema.Tasks{Batch: &schema.Batch{Every: 24 * time.Hour}}}
	gaveUp := []runstate.Process{{Rest: &runstate.Rest{Error: "no such table"}}}
	for _, c := range []struct {
		spec    *schema.Spec
		status  Status
		state   State
		overdue bool
		problem string
	}{
		{scheduled, Status{State: NeverRun, NextRun: now}, NeverRun, false, ""},
		{scheduled, Status{State: Finished, NextRun: now.Add(-time.Minute)}, Finished, false, ""},
		{scheduled, Status{State: Finished, NextRun: now.Add(-time.Hour)}, Finished, true, "has been due since"},
		{scheduled, Status{State: Running, NextRun: now.Add(-time.Hour)}, Running, false, ""},
		{plain, Status{State: Finished, NextRun: now.Add(-100 * time.Hour)}, Finished, false, ""},
		{daily, Status{State: Finished, NextRun: now.Add(-3 * time.Hour)}, Finished, false, ""},
		{daily, Status{State: Finished, NextRun: now.Add(-25 * time.Hour)}, Finished, true, "has been due since"},
		{daily, Status{State: Running, Batch: &runstate.Batch{ID: 4, Deadline: now.Add(-time.Hour)}}, Running, true, "batch 4 is late: overdue by 1h0m"},
		{plain, Status{State: Running, Pending: 5}, Running, false, "no worker"},
		{plain, Status{State: Paused, Waiting: []string{"nothing runs"}}, Paused, false, "nothing runs"},
		{plain, Status{State: Paused, Processes: gaveUp}, Failed, false, "no such table"},
		{plain, Status{State: Running, Processes: gaveUp}, Running, false, ""},
		{plain, Status{State: Finished, Failed: 3, History: []runstate.FinishedRun{{Failed: 3, Verdict: runstate.Passed}}}, Finished, false, ""},
		{plain, Status{State: Finished, History: []runstate.FinishedRun{{Verdict: runstate.NotPassed, Accepted: true}}}, Finished, false, ""},
		{plain, Status{State: Running, History: []runstate.FinishedRun{{Failed: 3, Verdict: runstate.NotPassed}}}, Running, false, "did not pass: 3 failures"},
	} {
		c.status.Now = now
		got := c.status.Line(c.spec, "")
		if problems := strings.Join(got.Problems, "\n"); got.State != c.state || got.Overdue != c.overdue || !strings.Contains(problems, c.problem) || (problems == "") != (c.problem == "") {
			t.Errorf("got %+v; want %s, overdue %v, and %q", got, c.state, c.overdue, c.problem)
		}
	}
}
