package trial

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"unicode"

	"crawlrun/extract"
	"crawlrun/internal/request"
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
	var indented bytes.Buffer
	_ = json.Indent(&indented, value.AppendJSON(nil, v), "", "  ") // it is JSON
	var out []byte
	for _, r := range indented.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return append(out, '\n')
}
