package schema

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"crawlrun/internal/terminal"
)

// sorted gives the list by place, with no repeats: a mistake under an anchor
// is found once for each alias.
func (d *Diagnostics) sorted() []Diagnostic {
	seen := map[Diagnostic]bool{}
	list := slices.DeleteFunc(slices.Clone(d.List), func(x Diagnostic) bool {
		repeat := seen[x]
		seen[x] = true
		return repeat
	})
	slices.SortStableFunc(list, func(a, b Diagnostic) int { return a.Pos.compare(b.Pos) })
	return list
}

// WriteText writes each diagnostic as "file:line:col: message", then its line
// of the spec with a caret under the place.
func (d *Diagnostics) WriteText(w io.Writer, color bool) {
	paint := func(code, s string) string { return terminal.Paint(color, code, s) }
	const bold, dim, red, yellow = "1", "2", "1;31", "1;33"
	out := bufio.NewWriter(w)
	defer out.Flush()
	for _, x := range d.sorted() {
		place, label, tone := "", "", red
		if x.Pos.File != "" {
			place = terminal.Safe(x.Pos.String()) + ": "
		}
		if x.Warning {
			label, tone = "warning: ", yellow
		}
		fmt.Fprintf(out, "%s%s%s\n", paint(bold, place), paint(tone, label), terminal.Safe(x.Message))
		if src := d.sources[x.Pos.File]; src != nil && x.Pos.Line > 0 {
			before, after := src.excerpt(x.Pos)
			fmt.Fprintf(out, "%s%s\n", paint(dim, fmt.Sprintf("%5d |", x.Pos.Line)), strings.TrimRight(" "+before+after, " "))
			fmt.Fprintf(out, "%s %s%s\n", paint(dim, "      |"), strings.Repeat(" ", terminal.Width(before)), paint(tone, "^"))
		}
	}
}

// excerpt gives what is on a line before a place and from it on, fit to print.
func (s *source) excerpt(pos Pos) (before, after string) {
	const reach = 100
	show := func(from, to int) string {
		return terminal.Safe(strings.ReplaceAll(string(s.text[from:to]), "\t", "    "))
	}
	start, end := s.offset(pos.Line, 1), len(s.text)
	if pos.Line < len(s.lines) {
		end = s.lines[pos.Line] - 1
	}
	at := min(s.offset(pos.Line, pos.Col), end)
	before, after = show(max(start, at-reach), at), show(at, min(end, at+reach))
	if at-reach > start {
		before = "..." + before
	}
	if at+reach < end {
		after += "..."
	}
	return before, after
}

// WriteJSON writes one array of objects with file, line, column, severity
// ("error" or "warning") and message. Line is 0 for a file as a whole.
func (d *Diagnostics) WriteJSON(w io.Writer) error {
	type entry struct {
		File     string `json:"file"`
		Line     int    `json:"line"`
		Column   int    `json:"column"`
		Severity string `json:"severity"`
		Message  string `json:"message"`
	}
	entries := []entry{}
	for _, x := range d.sorted() {
		severity := "error"
		if x.Warning {
			severity = "warning"
		}
		entries = append(entries, entry{x.Pos.File, x.Pos.Line, x.Pos.Col, severity, x.Message})
	}
	_, err := w.Write(indentedJSON(entries))
	return err
}

// indentedJSON is for values that always encode.
func indentedJSON(v any) []byte {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return []byte(b.String())
}
