package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/schema"
)

// The states that only a Line has.
const (
	// Failed says that a live process could not carry out the run.
	Failed State = "failed"
	// Broken is a spec that cannot be used, so nothing is known of its runs.
	Broken    State = "broken"
	StoreDown State = "store down"
)

// scheduleGrace is how long after its scheduled time a run may begin before it is overdue.
const scheduleGrace = 10 * time.Minute

// Line is one spec among many: enough to tell whether it needs a closer look.
type Line struct {
	Name  string    `json:"name"`
	Path  string    `json:"path"`
	Now   time.Time `json:"now"`
	State State     `json:"state"`
	// Runs are the finished ones, newest first.
	Runs []RunFigures `json:"runs"`
	// Failed counts the failures of the present run, or of the last if none is open.
	Failed  int64     `json:"failed"`
	NextRun time.Time `json:"next_run,omitzero"`
	Overdue bool      `json:"overdue"`
	// Problems says why the spec needs attention. It is empty if it needs none.
	Problems []string `json:"problems"`
	// Progress describes a run that is under way.
	Progress string `json:"progress,omitempty"`
}

// RunFigures is what a Line keeps of a finished run.
type RunFigures struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Verdict is passed, accepted or not passed.
	Verdict runstate.Verdict `json:"verdict"`
	Items   int64            `json:"items"`
	Failed  int64            `json:"failed"`
}

// Passed is true of an accepted run too.
func (r RunFigures) Passed() bool { return r.Verdict != runstate.NotPassed }

// Unstarted is the status of a spec that has no store yet.
func Unstarted(spec *schema.Spec, now time.Time) *Status {
	return &Status{Name: spec.Name, Now: now, State: NeverRun, NextRun: runstate.Record{}.NextRun(spec, now)}
}

// Fault is the error with which a process that is still alive gave up the last run, or "".
func (s *Status) Fault() string {
	for _, p := range s.Processes {
		if p.Rest != nil && p.Rest.Error != "" && s.State != Running {
			return p.Rest.Error
		}
	}
	return ""
}

// UnknownLine is the line of a spec whose status cannot be had.
func UnknownLine(state State, why string, now time.Time) Line {
	return Line{Now: now, State: state, Runs: []RunFigures{}, Problems: []string{why}}
}

// Line sums up the status. fault is an error of the run that the store may not know of.
func (s *Status) Line(spec *schema.Spec, fault string) Line {
	l := Line{Name: s.Name, Now: s.Now, State: s.State, Runs: []RunFigures{}, Failed: s.Failed, NextRun: s.NextRun, Problems: []string{}}
	for _, run := range s.History {
		verdict := verdictOf(run.Passed())
		if run.Accepted {
			verdict = "accepted"
		}
		l.Runs = append(l.Runs, RunFigures{run.Started, run.Ended, verdict, runstate.Items.Total(run.Counts), run.Failed})
	}
	problem := func(format string, args ...any) { l.Problems = append(l.Problems, fmt.Sprintf(format, args...)) }
	switch fault = cmp.Or(fault, s.Fault()); {
	case s.State == Stopped || s.State == Paused && fault == "":
		problem("%s", strings.Join(s.Waiting, "; "))
	case s.State == Running:
		l.Progress = s.progress()
		if s.SinkDown() {
			problem("a sink or database is down")
		} else if !s.Working() && s.Pending > 0 && s.Now.Sub(s.Started) > time.Minute {
			problem("no worker is at work")
		}
	case fault != "":
		l.State = Failed
		problem("%s", fault)
	}
	if len(s.History) > 0 && !s.History[0].Passed() {
		problem("the last run did not pass: %s", s.whyNotPassed())
	} else if s.Passed && len(s.Owed) > 0 {
		problem("the last run passed, but is still owed %s", s.Owed[0])
	}
	if s.Late() {
		l.Overdue = s.Now.After(s.Batch.Deadline)
		problem("batch %d is late: %s", s.Batch.ID, s.TimeLeft())
	} else if l.Overdue = s.missed(spec); l.Overdue {
		problem("a run has been due since %s, and none has begun", Time(s.NextRun))
	}
	return l
}

// missed reports whether a run should have begun by now. Without a schedule, something outside may start
// batches at times of its own, and queue.min_interval promises no run at all.
func (s *Status) missed(spec *schema.Spec) bool {
	switch {
	case s.NextRun.IsZero() || s.State == Running:
		return false
	case spec.Schedule != nil:
		return s.Now.Sub(s.NextRun) > scheduleGrace
	}
	return spec.Tasks != nil && spec.Tasks.Batch != nil && s.Now.Sub(s.NextRun) > spec.Tasks.Batch.Every
}

func (s *Status) whyNotPassed() string {
	last := s.History[0]
	switch {
	case len(last.FailedChecks) > 0:
		return last.FailedChecks[0]
	case last.ID == s.RunID && len(s.Failures) == 1:
		return s.Failures[0].String()
	case last.ID == s.RunID && len(s.Failures) > 1:
		commonest := slices.MaxFunc(s.Failures, func(a, b FailureGroup) int { return cmp.Compare(a.Count, b.Count) })
		return fmt.Sprintf("%s, and %s more", commonest, Number(s.Failed-commonest.Count))
	}
	return Plural(last.Failed, "failure")
}

func (s *Status) progress() string {
	text := Plural(s.Pages, "page") + " done, " + Number(s.Pending) + " queued"
	if t := s.Tasks; t != nil {
		text = fmt.Sprintf("%s of %s ended", Number(t.Done), Plural(t.Total, "task"))
	}
	if !s.Finish.IsZero() {
		text += ", about " + roughly(s.Finish.Sub(s.Now)) + " left"
	}
	return text
}

// Last is the last finished run, or nil.
func (l Line) Last() *RunFigures {
	if len(l.Runs) == 0 {
		return nil
	}
	return &l.Runs[0]
}

// LastEnded says how long ago the last run ended. It is empty if none has.
func (l Line) LastEnded() string {
	if len(l.Runs) == 0 {
		return ""
	}
	return roughly(l.Now.Sub(l.Runs[0].Ended)) + " ago"
}

// Change compares the items of the last run with those of the run before. It is empty until there are two.
func (l Line) Change() string {
	if len(l.Runs) < 2 {
		return ""
	}
	last, before := l.Runs[0].Items, l.Runs[1].Items
	sign, by := "+", last-before
	if by < 0 {
		sign, by = "-", -by
	}
	switch share := float64(by) / float64(max(before, 1)); {
	case by == 0:
		return "same"
	case before < 100: // a share of so few would mislead
		return sign + Number(by)
	case share < 0.001:
		return Percent(share)
	case share < 0.01:
		return sign + Percent(share)
	}
	return sign + Number(100*by/before) + "%"
}

// Next says when the next run is due. It is empty if the spec sets no time.
func (l Line) Next() string {
	switch wait := l.NextRun.Sub(l.Now); {
	case l.NextRun.IsZero():
		return ""
	case wait > 0:
		return "in " + roughly(wait)
	case l.Overdue:
		return roughly(-wait) + " overdue"
	}
	return "due"
}

// roughly is Duration, for a table in which seconds would be noise.
func roughly(d time.Duration) string {
	if d >= time.Minute && d < time.Hour {
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return Duration(max(d, time.Second).Truncate(time.Second))
}
