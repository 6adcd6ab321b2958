package crawl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crawlrun/internal/s3"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// SetOutput sends every item to one file, or to standard output for "-", in
// place of the spec's sinks.
func (p *Plan) SetOutput(path string) (err error) {
	if p.Sinks, err = p.Sinks.WithOutput(path); err != nil {
		return err
	}
	p.Sinks.CheckAppend(p.BuildsOn() && !p.Trial, func(_ schema.Pos, what string) {
		err = fmt.Errorf("-o %s: each run of this spec adds to the rows of the last, and %s cannot be added to; "+
			"use a .jsonl, .csv or .db file, or a sink with ${{ run.id }} in its path", path, what)
	})
	if err != nil {
		return err
	}
	if p.Output = path; path != "-" && !s3.IsURL(path) {
		p.Output, err = filepath.Abs(path)
	}
	return err
}

// checkAppend refuses a sink in which each run would replace rows that it does not fetch again.
func (p *Plan) checkAppend(diags *schema.Diagnostics) {
	own := "run.id"
	if p.Spec.Tasks != nil && p.Spec.Tasks.Batch != nil {
		own = `batch.date.Format("2006-01-02")`
	}
	p.Sinks.CheckAppend(p.BuildsOn(), func(pos schema.Pos, what string) {
		diags.Errorf(pos, "each run would have to add to the rows of the last, and %s cannot be added to; put ${{ %s }} in the path", what, own)
	})
}

// SetTrial is SetOutput for a run that changes nothing but that output. It has a store of its own,
// which is deleted afterwards. It only reads task rows and Redis lists, saves no file, and runs no
// hook or alert.
func (p *Plan) SetTrial(output string) error {
	if s3.IsURL(output) {
		return fmt.Errorf("-o %s: a trial uploads nothing; choose a file on this machine", output)
	}
	if what := p.FileAt(output, p.TrialRun("trial", time.Now())); what != "" {
		return fmt.Errorf("-o %s: that is %s, which a trial must leave as it is; choose another file", output, what)
	}
	p.Trial, p.BeginHooks, p.EndHooks, p.Spec.Alerts = true, nil, nil, nil
	return p.SetOutput(output)
}

// SetReplay is SetTrial for a run that reads only http.cache, however old its entries are.
func (p *Plan) SetReplay(output string) error {
	cache := p.Spec.HTTP.Cache
	if cache == nil {
		return errors.New("--replay reads http.cache, which this spec does not set")
	}
	if dir, err := cache.Dir.Get(); err != nil {
		return err
	} else if _, err := os.Stat(p.Spec.PathAt(cache.Dir.Pos, dir)); err != nil {
		return fmt.Errorf("--replay reads http.cache, which a run must fill first: %w", err)
	}
	// A second try would get the same page.
	cache.Replay, p.Spec.Retry.Retries = true, 0
	return p.SetTrial(output)
}

// TrialRun gives the values of `run` and `batch` outside a real run: any batch is the first, and opens now.
func (p *Plan) TrialRun(id string, now time.Time) value.Run {
	run := value.Run{ID: id, Started: now}
	if tasks := p.Spec.Tasks; tasks != nil && tasks.Batch != nil {
		zone, _ := time.LoadLocation(tasks.Batch.Zone.Value) // it was checked at load, and "" is UTC
		if times := p.Spec.Times(); times != nil {
			zone = times.Zone()
		}
		run.HasBatch, run.BatchID, run.BatchDate = true, 1, now.In(zone).Truncate(time.Second)
	}
	return run
}

// FileAt says which of the crawl's own files a path names, as in "the spec", or gives "" for none.
func (p *Plan) FileAt(path string, run value.Run) string {
	names := func(file string) bool { return file != "" && schema.SameFile(path, file) }
	url, _ := p.Spec.Database.Get() // a database that cannot be named cannot be opened either
	switch {
	case names(sqldb.File(url, p.Spec.DirOf(p.Spec.Database.Pos))):
		return "the spec's database"
	case slices.ContainsFunc(p.Sinks.Files(run), names):
		return "a sink's file"
	}
	return p.Spec.InputAt(path)
}

// ReliesOnSinks names what would take the items of a run for stored in the
// spec's sinks, wherever they went. It gives "" if nothing would.
func (p *Plan) ReliesOnSinks() string {
	switch {
	case p.Tasks != nil:
		return "its tasks would be marked as done"
	case p.ConsumesRows():
		return "its start rows would be taken from Redis"
	case p.BuildsOn():
		return "lasting dedup would skip them from now on"
	case len(p.BeginHooks)+len(p.EndHooks) > 0:
		return "its hooks would run"
	}
	return ""
}

// RereadsRows reports whether a new run gets the start rows of one that it abandons.
func (p *Plan) RereadsRows() bool {
	return !p.ConsumesRows() && !slices.ContainsFunc(p.Spec.Start, func(s schema.Start) bool {
		file, _ := s.File.Get() // an unset variable is reported when the rows are read
		return s.Repeat || file == "-"
	})
}

// RedoesInPart reports whether dedup may keep a task that is crawled again from storing all of its rows.
func (p *Plan) RedoesInPart() bool {
	return p.Spec.RemembersRequests() || p.Spec.Dedup.Items.Kind != schema.ScopeNone
}

// RepeatedByRedo names the items that a table would have twice if they were stored again, as it has no key.
func (p *Plan) RepeatedByRedo() (items []string) {
	for _, table := range p.Sinks.Tables() {
		if len(table.Key()) == 0 {
			items = append(items, table.Items...)
		}
	}
	return items
}
