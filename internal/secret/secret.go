// Package secret keeps the values of environment variables, passwords and
// session tokens out of messages and stored data.
//
// A secret is known by its value, in each spelling that a URL, JSON or HTML
// gives it. Messages lose it for good (Redact). Stored data keeps a reference
// to its variable (Mask), which each process fills in from its own environment.
package secret

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"crawlrun/internal/value"
)

// minSecret is the length below which a value is not looked for in other text:
// "1" or "en" is found everywhere, and hiding it would garble all and guard nothing.
const minSecret = 4

// Set is the secrets of one spec. It is safe for concurrent use.
type Set struct {
	mu        sync.Mutex
	lookupEnv func(name string) (string, bool)
	// named says of each variable whether requests can carry its value.
	named map[string]bool
	// computed has what AddComputed was given.
	computed map[string]func() string
	added    []string
	hiding   atomic.Pointer[hiding]
}

// hiding is worked out anew once another secret is known.
type hiding struct {
	redactor         *strings.Replacer
	escaped          []escaped
	mask, storedMask value.Mask
}

// UnsetError is an environment variable that is needed and has no value.
type UnsetError struct{ Name string }

func (e *UnsetError) Error() string {
	return fmt.Sprintf("the environment variable %s is not set; set it, or give a default with env.%[1]s ?? \"...\"", e.Name)
}

// UseEnv says how to read the environment. Nothing else may use the Set meanwhile.
func (set *Set) UseEnv(lookup func(name string) (string, bool)) {
	set.lookupEnv = lookup
	set.hiding.Store(nil)
}

// Env reads an environment variable.
func (set *Set) Env(name string) (string, bool) {
	if set == nil || set.lookupEnv == nil {
		return "", false
	}
	return set.lookupEnv(name)
}

// AddEnv makes a variable's value a secret. carried says that requests can hold it.
func (set *Set) AddEnv(name string, carried bool) {
	if carried {
		set.addCredentialsIn(name)
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.named == nil {
		set.named = map[string]bool{}
	}
	set.named[name] = set.named[name] || carried
	set.hiding.Store(nil)
}

// Carried lists the values that requests can carry, in the order of their names.
func (set *Set) Carried() (values []string) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(set.named)) {
		if plain, ok := set.Env(name); ok && set.named[name] {
			values = append(values, plain)
		}
	}
	return values
}

// HasEnv reports whether AddEnv was given the name.
func (set *Set) HasEnv(name string) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	_, ok := set.named[name]
	return ok
}

// Reveal gives the text that a value.Reference stands for. Stored data cannot
// read a variable that the spec does not name.
func (set *Set) Reveal(name string, form int) (string, error) {
	if form >= len(forms) {
		return "", value.ErrDamaged
	}
	if source, ok := strings.CutPrefix(name, computedPrefix); ok {
		plain, err := set.compute(source)
		return forms[form](plain), err
	}
	plain, ok := set.Env(name)
	if !ok || !set.HasEnv(name) {
		return "", &UnsetError{name}
	}
	return forms[form](plain), nil
}

// Add gives Redact one more value to hide.
func (set *Set) Add(secret string) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if !slices.Contains(set.added, secret) {
		set.added = append(set.added, secret)
		set.hiding.Store(nil)
	}
}

// Redact hides added secrets and the value of each variable that the spec
// names, as they are and as URLs, JSON and HTML write them.
func (set *Set) Redact(s string) string {
	if set == nil {
		return s
	}
	h := set.hidden()
	if h.redactor == nil {
		return s
	}
	return h.redactor.Replace(hideEscaped(s, h.escaped))
}

// HoldsEscaped reports whether text that a Mask wrote still has a secret, in a
// spelling that no Reader could put back.
func (set *Set) HoldsEscaped(masked string) bool {
	return set != nil && hideEscaped(masked, set.hidden().escaped) != masked
}

// RedactError gives an error with a redacted message, whose cause can still be inspected.
func (set *Set) RedactError(err error) error { return &redactedError{set.Redact(err.Error()), err} }

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// Mask hides the values that requests can carry. It is nil if there are none.
func (set *Set) Mask() value.Mask { return set.hidden().mask }

// StoredMask is Mask, with the computed values too. Fingerprints do not use it, so that they stay the
// same whatever expressions a spec has.
func (set *Set) StoredMask() value.Mask { return set.hidden().storedMask }

func (set *Set) hidden() *hiding {
	if h := set.hiding.Load(); h != nil {
		return h
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	var all, carried []value.Reference
	for _, name := range slices.Sorted(maps.Keys(set.named)) {
		plain, _ := set.Env(name)
		spellings := spell(name, plain)
		all = append(all, spellings...)
		if set.named[name] {
			carried = append(carried, spellings...)
		}
	}
	for _, secret := range set.added {
		all = append(all, spell("", secret)...)
	}
	computed := set.spellComputed(carried)
	all = append(all, computed...)
	h := &hiding{redactor: newRedactor(longestFirst(all)), mask: longestFirst(carried), storedMask: longestFirst(slices.Concat(carried, computed))}
	for _, s := range all {
		if s.Form == 0 && Escape(s.Text) != s.Text {
			h.escaped = append(h.escaped, newEscaped(s))
		}
	}
	set.hiding.Store(h)
	return h
}

func newRedactor(spellings []value.Reference) *strings.Replacer {
	if len(spellings) == 0 {
		return nil
	}
	var pairs []string
	for _, s := range spellings {
		shown := label(s)
		// A label stands for itself, so that redacting twice changes nothing.
		pairs = append(pairs, s.Text, shown, shown, shown)
	}
	return strings.NewReplacer(pairs...)
}

// longestFirst lets a secret that begins with another be hidden whole.
func longestFirst(spellings []value.Reference) []value.Reference {
	slices.SortStableFunc(spellings, func(a, b value.Reference) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	return spellings
}
