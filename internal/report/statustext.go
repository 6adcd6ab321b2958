package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/terminal"
	"crawlrun/internal/xslices"
)

// shownRuns is how many past runs the text lists.
const shownRuns = 5

// Write prints the status for a person.
func (s *Status) Write(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n", terminal.Safe(s.Name), s.Headline())
	r := newRows(w)
	defer r.flush()
	if s.State != NeverRun {
		s.writeRun(r)
	}
	if !s.NextRun.IsZero() {
		r.add("next run", s.DescribeNextRun())
	}
	if fault := s.Fault(); fault != "" {
		r.add("error", fault)
	}
	r.addAll("waiting", s.Waiting)
	r.addAll("processes", xslices.Map(s.Processes, describeProcess))
	r.addAll("last runs", xslices.Map(s.History[:min(len(s.History), shownRuns)], describeRun))
}

// Headline is the state, in words that do not contradict the history.
func (s *Status) Headline() string {
	if s.Fault() != "" && s.State != Stopped {
		return string(Failed)
	}
	if s.State == NeverRun && len(s.History) > 0 {
		return "not run since a reset"
	}
	return string(s.State)
}

// DescribeNextRun says when the next run is due. It is empty if the spec sets no time.
func (s *Status) DescribeNextRun() string {
	switch {
	case s.NextRun.IsZero():
		return ""
	case s.NextRun.After(s.Now):
		return Time(s.NextRun) + ", in " + Duration(s.NextRun.Sub(s.Now).Round(time.Second))
	case s.State == NeverRun || s.NextRun.Equal(s.Now):
		return "due now"
	case s.State != Finished:
		return "due since " + Time(s.NextRun) + "; it begins when this one is over"
	}
	return "due since " + Time(s.NextRun)
}

func (s *Status) writeRun(r rows) {
	if s.Ended.IsZero() {
		r.add("run", fmt.Sprintf("started %s, %s ago", Time(s.Started), Duration(s.Now.Sub(s.Started))))
	} else {
		r.add("run", fmt.Sprintf("started %s, took %s, %s", Time(s.Started), Duration(s.Ended.Sub(s.Started)), verdictOf(s.Passed)))
	}
	if s.Batch != nil {
		r.add("batch", fmt.Sprintf("%d of %s, to be done by %s", s.Batch.ID, Time(s.Batch.Date), Time(s.Batch.Deadline)))
	}
	if t := s.Tasks; t != nil {
		r.add("tasks", fmt.Sprintf("%s of %s ended (%s), %s as failed", Number(t.Done), Number(t.Total), Percent(float64(t.Done)/float64(max(t.Total, 1))), Number(t.Failed)))
	}
	pages := Number(s.Pages) + " done"
	if s.State != Finished {
		pages += ", " + Number(s.Pending) + " queued"
	}
	if s.Working() {
		pages += fmt.Sprintf(" (%s under way), %s a second", Number(s.Leased), Rate(s.Rate))
	}
	r.add("pages", pages)
	if left := s.TimeLeft(); left != "" {
		r.add("time left", left)
	}
	writeItems(r, s.Items)
	r.addAll("changes", ChangeLines(s.Changes))
	writeCounts(r, s.Counts)
	r.addAll("failed", xslices.Map(s.Failures[:min(len(s.Failures), maxReasons)], FailureGroup.String))
	if more := len(s.Failures) - maxReasons; more > 0 {
		r.add("", "for "+Plural(int64(more), "more reason")+"; `crawlrun failed` lists them")
	}
	r.addAll("failed check", s.FailedChecks)
	if s.Passed && len(s.Owed) > 0 {
		r.add("owed", strings.Join(s.Owed, ", ")+"; `crawlrun accept` did not get that far, so run it again")
	} else {
		r.addAll("owed", OwedLines(s.Owed))
	}
}

// TimeLeft describes the time until the expected finish, and until the batch's deadline. It is empty
// if there is nothing to say.
func (s *Status) TimeLeft() string {
	var parts []string
	known := s.State == Running && !s.Finish.IsZero()
	if known {
		parts = append(parts, "about "+Duration(max(s.Finish.Sub(s.Now), 0).Round(time.Second)))
	}
	switch {
	case s.Batch == nil || s.State == Finished:
	case s.Now.After(s.Batch.Deadline):
		parts = append(parts, "overdue by "+Duration(s.Now.Sub(s.Batch.Deadline)))
	case s.Late():
		parts = append(parts, "it will miss the deadline by "+Duration(s.Finish.Sub(s.Batch.Deadline)))
	default:
		parts = append(parts, Duration(s.Batch.Deadline.Sub(s.Now))+" until the deadline")
	}
	return strings.Join(parts, "; ")
}

// Late reports whether the open batch has missed its deadline, or is expected to.
func (s *Status) Late() bool {
	if s.Batch == nil || s.State == Finished {
		return false
	}
	return s.Now.After(s.Batch.Deadline) || s.State == Running && s.Finish.After(s.Batch.Deadline)
}

func (g FailureGroup) String() string { return Plural(g.Count, string(g.Kind)) + ": " + g.Reason }

func describeProcess(p runstate.Process) string {
	text := processName(p) + ": " + p.Role()
	if w := p.Worker; w != nil && p.Rest == nil {
		text += fmt.Sprintf(", %d of %d busy, %s", w.Busy, w.Concurrency, Plural(w.Pages, "page"))
	}
	return text
}

func describeRun(p runstate.FinishedRun) string {
	text := fmt.Sprintf("%s  %s, %s, %s failed, in %s", Time(p.Started), Plural(p.Counts[runstate.Pages], "page"),
		Plural(runstate.Items.Total(p.Counts), "item"), Number(p.Failed), Duration(p.Ended.Sub(p.Started)))
	if n := len(p.FailedChecks); n > 0 {
		text += "; " + Plural(int64(n), "failed check")
	}
	if p.Accepted {
		return text + "; accepted"
	}
	return text + "; " + string(verdictOf(p.Passed()))
}

func verdictOf(passed bool) runstate.Verdict {
	if passed {
		return runstate.Passed
	}
	return runstate.NotPassed
}

// Working reports whether a worker is at work, without which there is no rate to show.
func (s *Status) Working() bool {
	return s.State == Running && slices.ContainsFunc(s.Processes, func(p runstate.Process) bool { return p.Worker != nil && p.Worker.Waiting == "" })
}
