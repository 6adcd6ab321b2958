package trial

import (
	"fmt"
	"strings"

	"crawlrun/extract"
	"crawlrun/schema"
)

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
