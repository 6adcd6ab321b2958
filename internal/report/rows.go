package report

import (
	"fmt"
	"io"
	"text/tabwriter"

	"crawlrun/internal/terminal"
)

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
