package coordinator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/schedule"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

var noon = time.Date(2030, 3, 4, 12, 0, 0, 0, time.UTC)

// A fact changes the facts of a first start of a plain spec.
type fact = func(*startFacts)

func TestDecideStart(t *testing.T) {
	finished := func(f *startFacts) {
		f.snap.Run, f.snap.SeedStep = store.Run{ID: "last"}, 1
		f.last = runstate.Record{ID: "last", Definition: "same", Sinks: []string{"a.csv", "b.csv"}, FirstEnded: noon.Add(-time.Hour), Batch: &runstate.Batch{ID: 7}}
	}
	unfinished := func(f *startFacts) { finished(f); f.snap.Run.Open, f.last.FirstEnded = true, time.Time{} }
	failures := func(f *startFacts) { f.snap.Failed = []store.FailureCount{{Count: 2}} }
	items := func(f *startFacts) { f.snap.Counts = map[string]int64{runstate.Items.Counter("book"): 3} }
	outbox := func(f *startFacts) { f.snap.Outbox = 1 }
	noRowQueued := func(f *startFacts) { f.snap.SeedStep = 0 }
	toStdout := func(f *startFacts) { f.last.NoResume = true }
	endedMeanwhile := func(f *startFacts) { f.mustExit = true }

	fresh := func(f *startFacts) { f.self.fresh = true }
	retry := func(f *startFacts) { f.self.retry = &crawl.Retry{} }
	ours := func(f *startFacts) { f.self.lastRunID = "last" }
	lostWithTheStore := func(f *startFacts) { f.self.lastRunID, f.self.unfinished = "lost", true }

	otherStart := func(f *startFacts) { f.spec.Definition = "other" }
	otherSinks := func(f *startFacts) { f.sinks = []string{"c.csv"} }
	sinksSwapped := func(f *startFacts) { slices.Reverse(f.sinks) }
	parserGone := func(f *startFacts) { f.snap.Parsers = map[string]int64{"gone": 4} }
	retryFailed := func(f *startFacts) { f.spec.Queue.RetryFailed = true }
	consumesRows := func(f *startFacts) { f.consumesRows = true }
	interval := func(d time.Duration) fact { return func(f *startFacts) { f.spec.Queue.MinInterval = d } }
	// The last run began at 10:00, and ended at 11:00.
	at := func(cron string) fact {
		times, _ := schedule.Parse(cron, time.UTC)
		return func(f *startFacts) {
			f.spec.Schedule, f.last.Started = &schema.Schedule{Times: times}, noon.Add(-2*time.Hour)
		}
	}
	notYet, hasCome, cameDuringIt := at("0 10 * * *"), at("0 12 * * *"), at("30 10 * * *")
	named := func(f *startFacts) { f.self.retry = &crawl.Retry{Tasks: []string{"3"}} }
	wasNamed := func(f *startFacts) { f.last.Named = []string{"3"} }

	table := func(f *startFacts) { f.spec.Tasks = &schema.Tasks{} }
	batches := func(f *startFacts) { f.spec.Tasks = &schema.Tasks{Batch: &schema.Batch{}} }
	latest := func(is bool) fact { return func(f *startFacts) { f.batchIsLatest = &is } }
	due := func(work, isNew bool, batch int) fact {
		return func(f *startFacts) { f.due = &tasktable.Due{Work: work, New: isNew, Batch: tasktable.Batch{ID: batch}} }
	}
	noRows, rows, nextBatch, rowsOfAnother := due(false, false, 7), due(true, false, 7), due(true, true, 7), due(true, false, 8)

	broken := func(f *startFacts) {
		unfinished(f)
		f.last.Broken, f.last.FailedChecks = []string{"book.price"}, []string{"no price"}
	}
	stopAccepted := func(f *startFacts) { f.stopAccepted = true }
	stage := func(s tasktable.Stage) fact { return func(f *startFacts) { f.due.Stage = s } }

	for name, c := range map[string]struct {
		facts       []fact
		want        startAction
		why         string
		retryFailed bool
	}{
		"first start":                  {want: newRun},
		"after a finished run":         {facts: []fact{finished, failures, otherStart}, want: newRun},
		"after our own run":            {facts: []fact{finished, ours}, want: wait, why: "no other will begin"},
		"before min_interval":          {facts: []fact{finished, interval(2 * time.Hour)}, want: wait, why: "the next is due"},
		"at min_interval":              {facts: []fact{finished, ours, interval(time.Hour)}, want: newRun},
		"fresh, before min_interval":   {facts: []fact{finished, fresh, interval(2 * time.Hour)}, want: newRun},
		"the run ended while we stood": {facts: []fact{finished, endedMeanwhile}, want: exit},
		"the run stopped meanwhile":    {facts: []fact{unfinished, endedMeanwhile}, want: exit},

		"unfinished":                        {facts: []fact{unfinished, items}, want: resume},
		"unfinished, fresh":                 {facts: []fact{unfinished, fresh, otherStart}, want: newRun},
		"unfinished, to stdout":             {facts: []fact{unfinished, toStdout}, want: newRun},
		"unfinished, to stdout, but ours":   {facts: []fact{unfinished, toStdout, ours}, want: resume},
		"unfinished, other start":           {facts: []fact{unfinished, otherStart}, want: refuse, why: "another `start`"},
		"unfinished, other start, no row":   {facts: []fact{unfinished, otherStart, noRowQueued}, want: newRun},
		"unfinished, same start, no row":    {facts: []fact{unfinished, noRowQueued}, want: resume},
		"unfinished, parser gone":           {facts: []fact{unfinished, parserGone}, want: refuse, why: `4 requests pending for the parser "gone"`},
		"unfinished, other sinks, no items": {facts: []fact{unfinished, otherSinks}, want: resume},
		"unfinished, other sinks, items":    {facts: []fact{unfinished, otherSinks, items}, want: refuse, why: "writes to a.csv, b.csv, not to c.csv"},
		"unfinished, other sinks, outbox":   {facts: []fact{unfinished, otherSinks, outbox}, want: refuse, why: "--fresh"},
		"unfinished, sinks in other order":  {facts: []fact{unfinished, sinksSwapped, items}, want: resume},

		"broken field":                {facts: []fact{broken, otherSinks, items}, want: newRun},
		"broken field, found by us":   {facts: []fact{broken, ours}, want: newRun},
		"broken field, accepted":      {facts: []fact{broken, stopAccepted}, want: resume},
		"broken field, retry":         {facts: []fact{broken, failures, retry}, want: refuse, why: "no price"},
		"broken field, rows consumed": {facts: []fact{broken, consumesRows}, want: refuse, why: "no price"},
		"broken field, those, fresh":  {facts: []fact{broken, consumesRows, fresh}, want: newRun},
		"broken field, table":         {facts: []fact{broken, table, rows}, want: takeOver},
		"consumed rows lost":          {facts: []fact{consumesRows, lostWithTheStore}, want: refuse, why: "push them again"},

		"end hook lost":               {facts: []fact{batches, noRows, stage(tasktable.Working)}, want: takeOver},
		"end hook lost, next due":     {facts: []fact{batches, nextBatch, stage(tasktable.Working)}, want: takeOver},
		"end hook abandoned":          {facts: []fact{unfinished, fresh, batches, nextBatch, stage(tasktable.Working)}, want: newRun},
		"held hook lost":              {facts: []fact{batches, noRows, stage(tasktable.NotPassed)}, want: takeOver},
		"held hook lost, next due":    {facts: []fact{batches, nextBatch, stage(tasktable.NotPassed)}, want: newRun},
		"held hook known":             {facts: []fact{finished, batches, noRows, stage(tasktable.NotPassed)}, want: wait, why: "the next is due"},
		"batch passed, store is lost": {facts: []fact{batches, noRows, stage(tasktable.Passed)}, want: wait, why: "the next is due"},

		"schedule, never run":          {facts: []fact{notYet}, want: newRun},
		"schedule, not yet":            {facts: []fact{finished, notYet}, want: wait, why: "by the schedule"},
		"schedule, time has come":      {facts: []fact{finished, ours, hasCome}, want: newRun},
		"schedule, time came in a run": {facts: []fact{finished, ours, cameDuringIt}, want: newRun},
		"schedule, no overlap":         {facts: []fact{unfinished, hasCome}, want: resume},
		"schedule, cannot be resumed":  {facts: []fact{unfinished, toStdout, notYet}, want: newRun},
		"schedule, fresh":              {facts: []fact{finished, fresh, notYet}, want: newRun},
		"schedule, retry":              {facts: []fact{finished, failures, retry, notYet}, want: resume},
		"schedule, broken field":       {facts: []fact{broken, notYet}, want: newRun},
		"schedule, and min_interval":   {facts: []fact{finished, hasCome, interval(2 * time.Hour)}, want: wait, why: "min_interval"},
		"schedule, table, not yet":     {facts: []fact{finished, table, notYet}, want: wait, why: "by the schedule"},
		"schedule, table with rows":    {facts: []fact{finished, table, rows, hasCome}, want: newRun},
		"schedule, retry_failed":       {facts: []fact{finished, failures, retryFailed, table, rows, latest(true), notYet}, want: resume, retryFailed: true},

		"named":                {facts: []fact{finished, failures, retryFailed, named, table, latest(true), notYet}, want: resume},
		"named, no table":      {facts: []fact{finished, named}, want: refuse, why: "no `tasks`"},
		"named, no run":        {facts: []fact{named, table}, want: refuse, why: "none is on record"},
		"named, unfinished":    {facts: []fact{unfinished, named, table}, want: refuse, why: "resume all of it"},
		"named, was killed":    {facts: []fact{unfinished, wasNamed, named, table, latest(true)}, want: resume},
		"named, other start":   {facts: []fact{finished, named, table, otherStart}, want: refuse, why: "another `start`"},
		"named, a later batch": {facts: []fact{finished, named, batches, latest(false)}, want: refuse, why: "a later batch"},

		"retry":                 {facts: []fact{finished, failures, retry}, want: resume},
		"retry, run just ended": {facts: []fact{finished, failures, retry, endedMeanwhile}, want: resume},
		"retry, no run":         {facts: []fact{failures, retry}, want: noFailures},
		"retry, no failures":    {facts: []fact{unfinished, retry}, want: noFailures},
		"retry, other start":    {facts: []fact{finished, failures, retry, otherStart}, want: refuse, why: "another `start`"},
		"retry, batch unknown":  {facts: []fact{finished, failures, retry, batches}, want: askBatch},
		"retry, latest batch":   {facts: []fact{finished, failures, retry, batches, latest(true)}, want: resume},
		"retry, earlier batch":  {facts: []fact{finished, failures, retry, batches, latest(false)}, want: refuse, why: "a later batch"},

		"retry_failed, unfinished":        {facts: []fact{unfinished, failures, retryFailed}, want: resume, retryFailed: true},
		"retry_failed, already ours":      {facts: []fact{unfinished, failures, retryFailed, ours}, want: resume},
		"retry_failed, rows come again":   {facts: []fact{finished, failures, retryFailed}, want: newRun},
		"retry_failed, too early":         {facts: []fact{finished, failures, retryFailed, consumesRows, interval(2 * time.Hour)}, want: resume, retryFailed: true},
		"retry_failed, rows are consumed": {facts: []fact{finished, failures, retryFailed, consumesRows}, want: carryOver, retryFailed: true},
		"retry_failed, other start":       {facts: []fact{finished, failures, retryFailed, consumesRows, otherStart}, want: newRun},
		"retry_failed, fresh":             {facts: []fact{finished, failures, retryFailed, consumesRows, fresh}, want: newRun},
		"retry_failed, table unknown":     {facts: []fact{finished, failures, retryFailed, table, noRows}, want: askBatch},
		"retry_failed, table is done":     {facts: []fact{finished, failures, retryFailed, table, noRows, latest(true)}, want: resume, retryFailed: true},
		"retry_failed, table has rows":    {facts: []fact{finished, failures, retryFailed, table, rows, latest(true)}, want: carryOver, retryFailed: true},
		"retry_failed, next batch":        {facts: []fact{finished, failures, retryFailed, batches, nextBatch}, want: newRun},

		"table, nothing known":        {facts: []fact{table}, want: askDue},
		"table with rows":             {facts: []fact{finished, table, rows}, want: newRun},
		"table with none":             {facts: []fact{finished, table, noRows}, want: wait, why: "in state 0 or 2"},
		"table, store lost our run":   {facts: []fact{table, rows, lostWithTheStore}, want: takeOver},
		"batch unfinished, unknown":   {facts: []fact{unfinished, batches}, want: askBatch},
		"batch unfinished":            {facts: []fact{unfinished, batches, latest(true)}, want: resume},
		"batch unfinished, overtaken": {facts: []fact{unfinished, batches, latest(false)}, want: askDue},
		"batch opened by another":     {facts: []fact{unfinished, batches, latest(false), rowsOfAnother}, want: takeOver},
		"batch open, store empty":     {facts: []fact{batches, rows}, want: takeOver},
		"batch open, fresh":           {facts: []fact{unfinished, batches, rows, fresh}, want: takeOver},
		"batch done":                  {facts: []fact{finished, batches, noRows}, want: wait, why: "the next is due"},
		"batch due":                   {facts: []fact{finished, batches, nextBatch}, want: newRun},
		"batch got rows":              {facts: []fact{finished, batches, rows}, want: reopenBatch},
		"batch got rows, other sinks": {facts: []fact{finished, batches, rows, otherSinks}, want: takeOver},
		"batch got rows, other start": {facts: []fact{finished, batches, rows, otherStart}, want: takeOver},
	} {
		f := startFacts{spec: &schema.Spec{Definition: "same"}, sinks: []string{"a.csv", "b.csv"}, snap: store.Snapshot{Now: noon}}
		for _, apply := range c.facts {
			apply(&f)
		}
		got := decideStart(f)
		if got.action != c.want || got.retryFailed != c.retryFailed || !strings.Contains(got.why, c.why) || (got.why == "") != (c.why == "") {
			t.Errorf("%s: got %+v, want %q, %q and retryFailed %v", name, got, c.want, c.why, c.retryFailed)
		}
	}
}
