package trial

import (
	"strings"

	"crawlrun/internal/terminal"
)

// color is the ANSI SGR code of a piece of text.
type color string

const (
	bold    color = "1"
	faint   color = "2"
	bad     color = "31"
	good    color = "32"
	warning color = "33"
)

// maxColumnWidth keeps one long cell from pushing all the other rows aside.
const maxColumnWidth = 40

type cell struct {
	text  string
	color color
}

// table prints sections of aligned rows. It redacts all text, and makes it safe for a terminal.
type table struct {
	out     strings.Builder
	rows    [][]cell
	colored bool
	redact  func(string) string
}

func (t *table) clean(text string) string { return terminal.Safe(t.redact(text)) }

func (t *table) row(cells ...cell) {
	for i := range cells {
		cells[i].text = t.clean(cells[i].text)
	}
	t.rows = append(t.rows, cells)
}

// section writes the rows that have been added, if any, under a title.
func (t *table) section(title string) {
	if len(t.rows) == 0 {
		return
	}
	indent := ""
	if t.out.Len() > 0 {
		t.out.WriteString("\n")
	}
	if title != "" {
		t.out.WriteString(t.paint(cell{t.clean(title), bold}) + "\n")
		indent = "  "
	}
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, c := range row[:max(0, len(row)-1)] {
			if w := terminal.Width(c.text); w <= maxColumnWidth {
				widths[i] = max(widths[i], w)
			}
		}
	}
	for _, row := range t.rows {
		line := indent
		for i, c := range row {
			line += t.paint(c) + strings.Repeat(" ", 2+max(0, widths[i]-terminal.Width(c.text)))
		}
		t.out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	t.rows = nil
}

func (t *table) paint(c cell) string { return terminal.Paint(t.colored, string(c.color), c.text) }

func truncate(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}
