package eval

import (
	"net/http"
	"slices"
)

func (g *Globals) nameHeader(name string) {
	if g != nil {
		g.note(&g.headers, http.CanonicalHeaderKey(name))
	}
}

func (g *Globals) note(list *[]string, name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}

// Headers lists the response headers that expressions read by name.
func (g *Globals) Headers() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.headers)
}

// StandIn replaces the environment with one that has only the variables that
// the spec reads with no default, and returns it. Nothing may be evaluated meanwhile.
func (g *Globals) StandIn(valueOf func(name string) string) map[string]string {
	env := map[string]string{}
	for _, name := range g.needed {
		env[name] = valueOf(name)
	}
	g.lookupEnv = func(name string) (string, bool) {
		value, set := env[name]
		return value, set
	}
	g.hiding.Store(nil)
	return env
}
