package trial

import (
	"crawlrun/extract"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// Detail is Outcome with the request, the response, and how the page was read.
func (t *Trial) Detail(p Report) value.Object {
	req, trace := p.Request, p.Trace
	return append(t.Outcome(p.Parsed), t.Redact(object(
		"message", p.Message,
		"parser", req.Parser,
		"request", object("url", req.URL(), "method", req.Method(), "body", req.Body(), "task", req.Task, "parent", req.Parent),
		"status", p.Response.Status,
		"page", value.Object(trace.Page),
		"rules", xslices.Map(trace.Rules, func(r extract.RuleTrace) any {
			return object("at", r.Pos.String(), "when", r.When, "then", string(r.Then), "matched", r.Matched, "error", r.Error)
		}),
		"selectors", xslices.Map(trace.Selectors, func(s *extract.SelectorTrace) any {
			return object("key", s.Owner, "rows", s.Runs, "rows_matched", s.Hits, "steps", xslices.Map(s.Steps, stepDetail))
		}),
		"missing", xslices.Map(trace.Missing, absenceDetail),
		"dropped", xslices.Map(trace.Dropped, absenceDetail),
		"left_out", xslices.Map(trace.LeftOut, func(l extract.LeftOut) any { return object("url", l.URL, "why", l.Reason) }),
		"paging", trace.Paging,
	)).(value.Object)...)
}

func stepDetail(s extract.StepTrace) any {
	samples := xslices.Map(s.Samples, func(text string) any { return text })
	return object("at", s.Pos.String(), "selector", s.Source, "matches", s.Matches, "samples", samples, "error", s.Error)
}

func absenceDetail(a *extract.Absence) any {
	return object("name", a.Name, "at", a.Pos.String(), "rows", a.Count, "why", a.Why)
}
