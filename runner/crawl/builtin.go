package crawl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/suggest"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// This file holds the checks that every run gets. Each history here is the
// finished runs, newest first, and a good run is one whose checks held.

// EnoughRows is the fewest rows from which an absence means something.
const EnoughRows = 20

const ifRight = "if this is right, `crawlrun accept` says so"

// BuiltInChecks describes the built-in checks that a run fails. emptyEntries indexes
// the start entries that gave no rows, and waived names fields that may be empty.
func (p *Plan) BuiltInChecks(run runstate.FinishedRun, history []runstate.FinishedRun, emptyEntries []int, waived []string) (failed []string) {
	for _, entry := range emptyEntries {
		// A query or a list in Redis that gives no rows means that there is nothing to do.
		for _, source := range []schema.Setting{p.Spec.Start[entry].File, p.Spec.Start[entry].Sitemap} {
			if name, _ := source.Get(); source.IsSet() {
				if name == "-" {
					name = "standard input"
				}
				failed = append(failed, fmt.Sprintf("%s: %s gave no rows; give it some and run again, or, %s", source.Pos, name, ifRight))
			}
		}
	}
	failed = append(failed, p.missingItems(run, history)...)
	for _, f := range p.Program.ExpectedFields() {
		now := run.Field(f.Item, f.Field)
		if now.Filled > 0 || now.Rows < EnoughRows || slices.Contains(waived, f.Name()) {
			continue
		}
		switch usual := usualOf(f, history); {
		case usual.Rows == 0 && f.Selects && now.Blank == 0:
			failed = append(failed, fmt.Sprintf("%s: %s matched in none of %s; %s", f.Pos, f.Name(), report.Plural(now.Rows, "row"), usual.Remedy()))
		case usual.Expects(now.Rows):
			failed = append(failed, usual.Describe(now.Rows)+"; "+usual.Remedy()+", or, "+ifRight)
		}
	}
	return failed
}

// missingItems reports that a run stored no items at all, or else each item that has vanished.
func (p *Plan) missingItems(run runstate.FinishedRun, history []runstate.FinishedRun) (failed []string) {
	counts, items := run.Counts, report.Items(p.Program.Shapes(), run.Counts)
	pages, skipped := counts[runstate.Pages], runstate.Skipped.Total(counts)
	if len(items) == 0 || pages+skipped+run.Failed == 0 {
		return nil // there was nothing to do
	}
	remedy := "`crawlrun try` shows how a page is read; after `crawlrun test --record`, `crawlrun learn` proposes new selectors"
	switch {
	case run.Failed > 0:
		remedy = "`crawlrun failed` shows what went wrong"
	case counts[runstate.BarePages] == 0 && runstate.Items.Total(counts) == 0:
		remedy = "`crawlrun try` shows which links a page gives, and which are left out"
	}
	// One skipped or empty page does not excuse a hundred on which nothing matched.
	excuses := counts[runstate.ExcusedPages] + skipped + counts[store.SeenBefore]
	if runstate.Items.Total(counts)+runstate.Read.Total(counts) == 0 && excuses < max(counts[runstate.BarePages], 1) {
		names := suggest.Either(xslices.Map(items, func(f report.ItemFigures) string { return f.Name }))
		return []string{fmt.Sprintf("no item was stored: no %s came of %s; %s, and a parser's `empty` says when a page may have none", names, report.Plural(pages, "page"), remedy)}
	}
	i := slices.IndexFunc(history, runstate.FinishedRun.ChecksHeld)
	if i < 0 || counts[store.SeenBefore]+counts[store.SeenLists] > 0 {
		return nil
	}
	good := history[i]
	for _, item := range items {
		had := good.Counts[runstate.Items.Counter(item.Name)]
		// A run that takes only the rows which are waiting may have had too few to expect any.
		littleToDo := p.takesWaitingRows() && had*(pages+skipped+run.Failed) < EnoughRows/2*good.Counts[runstate.Pages]
		if item.Count+counts[runstate.Read.Counter(item.Name)] == 0 && had >= EnoughRows && !littleToDo {
			failed = append(failed, fmt.Sprintf("no %s was stored, but the last good run, of %s, had %s; %s, or, %s",
				item.Name, report.Time(good.Started), report.Number(had), remedy, ifRight))
		}
	}
	return failed
}

func (p *Plan) takesWaitingRows() bool {
	return p.Spec.Tasks != nil || slices.ContainsFunc(p.Spec.Start, func(s schema.Start) bool { return s.Redis.IsSet() || s.SQL.IsSet() })
}

// A UsualField is a field with its counts in the last good run. If that run had too few
// rows to tell, as under lasting dedup, the good runs before it are added, back to one
// that was accepted. The counts are zero if no such run had a row with the field.
type UsualField struct {
	extract.ExpectedField
	runstate.FieldCounts
	// sampled says that the counts are those of a table's rows.
	sampled bool
}

func usualOf(f extract.ExpectedField, history []runstate.FinishedRun) UsualField {
	u := UsualField{ExpectedField: f}
	for _, run := range history {
		if !run.ChecksHeld() {
			continue
		}
		c := run.Field(f.Item, f.Field)
		u.Rows, u.Filled, u.Blank, u.LongestGap = u.Rows+c.Rows, u.Filled+c.Filled, u.Blank+c.Blank, max(u.LongestGap, c.LongestGap)
		if u.Rows >= EnoughRows || run.Accepted && c.Rows > 0 {
			break
		}
	}
	return u
}

// UsualFields lists the fields that a run is expected to fill, by the good runs before it, or else by the tables.
func (p *Plan) UsualFields(history []runstate.FinishedRun, record runstate.Record) (usual []UsualField) {
	for _, f := range p.Program.ExpectedFields() {
		u := usualOf(f, history)
		if u.Rows == 0 {
			u.FieldCounts, u.sampled = record.Sampled[f.Name()], true
		}
		if !u.isRare() && !slices.Contains(record.Waived, f.Name()) {
			usual = append(usual, u)
		}
	}
	return usual
}

// SampleFields gives runstate.Record's Sampled.
func (p *Plan) SampleFields(ctx context.Context, history []runstate.FinishedRun, opts sinks.Options) (map[string]runstate.FieldCounts, error) {
	unknown := map[string][]string{}
	for _, f := range p.Program.ExpectedFields() {
		if usualOf(f, history).Rows == 0 {
			unknown[f.Item] = append(unknown[f.Item], f.Field)
		}
	}
	fills, err := sinks.Sample(ctx, p.Sinks.Tables(), unknown, opts)
	sampled := map[string]runstate.FieldCounts{}
	for _, f := range fills {
		// The rows are not in the order of a crawl, so all that lack the field may be one gap.
		sampled[f.Item+"."+f.Field] = runstate.FieldCounts{Rows: f.Rows, Filled: f.Filled, LongestGap: f.Rows - f.Filled}
	}
	return sampled, err
}

func (u UsualField) isRare() bool { return u.Filled == 0 || u.Filled*10 < u.Rows }

// Expects reports whether chance cannot well explain that so many rows all lack
// the field: at its usual rate, five of them would have it.
func (u UsualField) Expects(rows int64) bool {
	return !u.isRare() && rows >= EnoughRows && rows*u.Filled >= 5*u.Rows
}

// Describe says that so many rows lack the field.
func (u UsualField) Describe(rows int64) string {
	others := "the last good run's"
	if u.sampled {
		others = "those in its table"
	}
	return fmt.Sprintf("%s: %s has no value in the last %s, though %s of %s had one",
		u.Pos, u.Name(), report.Plural(rows, "row"), report.Percent(float64(u.Filled)/float64(u.Rows)), others)
}

// Remedy says what to change in the spec.
func (u UsualField) Remedy() string {
	remedy := "mend it (`crawlrun try` shows what it finds; after `crawlrun test --record`, `crawlrun learn` proposes a selector), or give it `default: null` if it may be absent"
	if u.List {
		return strings.Replace(remedy, "null", "[]", 1)
	}
	return remedy
}
