package crawl

import (
	"net/http"
	"slices"

	"crawlrun/extract"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/schema"
)

// This file says when a run has looked at everything, so that a key which it did not see is gone.

// WhyPartial says why a finished run has not looked at everything, its failures aside, or gives "".
func (p *Plan) WhyPartial(record runstate.Record, counts map[string]int64) string {
	spec := p.Spec
	switch {
	case spec.RemembersRequests() || spec.Dedup.Items.Kind == schema.ScopeLasting || counts[store.SeenBefore] > 0:
		return "lasting dedup skips what earlier runs stored"
	case spec.Tasks != nil && (spec.Tasks.Batch == nil || !spec.Tasks.Batch.Reset):
		return "a run takes only the task rows that are waiting"
	case !p.RereadsRows() || slices.ContainsFunc(spec.Start, func(s schema.Start) bool { return s.SQL.IsSet() }):
		return "start rows from a query, Redis or standard input may be only those that are waiting"
	case record.TookOver:
		return "an earlier run began the batch"
	case record.Deleted > 0:
		return "`crawlrun reset` deleted failures"
	case counts[extract.MaxPagesCounter] > 0:
		return "paging stopped at `max`"
	case counts[runstate.LeftOut.Counter(extract.TooDeep)] > 0:
		return "links were deeper than `max_depth`"
	case counts[runstate.LeftOut.Counter("robots.txt")] > 0:
		return "robots.txt forbade some pages"
	}
	return ""
}

// MayHide reports whether a failure may have kept a run from seeing a key of an item. A page that
// the site says is no more hides none of its own, but may hide those of the pages that it led to.
func (p *Plan) MayHide(f report.Failure, item string) bool {
	parser, known := p.Spec.Parsers.Get(f.Parser)
	switch {
	case f.Kind == store.FailedItem:
		return false // it was seen
	case f.Kind == store.FailedRow || !known || p.Program.LeadsToItem(f.Parser, item):
		return true
	}
	_, has := parser.Items.Get(item)
	return has && (f.Status != http.StatusNotFound && f.Status != http.StatusGone || !f.Followed && !f.Permanent)
}

// changeFigures is what checks read as changes. A run that has no counts of an item has zeros.
func changeFigures(items []string, all []runstate.Changes) map[string]any {
	figures := map[string]any{}
	for _, item := range items {
		var c runstate.Changes
		if i := slices.IndexFunc(all, func(c runstate.Changes) bool { return c.Item == item }); i >= 0 {
			c = all[i]
		}
		figures[item] = map[string]any{"new": int(c.New), "changed": int(c.Changed), "gone": int(c.Gone)}
	}
	return figures
}
