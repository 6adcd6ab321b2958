// Package sinkspec reads a spec's sinks, or the -o flag, and gives package sinks
// its destinations. Paths and URLs are resolved only when a run needs them, so
// validating a spec or running a worker needs no database password.
package sinkspec

import (
	"context"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// Plan is the compiled sinks of a spec.
type Plan struct {
	outputs []output
	secrets []string
	spec    *schema.Spec
	// shapes are all of the spec's.
	shapes []value.Shape
	feeds  []feed
}

// output is a sink whose destination may depend on the run and the environment.
type output struct {
	sinks.Route
	resolve  func(value.Run) (sinks.Destination, error)
	readsRun bool
}

// add adds a sink whose destination is known already.
func (p *Plan) add(route sinks.Route, d sinks.Destination) {
	p.outputs = append(p.outputs, output{Route: route, resolve: func(value.Run) (sinks.Destination, error) { return d, nil }})
}

func (p *Plan) route(name string, items []string) sinks.Route {
	others := func(s value.Shape) bool { return !slices.Contains(items, s.Name) }
	return sinks.Route{Name: name, Items: items, Shapes: slices.DeleteFunc(slices.Clone(p.shapes), others)}
}

func (p *Plan) itemNames() (names []string) {
	for _, s := range p.shapes {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

func resolveAll(outputs []output, run value.Run) (all []sinks.Destination, err error) {
	all = make([]sinks.Destination, len(outputs))
	for i, o := range outputs {
		if all[i], err = o.resolve(run); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Check is sinks.Check. With a zero Run, it skips files whose path depends on the run.
func (p *Plan) Check(ctx context.Context, opts sinks.Options) error {
	known := slices.DeleteFunc(slices.Clone(p.outputs), func(o output) bool { return o.readsRun && opts.Run.ID == "" })
	all, err := resolveAll(known, opts.Run)
	if err != nil {
		return err
	}
	return sinks.Check(ctx, all, opts)
}

// Open is sinks.Open.
func (p *Plan) Open(ctx context.Context, opts sinks.Options) (*sinks.Set, error) {
	all, err := resolveAll(p.outputs, opts.Run)
	if err != nil {
		return nil, err
	}
	return sinks.Open(ctx, all, opts)
}

// Names identifies each sink from one start to the next. None holds a secret.
func (p *Plan) Names() []string {
	return xslices.Map(p.outputs, func(o output) string { return o.Name })
}

// Routes says what each sink takes, in the spec's order. It needs no variable to be set.
func (p *Plan) Routes() []sinks.Route {
	return xslices.Map(p.outputs, func(o output) sinks.Route { return o.Route })
}

// Files lists the files that hold a run's items, or older copies of them.
func (p *Plan) Files(run value.Run) (paths []string) {
	for _, o := range p.outputs {
		d, _ := o.resolve(run) // Check and Open report a sink that has no destination
		switch d := d.(type) {
		case sinks.File:
			paths = append(paths, sinks.Copies(d.Path)...)
		case sinks.Table:
			if path := sqldb.File(d.URL, d.Dir); path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Tables lists the sinks that are tables of items, and not of their changes.
func (p *Plan) Tables() (tables []sinks.Table) {
	for _, o := range p.outputs {
		d, _ := o.resolve(value.Run{}) // Check and Open report a sink that has no destination
		if table, ok := d.(sinks.Table); ok && !table.Changes {
			tables = append(tables, table)
		}
	}
	return tables
}

// Uploads reports whether a sink of the run is an object in S3.
func (p *Plan) Uploads(run value.Run) bool {
	return slices.ContainsFunc(p.outputs, func(o output) bool {
		d, _ := o.resolve(run) // Check and Open report a sink that has no destination
		_, ok := d.(sinks.Object)
		return ok
	})
}

// StdoutOnly reports whether every sink is standard output.
func (p *Plan) StdoutOnly() bool {
	return !slices.ContainsFunc(p.outputs, func(o output) bool { return o.Name != stdoutName })
}

// Secrets returns the sinks' passwords, to be kept out of logs.
func (p *Plan) Secrets() []string { return slices.Clone(p.secrets) }
