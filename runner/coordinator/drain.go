package coordinator

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"crawlrun/internal/memory"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// The outbox is drained in groups, since each costs a sync or a few statements
// whatever its size. Unpacked rows take ten times their stored size, so a drain begins at
// readyBytes, and only sinks that fall behind get groups of groupBytes.
const (
	readyBytes   = store.TurnBytes
	groupEntries = 2000
	groupBytes   = 4 << 20
	groupAge     = 500 * time.Millisecond
)

// The rows that a guard holds back may outgrow a group, up to these sizes.
const (
	heldEntries = 20_000
	heldBytes   = runstate.OutboxLimit / 2
)

// A drainer moves results from the outbox to the sinks and the task table.
type drainer struct {
	plan     *crawl.Plan
	lease    store.Leader
	log      *slog.Logger
	failures *loop.FailureLog
	sinks    *sinks.Set
	changes  *changeReporter
	tasks    *tasks
	tally    *tally
	kept     *keptTally
	guard    *guard
	memory   *memory.Budget
	drained  time.Time
	// held is how many entries the guard last held back, and wide that they outgrew a group.
	held int64
	wide bool
}

func (d *drainer) isDue(snap store.Snapshot) bool {
	fresh := snap.Outbox - d.held
	return fresh > 0 && (snap.Pending == 0 || fresh >= groupEntries || snap.OutboxBytes >= readyBytes && d.held == 0 ||
		snap.OutboxBytes >= groupBytes && !d.wide || time.Since(d.drained) >= groupAge)
}

// drain takes one group of entries from the outbox to the sinks, then ends the
// tasks that ended in it, and only then removes it from the outbox. A crash
// between these steps repeats them, which changes nothing. It returns the group's size.
func (d *drainer) drain(ctx context.Context, snap store.Snapshot, next outlook) (int, error) {
	d.drained = time.Now()
	entries, v, err := d.nextGroup(ctx, snap, next)
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	ack, err := d.writeItems(ctx, entries, v)
	if err != nil {
		return 0, err
	}
	d.kept.add(&ack, entries, v)
	if err := d.tasks.end(ctx, entries, ack.Rejected); err != nil {
		return 0, err
	}
	if err := loop.Retry(ctx, d.log, func() error { return d.lease.Ack(ctx, ack) }); err != nil {
		return 0, err
	}
	d.sinks.Acked()
	return len(entries), nil
}

// nextGroup gives the oldest entries of the outbox, as far as the guard releases them.
func (d *drainer) nextGroup(ctx context.Context, snap store.Snapshot, next outlook) ([]store.Entry, *delivery, error) {
	limit, maxBytes := groupEntries, int64(d.memory.Portion(groupBytes))
	if d.wide {
		limit, maxBytes = heldEntries, heldBytes
	}
	if next == otherSpec {
		limit = min(limit, int(snap.Outbox)) // workers may since have added pages of the new spec
	}
	entries, err := loop.RetryValue(ctx, d.log, func() ([]store.Entry, error) { return d.lease.Peek(ctx, limit, maxBytes) })
	if err != nil {
		return nil, nil, err
	}
	v, err := d.unpack(ctx, entries)
	if err != nil {
		return nil, nil, err
	}
	release := func(next outlook) int {
		if pages := d.guard.inspect(v.pages, d.tally, next); pages < len(v.pages) {
			return slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == v.pages[pages].ID })
		}
		return len(entries)
	}
	var n int
	switch full := snap.Outbox > int64(len(entries)) && (len(entries) == limit || snap.OutboxBytes > maxBytes); {
	case !full:
		n = release(next)
	case d.wide:
		if n = release(moreToCome); n == 0 {
			n = release(noRoom)
		}
	default:
		if n = release(moreToCome); n == 0 {
			d.wide = true
			return d.nextGroup(ctx, snap, next)
		}
	}
	if d.held, d.wide = int64(len(entries)-n), d.wide && n == 0; d.held > 0 {
		v, err = d.unpack(ctx, entries[:n])
	}
	return entries[:n], v, err
}

// writeItems gives an ack that remembers, for lasting dedup and changes, only what was stored.
func (d *drainer) writeItems(ctx context.Context, entries []store.Entry, v *delivery) (store.Ack, error) {
	ack := store.Ack{Seqs: make([]string, len(entries))}
	for i, entry := range entries {
		ack.Seqs[i] = entry.Seq
	}
	if len(v.pages) == 0 {
		return ack, nil
	}
	rejections, err := d.sinks.Write(ctx, v.pages)
	if err != nil {
		return ack, err
	}
	refusedChanges, err := d.changes.Write(ctx, v.pages, &ack)
	if err != nil {
		return ack, err
	}
	for _, r := range append(rejections, refusedChanges...) {
		ack.Rejected = append(ack.Rejected, d.reject(v, r))
	}
	log := tasktable.Tally{First: v.pages[0].ID}
	var stored []value.Item
	for i, page := range v.pages {
		stored = stored[:0]
		for j, item := range page.Items {
			if len(v.receipts[i].marks[j].RefusedBy) == 0 {
				stored = append(stored, item)
			}
		}
		d.tally.addPage(&log, v.receipts[i].task, stored)
	}
	ack.Counts = d.tally.take()
	v.marks.Record(&ack)
	return ack, d.tasks.logPages(ctx, log)
}

// reject makes a failure of an item, which a retry will send to that sink alone.
func (d *drainer) reject(v *delivery, r sinks.Rejection) store.Rejection {
	from, item := v.receipts[r.Entry], v.pages[r.Entry].Items[r.Item]
	from.marks[r.Item].RefusedBy = append(from.marks[r.Item].RefusedBy, r.Sink)
	detail := runstate.Detail{Time: time.Now(), URL: from.url, Sink: r.Sink, Item: item.Name, Values: d.plan.Redact(string(item.AppendJSON(nil)))}
	failure := store.Failure{Task: from.task, Reason: r.Reason, Message: d.plan.Redact(r.Message), Detail: detail.Bytes()}
	d.failures.Report(failure, "url", detail.URL)
	e := crawl.Envelope{Mark: from.marks[r.Item].Mark, Page: v.marks[r.Entry].Page, Label: r.Sink}
	return store.Rejection{Failure: failure, Payload: e.AppendItem(nil, item)}
}
