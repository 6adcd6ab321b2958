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

// Plan is the compiled sinks of a spec.
type Plan struct {
	sinks []*sink
	// shapes are all of the spec's, and dir is its folder.
	shapes []value.Shape
	dir    string
}

// sink is a table, a file or, if neither is set, standard output.
type sink struct {
	name   string
	items  []string
	shapes []value.Shape
	// dir is what relative paths start from.
	dir string

	file   *filePath
	append *bool

	table    string
	database schema.Setting
	// overwrite is nil for every column.
	overwrite *[]string
}

func newSink(name string, items []string, shapes []value.Shape) *sink {
	others := func(s value.Shape) bool { return !slices.Contains(items, s.Name) }
	return &sink{name: name, items: items, shapes: slices.DeleteFunc(slices.Clone(shapes), others)}
}

func (s *sink) takes(e Entry, item value.Item) bool {
	return (e.Only == "" || e.Only == s.name) && slices.Contains(s.items, item.Name)
}

// wants reports whether the sink takes any of an entry's items.
func (s *sink) wants(e Entry) bool {
	return slices.ContainsFunc(e.Items, func(item value.Item) bool { return s.takes(e, item) })
}

// columns merges the sink's shapes. A column that they type differently has no type.
func (s *sink) columns() []value.Column {
	var all []value.Column
	for _, shape := range s.shapes {
		for _, c := range shape.Columns {
			i := slices.IndexFunc(all, func(x value.Column) bool { return x.Name == c.Name })
			if i < 0 {
				all = append(all, c)
			} else if all[i].Type != c.Type {
				all[i].Type = ""
			}
		}
	}
	return all
}

func (s *sink) key() []string { return s.shapes[0].Key }

func columnNames(columns []value.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

func itemNames(shapes []value.Shape) []string {
	var names []string
	for _, s := range shapes {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Names identifies each sink from one start to the next. None holds a secret.
func (p *Plan) Names() []string {
	names := make([]string, len(p.sinks))
	for i, s := range p.sinks {
		names[i] = s.name
	}
	return names
}

// StdoutOnly reports whether nothing is stored but on standard output.
func (p *Plan) StdoutOnly() bool {
	return !slices.ContainsFunc(p.sinks, func(s *sink) bool { return s.file != nil || s.table != "" })
}

// Secrets returns the passwords of the sinks' databases, to be kept out of logs.
func (p *Plan) Secrets() []string {
	var secrets []string
	for _, s := range p.sinks {
		if url, err := s.database.Get(); err == nil {
			secrets = append(secrets, sqldb.Secrets(url)...)
		}
	}
	return secrets
}

// WithOutput returns a plan that writes every item to path instead: to standard
// output for "-", and to a table for each item name for a SQLite file.
func (p *Plan) WithOutput(path string) (*Plan, error) {
	out := &Plan{shapes: p.shapes, dir: p.dir}
	items := itemNames(p.shapes)
	if path == stdoutPath {
		out.sinks = []*sink{newSink(stdoutName, items, p.shapes)}
		return out, out.sinks[0].checkFormat(jsonLines)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A name that is relative to the spec stays the same when the project is moved.
	name, err := filepath.Rel(p.dir, abs)
	if err != nil {
		name = abs
	}
	if isDatabaseFile(path) {
		out.sinks, err = p.tablesIn(abs, name)
	} else {
		out.sinks, err = p.fileAt(abs, name)
	}
	if err != nil {
		return nil, fmt.Errorf("-o %s: %w", path, err)
	}
	return out, nil
}

func (p *Plan) fileAt(abs, name string) ([]*sink, error) {
	s := newSink("file:"+name, itemNames(p.shapes), p.shapes)
	s.file = &filePath{fixed: abs}
	f, ok := formatOf(abs)
	switch {
	case !ok:
		return nil, fmt.Errorf("the name must end in %s", suggest.Either(slices.Concat(fileExtensions(), databaseExtensions)))
	case f != jsonLines && len(s.items) > 1:
		return nil, fmt.Errorf("the spec has the items %s, and this file can hold one kind; "+
			"use a .jsonl or .db file, or give each item a file under sinks", strings.Join(s.items, ", "))
	}
	return []*sink{s}, s.checkFormat(f)
}

func (p *Plan) tablesIn(abs, name string) ([]*sink, error) {
	var tables []*sink
	for _, item := range itemNames(p.shapes) {
		s := newSink("table:"+item+" in "+name, []string{item}, p.shapes)
		s.table, s.database = item, schema.Fixed("sqlite:"+abs)
		if err := s.checkColumns(); err != nil {
			return nil, err
		}
		tables = append(tables, s)
	}
	if len(tables) == 0 {
		return nil, errors.New("the spec has no items to make a table of")
	}
	return tables, nil
}

var databaseExtensions = []string{".db", ".sqlite", ".sqlite3"}

func isDatabaseFile(path string) bool {
	return slices.Contains(databaseExtensions, strings.ToLower(filepath.Ext(path)))
}
