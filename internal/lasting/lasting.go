// Package lasting holds the rules of lasting dedup, by which a run skips what earlier runs stored.
//
// A page is finished when its items are stored, and so are those of every page that it leads to.
// Later runs skip a finished page. They visit an unfinished one again for its links, and leave out
// the items that are stored already. An item with a key is left out if it equals the last one stored
// under that key. An item that some sinks have rejected goes again only to those that lack it.
//
// The coordinator passes each Group of outbox entries through Sift before the sinks, and through
// Record after them. Record marks each page as finished, and adds it and its links to the run's trail.
// Before a run's state is dropped, Settle reads the trail, finds the links that were never stored, and
// marks every page that leads to one as unfinished. So failures, pending requests, cycles and shared
// descendants need no bookkeeping while the run goes on.
//
// A page's mark lists the versions that it was stored for, and a request with another is not skipped: see
// versions.go. A chain with `until_seen` has marks of its own, which Conclude writes when a run has passed:
// see chains.go.
//
// Invariants:
//   - Marks and the trail change only in an Ack, together, so a crash between any two steps loses nothing.
//   - Settle may be repeated, and the run may go on after it.
//   - Where the record leaves a doubt, an item is stored again rather than left out.
//   - A crawl with no lasting dedup has no trail, and its groups never reach the store.
package lasting

import (
	"time"

	"crawlrun/internal/dedup"
)

// Page says where a request stands in a crawl with lasting dedup of requests, or `until_seen`. In other crawls it is zero.
type Page struct {
	// ID is the same for requests that are duplicates within a run, and the same in every run.
	ID dedup.Key
	// Owner is the request's lasting key if Own is set. Otherwise it is that of the nearest request above it
	// that has one, or zero. Requests that differ only in their `with` or task values share a lasting key.
	Owner dedup.Key
	Own   bool
	// TTL is that of the Owner's mark.
	TTL time.Duration
	// Version is that of the request which the Owner is the key of.
	Version dedup.Version
}

// Child gives the Page of a request that p leads to. A start request is a child of the zero Page.
func (p Page) Child(id dedup.Key, mark dedup.Mark) Page {
	switch {
	case id.IsZero():
		return Page{}
	case mark.Lasting.IsZero():
		return Page{ID: id, Owner: p.Owner, TTL: p.TTL, Version: p.Version}
	}
	return Page{ID: id, Owner: mark.Lasting, Own: true, TTL: mark.TTL, Version: mark.Version}
}

// Three kinds of mark say what is stored under an unfinished page. Each counts only if it
// is no older than the mark of the page's Owner, since a page that has expired is stored anew.

// owedKey marks a page that has a lasting key, but whose items are not all stored. It is made
// from the ID of one such request, or from the lasting key if that goes for all that share it.
func owedKey(page dedup.Key) dedup.Key { return dedup.Of([]byte("owed"), page[:]) }

// storedKey marks a page that has no lasting key, and whose items are stored.
func storedKey(id dedup.Key) dedup.Key { return dedup.Of([]byte("stored"), id[:]) }

// itemKey marks an item that was stored while another of its page was rejected.
func itemKey(p Page, content []byte) dedup.Key {
	page := p.ID
	if p.Own {
		page = p.Owner
	}
	return dedup.Of([]byte("item"), page[:], content)
}
