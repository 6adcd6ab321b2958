package runner

import (
	"context"
	"sync"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

const (
	announceEvery = time.Second
	presenceTTL   = 5 * announceEvery
)

// presence is what this process tells others of itself.
type presence struct {
	mu   sync.Mutex
	self runstate.Process
}

func (p *presence) worker(change func(*runstate.Worker)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.self.Worker)
}

func (p *presence) coordinator(change func(*runstate.Coordinator)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.self.Coordinator)
}

func (p *presence) current() runstate.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	self := p.self
	if self.Worker != nil {
		self.Worker = new(*self.Worker)
	}
	if self.Coordinator != nil {
		self.Coordinator = new(*self.Coordinator)
	}
	return self
}

// announce gives signs of life until ctx ends. Its errors are left to the loops
// that do the work, which meet the same ones.
func (p *presence) announce(ctx context.Context, notes store.Notes) {
	for alive := true; alive; alive = sleep(ctx, announceEvery) {
		_ = p.current().Announce(ctx, notes, presenceTTL)
	}
	last, cancel := withGrace(ctx, time.Second)
	defer cancel()
	_ = p.current().Withdraw(last, notes)
}
