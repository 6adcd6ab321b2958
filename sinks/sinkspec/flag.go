package sinkspec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/s3"
	"crawlrun/internal/suggest"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// WithOutput returns a plan that writes every item to path instead: to standard
// output for "-", and to a table for each item name for a SQLite file.
func (p *Plan) WithOutput(path string) (*Plan, error) {
	out := &Plan{shapes: p.shapes, spec: p.spec}
	if path == stdoutPath {
		return out, out.addStdout(p.route(stdoutName, p.itemNames()))
	}
	if s3.IsURL(path) {
		if err := out.addObject(path); err != nil {
			return nil, fmt.Errorf("-o %s: %w", path, err)
		}
		return out, nil
	}
	if err := schema.CheckLocal(path); err != nil {
		return nil, fmt.Errorf("-o: %w", err)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A name that is relative to the spec stays the same when the project is moved.
	name, err := filepath.Rel(p.spec.Dir, abs)
	if err != nil {
		name = abs
	}
	add := out.addFile
	if isDatabaseFile(path) {
		add = out.addTables
	}
	if err := cmp.Or(p.checkNoInput(abs), add(abs, name)); err != nil {
		return nil, fmt.Errorf("-o %s: %w", path, err)
	}
	return out, nil
}

func (p *Plan) addFile(abs, name string) error {
	route := p.route("file:"+name, p.itemNames())
	format, ok := sinks.FormatOf(abs)
	switch {
	case !ok:
		return fmt.Errorf("the name must end in %s%s", suggest.Either(slices.Concat(sinks.FileExtensions(), databaseExtensions)), compressible)
	case !format.HoldsSeveral() && len(route.Items) > 1:
		return fmt.Errorf("the spec has the items %s, and this file can hold one kind; "+
			"use an .xlsx, .jsonl or .db file, or give each item a file under sinks", strings.Join(route.Items, ", "))
	}
	p.add(route, sinks.File{Route: route, Path: abs, Format: format})
	return checkFormat(route, format)
}

func (p *Plan) addObject(url string) error {
	route := p.route("file:"+url, p.itemNames())
	object, err := s3.Parse(url)
	if err != nil {
		return err
	} else if isDatabaseFile(url) {
		return errors.New("a SQLite database must be on this machine")
	}
	format, err := formatFor(route, url)
	p.add(route, sinks.Object{Route: route, Object: object, Format: format})
	return err
}

func (p *Plan) addTables(abs, name string) error {
	if len(p.shapes) == 0 {
		return errors.New("the spec has no items to make a table of")
	}
	for _, item := range p.itemNames() {
		route := p.route("table:"+item+" in "+name, []string{item})
		if err := checkColumns(route); err != nil {
			return err
		}
		p.add(route, sinks.Table{Route: route, TableName: item, URL: "sqlite:" + abs})
	}
	return nil
}
