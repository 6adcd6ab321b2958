package extract

import (
	"crawlrun/internal/dedup"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// output collects what a page gives.
type output struct {
	result Result
	// found says that the page has shown something that the parser expects. One
	// that never does, such as a block page with status 200, fails unless isEmpty.
	found bool
	// isEmpty says that the parser's `empty` condition holds.
	isEmpty bool
	// itemUnwanted and linkUnwanted say that the `when` of an item, or of a follow, was false.
	itemUnwanted, linkUnwanted bool

	fingerprint fingerprint
	trace       *tracer
}

func (o *output) count(counter string, n int) {
	if o.result.Counts == nil {
		o.result.Counts = map[string]int64{}
	}
	o.result.Counts[counter] += int64(n)
}

// explainNoItems sets Excused and Bare. Links that were not wanted say nothing
// of the items that their own page should have had.
func (o *output) explainNoItems(ps *parser) {
	if r := &o.result; len(r.Items) == 0 {
		r.Excused = o.isEmpty || o.itemUnwanted || o.linkUnwanted && len(ps.items) == 0
		r.Bare = !r.Excused && len(ps.items) > 0
	}
}

func (o *output) leaveOut(link, reason string) {
	o.count("left out:"+reason, 1)
	o.trace.leftOut(link, reason)
}

// skipRow notes a row whose `when` is false. It still shows that this is the
// expected page, and tells it from another page whose rows are all skipped.
func (o *output) skipRow(row selector.Node) {
	if o.found = true; o.fingerprint.enabled {
		source, _ := row.Source()
		o.fingerprint.add(source)
	}
}

// fingerprint gathers the values that items and links were made from, so that
// paging can stop when a site serves the same page again.
type fingerprint struct {
	enabled bool
	data    []byte
}

func (f *fingerprint) add(v any) {
	const mostData = 4 << 20
	if !f.enabled {
		return
	}
	if f.data = value.AppendValue(f.data, v); len(f.data) > mostData {
		digest := dedup.Of(f.data)
		f.data = append(f.data[:0], digest[:]...)
	}
}
