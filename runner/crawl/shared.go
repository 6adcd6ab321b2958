package crawl

import (
	"crawlrun/internal/memory"
)

// Shared is what the crawls of one process have in common. A crawl gets it from
// the Store that OpenStore gave. It is safe for concurrent use.
type Shared struct {
	// Memory is the room for pages in flight.
	Memory *memory.Budget
}

// NewShared connects to nothing, and starts nothing, until a crawl needs it.
func NewShared() *Shared {
	return &Shared{Memory: memory.NewBudget(memory.Limit())}
}

// Close ends what is still open. Call it after closing the stores.
func (sh *Shared) Close() {}
