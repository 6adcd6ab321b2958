package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// minSecret is the length below which a value is not looked for in other text:
// "1" or "en" is found everywhere, and hiding it would garble all and guard nothing.
const minSecret = 4

// Run is what expressions read as run and batch.
type Run struct {
	ID        string
	Started   time.Time
	BatchID   int
	BatchDate time.Time
	HasBatch  bool
}

// Globals is what every expression of one spec can read. It learns which
// variables the spec names as its expressions are compiled.
type Globals struct {
	Vars      map[string]any
	lookupEnv func(name string) (string, bool)

	mu sync.Mutex
	// named says of each variable whether requests can carry its value.
	named   map[string]bool
	secrets []string
	// needed has the variables that are read with no default, and headers those that are read by name.
	needed, headers []string
	// certain has those of needed that a worker cannot do without.
	certain []string
	hiding  atomic.Pointer[hiding]
}

// hiding is worked out anew once another secret is known.
type hiding struct {
	redactor *strings.Replacer
	escaped  []escaped
	mask     *Mask
}

// NewGlobals takes a spec's vars and a way to read the environment.
func NewGlobals(vars map[string]any, lookupEnv func(string) (string, bool)) *Globals {
	return &Globals{Vars: vars, lookupEnv: lookupEnv}
}

// UnsetError is an environment variable that is needed and has no value.
type UnsetError struct{ Name string }

func (e *UnsetError) Error() string {
	return fmt.Sprintf("the environment variable %s is not set; set it, or give a default with env.%[1]s ?? \"...\"", e.Name)
}

// CheckEnv reports each unset variable that requests and parsers are sure to read.
func (g *Globals) CheckEnv() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var unset []error
	for _, name := range g.certain {
		if _, set := g.env(name); !set {
			unset = append(unset, &UnsetError{name})
		}
	}
	return errors.Join(unset...)
}

func (g *Globals) env(name string) (string, bool) {
	if g == nil || g.lookupEnv == nil {
		return "", false
	}
	return g.lookupEnv(name)
}

func (g *Globals) nameEnv(name string, carried bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.named == nil {
		g.named = map[string]bool{}
	}
	g.named[name] = g.named[name] || carried
	g.hiding.Store(nil)
}

// AddSecret gives Redact one more value to hide.
func (g *Globals) AddSecret(secret string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.secrets, secret) {
		g.secrets = append(g.secrets, secret)
		g.hiding.Store(nil)
	}
}

// Redact hides added secrets and the value of each variable that the spec
// names, as they are and as URLs, JSON and HTML write them.
func (g *Globals) Redact(s string) string {
	if g == nil {
		return s
	}
	h := g.hidden()
	if h.redactor == nil {
		return s
	}
	return h.redactor.Replace(hideEscaped(s, h.escaped))
}

// HoldsEscaped reports whether text that a Mask wrote still has a secret, in a
// spelling that no Reader could put back.
func (g *Globals) HoldsEscaped(masked string) bool {
	return g != nil && hideEscaped(masked, g.hidden().escaped) != masked
}

// RedactError gives an error with a redacted message, whose cause can still be inspected.
func (g *Globals) RedactError(err error) error { return &redactedError{g.Redact(err.Error()), err} }

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// Mask hides the values that requests can carry. It is nil if there are none.
func (g *Globals) Mask() *Mask { return g.hidden().mask }

func (g *Globals) hidden() *hiding {
	if h := g.hiding.Load(); h != nil {
		return h
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	var all, carried []spelling
	for _, name := range slices.Sorted(maps.Keys(g.named)) {
		value, _ := g.env(name)
		spellings := spell(name, value)
		all = append(all, spellings...)
		if g.named[name] {
			carried = append(carried, spellings...)
		}
	}
	for _, secret := range g.secrets {
		all = append(all, spell("", secret)...)
	}
	h := &hiding{redactor: newRedactor(longestFirst(all))}
	for _, s := range all {
		if s.form == 0 && Escape(s.text) != s.text {
			h.escaped = append(h.escaped, newEscaped(s))
		}
	}
	if len(carried) > 0 {
		h.mask = &Mask{longestFirst(carried)}
	}
	g.hiding.Store(h)
	return h
}

func newRedactor(spellings []spelling) *strings.Replacer {
	if len(spellings) == 0 {
		return nil
	}
	var pairs []string
	for _, s := range spellings {
		label := s.label()
		// A label stands for itself, so that redacting twice changes nothing.
		pairs = append(pairs, s.text, label, label, label)
	}
	return strings.NewReplacer(pairs...)
}

// longestFirst lets a secret that begins with another be hidden whole.
func longestFirst(spellings []spelling) []spelling {
	slices.SortStableFunc(spellings, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	return spellings
}
