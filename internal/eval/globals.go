// Package eval compiles and runs the expressions and templates of a spec.
//
// They read and give the values of package value, and never change one in
// place. Whatever is compiled is safe for concurrent use.
package eval

import (
	"errors"
	"slices"
	"sync"

	"crawlrun/internal/secret"
)

// Globals is what every expression of one spec can read. It learns which
// variables and headers the spec names as its expressions are compiled.
type Globals struct {
	Vars map[string]any
	// Secrets holds the environment.
	Secrets secret.Set

	mu sync.Mutex
	// needed has the variables that are read with no default, and headers the response headers that are read by name.
	needed, headers []string
	// certain has those of needed that a worker cannot do without.
	certain []string
}

// NewGlobals takes a spec's vars and a way to read the environment.
func NewGlobals(vars map[string]any, lookupEnv func(string) (string, bool)) *Globals {
	g := &Globals{Vars: vars}
	g.Secrets.UseEnv(lookupEnv)
	return g
}

// CheckEnv reports each unset variable that requests and parsers are sure to read.
func (g *Globals) CheckEnv() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var unset []error
	for _, name := range g.certain {
		if _, set := g.Secrets.Env(name); !set {
			unset = append(unset, &secret.UnsetError{Name: name})
		}
	}
	return errors.Join(unset...)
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
	g.Secrets.UseEnv(func(name string) (string, bool) {
		text, set := env[name]
		return text, set
	})
	return env
}
