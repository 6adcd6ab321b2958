package sinkspec

import (
	"context"
	"slices"
	"strings"

	"crawlrun/sinks"
)

// OnlyAdding lists the sinks that have no key by which to replace a row: files, objects, and tables
// with no key. Standard output, programs and changes are streams, which make no such claim.
func (p *Plan) OnlyAdding() []sinks.Route {
	return slices.DeleteFunc(p.Routes(), func(r sinks.Route) bool {
		kind, _, _ := strings.Cut(r.Name, ":")
		return r.Changes || len(r.Shapes) == 0 || kind != "file" && (kind != "table" || len(r.Key()) > 0)
	})
}

// Irreplaceable gives those of the tasks whose rows one of those sinks would keep if the run crawled them again, and why.
func (p *Plan) Irreplaceable(ctx context.Context, sink string, opts sinks.Options, tasks []string) (kept []string, why string, _ error) {
	d, err := p.outputs[slices.Index(p.Names(), sink)].resolve(opts.Run)
	if file, ok := d.(sinks.Replacer); ok && err == nil {
		return file.Irreplaceable(ctx, opts, tasks)
	}
	return tasks, "its item has no `key`", err
}
