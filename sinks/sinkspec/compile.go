package sinkspec

import (
	"slices"
	"strings"

	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// Compile checks a spec's sinks against the items that its parsers emit.
// A spec with no sinks writes to standard output.
func Compile(spec *schema.Spec, shapes []value.Shape, diags *schema.Diagnostics) *Plan {
	c := compiler{Plan: &Plan{shapes: shapes, spec: spec}, diags: diags, tables: map[string][]schema.Setting{}}
	if len(spec.Sinks) == 0 {
		c.report(spec.Pos, c.addStdout(c.route(stdoutName, c.itemNames())))
	}
	routed := true
	for _, src := range spec.Sinks {
		items, ok := c.itemsOf(src)
		routed = routed && ok
		if src.Changes.On {
			c.withChanges(src, items)
		} else {
			c.sink(src, items)
		}
	}
	if routed && len(c.outputs) > 0 {
		c.checkAllTaken()
	}
	return c.Plan
}

type compiler struct {
	*Plan
	diags *schema.Diagnostics
	// tables has the databases of the sinks so far, by table name.
	tables map[string][]schema.Setting
	// changeShapes is set while a sink with `changes` is being compiled.
	changeShapes []value.Shape
}

// route is Plan.route, but knows that a sink with `changes` gets rows of other shapes than its items.
func (c *compiler) route(name string, items []string) sinks.Route {
	if c.changeShapes != nil {
		return sinks.Route{Name: name, Items: items, Shapes: c.changeShapes, Changes: true}
	}
	return c.Plan.route(name, items)
}

// sink has a case for each kind of sink.
func (c *compiler) sink(src schema.Sink, items []string) {
	switch {
	case src.Table.IsSet():
		c.table(src, items)
	case src.File.IsSet():
		c.file(src, items)
	case len(src.Run) > 0:
		c.program(src, items)
	}
}

func (c *compiler) report(pos schema.Pos, err error) {
	if err != nil {
		c.diags.Errorf(pos, "%v", err)
	}
}

// itemsOf lists the items that a sink takes, and reports whether it is clear which were meant.
func (c *compiler) itemsOf(src schema.Sink) (items []string, ok bool) {
	all := c.itemNames()
	switch {
	case len(all) == 0:
		// Other mistakes may be why there are none.
		if !c.diags.Failed() {
			c.diags.Errorf(src.Pos, "no parser has items for this sink; add items to a parser, or remove sinks")
		}
		return nil, false
	case len(src.Items) == 0 && len(all) > 1:
		c.diags.Errorf(src.Pos, "the spec has the items %s; say which this sink takes, as in items: [%s]", strings.Join(all, ", "), all[0])
		return nil, false
	case len(src.Items) == 0:
		return all, true
	}
	ok = true
	for _, name := range src.Items {
		if !slices.Contains(all, name.Value) {
			c.diags.Errorf(name.Pos, "no parser has the item %q; %s", name.Value, suggest.Hint(name.Value, all))
			ok = false
		} else if !slices.Contains(items, name.Value) {
			items = append(items, name.Value)
		}
	}
	return items, ok
}

func (c *compiler) checkAllTaken() {
	for _, name := range c.itemNames() {
		if !slices.ContainsFunc(c.outputs, func(o output) bool { return slices.Contains(o.Items, name) }) {
			c.diags.Errorf(c.itemPos(name), "no sink takes the item %q, so it would be lost; add a sink with items: [%s]", name, name)
		}
	}
}

func (c *compiler) itemPos(name string) schema.Pos {
	for _, parser := range c.spec.Parsers {
		for _, item := range parser.Value.Items {
			if item.Name.Value == name {
				return item.Name.Pos
			}
		}
	}
	return c.spec.Sinks[0].Pos
}
