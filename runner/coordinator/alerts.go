package coordinator

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jellydator/ttlcache/v3"

	"crawlrun/internal/alert"
	"crawlrun/internal/panics"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

const (
	alertNotes = "alert/"
	// resendAfter is the wait after an alert that no channel took.
	resendAfter = time.Minute
	// noteTimeout keeps a store that is down from holding back the alert that says so.
	noteTimeout = 3 * time.Second
)

// An alerter sends alerts beside the crawl, and holds back repeats.
type alerter struct {
	spec  *schema.Spec
	store *crawl.Store
	log   *slog.Logger
	// sender is nil where the spec has no alerts.
	sender  *alert.Sender
	ctx     context.Context
	sending sync.WaitGroup
	// mu keeps the monitor from adding to sending during a wait, which a WaitGroup forbids.
	mu sync.Mutex
	// quiet holds back repeats within this process; a note does so across processes.
	quiet *ttlcache.Cache[string, bool]
}

func newAlerter(ctx context.Context, d *loop.Deps) (a *alerter, err error) {
	a = &alerter{spec: d.Plan.Spec, store: d.Store, log: d.Log, ctx: ctx, quiet: ttlcache.New(ttlcache.WithDisableTouchOnHit[string, bool]())}
	if a.spec.Alerts != nil {
		a.sender, err = alert.New(a.spec.Alerts, a.spec.Secrets())
	}
	return a, err
}

// raise does not wait for its alert to be sent. Alerts of one kind and subject are repeats of each other.
func (a *alerter) raise(kind, subject, title, text string) {
	if a.sender == nil {
		return
	}
	// A ttl of zero would be for ever.
	name, repeatAfter := alertNotes+kind+"/"+subject, max(a.spec.Alerts.RepeatAfter, time.Millisecond)
	a.quiet.DeleteExpired()
	if _, held := a.quiet.GetOrSet(name, true, ttlcache.WithTTL[string, bool](min(resendAfter, repeatAfter))); held {
		return
	}
	message := alert.Alert{Spec: a.spec.Name, Kind: kind, Title: title, Text: strings.TrimSpace(text), Time: time.Now()}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sending.Go(func() {
		panics.Log(a.log, "an alert could not be sent", func() { a.sendOnce(message, name, repeatAfter) })
	})
}

// sendOnce sends an alert unless the note of this name says that some process has.
func (a *alerter) sendOnce(message alert.Alert, name string, repeatAfter time.Duration) {
	ctx, cancel := context.WithTimeout(a.ctx, noteTimeout)
	sent, err := a.store.Note(ctx, name)
	cancel()
	if err == nil && sent != nil {
		a.log.Debug("an alert is held back", "kind", message.Kind)
	} else if a.send(message) {
		a.quiet.Set(name, true, repeatAfter)
		ctx, cancel := context.WithTimeout(a.ctx, noteTimeout)
		defer cancel()
		_ = a.store.PutNote(ctx, name, []byte{1}, repeatAfter) // at worst, a restart repeats the alert
	}
}

// wait returns once the alerts so far have been sent or given up.
func (a *alerter) wait() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sending.Wait()
}

// send reports whether any channel took the alert.
func (a *alerter) send(message alert.Alert) bool {
	a.log.Info("sending an alert", "title", message.Title)
	err := a.sender.Send(a.ctx, message)
	failed, _ := err.(interface{ Unwrap() []error })
	if err != nil {
		a.log.Warn("an alert could not be sent", "error", err)
	}
	return failed == nil || len(failed.Unwrap()) < a.sender.Channels()
}

func (a *alerter) failures(snap store.Snapshot) {
	failed := runstate.Failed(snap)
	if a.sender == nil || failed <= int64(a.spec.Alerts.FailedAbove) {
		return
	}
	const shownReasons = 5
	var lines []string
	for _, group := range snap.Failed[:min(len(snap.Failed), shownReasons)] {
		lines = append(lines, report.FailureGroup(group).String())
	}
	a.raise("failures", "", report.Plural(failed, "failure")+" so far", strings.Join(lines, "\n"))
}

// finished raises what the end of a run calls for.
func (a *alerter) finished(snap store.Snapshot, record runstate.Record) {
	if a.sender == nil {
		return
	}
	a.failures(snap)
	counts := record.Counts(snap)
	figures := fmt.Sprintf("%s, %s and %s in %s.", report.Plural(counts[runstate.Pages], "page"), report.Plural(runstate.Items.Total(counts), "item"),
		report.Plural(runstate.Failed(snap), "failure"), report.Duration(record.Ended.Sub(record.Started)))
	figures = strings.Join(slices.Concat([]string{figures}, report.ChangeLines(record.Changes), report.OwedLines(record.Owed)), "\n")
	switch {
	case len(record.FailedChecks) > 0:
		a.raise("check", record.ID, "a check failed", strings.Join(record.FailedChecks, "\n")+"\n"+figures)
	case len(record.Owed) > 0:
		a.raise("check", record.ID, "the run has not passed", figures)
	case a.spec.Alerts.OnFinish:
		a.raise("finished", record.ID, "the run has finished", figures)
	}
}
