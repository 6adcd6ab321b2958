package fetch

import (
	"net/netip"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/fetch/robots"
)

// Shared is what the clients of one process have in common: Chromium, and the room for
// connections and lookups. No client sees another's connections, cookies or answers.
type Shared struct {
	chromium *browser.Pool
	conns    *connLimit
	rules    *lookups[robots.Rules]
	probes   *lookups[probe]
	proxied  *lookups[[]netip.Addr]
}

// NewShared starts nothing.
func NewShared() *Shared {
	return &Shared{
		chromium: browser.NewPool(), conns: newConnLimit(),
		rules: newLookups[robots.Rules](robotsBudget()), probes: newLookups[probe](probeBudget), proxied: newLookups[[]netip.Addr](hostBudget),
	}
}

// Close ends Chromium.
func (s *Shared) Close() { s.chromium.Close() }
