package coordinator

import (
	"context"
	"log/slog"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// The outbox is drained in groups, since each costs a sync or a few statements
// whatever its size.
const (
	groupEntries = 2000
	groupBytes   = 4 << 20
	groupAge     = 500 * time.Millisecond
)

// A drainer moves results from the outbox to the sinks and the task table.
type drainer struct {
	plan     *crawl.Plan
	lease    store.Leader
	log      *slog.Logger
	failures *loop.FailureLog
	sinks    *sinks.Set
	tasks    *tasks
	drained  time.Time
}

func (d *drainer) isDue(snap store.Snapshot) bool {
	return snap.Outbox > 0 && (snap.Pending == 0 || snap.Outbox >= groupEntries ||
		snap.OutboxBytes >= groupBytes || time.Since(d.drained) >= groupAge)
}

// drain takes one group of entries from the outbox to the sinks, then ends the
// tasks that ended in it, and only then removes it from the outbox. A crash
// between these steps repeats them, which changes nothing. It returns the group's size.
func (d *drainer) drain(ctx context.Context) (int, error) {
	d.drained = time.Now()
	entries, err := loop.RetryValue(ctx, d.log, func() ([]store.Entry, error) { return d.lease.Peek(ctx, groupEntries, groupBytes) })
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	ack, err := d.writeItems(ctx, entries)
	if err != nil {
		return 0, err
	}
	if err := d.tasks.end(ctx, entries, ack.Rejected); err != nil {
		return 0, err
	}
	if err := loop.Retry(ctx, d.log, func() error { return d.lease.Ack(ctx, ack) }); err != nil {
		return 0, err
	}
	d.sinks.Acked()
	return len(entries), nil
}

// writeItems gives an ack that remembers, for lasting dedup, only what was stored.
func (d *drainer) writeItems(ctx context.Context, entries []store.Entry) (store.Ack, error) {
	ack := store.Ack{Seqs: make([]string, len(entries))}
	for i, entry := range entries {
		ack.Seqs[i] = entry.Seq
	}
	v, err := d.unpack(ctx, entries)
	if err != nil || len(v.pages) == 0 {
		return ack, err
	}
	rejections, err := d.sinks.Write(ctx, v.pages)
	if err != nil {
		return ack, err
	}
	for _, r := range rejections {
		ack.Rejected = append(ack.Rejected, d.reject(v, r))
	}
	stored := tally{}
	for i, page := range v.pages {
		for j, item := range page.Items {
			if v.receipts[i].marks[j].Refusals == 0 {
				stored.add(item)
			}
		}
	}
	ack.Counts = stored.counters()
	v.marks.Record(&ack)
	return ack, nil
}

// reject makes a failure of an item, which a retry will send to that sink alone.
func (d *drainer) reject(v *delivery, r sinks.Rejection) store.Rejection {
	from, item := v.receipts[r.Entry], v.pages[r.Entry].Items[r.Item]
	from.marks[r.Item].Refusals++
	detail := runstate.Detail{Time: time.Now(), URL: from.url, Sink: r.Sink, Item: item.Name, Values: d.plan.Redact(string(item.AppendJSON(nil)))}
	failure := store.Failure{Task: from.task, Reason: r.Reason, Message: d.plan.Redact(r.Message), Detail: detail.Bytes()}
	d.failures.Report(failure, "url", detail.URL)
	e := crawl.Envelope{Mark: from.marks[r.Item].Mark, Page: v.marks[r.Entry].Page, Label: r.Sink}
	return store.Rejection{Failure: failure, Payload: e.PackItem(item)}
}

// A tally counts stored items, under an empty field name, and their fields that have a value.
type tally map[[2]string]int64

func (t tally) add(item value.Item) {
	t[[2]string{item.Name}]++
	for _, f := range item.Fields {
		if list, isList := f.Value.([]any); f.Value != nil && f.Value != "" && (!isList || len(list) > 0) {
			t[[2]string{item.Name, f.Name}]++
		}
	}
}

func (t tally) counters() map[string]int64 {
	counters := make(map[string]int64, len(t))
	for key, n := range t {
		if key[1] == "" {
			counters[runstate.Items.Counter(key[0])] = n
		} else {
			counters[runstate.Filled.Counter(key[0]+"."+key[1])] = n
		}
	}
	return counters
}
