package lasting

import (
	"context"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// A graph is the pages of one run and the links between them, as the trail has them.
type graph struct {
	nodes []node
	byID  map[dedup.Key]int32
	// formers has the Mark.Former of the nodes that have one.
	formers map[int32]dedup.Key
	// settled says that an earlier Settle of this run has changed marks.
	settled bool
	// versioned says that some request had a version.
	versioned bool
	// lists has the pages of chains with `until_seen`.
	lists []listPage
}

// A node is a page that the run read, or only found a link to.
type node struct {
	// Of a page that was not read, Page has the ID and, if it has a lasting key, Owner and Own.
	Page
	links []int32
	// rejected counts the refusals of its items by sinks, less those that a retry has made good.
	rejected int32
	kind     VisitKind
	flags    byte
	read     bool

	// owed says that the page's own items are not all stored, and unfinished that
	// it is owed or leads to a page that is.
	owed, unfinished bool
	// outdated says that a link asked for a version that is not stored. It holds back the pages that lead here.
	outdated bool
}

func (n *node) isStored() bool { return n.read && n.rejected <= 0 }

// mayBeUnfinished reports whether the store may have a page that was read down as unfinished or owed.
func (g *graph) mayBeUnfinished(n *node) bool { return n.read && (g.settled || n.flags&stepAgain != 0) }

func readGraph(ctx context.Context, memory store.Memory) (*graph, error) {
	g := &graph{byID: map[dedup.Key]int32{}, formers: map[int32]dedup.Key{}}
	return g, readTrail(ctx, memory, g.add)
}

func (g *graph) index(id dedup.Key) int32 {
	i, known := g.byID[id]
	if !known {
		i = int32(len(g.nodes))
		g.byID[id], g.nodes = i, append(g.nodes, node{Page: Page{ID: id}})
	}
	return i
}

// add reports whether the step could be read. A page that was read twice has the links of both visits.
func (g *graph) add(s step) bool {
	if s.flags&stepSettled != 0 {
		g.settled = true
		return true
	}
	if s.flags&stepStarts != 0 {
		g.versioned = true
		return true
	}
	at := g.index(s.page.ID)
	n := &g.nodes[at]
	if s.flags&stepRetried != 0 {
		n.rejected += int32(s.rejected) - 1
		return true
	}
	if !n.read || !n.Own {
		n.Page, n.flags = s.page, s.flags
	}
	n.read, n.rejected, n.kind = true, int32(s.rejected), s.visit.kind()
	listing, ok := s.visit.read(func(id dedup.Key, mark dedup.Mark) {
		to := g.index(id)
		g.nodes[at].links = append(g.nodes[at].links, to)
		g.versioned = g.versioned || !mark.Version.IsZero()
		if child := &g.nodes[to]; !child.read && !mark.Lasting.IsZero() {
			if child.Owner, child.Own = mark.Lasting, true; !mark.Former.IsZero() {
				g.formers[to] = mark.Former
			}
		}
	})
	if listing != nil {
		g.lists = append(g.lists, listPage{Listing: listing, node: at})
	}
	return ok
}

// spreadUp marks as unfinished each owed page, and all that lead to one or to an outdated page.
func (g *graph) spreadUp() {
	var pending []int32
	for i := range g.nodes {
		if n := &g.nodes[i]; n.owed || n.outdated {
			n.unfinished, pending = n.owed, append(pending, int32(i))
		}
	}
	if len(pending) == 0 {
		return
	}
	parents := make([][]int32, len(g.nodes))
	for i := range g.nodes {
		for _, to := range g.nodes[i].links {
			if g.nodes[to].kind != Started {
				parents[to] = append(parents[to], int32(i))
			}
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, i := range parents[pending[0]] {
			if n := &g.nodes[i]; !n.unfinished {
				n.unfinished, pending = true, append(pending, i)
			}
		}
	}
}

// visitedAgain says which pages a later run will reach from those that have the given lasting
// keys, without passing another page that has one.
func (g *graph) visitedAgain(isUnfinished func(owner dedup.Key) bool) []bool {
	reached := make([]bool, len(g.nodes))
	var pending []int32
	for i := range g.nodes {
		if n := &g.nodes[i]; n.Own && isUnfinished(n.Owner) {
			pending = append(pending, int32(i))
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, to := range g.nodes[pending[0]].links {
			if n := &g.nodes[to]; !n.Own && n.kind != Started && !reached[to] {
				reached[to], pending = true, append(pending, to)
			}
		}
	}
	return reached
}
