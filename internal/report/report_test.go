package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

var noon = time.Date(2030, 3, 4, 12, 0, 0, 0, time.UTC)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Number(1234567), "1,234,567"}, {Plural(1, "page"), "1 page"}, {Plural(0, "page"), "0 pages"},
		{Percent(0.99999), "99.9%"}, {Percent(0.00001), "<0.1%"}, {Percent(0.29), "29%"},
		{Rate(0), "0"}, {Rate(0.01), "<0.1"}, {Rate(2.54), "2.5"}, {Rate(1500.7), "1,500"},
		{Duration(1520 * time.Millisecond), "1.5s"}, {Duration(61 * time.Second), "1m1s"},
		{Duration(3*time.Hour + 125*time.Second), "3h2m"}, {Duration(50 * time.Hour), "2d2h"},
		{Time(noon.In(time.FixedZone("", 11*3600+60))), Time(noon.Local())},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestTimeLeftAgainstTheDeadline(t *testing.T) {
	due := func(d time.Duration) *runstate.Batch { return &runstate.Batch{Deadline: noon.Add(d)} }
	for _, c := range []struct {
		state State
		batch *runstate.Batch
		want  string
		late  bool
	}{
		{Running, nil, "about 2h0m", false},
		{Running, due(5 * time.Hour), "about 2h0m; 5h0m until the deadline", false},
		{Running, due(time.Hour), "about 2h0m; it will miss the deadline by 1h0m", true},
		{Paused, due(time.Hour), "1h0m until the deadline", false},
		{Paused, due(-time.Hour), "overdue by 1h0m", true},
		{Finished, due(-time.Hour), "", false},
	} {
		s := Status{Now: noon, Finish: noon.Add(2 * time.Hour), State: c.state, Batch: c.batch}
		if s.TimeLeft() != c.want || s.Late() != c.late {
			t.Errorf("got %q and late %v, want %+v", s.TimeLeft(), s.Late(), c)
		}
	}
}

func TestStateAndWhyWorkWaits(t *testing.T) {
	open := store.Run{Open: true}
	worker := runstate.Process{Worker: &runstate.Worker{Busy: 4, Concurrency: 4}}
	leader := runstate.Process{Coordinator: &runstate.Coordinator{Leads: true}}
	stuck := runstate.Process{Coordinator: &runstate.Coordinator{Leads: true, Outage: "connection refused"}}
	for _, c := range []struct {
		snap      store.Snapshot
		processes []runstate.Process
		state     State
		waits     string
	}{
		{store.Snapshot{Run: open}, nil, Paused, "no coordinator and no worker"},
		{store.Snapshot{Run: store.Run{Open: true, Stop: "no credit"}}, nil, Stopped, "no credit"},
		{store.Snapshot{Run: open}, []runstate.Process{worker}, Running, "no coordinator is running"},
		{store.Snapshot{Run: open, HasLeader: true, Pending: 1}, []runstate.Process{leader}, Running, "no worker is running"},
		{store.Snapshot{Run: open, HasLeader: true, Pending: 5, Leased: 4}, []runstate.Process{leader, worker}, Running, "at its concurrency"},
		{store.Snapshot{Run: open, HasLeader: true}, []runstate.Process{stuck}, Running, "is down: connection refused"},
		{store.Snapshot{Run: open, HasLeader: true, OutboxBytes: runstate.OutboxLimit}, []runstate.Process{leader}, Running, "the outbox is full"},
		{store.Snapshot{Run: open, HasLeader: true}, nil, Running, "no sign of life"},
	} {
		s := Status{RunID: "a", Processes: c.processes}
		if s.explain(c.snap); s.State != c.state || len(s.Waiting) != 1 || !strings.Contains(s.Waiting[0], c.waits) {
			t.Errorf("got %s, %q; want %s, %q", s.State, s.Waiting, c.state, c.waits)
		}
	}
}

func TestResetQueueIsNotCalledNeverRun(t *testing.T) {
	s := Status{State: NeverRun, History: []runstate.FinishedRun{{}}}
	if got := s.Headline(); got != "not run since a reset" {
		t.Error(got)
	}
}

func TestStatusTextIsShortAndInert(t *testing.T) {
	s := Status{Name: "books", State: Paused, Now: noon, Started: noon, Pending: 7, Counts: map[string]int64{runstate.Retried.Counter("timeout"): 1200}}
	for i := range 500 {
		s.Failures = append(s.Failures, FailureGroup{store.FailedRequest, fmt.Sprint("\x1b[2J\n", i), 1})
	}
	var out strings.Builder
	s.Write(&out)
	for _, want := range []string{"books: paused\n", "0 done, 7 queued\n", "timeout (1,200)\n", `1 request: \x1b[2J\n0`, "for 492 more reasons"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
