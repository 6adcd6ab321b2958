package changes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/sinks"
)

// One step of a scan. Its entries must be fewer than a sink remembers.
const (
	scanRecords = 2000
	scanBytes   = 4 << 20
)

// A stored is a record with its key.
type stored struct {
	*record
	key string
}

func (s stored) sighting() store.Sighting { return store.Sighting{Key: s.key, Value: s.bytes()} }

// scan passes the records of a Kind to step, some at a time and in order, and stores what that gives back.
func (t *Tracker) scan(ctx context.Context, k *Kind, step func([]stored) ([]store.Sighting, error)) error {
	after, before := k.prefix, strings.TrimSuffix(k.prefix, ":")+";"
	for {
		found, err := t.Store.ScanSightings(ctx, after, before, scanRecords, scanBytes)
		records := make([]stored, len(found))
		for i := 0; err == nil && i < len(found); i++ {
			after, records[i].key = found[i].Key, found[i].Key
			records[i].record, err = readRecord(found[i].Value)
		}
		if err != nil || len(found) == 0 {
			return err
		}
		updates, err := step(records)
		if err == nil && len(updates) > 0 {
			err = t.Store.Ack(ctx, store.Ack{Sightings: updates})
		}
		if err != nil {
			return err
		}
	}
}

// A heldRow waits for the run to pass.
type heldRow struct {
	what change
	item value.Item
}

// held gives the rows that a Report would make of a record. A key that only a run
// which never passed has seen is both new and gone to a Deferred sink.
func (t *Tracker) held(f *Feed, k *Kind, r *record, sawAll bool) (rows []heldRow, _ error) {
	if r.gone {
		return nil, nil
	}
	last := r.told
	if f.Deferred {
		what, item, err := k.compare(r.told, r.seen)
		if err != nil {
			return nil, err
		}
		if last = r.seen; what != 0 {
			rows = append(rows, heldRow{what, item})
		}
	}
	if !sawAll || r.seenIn == t.Run || last == "" || !r.wasSeenUnder(t.Definition) {
		return rows, nil
	}
	fields, err := last.fields()
	return append(rows, heldRow{isGone, k.itemOf(isGone, fields, nil)}), err
}

// Survey counts the changes of a run that has no work left, both told and held. unseen says why the
// run may have missed keys of an item, or gives "". Where an item has several sinks, the highest counts stand.
func (t *Tracker) Survey(ctx context.Context, unseen func(item string) string) (all []runstate.Changes, _ error) {
	for f, k := range t.kinds {
		c := runstate.Changes{Item: k.item, Unseen: unseen(k.item)}
		if err := t.scan(ctx, k, func(records []stored) ([]store.Sighting, error) { return t.count(f, k, records, &c) }); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(all, func(x runstate.Changes) bool { return x.Item == c.Item }); i < 0 {
			all = append(all, c)
		} else {
			x := &all[i]
			x.New, x.Changed, x.Gone, x.Held = max(x.New, c.New), max(x.Changed, c.Changed), max(x.Gone, c.Gone), max(x.Held, c.Held)
		}
	}
	return all, nil
}

// count adds records to c, and deletes those that no run needs any more.
func (t *Tracker) count(f *Feed, k *Kind, records []stored, c *runstate.Changes) (deleted []store.Sighting, _ error) {
	for _, r := range records {
		rows, err := t.held(f, k, r.record, c.Unseen == "")
		if err != nil {
			return nil, err
		}
		var news change
		if r.toldIn == t.Run {
			news = r.news
		} else if r.told == "" && r.seenIn != t.Run && len(rows) == 0 {
			deleted = append(deleted, store.Sighting{Key: r.key})
		}
		for _, row := range rows {
			news |= row.what
			c.Held++
		}
		if news&isNew != 0 {
			c.New++
		} else if news&isChanged != 0 {
			c.Changed++
		}
		if news&isGone != 0 {
			c.Gone++
		}
	}
	return deleted, nil
}

// Report gives the sinks the rows that a Survey found held. It is for a run that has passed, and may be repeated.
func (t *Tracker) Report(ctx context.Context, survey []runstate.Changes) error {
	for f, k := range t.kinds {
		i := slices.IndexFunc(survey, func(c runstate.Changes) bool { return c.Item == k.item })
		if i < 0 || survey[i].Held == 0 {
			continue
		}
		if err := t.scan(ctx, k, func(records []stored) ([]store.Sighting, error) {
			return nil, t.report(ctx, f, k, records, survey[i].Unseen == "")
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tracker) report(ctx context.Context, f *Feed, k *Kind, records []stored, sawAll bool) error {
	var entries []sinks.Entry
	var untold []record
	var told []store.Sighting
	for _, r := range records {
		rows, err := t.held(f, k, r.record, sawAll)
		if err != nil {
			return err
		} else if len(rows) == 0 {
			continue
		}
		r.reports++
		untold = append(untold, *r.record)
		e := sinks.Entry{ID: dedup.Of([]byte(t.Run), []byte(r.key), []byte(strconv.Itoa(r.reports)))}
		for _, row := range rows {
			e.Items, e.Remembered = append(e.Items, row.item), append(e.Remembered, !f.Deferred)
			r.tell(f, t.Run, row.what, r.seen)
		}
		entries, told = append(entries, e), append(told, r.sighting())
	}
	if len(entries) == 0 {
		return nil
	}
	rejections, err := t.Sinks.WriteChanges(ctx, f.Name, entries)
	if err == nil && len(rejections) > 0 {
		rejections, err = t.reportBare(ctx, f, k, entries, rejections)
	}
	if err != nil {
		return err
	}
	for _, r := range rejections {
		told[r.Entry].Value = untold[r.Entry].bytes()
	}
	if err := t.Store.Ack(ctx, store.Ack{Sightings: told}); err != nil {
		return err
	}
	if t.Sinks.Acked(); len(rejections) > 0 {
		// The verdict has been reached, so this cannot be one of the run's failures.
		return fmt.Errorf("a %s that is gone could not be reported: %s; mend that, and give the same command again", k.item, rejections[0].Message)
	}
	return nil
}

// reportBare writes rejected gone rows again, with only their keys and compared fields. The sink has taken
// those values before, but may never have had the others, and a key that is gone gets no better ones.
func (t *Tracker) reportBare(ctx context.Context, f *Feed, k *Kind, entries []sinks.Entry, rejections []sinks.Rejection) ([]sinks.Rejection, error) {
	bare := xslices.Map(rejections, func(r sinks.Rejection) sinks.Entry {
		e := entries[r.Entry]
		fields := pick(e.Items[r.Item].Fields, slices.Concat(k.key, k.compared))
		return sinks.Entry{ID: dedup.Of(e.ID[:]), Items: []value.Item{k.itemOf(isGone, fields, nil)}}
	})
	again, err := t.Sinks.WriteChanges(ctx, f.Name, bare)
	return xslices.Map(again, func(r sinks.Rejection) sinks.Rejection { return rejections[r.Entry] }), err
}

// Withdraw takes back what a run told its Deferred sinks, so that a later one tells it again.
// It is for a run that was abandoned between the start of its Report and the last step of its end.
func (t *Tracker) Withdraw(ctx context.Context, run string) error {
	for f, k := range t.kinds {
		if !f.Deferred {
			continue
		}
		if err := t.scan(ctx, k, func(records []stored) (updates []store.Sighting, _ error) {
			for _, r := range records {
				if r.toldIn == run {
					r.told, r.gone, r.toldIn, r.news, r.prior = r.prior, false, "", 0, ""
					updates = append(updates, r.sighting())
				}
			}
			return updates, nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// kinds yields each Kind of each Feed.
func (t *Tracker) kinds(yield func(*Feed, *Kind) bool) {
	for i := range t.Feeds {
		f := &t.Feeds[i]
		for j := range f.Kinds {
			if !yield(f, &f.Kinds[j]) {
				return
			}
		}
	}
}
