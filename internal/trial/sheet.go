package trial

import (
	"strings"

	"golang.org/x/text/width"

	"crawlrun/internal/terminal"
)

// A tone is the SGR code of a piece of text.
type tone string

const (
	plain tone = ""
	bold  tone = "1"
	faint tone = "2"
	bad   tone = "31"
	good  tone = "32"
	wary  tone = "33"
)

// widestColumn keeps one long cell from pushing all the other rows aside.
const widestColumn = 40

type cell struct {
	text string
	tone tone
}

// A sheet is sections of aligned rows. All text passes through clean.
type sheet struct {
	out    strings.Builder
	rows   [][]cell
	color  bool
	redact func(string) string
}

func (s *sheet) clean(text string) string { return terminal.Safe(s.redact(text)) }

func (s *sheet) row(cells ...cell) {
	for i := range cells {
		cells[i].text = s.clean(cells[i].text)
	}
	s.rows = append(s.rows, cells)
}

// section writes the rows that have been added, if any, under a title.
func (s *sheet) section(title string) {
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
			if w := columns(c.text); w <= widestColumn {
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

func (s *sheet) paint(c cell) string {
	if !s.color || c.tone == plain || c.text == "" {
		return c.text
	}
	return "\x1b[" + string(c.tone) + "m" + c.text + "\x1b[0m"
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

func cut(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}
