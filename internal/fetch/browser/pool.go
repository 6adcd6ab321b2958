package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// idleLimit is how long Chromium outlives its last page.
	idleLimit = 20 * time.Second
	// sharedTabs is how many pages all the Browsers of a Pool render at once, unless one of them allows more.
	sharedTabs = 8
	// allTabs is the room for them, of which a tab takes its part.
	allTabs = 1 << 30
)

// Pool runs one Chromium for each program that its Browsers name. It is safe for concurrent use.
type Pool struct {
	tabs      *semaphore.Weighted
	idleLimit time.Duration
	lifetime  context.Context
	end       context.CancelFunc

	mu      sync.Mutex
	running map[string]*process
}

// process is one run of Chromium. Its context ends when it does.
type process struct {
	ctx  context.Context
	stop func()
	// The Pool's lock guards these. idle ends it once it has had no pages for a while.
	pages int
	idle  *time.Timer
}

// NewPool starts no Chromium.
func NewPool() *Pool {
	p := &Pool{tabs: semaphore.NewWeighted(allTabs), idleLimit: idleLimit, running: map[string]*process{}}
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends Chromium and removes its files.
func (p *Pool) Close() {
	p.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, proc := range p.running {
		proc.stop()
	}
}

// take gives the Chromium at path, for one page. It stays until that is given back with put.
func (p *Pool) take(ctx context.Context, path string) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	proc := p.running[path]
	if proc != nil && proc.ctx.Err() != nil {
		proc.stop()
		proc = nil
	}
	if proc == nil {
		err := errors.Join(ctx.Err(), p.lifetime.Err())
		if err != nil {
			return nil, err
		}
		if proc, err = start(ctx, p.lifetime, path); err != nil {
			return nil, fmt.Errorf("%w, but %s did not start: %w", ErrCannotStart, path, err)
		}
		p.running[path] = proc
	}
	if proc.pages++; proc.idle != nil {
		proc.idle.Stop()
	}
	return proc, nil
}

func (p *Pool) put(proc *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if proc.pages--; proc.pages > 0 {
		return
	}
	proc.idle = time.AfterFunc(p.idleLimit, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if proc.pages == 0 {
			proc.stop()
		}
	})
}
