package changes

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// Write notes the items of a group of pages, and gives their changes to the sinks that are not Deferred.
// It adds the records to ack. Each rejection names the item of the page that its row was made of.
func (t *Tracker) Write(ctx context.Context, pages []sinks.Entry, ack *store.Ack) (rejections []sinks.Rejection, _ error) {
	for i := range t.Feeds {
		g := group{Tracker: t, feed: &t.Feeds[i], pages: pages}
		if err := g.load(ctx); err != nil {
			return nil, err
		}
		if err := g.see(); err != nil {
			return nil, err
		}
		rejected, err := g.tell(ctx)
		if err != nil {
			return nil, err
		}
		rejections = slices.Concat(rejections, g.unfit, rejected)
		for _, key := range slices.Sorted(maps.Keys(g.records)) {
			ack.Sightings = append(ack.Sightings, store.Sighting{Key: key, Value: g.records[key].bytes()})
		}
	}
	return rejections, nil
}

// A group is some pages on their way to one Feed. What comes of a page
// does not depend on where the groups are cut, so a crash may cut them anew.
type group struct {
	*Tracker
	feed    *Feed
	pages   []sinks.Entry
	items   []sighted
	records map[string]*record
	// entries has the rows for the sink, under the IDs of their pages, and sources the item of each.
	entries []sinks.Entry
	sources [][]*sighted
	// unfit has the items that the Feed's Format cannot hold.
	unfit []sinks.Rejection
}

// sighted is an item that the Feed takes.
type sighted struct {
	kind       *Kind
	key        string
	page, item int
	// These are set if it makes a row.
	what     change
	row      row
	rejected bool
}

func (g *group) load(ctx context.Context) error {
	var keys []string
	for i, page := range g.pages {
		for j, item := range page.Items {
			if g.feed.Takes(page, item) {
				kind := &g.feed.Kinds[slices.Index(g.feed.Items, item.Name)]
				key := kind.keyOf(item)
				keys, g.items = append(keys, key), append(g.items, sighted{kind: kind, key: key, page: i, item: j})
			}
		}
	}
	g.records = make(map[string]*record, len(keys))
	values, err := g.Store.Sightings(ctx, keys)
	for i := 0; err == nil && i < len(keys); i++ {
		g.records[keys[i]], err = readRecord(values[i])
	}
	return err
}

func (g *group) see() error {
	// queued has the last row of each key that is among the entries.
	queued, lastPage := map[string]row{}, -1
	for i := range g.items {
		s := &g.items[i]
		r, page := g.records[s.key], g.pages[s.page]
		last := *r
		if err := r.see(s.kind, page.Items[s.item], g.Run, g.Definition); err != nil {
			return err
		}
		told, isQueued := queued[s.key]
		if !isQueued {
			told = r.told
		}
		var what change
		var item value.Item
		if told != "" || !g.feed.Deferred {
			var err error
			if what, item, err = s.kind.compare(told, r.seen); err != nil {
				return err
			}
		}
		// The page's item is checked even if it is no change, since it may become a gone row.
		unfit := cmp.Or(g.feed.Format.Reject(g.feed.Route, page.Items[s.item]), g.feed.Format.Reject(g.feed.Route, item))
		switch {
		case unfit != nil:
			// The key has been seen, but keeps its last row.
			unfit.Entry, unfit.Item, r.seen, r.gone = s.page, s.item, last.seen, last.gone
			g.unfit = append(g.unfit, *unfit)
		case g.feed.Deferred && told == "":
		case what == 0 && !isQueued:
			r.told = r.seen
		case what != 0 && !g.feed.Deferred:
			if s.page != lastPage {
				g.entries, g.sources = append(g.entries, sinks.Entry{ID: page.ID, Task: page.Task}), append(g.sources, nil)
			}
			s.what, s.row, queued[s.key], lastPage = what, r.seen, r.seen, s.page
			n := len(g.entries) - 1
			e := &g.entries[n]
			e.Items, e.Remembered, g.sources[n] = append(e.Items, item), append(e.Remembered, true), append(g.sources[n], s)
		}
	}
	return nil
}

// tell writes the entries. A row that is rejected stays untold, so it comes again with a retry or the key's next item.
func (g *group) tell(ctx context.Context) ([]sinks.Rejection, error) {
	if len(g.entries) == 0 {
		return nil, nil
	}
	rejections, err := g.Sinks.WriteChanges(ctx, g.feed.Name, g.entries)
	for i := range rejections {
		r := &rejections[i]
		s := g.sources[r.Entry][r.Item]
		s.rejected, r.Entry, r.Item = true, s.page, s.item
	}
	for _, s := range g.items {
		if s.what != 0 && !s.rejected {
			g.records[s.key].tell(g.feed, g.Run, s.what, s.row)
		}
	}
	return rejections, err
}
