package trial

import (
	"strings"

	"golang.org/x/text/width"

	"crawlrun/internal/terminal"
)

// color is the ANSI SGR code of a piece of text.
type color string

const (
	plain   color = ""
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

func (s *table) clean(text string) string { return terminal.Safe(s.redact(text)) }

func (s *table) row(cells ...cell) {
	for i := range cells {
		cells[i].text = s.clean(cells[i].text)
	}
	s.rows = append(s.rows, cells)
}

// section writes the rows that have been added, if any, under a title.
func (s *table) section(title string) {
	if len(s.rows) == 0 {
		return
	}
	indent := ""
	if s.out.Len() > 0 {
		s.out.WriteString("\n")
	}
	if title != "" {
		s.out.WriteString(s.paint(cell{s.clean(title), bold}) + "\n")
		indent = "  "
	}
	widths := map[int]int{}
	for _, row := range s.rows {
		for i, c := range row[:max(0, len(row)-1)] {
			if w := columns(c.text); w <= maxColumnWidth {
				widths[i] = max(widths[i], w)
			}
		}
	}
	for _, row := range s.rows {
		line := indent
		for i, c := range row {
			line += s.paint(c) + strings.Repeat(" ", 2+max(0, widths[i]-columns(c.text)))
		}
		s.out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	s.rows = nil
}

func (s *table) paint(c cell) string {
	if !s.colored || c.color == plain || c.text == "" {
		return c.text
	}
	return "\x1b[" + string(c.color) + "m" + c.text + "\x1b[0m"
}

// columns is how wide a terminal shows text.
func columns(text string) (n int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
		n++
	}
	return n
}

func truncate(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}
