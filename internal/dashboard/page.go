package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
)

const (
	maxTextRunes = 400
	shownReasons = 8
	shownRuns    = 5
)

//go:embed assets
var assets embed.FS

//go:embed page.html
var pageSource string

// statusPage serves the status page. It is rendered on the server, and its script only reloads it.
type statusPage struct {
	*watcher
	look     func() sight
	onBoard  bool
	template *template.Template
}

func newStatusPage(w *watcher, look func() sight, onBoard bool) *statusPage {
	return &statusPage{w, look, onBoard, template.Must(template.New("page").Funcs(template.FuncMap{
		"text":    func(s string) string { return clip(maxTextRunes, w.text(s)) },
		"number":  report.Number,
		"plural":  report.Plural,
		"percent": report.Percent,
		"rate":    report.Rate,
		"time":    report.Time,
		"ago": func(now, then time.Time) string {
			return report.Duration(max(now.Sub(then).Round(time.Second), time.Second))
		},
		"duration": report.Duration,
		"items":    runstate.Items.Total,
		"retries":  runstate.Retried.Total,
	}).Parse(pageSource))}
}

func (p *statusPage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	now := p.look()
	v := view{Line: now.line, Status: now.status, Recent: now.failures, ShortSpan: r.URL.Query().Has("recent"), OnBoard: p.onBoard}
	code := http.StatusOK
	if now.err != nil {
		v.Error, code = now.err.Error(), http.StatusServiceUnavailable
	}
	v.Plots = plots(p.history.points(v.ShortSpan))
	render(w, code, p.template, v)
}

func render[V view | boardView](w http.ResponseWriter, code int, page *template.Template, v V) {
	var body bytes.Buffer
	if err := page.Execute(&body, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // the client may have gone
}

// view is what page.html reads. With an Error, it has no Status.
type view struct {
	*report.Status
	Line               report.Line
	Error              string
	Recent             []report.Failure
	Plots              []plot
	ShortSpan, OnBoard bool
}

// Title is the state, as the heading has it.
func (v view) Title() string {
	if v.Status != nil && v.Line.State == v.State {
		return v.Headline()
	}
	return string(v.Line.State)
}

// Tone is the CSS class that colours the state: good, warn, bad or quiet.
func (v view) Tone() string {
	switch {
	case v.State == report.Stopped, v.Line.State == report.Failed, len(v.FailedChecks) > 0, v.SinkDown():
		return "bad"
	case v.State == report.Paused, v.Late(), v.State == report.Finished && v.Failed > 0:
		return "warn"
	case v.State == report.NeverRun:
		return "quiet"
	}
	return "good"
}

type progress struct {
	Done, Total int64
	Of          string
}

func (p progress) Share() float64 { return float64(p.Done) / float64(max(p.Total, 1)) }

// Progress counts tasks if there are any, and otherwise requests, whose total grows as links are found.
func (v view) Progress() progress {
	if t := v.Tasks; t != nil {
		return progress{t.Done, t.Total, "tasks"}
	}
	done := v.Pages + v.Failed + runstate.Skipped.Total(v.Counts)
	if v.State == report.Finished {
		return progress{done, done, "requests"}
	}
	return progress{done, done + v.Pending, "requests found so far"}
}

type outcome struct {
	What string
	runstate.Count
}

// Outcomes lists the commonest reasons why work was retried, dropped or failed.
func (v view) Outcomes() (list []outcome) {
	for _, g := range v.Failures[:min(len(v.Failures), shownReasons)] {
		list = append(list, outcome{"failed", runstate.Count{Reason: g.Reason, N: g.Count}})
	}
	groups := runstate.Groups(v.Counts)
	for _, group := range []runstate.Group{runstate.Retried, runstate.Skipped, runstate.LeftOut} {
		for _, c := range groups[group][:min(len(groups[group]), shownReasons)] {
			list = append(list, outcome{string(group), c})
		}
	}
	return list
}

func (v view) LastRuns() []runstate.FinishedRun { return v.History[:min(len(v.History), shownRuns)] }

func clip(runes int, s string) string {
	for i := range s {
		if runes--; runes < 0 {
			return s[:i] + "…"
		}
	}
	return s
}
