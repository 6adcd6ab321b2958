// Package proxy chooses the proxy for each request.
//
// Proxies take turns, and one that fails is rested. When all are resting, the
// one that is due first is used: a request never waits for a rest to end, and
// never goes out without a proxy.
package proxy

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	firstRest = 10 * time.Second
	maxRest   = 5 * time.Minute
	// maxDoubts is how many requests in a row may get no answer before the proxy is blamed.
	maxDoubts = 3
	// askGap keeps a provider from being hammered while its proxies are failing.
	askGap = 2 * time.Second
)

// Proxy is one member of a Pool.
type Proxy struct {
	URL *url.URL

	doubts int
	rest   time.Duration
	due    time.Time
}

// Pool is safe for concurrent use.
type Pool struct {
	fixed    []*url.URL
	provider *Provider
	now      func() time.Time

	mu      sync.Mutex
	members []*Proxy
	next    int
	asked   time.Time
	askErr  error
	// asking is closed when the provider has answered.
	asking chan struct{}
}

// NewPool makes a pool of the fixed proxies and, if it is not nil, the provider's.
func NewPool(fixed []*url.URL, provider *Provider) *Pool {
	p := &Pool{fixed: fixed, provider: provider, now: time.Now}
	p.replace(nil)
	return p
}

// Pick returns the proxy whose turn it is. It fails only while the pool is empty.
func (p *Pool) Pick(ctx context.Context) (*Proxy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	best, ready := p.choose()
	if p.shouldAsk(ready) {
		p.asking = make(chan struct{})
		go p.ask()
	}
	if asking := p.asking; !ready && asking != nil {
		p.mu.Unlock()
		select {
		case <-asking:
		case <-ctx.Done():
		}
		p.mu.Lock()
		best, _ = p.choose()
	}
	if best == nil {
		return nil, errors.Join(p.askErr, ctx.Err())
	}
	return best, nil
}

func (p *Pool) choose() (best *Proxy, ready bool) {
	now := p.now()
	for range p.members {
		m := p.members[p.next%len(p.members)]
		p.next++
		if !m.due.After(now) {
			return m, true
		}
		if best == nil || m.due.Before(best.due) {
			best = m
		}
	}
	return best, false
}

func (p *Pool) shouldAsk(ready bool) bool {
	if p.provider == nil || p.asking != nil {
		return false
	}
	age := p.now().Sub(p.asked)
	return age >= p.provider.Refresh || !ready && age >= askGap
}

// ask keeps the last list if the provider fails.
func (p *Pool) ask() {
	list, err := p.provider.list()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.replace(list)
	}
	close(p.asking)
	p.asking, p.asked, p.askErr = nil, p.now(), err
}

// replace keeps the record of each proxy that is listed again.
func (p *Pool) replace(provided []*url.URL) {
	known := make(map[string]*Proxy, len(p.members))
	for _, m := range p.members {
		known[m.URL.String()] = m
	}
	p.members = nil
	for _, u := range slices.Concat(p.fixed, provided) {
		m := known[u.String()]
		if m == nil {
			m = &Proxy{URL: u}
		}
		p.members = append(p.members, m)
	}
}

// Worked records that an answer came through the proxy.
func (p *Pool) Worked(m *Proxy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.doubts, m.rest, m.due = 0, 0, time.Time{}
}

// Failed records that no answer came. Unless the proxy is certainly at fault,
// it may be the site that is down, so it takes several in a row to rest it.
func (p *Pool) Failed(m *Proxy, certain bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.doubts++; !certain && m.doubts < maxDoubts {
		return
	}
	now := p.now()
	if !m.due.After(now) {
		m.rest = min(max(2*m.rest, firstRest), maxRest)
	}
	m.due = now.Add(m.rest)
}
