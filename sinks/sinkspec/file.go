package sinkspec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/s3"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

const stdoutPath, stdoutName = "-", "stdout"

func (p *Plan) addStdout(route sinks.Route) error {
	p.add(route, sinks.Stdout{Route: route})
	return checkFormat(route, sinks.Format{})
}

func (c *compiler) file(src schema.Sink, items []string) {
	path, pos, earlier := src.File.Value, src.File.Pos, c.Names()
	if src.Database.IsSet() {
		c.diags.Errorf(src.Database.Pos, "database is for a table, not a file; remove it")
	}
	switch {
	case path == stdoutPath:
		if src.Append != nil {
			c.diags.Errorf(pos, "standard output has no append; remove it, and use the shell's >>")
		}
		c.report(pos, c.addStdout(c.route(stdoutName, items)))
	case s3.IsURL(path):
		c.fileAtTemplate(src, c.route("file:"+path, items))
	default:
		c.fileAtTemplate(src, c.route("file:"+filepath.Clean(path), items))
	}
	if slices.Contains(earlier, c.outputs[len(earlier)].Name) {
		c.diags.Errorf(pos, "an earlier sink writes %s; list all of its items there, or choose another file", path)
	}
}

// runNames may be read by a sink's path or arguments. now() is left out, since a resumed run must find the same file.
const runNames = eval.NameRun | eval.NameBatch

func readsRun(t *eval.Template) bool { return t != nil && t.Uses()&runNames != 0 }

func (c *compiler) fileAtTemplate(src schema.Sink, route sinks.Route) {
	template := c.diags.Template(src.File, c.spec.Names(eval.Settings|runNames))
	// An extension that a placeholder gives is checked when the run starts.
	if path := src.File.Value; !endsInPlaceholder.MatchString(path) {
		_, err := formatFor(route, path)
		c.report(src.File.Pos, err)
	}
	if template != nil && !readsRun(template) {
		// A variable that is not set here is reported when the run starts.
		if path, err := template.Render(new(eval.Scope)); err == nil {
			_, err = c.destination(src, route, path, sinks.Format{})
			c.report(src.File.Pos, err)
		}
	}
	plan := c.Plan
	c.outputs = append(c.outputs, output{Route: route, readsRun: readsRun(template), resolve: func(run value.Run) (sinks.Destination, error) {
		path, err := template.Render(&eval.Scope{Run: run})
		if err != nil {
			return nil, err
		}
		format, err := formatFor(route, path)
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
		return plan.destination(src, route, path, format)
	}})
}

var endsInPlaceholder = regexp.MustCompile(`(?i)}}[^./]*(\.gz|\.zst)?$`)

// destination gives the file or the object at a path that has no placeholder left.
func (p *Plan) destination(src schema.Sink, route sinks.Route, path string, format sinks.Format) (sinks.Destination, error) {
	if s3.IsURL(path) {
		object, err := s3.Parse(path)
		return sinks.Object{Route: route, Object: object, Format: format, Append: src.Append}, err
	}
	path, err := p.place(src.File.Pos, path)
	return sinks.File{Route: route, Path: path, Format: format, Append: src.Append}, err
}

// CheckAppend reports each sink that every run would have to add to, and that cannot be added to.
// buildsOn is sinks.Options.Append. A path that differs by run or batch is no such sink.
func (p *Plan) CheckAppend(buildsOn bool, report func(pos schema.Pos, what string)) {
	for i, o := range p.outputs {
		var pos schema.Pos
		if i < len(p.spec.Sinks) {
			pos = p.spec.Sinks[i].File.Pos
		}
		if o.readsRun {
			continue
		}
		appends := func(set *bool) bool { return *cmp.Or(set, &buildsOn) }
		d, _ := o.resolve(value.Run{}) // Check and Open report a sink that has no destination
		switch d := d.(type) {
		case sinks.File:
			if appends(d.Append) && !d.Format.CanAppend() {
				report(pos, "a "+filepath.Ext(d.Path)+" file")
			}
		case sinks.Object:
			if appends(d.Append) {
				report(pos, "an object in S3")
			}
		}
	}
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
	return format, errors.New("a file's name must end in " + suggest.Either(sinks.FileExtensions()) + compressible)
}

const compressible = "; .gz or .zst may follow .jsonl, .csv and .tsv"

func checkFormat(route sinks.Route, format sinks.Format) error {
	switch items := route.Items; {
	case len(items) > 1 && !format.HoldsSeveral():
		return fmt.Errorf("this file has one set of columns, so it cannot hold the items %s; give each a file, or use a .jsonl or .xlsx file", strings.Join(items, ", "))
	case len(items) > 1 && format.IsJSON() && slices.Contains(route.ColumnNames(), sinks.ItemField):
		return fmt.Errorf("the field %q is needed to tell several items apart in JSON Lines; rename it", sinks.ItemField)
	case !format.IsJSON() && len(items) > 0 && len(route.Columns()) == 0:
		return fmt.Errorf("the item %q has no stored field; remove hidden from one", items[0])
	}
	return format.CheckItems(route.Items)
}

var databaseExtensions = []string{".db", ".sqlite", ".sqlite3"}

func isDatabaseFile(path string) bool {
	return slices.Contains(databaseExtensions, strings.ToLower(filepath.Ext(path)))
}
