package value

import (
	"slices"
	"sync"
)

// mostSpareTokens keeps small pages from passing on the list of a huge one for ever.
const mostSpareTokens = 1 << 16

// spareTokens has the lists of closed texts. A list is often larger than its text.
var spareTokens = sync.Pool{New: func() any { return new([]jsonToken) }}

// newTokens gives an empty list with room for n tokens.
func newTokens(n int) []jsonToken { return slices.Grow(*spareTokens.Get().(*[]jsonToken), n) }

// Close gives back the memory of the text that j is in, for reuse. No JSON of that text may be used
// afterwards, but the values that were taken from it stay good. A text need not be closed.
func (j JSON) Close() {
	if j.text == nil || j.text.tokens == nil {
		return
	}
	if cap(j.text.tokens) <= mostSpareTokens {
		spareTokens.Put(new(j.text.tokens[:0]))
	}
	j.text.tokens = nil
}
