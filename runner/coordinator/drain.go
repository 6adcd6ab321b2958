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

// A receipt is what the ack needs to know of an entry that went to the sinks.
type receipt struct {
	task      string
	request   crawl.Envelope
	itemMarks []store.LastingMark
}

// writeItems gives an ack that remembers, for lasting dedup, only what was
// stored: each item that no sink refused, and each page that has only such items.
func (d *drainer) writeItems(ctx context.Context, entries []store.Entry) (store.Ack, error) {
	ack := store.Ack{Seqs: make([]string, len(entries))}
	var receipts []receipt
	var group []sinks.Entry
	for i, entry := range entries {
		if ack.Seqs[i] = entry.Seq; entry.End != nil {
			continue
		}
		r, out, err := unpack(entry)
		if err != nil {
			return ack, err
		}
		receipts, group = append(receipts, r), append(group, out)
	}
	if len(group) == 0 {
		return ack, nil
	}
	rejections, err := d.sinks.Write(ctx, group)
	if err != nil {
		return ack, err
	}
	rejected := map[[2]int]bool{}
	for _, r := range rejections {
		rejected[[2]int{r.Entry, r.Item}] = true
		ack.Rejected = append(ack.Rejected, d.reject(receipts[r.Entry], group[r.Entry].Items[r.Item], r))
	}
	stored := tally{}
	for i, r := range receipts {
		for j, item := range group[i].Items {
			if rejected[[2]int{i, j}] {
				r.request.Mark = store.LastingMark{}
			} else if stored.add(item); !r.itemMarks[j].Key.IsZero() {
				ack.Marks = append(ack.Marks, r.itemMarks[j])
			}
		}
		if !r.request.Mark.Key.IsZero() {
			ack.Marks = append(ack.Marks, r.request.Mark)
		}
	}
	ack.Counts = stored.counters()
	return ack, nil
}

func unpack(entry store.Entry) (r receipt, out sinks.Entry, err error) {
	r = receipt{task: entry.Task, itemMarks: make([]store.LastingMark, len(entry.Items))}
	out = sinks.Entry{ID: entry.ID, Items: make([]value.Item, len(entry.Items))}
	if len(entry.Meta) > 0 {
		r.request, _, err = crawl.OpenEnvelope(entry.Meta)
	}
	for i := 0; i < len(entry.Items) && err == nil; i++ {
		var e crawl.Envelope
		e, out.Items[i], err = crawl.UnpackItem(entry.Items[i])
		r.itemMarks[i], out.Only = e.Mark, e.Label
	}
	return r, out, err
}

// reject makes a failure of an item, which a retry will send to that sink alone.
func (d *drainer) reject(from receipt, item value.Item, r sinks.Rejection) store.Rejection {
	detail := runstate.Detail{Time: time.Now(), URL: from.request.Label, Sink: r.Sink, Item: item.Name, Values: d.plan.Redact(string(item.AppendJSON(nil)))}
	failure := store.Failure{Task: from.task, Reason: r.Reason, Message: d.plan.Redact(r.Message), Detail: detail.Bytes()}
	d.failures.Report(failure, "url", detail.URL)
	return store.Rejection{Failure: failure, Payload: crawl.Envelope{Mark: from.itemMarks[r.Item], Label: r.Sink}.PackItem(item)}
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
