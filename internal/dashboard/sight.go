package dashboard

import (
	"errors"
	"slices"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/xslices"
)

const storeDown = "the store cannot be read: "

// A sight is all that is known of one spec at one moment.
type sight struct {
	reading
	// watcher is nil for a spec that has never loaded.
	watcher *watcher
	// line has no secret left in it.
	line   report.Line
	broken bool
}

func see(spec specset.Spec, name string, w *watcher) sight {
	s := sight{watcher: w, broken: spec.LoadError != ""}
	if w == nil {
		s.line = report.UnknownLine(report.Broken, spec.LoadError, time.Now())
		s.line.Name, s.line.Path = name, spec.Path
		return s
	}
	s.reading = w.latest()
	switch _, foreign := errors.AsType[notOwnError](s.err); {
	case foreign:
		s.line, s.broken = report.UnknownLine(report.Broken, s.err.Error(), s.at), true
	case s.err != nil:
		s.line = report.UnknownLine(report.StoreDown, storeDown+s.err.Error(), s.at)
	default:
		s.line = s.status.Line(w.plan.Spec, spec.RunError)
	}
	if spec.LoadError != "" {
		s.line.Problems = slices.Insert(s.line.Problems, 0, "the file cannot be used as it is now: "+spec.LoadError)
	}
	s.line.Name, s.line.Path = w.plan.Redact(name), spec.Path
	s.line.Problems = append([]string{}, xslices.Map(s.line.Problems, w.plan.Redact)...)
	return s
}
