package sinkspec

import (
	"cmp"
	"slices"
	"strings"

	"crawlrun/internal/changes"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// A feed is a sink that has `changes`.
type feed struct {
	output
	kinds []changes.Kind
}

// Feeds lists the sinks that have `changes`. buildsOn is sinks.Options.Append.
func (p *Plan) Feeds(run value.Run, buildsOn bool) []changes.Feed {
	return xslices.Map(p.feeds, func(f feed) changes.Feed {
		d, _ := f.resolve(run) // Check and Open report a sink that has no destination
		// A file that is replaced, converted or uploaded does not have for good what it is given.
		feed := changes.Feed{Route: f.Route, Kinds: f.kinds}
		switch d := d.(type) {
		case sinks.File:
			feed.Format, feed.Deferred = d.Format, !*cmp.Or(d.Append, &buildsOn) || !d.Format.CanAppend()
		case sinks.Object:
			feed.Format, feed.Deferred = d.Format, true
		}
		return feed
	})
}

// Followed names the items of the sinks that have `changes`.
func (p *Plan) Followed() []string {
	var items []string
	for _, f := range p.feeds {
		items = append(items, f.Items...)
	}
	slices.Sort(items)
	return slices.Compact(items)
}

// withChanges compiles a sink that has `changes`. Its destination gets the shapes of the rows that are made of its items.
func (c *compiler) withChanges(src schema.Sink, items []string) {
	if src.Overwrite != nil {
		c.diags.Errorf(src.Changes.Pos, "with changes, each change is a new row, so nothing is overwritten; remove overwrite")
		src.Overwrite = nil
	}
	plain := xslices.Map(items, func(item string) sinks.Route { return c.route("", []string{item}) })
	c.checkChanges(src.Changes, plain)

	earlier := len(c.outputs)
	c.changeShapes = xslices.Map(plain, func(r sinks.Route) value.Shape { return changes.ShapeOf(r.Items[0], r.Columns()) })
	c.sink(src, items)
	if c.changeShapes = nil; len(c.outputs) == earlier {
		return
	}
	f := feed{output: c.outputs[earlier]}
	for _, r := range plain {
		compared := slices.DeleteFunc(r.ColumnNames(), func(name string) bool {
			return len(src.Changes.Fields) > 0 && !slices.ContainsFunc(src.Changes.Fields, func(t schema.Text) bool { return t.Value == name })
		})
		f.kinds = append(f.kinds, changes.NewKind(f.Name, r.Items[0], r.Key(), r.ColumnNames(), compared))
	}
	c.feeds = append(c.feeds, f)
}

// checkChanges takes a route for each item of the sink.
func (c *compiler) checkChanges(src schema.Changes, routes []sinks.Route) {
	var items, fields []string
	for _, r := range routes {
		item := r.Items[0]
		if len(r.Key()) == 0 {
			c.diags.Errorf(src.Pos, "changes compares each item with the last of the same key, but the item %q has no key; give it one, or remove changes", item)
		}
		for _, name := range r.ColumnNames() {
			if name == sinks.ChangeField || name == sinks.BeforeField {
				c.diags.Errorf(src.Pos, "changes adds the field %q, which the item %q has already; rename that field", name, item)
			}
			if !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
		}
		items = append(items, item)
	}
	for _, name := range src.Fields {
		if len(items) > 0 && !slices.Contains(fields, name.Value) {
			c.diags.Errorf(name.Pos, "%q is not a stored field of %s; %s", name.Value, strings.Join(items, ", "), suggest.Hint(name.Value, fields))
		}
	}
}
