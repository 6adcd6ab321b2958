package learn

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"crawlrun/extract"
	"crawlrun/internal/spectest"
	"crawlrun/internal/trial"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// reviseTests runs the tests under the new spec, and gives the files that they now need.
func (l *lesson) reviseTests(ctx context.Context) (files []file, err error) {
	plan, err := l.compile(l.doc.Bytes())
	if err != nil {
		return nil, err
	}
	suite := spectest.New(plan)
	for _, p := range l.pages {
		if p.staged != nil {
			suite.Stage(p.index, p.staged)
			if p.staged.Meta != nil {
				files = append(files, file{p.staged.Path + trial.MetaSuffix, p.staged.Meta})
			}
			files = append(files, file{p.staged.Path, p.staged.Body})
		}
		after, err := suite.Snapshot(ctx, p.index)
		if err == nil {
			err = p.checkVerdict(after)
		}
		if err != nil {
			return nil, fmt.Errorf("nothing was written, because of the test %q: %w", p.name, err)
		}
		want := l.expectation(p, after)
		l.reportTest(p, after, want)
		if after.Want == nil && p.given || after.Want != nil && !spectest.Equal(after.Want, want) {
			files = append(files, file{after.Expect, after.Encode(want)})
		}
	}
	l.notes.tidy()
	return append(files, file{notesFile(l.Path), l.notes.encode()}), nil
}

// checkVerdict refuses a spec that fails a given page, or that loses what an earlier page gave.
func (p *page) checkVerdict(after *spectest.Snapshot) error {
	if after.Action != schema.ThenAccept && (p.given && !p.lacksAll() || p.before != nil && p.before.Action == schema.ThenAccept && !p.given) {
		return fmt.Errorf("a run would not accept its page: %s", after.Message)
	}
	if !p.given && len(after.Items) < len(p.before.Items) {
		return fmt.Errorf("its page would give %s in place of %d; give the new page a parser of its own, with --parser", count(len(after.Items), "item"), len(p.before.Items))
	}
	return nil
}

// lacksAll reports whether a page was shown only for the values that it does not have.
func (p *page) lacksAll() bool {
	return p.note != nil && !slices.ContainsFunc(p.note.Typed, func(row typedRow) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(row)), func(texts []string) bool { return len(texts) > 0 })
	})
}

// expectation is what a test must give from now on: what the new spec gives, except where a value binds or the test already failed.
func (l *lesson) expectation(p *page, after *spectest.Snapshot) map[string]any {
	item := l.target.item
	// A page that has changed is a new example, unless a person has vouched for a value in the old one.
	want := after.Got
	if p.before != nil && (!p.isRefetched() || p.note != nil && p.isVouchedFor(item)) {
		want = after.Carry(p.before.Got)
	}
	if p.note == nil {
		return want
	}
	copied, _ := value.ParseJSON(after.Encode(want)) // it is JSON
	want = copied.(map[string]any)
	rows, got := rowsOf(want, item), rowsOf(after.Got, item)
	for i, row := range rows {
		for _, field := range l.learnt {
			if len(got) == len(rows) && p.isOwn(item, field) {
				row[field] = got[i][field]
			}
		}
	}
	for at, values := range p.bindings(item) {
		p.impose(rows, got, filter(after.Items, func(it extract.Item) bool { return it.Name == item }), at, values)
	}
	fields := slices.Collect(maps.Keys(p.note.Written))
	if len(rows) > 0 {
		fields = slices.AppendSeq(fields, maps.Keys(rows[0]))
	}
	for _, field := range filter(fields, func(field string) bool { return p.isOwn(item, field) }) {
		p.note.Written[field] = digest(rows, field)
	}
	return want
}

// isOwn reports whether the expected values of a field are learn's to change: it wrote them, or there are none.
func (p *page) isOwn(item, field string) bool {
	return p.note.Written[field] != "" || !slices.ContainsFunc(p.expected(item), func(row map[string]any) bool {
		_, has := row[field]
		return has
	})
}

func (p *page) isVouchedFor(item string) bool {
	return slices.ContainsFunc(p.expected(item), func(row map[string]any) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(row)), func(field string) bool { return !p.isOwn(item, field) })
	})
}

// impose puts the values that bind a row of the page into the expected rows, so that the test fails if the spec does not give them.
// items and got are the rows that it gives, with their own types and as JSON.
func (p *page) impose(rows, got []map[string]any, items []extract.Item, at int, values map[string]any) {
	if len(rows) != len(p.rows) {
		at = best(rows, func(row map[string]any) int {
			return 1 + len(filter(slices.Collect(maps.Keys(values)), func(field string) bool { return same(values[field], row[field]) }))
		})
	}
	if at < 0 {
		return
	}
	for field, want := range values {
		if expected, has := rows[at][field]; !has || same(want, expected) {
			continue
		}
		if rows[at][field] = untyped(want); len(items) == len(rows) {
			if v, _ := items[at].Get(field); same(want, v) {
				rows[at][field] = got[at][field]
			}
		}
	}
}

func (l *lesson) reportTest(p *page, after *spectest.Snapshot, want map[string]any) {
	differences := after.Differences(want)
	switch {
	case len(differences) == 0 && p.given:
		l.report.say("ok", "test %s (%s)", p.name, after.Summary())
		if rows := rowsOf(after.Got, l.target.item); p.note != nil && len(rows) > 0 {
			l.reportUnnamed(rows)
		}
		return
	case len(differences) == 0:
		return
	case p.given || p.before.Want == nil || len(p.before.Differences(p.before.Want)) == 0:
		l.report.fail("test %s", p.name)
	default:
		l.report.say("note", "test %s fails, as it did before", p.name)
	}
	for _, line := range differences {
		l.report.detail("%s", line)
	}
	if p.before != nil && p.before.Want != nil && len(p.before.Differences(p.before.Want)) > 0 {
		l.report.detail("if the page has changed and what it now gives is right, `crawlrun test --update %s` stores that", l.Path)
	}
}

// reportUnnamed shows what the page gave without being told, since its test now expects that.
func (l *lesson) reportUnnamed(rows []map[string]any) {
	for _, field := range slices.Sorted(maps.Keys(rows[0])) {
		filled := len(filter(rows, func(row map[string]any) bool { return row[field] != nil }))
		switch named := slices.ContainsFunc(l.Values, func(v Value) bool { return v.Name == field }); {
		case len(rows) > 1:
			l.report.detail("%s is in %d of %d rows, from %s to %s", field, filled, len(rows), show(rows[0][field]), show(rows[len(rows)-1][field]))
		case !named:
			l.report.detail("%s gives %s", field, show(rows[0][field]))
		}
	}
}
