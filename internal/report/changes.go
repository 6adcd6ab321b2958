package report

import (
	"fmt"

	"crawlrun/internal/runstate"
	"crawlrun/internal/xslices"
)

// ChangeLines gives the counts of each item that a sink follows with `changes`.
func ChangeLines(changes []runstate.Changes) []string {
	return xslices.Map(changes, func(c runstate.Changes) string {
		line := fmt.Sprintf("%s: %s new, %s changed", c.Item, Number(c.New), Number(c.Changed))
		if c.Unseen != "" && c.Gone == 0 {
			return line + "; none counts as gone, since " + c.Unseen
		}
		return line + ", " + Number(c.Gone) + " gone"
	})
}
