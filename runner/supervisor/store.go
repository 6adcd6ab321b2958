package supervisor

import (
	"context"

	"crawlrun/runner/crawl"
)

// A storeHandle opens a spec's store when it is needed.
type storeHandle struct {
	open  func(context.Context) (*crawl.Store, error)
	store *crawl.Store
}

func (h *storeHandle) get(ctx context.Context) (*crawl.Store, error) {
	if h.store == nil {
		st, err := h.open(ctx)
		if err != nil {
			return nil, err
		}
		h.store = st
	}
	return h.store, nil
}

// release closes an embedded store, which has files and a cache of pages. One on Redis has only a part in a shared pool.
func (h *storeHandle) release() {
	if h.store != nil && h.store.Embedded {
		h.close()
	}
}

func (h *storeHandle) close() {
	if h.store != nil {
		_ = h.store.Close() // all that was written is committed
		h.store = nil
	}
}
