package sinks

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Compile checks a spec's sinks against the items that its parsers emit.
// A spec with no sinks writes to standard output.
func Compile(spec *schema.Spec, shapes []value.Shape, diags *schema.Diagnostics) *Plan {
	c := compiler{spec: spec, diags: diags, items: itemNames(shapes), Plan: &Plan{shapes: shapes, dir: spec.Dir}}
	if len(spec.Sinks) == 0 {
		c.sinks = []*sink{newSink(stdoutName, c.items, shapes)}
		c.report(spec.Pos, c.sinks[0].checkFormat(jsonLines))
		return c.Plan
	}
	routed := true
	for _, src := range spec.Sinks {
		items, ok := c.itemsOf(src)
		routed = routed && ok
		s := newSink("", items, shapes)
		switch {
		case src.Table.IsSet():
			c.table(s, src)
		case src.File.IsSet():
			c.file(s, src)
		default:
			continue
		}
		c.sinks = append(c.sinks, s)
	}
	if routed {
		c.checkAllTaken()
	}
	return c.Plan
}

type compiler struct {
	*Plan
	spec  *schema.Spec
	diags *schema.Diagnostics
	items []string
}

func (c *compiler) report(pos schema.Pos, err error) {
	if err != nil {
		c.diags.Errorf(pos, "%v", err)
	}
}

// itemsOf lists the items that a sink takes, and reports whether it is clear which were meant.
func (c *compiler) itemsOf(src schema.Sink) (items []string, ok bool) {
	switch {
	case len(c.items) == 0:
		// Other mistakes may be why there are none.
		if !c.diags.Failed() {
			c.diags.Errorf(src.Pos, "no parser has items for this sink; add items to a parser, or remove sinks")
		}
		return nil, false
	case len(src.Items) == 0 && len(c.items) > 1:
		c.diags.Errorf(src.Pos, "the spec has the items %s; say which this sink takes, as in items: [%s]", strings.Join(c.items, ", "), c.items[0])
		return nil, false
	case len(src.Items) == 0:
		return c.items, true
	}
	ok = true
	for _, name := range src.Items {
		if !slices.Contains(c.items, name.Value) {
			c.diags.Errorf(name.Pos, "no parser has the item %q; %s", name.Value, suggest.Hint(name.Value, c.items))
			ok = false
		} else if !slices.Contains(items, name.Value) {
			items = append(items, name.Value)
		}
	}
	return items, ok
}

func (c *compiler) checkAllTaken() {
	for _, name := range c.items {
		if len(c.sinks) > 0 && !slices.ContainsFunc(c.sinks, func(s *sink) bool { return slices.Contains(s.items, name) }) {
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

func (c *compiler) file(s *sink, src schema.Sink) {
	path, pos := src.File.Value, src.File.Pos
	if src.Database.IsSet() {
		c.diags.Errorf(src.Database.Pos, "database is for a table, not a file; remove it")
	}
	if path == stdoutPath {
		s.name = stdoutName
		if src.Append != nil {
			c.diags.Errorf(pos, "standard output has no append; remove it, and use the shell's >>")
		}
		c.report(pos, s.checkFormat(jsonLines))
	} else {
		s.name, s.dir, s.append = "file:"+filepath.Clean(path), c.spec.DirOf(pos), src.Append
		s.file = compilePath(c.spec, src.File, c.diags)
		// An extension that a placeholder gives is checked when the run starts.
		if !strings.Contains(filepath.Ext(path), "}}") && !strings.HasSuffix(path, "}}") {
			_, err := s.formatFor(path)
			c.report(pos, err)
		}
	}
	if slices.Contains(c.Names(), s.name) {
		c.diags.Errorf(pos, "an earlier sink writes %s; list all of its items there, or choose another file", path)
	}
}

func (c *compiler) table(s *sink, src schema.Sink) {
	s.name, s.table = "table:"+src.Table.Value, src.Table.Value
	if s.database = src.Database; !s.database.IsSet() {
		s.database = c.spec.Database
	} else if url, err := s.database.Get(); err == nil {
		c.report(s.database.Pos, sqldb.CheckURL(url))
	}
	s.dir = c.spec.DirOf(s.database.Pos)
	switch {
	case strings.TrimSpace(s.table) == "":
		c.diags.Errorf(src.Table.Pos, "table needs a name")
	case strings.Contains(s.table, "."):
		c.diags.Errorf(src.Table.Pos, "a table's name cannot hold a dot; for a table elsewhere, give this sink its own database")
	}
	copies := 0
	for _, other := range c.sinks {
		if other.table != s.table {
			continue
		}
		if copies++; other.database.Pos == s.database.Pos && other.database.IsSet() == s.database.IsSet() {
			c.diags.Errorf(src.Table.Pos, "an earlier sink writes the table %s; list all of its items there, or choose another table", s.table)
		}
	}
	if copies > 0 {
		s.name += fmt.Sprintf(" (%d)", copies+1)
	}
	if len(s.shapes) > 0 {
		c.report(src.Table.Pos, s.checkColumns())
		c.overwrite(s, src)
	}
}

func (c *compiler) overwrite(s *sink, src schema.Sink) {
	if src.Overwrite == nil {
		return
	}
	if len(s.key()) == 0 {
		c.diags.Errorf(src.Pos, "overwrite says what a repeat of the key changes, but the item %q has no key; give it one, or remove overwrite", s.items[0])
	}
	fields, names := columnNames(s.columns()), []string{}
	for _, name := range *src.Overwrite {
		switch {
		case !slices.Contains(fields, name.Value):
			c.diags.Errorf(name.Pos, "%q is not a stored field of %s; %s", name.Value, strings.Join(s.items, ", "), suggest.Hint(name.Value, fields))
		case slices.Contains(s.key(), name.Value):
			c.diags.Errorf(name.Pos, "%q is in the key, which a repeat cannot change; remove it from overwrite", name.Value)
		}
		names = append(names, name.Value)
	}
	s.overwrite = &names
}

// checkColumns reports why the sink's items cannot make one table.
func (s *sink) checkColumns() error {
	for _, shape := range s.shapes {
		if len(shape.Columns) == 0 {
			return fmt.Errorf("the item %q has no stored field; remove hidden from one", shape.Name)
		}
		if !slices.Equal(shape.Key, s.key()) && shape.Name != s.shapes[0].Name {
			return fmt.Errorf("the items %q and %q have different keys; give them the same key, or a table each", s.shapes[0].Name, shape.Name)
		}
	}
	names := columnNames(s.columns())
	for i, name := range names {
		if j := slices.IndexFunc(names[:i], func(n string) bool { return strings.EqualFold(n, name) }); j >= 0 {
			return fmt.Errorf("the fields %q and %q would be one column, since SQL ignores letter case; rename one", names[j], name)
		}
	}
	return nil
}

// formatFor finds the format of a file, and checks that it can hold the sink's items.
func (s *sink) formatFor(path string) (format, error) {
	f, ok := formatOf(path)
	switch {
	case ok:
		return f, s.checkFormat(f)
	case isDatabaseFile(path):
		return f, fmt.Errorf("a SQLite file is a database; write {table: NAME, database: \"sqlite:%s\"}", path)
	}
	return f, errors.New("a file's name must end in " + suggest.Either(fileExtensions()))
}

func (s *sink) checkFormat(f format) error {
	switch {
	case len(s.items) > 1 && f != jsonLines:
		return fmt.Errorf("this file has one set of columns, so it cannot hold the items %s; give each a file, or use a .jsonl file", strings.Join(s.items, ", "))
	case len(s.items) > 1 && slices.Contains(columnNames(s.columns()), itemMember):
		return fmt.Errorf("the field %q is needed to tell several items apart in JSON Lines; rename it", itemMember)
	case f != jsonLines && len(s.items) > 0 && len(s.columns()) == 0:
		return fmt.Errorf("the item %q has no stored field; remove hidden from one", s.items[0])
	}
	return nil
}
