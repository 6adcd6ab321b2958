package sinkspec

import (
	"slices"
	"strings"

	"crawlrun/sinks"
)

// OnlyAdding lists the sinks that keep a row beside the one that should replace it: files, objects, and tables
// with no key. Standard output, programs and changes are streams, which make no such claim.
func (p *Plan) OnlyAdding() []sinks.Route {
	return slices.DeleteFunc(p.Routes(), func(r sinks.Route) bool {
		kind, _, _ := strings.Cut(r.Name, ":")
		return r.Changes || len(r.Shapes) == 0 || kind != "file" && (kind != "table" || len(r.Key()) > 0)
	})
}
