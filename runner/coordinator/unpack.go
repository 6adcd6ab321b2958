package coordinator

import (
	"context"

	"crawlrun/internal/lasting"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// A delivery is the pages of one group of outbox entries. Its three lists run in parallel.
type delivery struct {
	// pages is for the sinks, and has only the items that lasting dedup lets through.
	pages    []sinks.Entry
	marks    lasting.Group
	receipts []receipt
}

// A receipt is what the ack needs to know of a page.
type receipt struct {
	task, url string
	// marks has the lasting.Item of each item that goes to the sinks.
	marks []*lasting.Item
}

// unpack decodes the pages among the entries, and leaves out the items that are stored already.
func (d *drainer) unpack(ctx context.Context, entries []store.Entry) (*delivery, error) {
	v := new(delivery)
	for _, entry := range entries {
		if entry.End != nil {
			continue
		}
		if err := v.open(entry); err != nil {
			return nil, err
		}
	}
	if err := loop.Retry(ctx, d.log, func() error { return v.marks.Sift(ctx, d.lease, d.plan.Sinks.Names()) }); err != nil {
		return nil, err
	}
	var reader value.ItemReader
	inPart := d.plan.RedoesInPart()
	for i := range v.pages {
		page, r, items := &v.pages[i], &v.receipts[i], v.marks[i].Items
		page.Items, r.marks = make([]value.Item, 0, len(items)), make([]*lasting.Item, 0, len(items))
		for j := range items {
			if items[j].Repeat {
				continue
			}
			item, _, err := reader.Read(items[j].Content)
			if err != nil {
				return nil, err
			}
			if items[j].StoredIn != nil {
				page.NoteStored(len(page.Items), items[j].StoredIn)
			}
			page.Items, r.marks = append(page.Items, item), append(r.marks, &items[j])
		}
		if page.Remembered = v.marks[i].Remembered(); inPart {
			page.Take = "" // these rows cannot stand in for the earlier ones
		}
	}
	return v, nil
}

// open adds an entry, and reads its envelopes. A requeued item has no Meta.
func (v *delivery) open(entry store.Entry) (err error) {
	var head crawl.Envelope
	page := sinks.Entry{ID: entry.ID, Task: entry.Task}
	marks := lasting.Entry{Retried: len(entry.Meta) == 0, Items: make([]lasting.Item, len(entry.Items))}
	if !marks.Retried {
		head, marks.Visit, err = crawl.OpenEnvelope(entry.Meta)
		marks.Page, marks.Mark, page.Take = head.Page, head.Mark, head.Take
	}
	for i := 0; i < len(entry.Items) && err == nil; i++ {
		var e crawl.Envelope
		e, marks.Items[i].Content, err = crawl.OpenEnvelope(entry.Items[i])
		if marks.Items[i].Mark, page.Only = e.Mark, e.Label; marks.Retried {
			marks.Page, marks.Sink = e.Page, e.Label
		}
	}
	v.pages, v.marks, v.receipts = append(v.pages, page), append(v.marks, marks), append(v.receipts, receipt{task: entry.Task, url: head.Label})
	return err
}
