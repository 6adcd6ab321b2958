package sinkspec

import (
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

func (c *compiler) table(src schema.Sink, items []string) {
	name, pos, database := src.Table.Value, src.Table.Pos, src.Database
	if !database.IsSet() {
		database = c.spec.Database
	}
	url, urlErr := database.Get()
	if urlErr == nil {
		c.secrets = append(c.secrets, sqldb.Secrets(url)...)
		if src.Database.IsSet() {
			c.report(database.Pos, sqldb.CheckURL(url))
		} else if url == "" {
			urlErr = fmt.Errorf("the table %s needs a database; set database in the spec, pass --database, or write to a file with -o", name)
		}
	}
	switch {
	case strings.TrimSpace(name) == "":
		c.diags.Errorf(pos, "table needs a name")
	case strings.Contains(name, ".") && url != "" && !sqldb.HasSchemas(url):
		c.diags.Errorf(pos, "a table's name can hold a dot only in PostgreSQL, after a schema; for a table elsewhere, give this sink its own database")
	}
	for _, other := range c.tables[name] {
		if other.Pos == database.Pos && other.IsSet() == database.IsSet() {
			c.diags.Errorf(pos, "an earlier sink writes the table %s; list all of its items there, or choose another table", name)
		}
	}
	t := sinks.Table{Route: c.route("table:"+name, items), TableName: name, AddColumns: src.AddColumns, URL: url, Dir: c.spec.DirOf(database.Pos)}
	if c.tables[name] = append(c.tables[name], database); len(c.tables[name]) > 1 {
		t.Name += fmt.Sprintf(" (%d)", len(c.tables[name]))
	}
	if len(t.Shapes) > 0 {
		c.report(pos, checkColumns(t.Route))
		t.Overwrite = c.overwrite(src, t.Route)
	}
	c.outputs = append(c.outputs, output{Route: t.Route, resolve: func(value.Run) (sinks.Destination, error) { return t, urlErr }})
}

func (c *compiler) overwrite(src schema.Sink, route sinks.Route) *[]string {
	if src.Overwrite == nil {
		return nil
	}
	if len(route.Key()) == 0 {
		c.diags.Errorf(src.Pos, "overwrite says what a repeat of the key changes, but the item %q has no key; give it one, or remove overwrite", route.Items[0])
	}
	fields, names := route.ColumnNames(), []string{}
	for _, name := range *src.Overwrite {
		switch {
		case !slices.Contains(fields, name.Value):
			c.diags.Errorf(name.Pos, "%q is not a stored field of %s; %s", name.Value, strings.Join(route.Items, ", "), suggest.Hint(name.Value, fields))
		case slices.Contains(route.Key(), name.Value):
			c.diags.Errorf(name.Pos, "%q is in the key, which a repeat cannot change; remove it from overwrite", name.Value)
		}
		names = append(names, name.Value)
	}
	return &names
}

// checkColumns reports why a route's items cannot make one table.
func checkColumns(route sinks.Route) error {
	first := route.Shapes[0]
	for _, shape := range route.Shapes {
		if len(shape.Columns) == 0 {
			return fmt.Errorf("the item %q has no stored field; remove hidden from one", shape.Name)
		}
		if !slices.Equal(shape.Key, first.Key) && shape.Name != first.Name {
			return fmt.Errorf("the items %q and %q have different keys; give them the same key, or a table each", first.Name, shape.Name)
		}
	}
	names := route.ColumnNames()
	for i, name := range names {
		if j := slices.IndexFunc(names[:i], func(n string) bool { return strings.EqualFold(n, name) }); j >= 0 {
			return fmt.Errorf("the fields %q and %q would be one column, since SQL ignores letter case; rename one", names[j], name)
		}
	}
	return nil
}
