package dashboard

import (
	"context"
	"sync"
	"time"

	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// keptOpen is how long a lender keeps a store. That spares a reader the cost of opening it at each look,
// frees it when the reader has gone, and notices a state folder that has been replaced.
const keptOpen = time.Minute

// Stores says how a Board reaches the state of its specs.
type Stores struct {
	Shared   *crawl.Shared
	StateDir string
	// Adopt shows state that is on record as another spec's.
	Adopt bool
}

// A notOwnError says that a store can be read, but is another spec's.
type notOwnError struct{ error }

// A lender opens a spec's store when it is needed.
type lender struct {
	Stores
	plan *crawl.Plan

	mu     sync.Mutex
	open   *crawl.Store
	expiry *time.Timer
}

func (l *lender) lend(ctx context.Context, use func(store.Store) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.open == nil {
		st, err := l.openStore(ctx)
		if err != nil {
			return err
		}
		l.open, l.expiry = st, time.AfterFunc(keptOpen, l.close)
	}
	return use(l.open)
}

func (l *lender) openStore(ctx context.Context) (*crawl.Store, error) {
	st, err := l.Shared.OpenStore(ctx, l.plan, l.StateDir, false)
	if err != nil || l.Adopt {
		return st, err
	}
	if err = st.CheckOwner(ctx, l.plan); err == nil {
		return st, nil
	}
	if _, down := st.Snapshot(ctx); down == nil {
		err = notOwnError{err}
	}
	_ = st.Close() // it was only read
	return nil, err
}

func (l *lender) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open != nil {
		l.expiry.Stop()
		_ = l.open.Close() // it was only read
		l.open = nil
	}
}
