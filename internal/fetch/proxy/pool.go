// Package proxy chooses the proxy for each request.
//
// Proxies are used round robin, and one that fails is skipped for a cooldown. When all are cooling
// down, the one that will be ready first is used: a request never waits for a cooldown, and never goes
// out without a proxy.
package proxy

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"crawlrun/internal/panics"
)

const (
	firstCooldown = 10 * time.Second
	maxCooldown   = 5 * time.Minute
	// maxFailures is how many unanswered requests in a row start a cooldown.
	maxFailures = 3
	// minRefreshGap limits how often the provider is asked while all its proxies are failing.
	minRefreshGap = 2 * time.Second
)

// Proxy is one member of a Pool.
type Proxy struct {
	URL *url.URL

	failures int
	cooldown time.Duration
	readyAt  time.Time
}

// Pool is safe for concurrent use.
type Pool struct {
	fixed    []*url.URL
	provider *Provider
	now      func() time.Time

	mu         sync.Mutex
	members    []*Proxy
	next       int
	refreshed  time.Time
	refreshErr error
	// refreshing is closed when the provider has answered.
	refreshing chan struct{}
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
	if p.shouldRefresh(ready) {
		p.refreshing = make(chan struct{})
		go p.refresh()
	}
	if refreshing := p.refreshing; !ready && refreshing != nil {
		p.mu.Unlock()
		select {
		case <-refreshing:
		case <-ctx.Done():
		}
		p.mu.Lock()
		best, _ = p.choose()
	}
	if best == nil {
		return nil, errors.Join(p.refreshErr, ctx.Err())
	}
	return best, nil
}

func (p *Pool) choose() (best *Proxy, ready bool) {
	now := p.now()
	for range p.members {
		m := p.members[p.next%len(p.members)]
		p.next++
		if !m.readyAt.After(now) {
			return m, true
		}
		if best == nil || m.readyAt.Before(best.readyAt) {
			best = m
		}
	}
	return best, false
}

func (p *Pool) shouldRefresh(ready bool) bool {
	if p.provider == nil || p.refreshing != nil {
		return false
	}
	age := p.now().Sub(p.refreshed)
	return age >= p.provider.Refresh || !ready && age >= minRefreshGap
}

// refresh fetches the provider's list. It keeps the old one if that fails.
func (p *Pool) refresh() {
	var list []*url.URL
	err := panics.Catch(func() (err error) { list, err = p.provider.list(); return err })
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.replace(list)
	}
	close(p.refreshing)
	p.refreshing, p.refreshed, p.refreshErr = nil, p.now(), err
}

// replace sets the members. A proxy that is listed again keeps its failures and cooldown.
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

// Succeeded records that an answer came through the proxy.
func (p *Pool) Succeeded(m *Proxy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.failures, m.cooldown, m.readyAt = 0, 0, time.Time{}
}

// Failed records that no answer came. Unless proxyAtFault is set, the site may be what is down, so the
// cooldown starts only after maxFailures.
func (p *Pool) Failed(m *Proxy, proxyAtFault bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.failures++; !proxyAtFault && m.failures < maxFailures {
		return
	}
	now := p.now()
	if !m.readyAt.After(now) {
		m.cooldown = min(max(2*m.cooldown, firstCooldown), maxCooldown)
	}
	m.readyAt = now.Add(m.cooldown)
}
