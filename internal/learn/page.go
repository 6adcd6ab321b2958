package learn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/induce"
	"crawlrun/internal/specedit"
	"crawlrun/internal/spectest"
	"crawlrun/internal/trial"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// A page is a test of a parser that this call changes.
type page struct {
	// index is in the spec's tests. expect is the path of the expectation, relative to the spec.
	index                int
	name, parser, expect string
	sample               *induce.Page
	body                 []byte
	// found has the answers of has.
	found map[string]bool
	// items are what the spec, as it was, makes of the page.
	items []extract.Item
	// before is the test under the spec as it was. It is nil for a new test.
	before *spectest.Snapshot
	// staged is the response to save, if it is new. given says that the page was named in this call.
	staged *trial.Saved
	given  bool
	// fetched is a given page at its real address, which its test may not have.
	fetched trial.Parsed
	// note and rows are about the target's item, and are set only for the pages of its parser.
	note *itemNote
	rows []induce.Scope
	// texts has the text of each row, and located the answers of locate.
	texts   []string
	located map[string]int
}

// savedPages loads the tests of a parser, other than those that have not been recorded yet.
func (l *lesson) savedPages(ctx context.Context, parser string) error {
	for i := range l.spec.Tests {
		if l.suite.Parser(i) != parser || !l.suite.HasPage(i) {
			continue
		}
		shot, err := l.suite.Snapshot(ctx, i)
		if err != nil {
			return fmt.Errorf("cannot run the test %q: %w", l.suite.Names()[i], err)
		}
		p := &page{index: i, name: shot.Name, parser: parser, expect: shot.Expect, before: shot}
		p.read(shot.Parsed)
		l.pages = append(l.pages, p)
	}
	return nil
}

func (p *page) read(parsed trial.Parsed) {
	p.body, p.items, p.found = parsed.Response.Body, parsed.Items, map[string]bool{}
	p.sample = induce.NewPage(parsed.Response, parsed.Request.Encoding)
}

func (p *page) asFetched() *induce.Page {
	if p.before == nil {
		return p.sample
	}
	return induce.NewPage(p.fetched.Response, p.fetched.Request.Encoding)
}

// isRefetched reports whether the page takes the place of an older recording.
func (p *page) isRefetched() bool { return p.before != nil && p.staged != nil }

// fetch gets a page that the command line names, as try would. Its parser need not be in the spec.
func (l *lesson) fetch(ctx context.Context, to trial.Target, parser string) (trial.Parsed, error) {
	if _, known := l.live.Spec.Parsers.Get(parser); known {
		to.Parser = parser
	}
	got, err := l.fetcher.Read(ctx, to)
	switch {
	case err != nil:
	case got.Action == schema.ThenAccept:
	case got.ByRule:
		err = fmt.Errorf("%s is not a page to learn from: a rule says to %s it (%s)", cmp.Or(to.File, to.URL), got.Action, got.Reason)
	case got.Response.Status/100 != 2:
		err = fmt.Errorf("%s answered with status %d, so it is not a page to learn from", cmp.Or(to.File, to.URL), got.Response.Status)
	}
	return got, err
}

// givenPage makes a page of the command line a test of a parser: the test that it already is, or a new one.
func (l *lesson) givenPage(ctx context.Context, to trial.Target, parser string) (*page, error) {
	got, err := l.fetch(ctx, to, parser)
	if err != nil {
		return nil, err
	}
	saved, ext := new(trial.Saved), spectest.ExtensionOf(got.Response)
	if saved.Body, saved.Meta = l.live.Recording(got.Request, got.Response); to.URL == "" {
		// With no metadata, it counts as saved by hand, so `test --record` does not put the start page in its place.
		saved.Meta = nil
	}
	for _, p := range filter(l.pages, func(p *page) bool { return p.before != nil }) {
		sameURL := l.spec.Tests[p.index].URL.Value == l.template(to.URL) || web.Normalize(p.before.Request.Target()) == web.Normalize(to.URL)
		switch {
		case p.parser != parser:
		case bytes.Equal(p.body, saved.Body):
			p.given, p.fetched = true, got
			return p, l.setInputs(p, to)
		case to.URL != "" && sameURL && p.before.Replaceable && to.Task == nil:
			saved.Path, p.staged, p.given, p.fetched = p.before.File, saved, true, got
			l.suite.Stage(p.index, saved)
			if p.before, err = l.suite.Snapshot(ctx, p.index); err == nil {
				p.read(p.before.Parsed)
			}
			return p, cmp.Or(err, l.setInputs(p, to))
		}
	}
	return l.addTest(to, parser, got, saved, ext)
}

func (l *lesson) addTest(to trial.Target, parser string, got trial.Parsed, saved *trial.Saved, ext string) (*page, error) {
	name, stem := spectest.FreeName(l.spec, l.nameHint(to, parser), xslices.Map(l.pages, func(p *page) string { return p.name }))
	p := &page{index: len(l.spec.Tests), name: name, parser: parser, expect: stem + spectest.ExpectSuffix, staged: saved, given: true, fetched: got}
	p.index += len(filter(l.pages, func(p *page) bool { return p.before == nil }))
	p.read(got)
	saved.Path = stem + ext
	keys := []specedit.Pair{pair("name", specedit.Text(name)), pair("parser", specedit.Text(parser))}
	if to.URL != "" {
		keys = append(keys, pair("url", specedit.Text(l.template(to.URL))))
	} else if inside, err := filepath.Rel(l.spec.Dir, to.File); err == nil && filepath.IsLocal(inside) && (l.Rows || parser != l.target.parser) {
		// A copy of a saved list would not have its links beside it.
		keys, p.staged = append(keys, pair("file", specedit.Text(filepath.ToSlash(inside)))), nil
	} else {
		keys = append(keys, pair("file", specedit.Text(filepath.ToSlash(saved.Path))))
	}
	l.pages = append(l.pages, p)
	l.newTests = append(l.newTests, specedit.Map(append(keys, l.inputs(to)...)...).Block())
	return p, nil
}

// inputs are a test's keys for --task and --parent.
func (l *lesson) inputs(to trial.Target) (keys []specedit.Pair) {
	for _, input := range []value.Field{{Name: "task", Value: to.Task}, {Name: "parent", Value: to.Parent}} {
		if len(input.Value.(map[string]any)) > 0 {
			keys = append(keys, pair(input.Name, valueOf(l.live.Redact(input.Value))))
		}
	}
	return keys
}

// setInputs writes them into a test that is there already.
func (l *lesson) setInputs(p *page, to trial.Target) (err error) {
	for _, key := range l.inputs(to) {
		err = cmp.Or(err, l.doc.Set(specedit.Path{"tests", specedit.Index(p.index), key.Key}, key.Value))
	}
	return err
}

// nameHint is the parser's name and the last part of the page's address.
func (l *lesson) nameHint(to trial.Target, parser string) string {
	last, query := filepath.Base(to.File), ""
	if u, err := url.Parse(l.secrets().Redact(to.URL)); err == nil && to.URL != "" {
		last, query = path.Base(u.Path), u.RawQuery
	}
	if last = strings.TrimSuffix(last, path.Ext(last)); strings.HasPrefix(last, parser) {
		parser = ""
	}
	return parser + " " + last + " " + query
}

var hiddenVariable = regexp.MustCompile(`\[(env\.\w+)\]`)

// template gives a URL as a spec writes it, with placeholders for what comes from the environment.
func (l *lesson) template(address string) string {
	return hiddenVariable.ReplaceAllString(specedit.Escape(l.secrets().Redact(address)), "$${{ $1 }}")
}

// startURL is the URL of a page in `start`.
func (l *lesson) startURL(to trial.Target) string {
	if to.URL != "" {
		return l.template(to.URL)
	}
	file, err := filepath.Rel(l.spec.Dir, to.File)
	if err != nil {
		return specedit.Escape(web.FileURL(to.File))
	}
	if filepath.IsLocal(file) {
		file = "./" + file
	}
	return specedit.Escape(filepath.ToSlash(file))
}

func valueOf(v any) specedit.Value {
	if fields, ok := value.Fields(v); ok {
		return specedit.Map(xslices.Map(fields, func(f value.Field) specedit.Pair { return pair(f.Name, valueOf(f.Value)) })...)
	}
	if list, ok := v.([]any); ok {
		return specedit.List(xslices.Map(list, valueOf)...)
	}
	if text := string(value.AppendJSON(nil, v)); !strings.HasPrefix(text, `"`) {
		return specedit.Word(text)
	}
	return specedit.Literal(value.Text(v))
}

// examplePages are the pages of the target's parser that must give items. Their order does not depend on that of the calls.
func (l *lesson) examplePages() []*page {
	pages := filter(l.pages, func(p *page) bool {
		return p.parser == l.target.parser && (p.given || p.before.Want == nil || p.before.Want["verdict"] == string(schema.ThenAccept))
	})
	slices.SortStableFunc(pages, func(a, b *page) int { return bytes.Compare(a.body, b.body) })
	return pages
}
