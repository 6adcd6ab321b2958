package trial

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/request"
	"crawlrun/internal/terminal"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// OutcomeVersion is the version of the form that Outcome gives.
const OutcomeVersion = 1

// Outcome is what a page gave, in the form of a test's expectation. It holds no
// line number, so that editing a spec elsewhere leaves it as it was.
func (t *Trial) Outcome(p Parsed) value.Object {
	out := object("version", OutcomeVersion, "verdict", string(p.Action), "rule", nil)
	if rule := p.rule(); rule != nil {
		out[len(out)-1].Value = rule.When
	}
	if p.Action != schema.ThenAccept {
		out = append(out, object("reason", p.Reason)...)
	}
	out = append(out, object("items", itemsByName(p.Items), "links", xslices.Map(p.Follow, linkOutcome), "updates", value.Object(p.Update))...)
	if p.SavePath != "" {
		out = append(out, object("save", t.savePath(p))...)
	}
	return t.Redact(out).(value.Object)
}

func (p Parsed) rule() *extract.RuleTrace {
	if p.Trace == nil || !p.ByRule {
		return nil
	}
	return &p.Trace.Rules[len(p.Trace.Rules)-1]
}

func (t *Trial) savePath(p Parsed) string {
	if inside, err := filepath.Rel(t.Spec.Dir, p.SavePath); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	// The way to a folder outside the spec's differs between machines.
	return ".../" + filepath.Base(p.SavePath)
}

func itemsByName(items []extract.Item) (byName value.Object) {
	for _, item := range items {
		i := slices.IndexFunc(byName, func(f value.Field) bool { return f.Name == item.Name })
		if i < 0 {
			i, byName = len(byName), append(byName, value.Field{Name: item.Name, Value: []any{}})
		}
		byName[i].Value = append(byName[i].Value.([]any), value.Object(item.Fields))
	}
	return byName
}

func linkOutcome(r *request.Request) any {
	link := object("url", r.URL(), "parser", r.Parser)
	if r.Method() != http.MethodGet {
		link = append(link, object("method", r.Method(), "body", r.Body())...)
	}
	if len(r.Parent) > 0 {
		link = append(link, object("with", r.Parent)...)
	}
	return link
}

// object makes an object of alternating names and values.
func object(pairs ...any) (o value.Object) {
	for pair := range slices.Chunk(pairs, 2) {
		o = append(o, value.Field{Name: pair[0].(string), Value: pair[1]})
	}
	return o
}

// JSON formats a value as indented JSON. It escapes control and bidirectional characters, which could
// mislead a terminal.
func JSON(v any) []byte {
	var out bytes.Buffer
	enc := terminal.NewJSONEncoder(&out)
	enc.SetIndent("", "  ")
	_ = enc.Encode(json.RawMessage(value.AppendJSON(nil, v))) // it is JSON
	return out.Bytes()
}

// Summary says in a few words what the page gave.
func (p Parsed) Summary() string {
	if p.Action != schema.ThenAccept {
		return fmt.Sprintf("%s: %s", p.Action, p.Reason)
	}
	parts := []string{count(len(p.Items), "item"), count(len(p.Follow), "link")}
	if len(p.Update) > 0 {
		parts = append(parts, count(len(p.Update), "update"))
	}
	if p.SavePath != "" {
		parts = append(parts, "a file")
	}
	return strings.Join(parts, ", ")
}

// Notes says why the page was not accepted, or else why fields are missing.
func (p Parsed) Notes() (notes []string) {
	if p.Action != schema.ThenAccept {
		return []string{p.Message}
	}
	for _, a := range p.Trace.Missing {
		notes = append(notes, fmt.Sprintf("%s (line %d) is missing%s: %s", a.Name, a.Pos.Line, inRows(a), a.Why))
	}
	return notes
}

func inRows(a *extract.Absence) string {
	if a.Count == 1 {
		return ""
	}
	return " in " + count(a.Count, "row")
}

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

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
