package report

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"crawlrun/internal/terminal"
)

// Lines is the status of several specs.
type Lines []Line

// Write prints a table for a person, and then what needs attention.
func (lines Lines) Write(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  SPEC\tSTATE\tLAST RUN\tENDED\tITEMS\tCHANGE\tFAILED\tNEXT RUN")
	troubled := 0
	for _, l := range lines {
		mark, verdict, items, failed := " ", "", "", ""
		if len(l.Problems) > 0 {
			mark = "!"
			troubled++
		}
		if last := l.Last(); last != nil {
			verdict, items = string(last.Verdict), Number(last.Items)
		}
		if l.Last() != nil || l.Failed > 0 {
			failed = Number(l.Failed)
		}
		fmt.Fprint(table, mark, " ", terminal.Safe(l.Name))
		for _, cell := range []string{string(l.State), verdict, l.LastEnded(), items, l.Change(), failed, l.Next()} {
			fmt.Fprint(table, "\t", cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // as with any other output, a reader that has gone is no fault
	if troubled == 0 {
		return
	}
	fmt.Fprintf(w, "\nAttention, %d of %s:\n", troubled, Plural(int64(len(lines)), "spec"))
	r := newRows(w)
	defer r.flush()
	for _, l := range lines {
		r.addAll(terminal.Safe(l.Name), l.Problems)
	}
}
