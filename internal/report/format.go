package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"
	"time"

	"crawlrun/internal/terminal"
)

// Number formats a count with commas: 1,234.
func Number(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes a count of things.
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent formats a share. It never rounds up to 100%, nor down to 0%.
func Percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return fmt.Sprintf("%g%%", math.Floor(share*1000+1e-9)/10)
}

// Duration formats a duration, with less precision the longer it is.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Millisecond).String()
}

// Time writes an instant in this machine's zone, whichever zone it was stored in.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

// rows prints labelled lines in two columns. Their text may come from sites.
type rows struct{ table *tabwriter.Writer }

func newRows(w io.Writer) rows { return rows{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (r rows) add(label, text string) { fmt.Fprintf(r.table, "  %s\t%s\n", label, terminal.Safe(text)) }

// addAll labels only the first of several lines.
func (r rows) addAll(label string, texts []string) {
	for _, text := range texts {
		r.add(label, text)
		label = ""
	}
}

func (r rows) flush() { _ = r.table.Flush() }
