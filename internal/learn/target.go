package learn

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/specedit"
	"crawlrun/internal/suggest"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// UsageError is a mistake in the Options.
type UsageError struct{ error }

func usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// A target is the item whose fields are learnt. Neither it nor its parser need be in the spec yet.
type target struct {
	parser, item string
	schema.Item
}

func (t target) parserPath() specedit.Path { return specedit.Path{"parsers", t.parser} }
func (t target) itemPath() specedit.Path   { return t.parserPath().To("items", t.item) }

func (t target) fieldPath(name string) specedit.Path { return t.itemPath().To("fields", name) }

func (t target) field(name string) *schema.Field {
	if f, ok := t.Fields.Get(name); ok {
		return &f
	}
	return nil
}

func (t target) each() specedit.Value { return specedit.Texts(sources(t.Each)...) }

// rowsIn gives the scopes that the item's fields are read in.
func (t target) rowsIn(p *induce.Page) []induce.Scope {
	if len(t.Each) == 0 {
		return []induce.Scope{p.Whole()}
	}
	return xslices.Map(lists.Select(p.Whole(), sources(t.Each), t.Until.Value), p.Row)
}

func targetsOf(spec *schema.Spec) (all []target) {
	for _, p := range spec.Parsers {
		for _, item := range p.Value.Items {
			all = append(all, target{p.Name.Value, item.Name.Value, item.Value})
		}
	}
	return all
}

// chooseTarget picks the item that the options mean, or names a new one.
func chooseTarget(spec *schema.Spec, opts Options) (target, error) {
	_, known := spec.Parsers.Get(opts.Parser)
	addsPages := opts.Rows || opts.From != nil
	if opts.Parser != "" && !known && len(spec.Parsers) > 0 && !addsPages {
		return target{}, usagef("there is no parser %q; %s\nto add one, say with --from which page leads to it", opts.Parser, suggest.Hint(opts.Parser, spec.Parsers.Names()))
	}
	all := targetsOf(spec)
	fits := filter(all, func(t target) bool {
		named := cmp.Or(opts.Parser, t.parser) == t.parser && cmp.Or(opts.Item, t.item) == t.item
		return named && (!addsPages || opts.Item != "" && opts.Parser != "" || (len(t.Each) > 0) == opts.Rows)
	})
	fits = prefer(fits, func(t target) bool {
		return !slices.ContainsFunc(opts.Values, func(v Value) bool { return t.field(v.Name) == nil })
	})
	fits = prefer(fits, func(t target) bool { return len(t.Each) == 0 })
	switch {
	case len(fits) > 1:
		choices := xslices.Map(fits, func(t target) string { return fmt.Sprintf("--parser %s --item %s", t.parser, t.item) })
		return target{}, usagef("the values could be for several items; say which, with %s", suggest.Either(choices))
	case len(fits) == 0:
		return newTarget(spec, opts, all)
	case len(fits[0].For) > 0:
		return target{}, usagef("item %s makes its rows with `for`, which learn cannot follow; write its fields with the help of `crawlrun try`", fits[0].item)
	}
	return fits[0], nil
}

// prefer keeps the targets that pass a test, unless none does.
func prefer(all []target, test func(target) bool) []target {
	if some := filter(all, test); len(some) > 0 {
		return some
	}
	return all
}

func newTarget(spec *schema.Spec, opts Options, others []target) (target, error) {
	t := target{parser: opts.Parser, item: opts.Item}
	items := xslices.Map(others, func(t target) string { return t.item })
	kind := detailParser
	if opts.Rows {
		kind = listParser
	}
	switch {
	case t.parser != "":
	case len(spec.Parsers) == 0 || opts.From != nil:
		t.parser = unused(kind, spec.Parsers.Names())
	case opts.Rows:
		// The list is the start page, unless that is read as one record.
		if t.parser = spec.ParserOf(spec.Start[0]); slices.ContainsFunc(others, func(o target) bool { return o.parser == t.parser }) {
			t.parser = unused(kind, spec.Parsers.Names())
		}
	case opts.Item != "" && len(others) > 0:
		return t, usagef("there is no item %q; %s\nto add one, name its parser with --parser", opts.Item, suggest.Hint(opts.Item, items))
	case len(spec.Parsers) == 1:
		t.parser = spec.Parsers[0].Name.Value
	default:
		return t, usagef("say with --parser which parser reads this page: %s", suggest.Either(spec.Parsers.Names()))
	}
	if t.item == "" {
		stem := strings.TrimSuffix(filepath.Base(opts.Path), filepath.Ext(opts.Path))
		if t.item = strings.Trim(notInName.ReplaceAllString(stem, "_"), "_0123456789"); t.item == "" || slices.Contains(items, t.item) {
			t.item = unused(kind, items)
		}
	}
	return t, nil
}

// The names of the parsers that learn adds.
const (
	listParser   = "list"
	detailParser = "detail"
)

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func unused(name string, taken []string) string {
	free := name
	for n := 2; slices.Contains(taken, free); n++ {
		free = fmt.Sprintf("%s%d", name, n)
	}
	return free
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}
