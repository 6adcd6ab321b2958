package sinkspec

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

const stdoutPath, stdoutName = "-", "stdout"

func (p *Plan) addStdout(items []string) error {
	route := p.route(stdoutName, items)
	p.add(route, sinks.Stdout{Route: route})
	return checkFormat(route, sinks.JSONLines)
}

func (c *compiler) file(src schema.Sink, items []string) {
	path, pos, earlier := src.File.Value, src.File.Pos, c.Names()
	if src.Database.IsSet() {
		c.diags.Errorf(src.Database.Pos, "database is for a table, not a file; remove it")
	}
	if path == stdoutPath {
		if src.Append != nil {
			c.diags.Errorf(pos, "standard output has no append; remove it, and use the shell's >>")
		}
		c.report(pos, c.addStdout(items))
	} else {
		c.fileAtTemplate(src, c.route("file:"+filepath.Clean(path), items))
	}
	if slices.Contains(earlier, c.outputs[len(earlier)].Name) {
		c.diags.Errorf(pos, "an earlier sink writes %s; list all of its items there, or choose another file", path)
	}
}

func (c *compiler) fileAtTemplate(src schema.Sink, route sinks.Route) {
	// now() is left out, since a resumed run must find the same file.
	const runNames = eval.NameRun | eval.NameBatch
	template := c.diags.Template(src.File, c.spec.Names(eval.Settings|runNames))
	// An extension that a placeholder gives is checked when the run starts.
	if path := src.File.Value; !strings.Contains(filepath.Ext(path), "}}") && !strings.HasSuffix(path, "}}") {
		_, err := formatFor(route, path)
		c.report(src.File.Pos, err)
	}
	readsRun := template != nil && template.Uses()&runNames != 0
	if template != nil && !readsRun {
		// A variable that is not set here is reported when the run starts.
		if path, err := template.Render(new(eval.Scope)); err == nil {
			_, err = c.place(src.File.Pos, path)
			c.report(src.File.Pos, err)
		}
	}
	plan := c.Plan
	c.outputs = append(c.outputs, output{Route: route, readsRun: readsRun, resolve: func(run value.Run) (sinks.Destination, error) {
		path, err := template.Render(&eval.Scope{Run: run})
		if err == nil {
			path, err = plan.place(src.File.Pos, path)
		}
		if err != nil {
			return nil, err
		}
		format, err := formatFor(route, path)
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
		return sinks.File{Route: route, Path: path, Format: format, Append: src.Append}, nil
	}})
}

// place makes absolute the path of a file sink that is written at pos, and checks that it may be written.
func (p *Plan) place(pos schema.Pos, path string) (string, error) {
	if err := schema.CheckLocal(path); err != nil {
		return "", err
	}
	abs := p.spec.PathAt(pos, path)
	if err := p.checkNoInput(abs); err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	return abs, nil
}

func (p *Plan) checkNoInput(path string) error {
	if input := p.spec.InputAt(path); input != "" {
		return fmt.Errorf("it is %s, which the run would overwrite; choose another file", input)
	}
	return nil
}

// formatFor finds the format of a file, and checks that it can hold the route's items.
func formatFor(route sinks.Route, path string) (sinks.Format, error) {
	format, ok := sinks.FormatOf(path)
	switch {
	case ok:
		return format, checkFormat(route, format)
	case isDatabaseFile(path):
		return format, fmt.Errorf("a SQLite file is a database; write {table: NAME, database: \"sqlite:%s\"}", path)
	}
	return format, errors.New("a file's name must end in " + suggest.Either(sinks.FileExtensions()))
}

func checkFormat(route sinks.Route, format sinks.Format) error {
	switch items := route.Items; {
	case len(items) > 1 && format != sinks.JSONLines:
		return fmt.Errorf("this file has one set of columns, so it cannot hold the items %s; give each a file, or use a .jsonl file", strings.Join(items, ", "))
	case len(items) > 1 && slices.Contains(route.ColumnNames(), sinks.ItemField):
		return fmt.Errorf("the field %q is needed to tell several items apart in JSON Lines; rename it", sinks.ItemField)
	case format != sinks.JSONLines && len(items) > 0 && len(route.Columns()) == 0:
		return fmt.Errorf("the item %q has no stored field; remove hidden from one", items[0])
	}
	return nil
}

var databaseExtensions = []string{".db", ".sqlite", ".sqlite3"}

func isDatabaseFile(path string) bool {
	return slices.Contains(databaseExtensions, strings.ToLower(filepath.Ext(path)))
}
