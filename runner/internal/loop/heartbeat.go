package loop

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

const heartbeatEvery = time.Second

// Presence is what this process tells `status` of itself, through the store.
type Presence struct {
	notes store.Notes
	log   *slog.Logger
	role  crawl.Role
	self  runstate.Process

	mu          sync.Mutex
	worker      runstate.Worker
	coordinator runstate.Coordinator
}

// Worker reads or changes the worker's part, under a lock.
func (p *Presence) Worker(use func(*runstate.Worker)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use(&p.worker)
}

// Coordinator reads or changes the coordinator's part, under a lock.
func (p *Presence) Coordinator(use func(*runstate.Coordinator)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use(&p.coordinator)
}

// Announce writes the presence to the store now.
func (p *Presence) Announce(ctx context.Context) {
	self := p.self
	if p.role != crawl.RoleCoordinator {
		p.Worker(func(w *runstate.Worker) { self.Worker = new(*w) })
	}
	if p.role != crawl.RoleWorker {
		p.Coordinator(func(c *runstate.Coordinator) { self.Coordinator = new(*c) })
	}
	_ = self.Announce(ctx, p.notes, 5*heartbeatEvery) // the loops that do the work meet the same error
}

// Heartbeat announces the process until ctx ends, and then withdraws it.
func (p *Presence) Heartbeat(ctx context.Context) {
	panics.Log(p.log, "the heartbeat has stopped, so `crawlrun status` does not show this process", func() { p.beat(ctx) })
}

func (p *Presence) beat(ctx context.Context) {
	for alive := true; alive; alive = Sleep(ctx, heartbeatEvery) {
		p.Announce(ctx)
	}
	last, cancel := WithGrace(ctx, time.Second)
	defer cancel()
	_ = p.self.Withdraw(last, p.notes) // else it expires
}
