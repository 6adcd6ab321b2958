package secret

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// computedPrefix begins the name of a reference to a computed value. No variable's name can hold it.
const computedPrefix = "="

// AddComputed makes a secret of a value that each process can work out from its environment, such as
// toBase64(env.KEY). source names it in stored data. compute gives "" if it fails, and may use only Env.
func (set *Set) AddComputed(source string, compute func() string) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.computed == nil {
		set.computed = map[string]func() string{}
	}
	if set.computed[source] == nil {
		set.computed[source] = compute
		set.hiding.Store(nil)
	}
}

func (set *Set) compute(source string) (string, error) {
	set.mu.Lock()
	compute := set.computed[source]
	set.mu.Unlock()
	if compute != nil {
		if plain := compute(); plain != "" {
			return plain, nil
		}
	}
	return "", fmt.Errorf("it needs `%s`, which the spec no longer has or the environment cannot give; put that back, or use --fresh", source)
}

// spellComputed leaves out the values that hold a known secret, which is hidden in them anyway.
func (set *Set) spellComputed(known value.Mask) (spellings []value.Reference) {
	for _, source := range slices.Sorted(maps.Keys(set.computed)) {
		if plain := set.computed[source](); !holds(plain, known) {
			spellings = append(spellings, spell(computedPrefix+source, plain)...)
		}
	}
	return spellings
}

func holds(text string, spellings []value.Reference) bool {
	return slices.ContainsFunc(spellings, func(s value.Reference) bool { return strings.Contains(text, s.Text) })
}

// RedactAny hides the secrets of one attempt, such as a signature. They are too many for a Set to keep.
func RedactAny(text string, secrets []string) string {
	var spellings []value.Reference
	for _, secret := range secrets {
		spellings = append(spellings, spell("", secret)...)
	}
	for _, s := range longestFirst(spellings) {
		text = strings.ReplaceAll(text, s.Text, label(s))
	}
	return text
}

// Finder gives a function that lists those of the secrets which RedactAny would hide in a text.
func Finder(secrets []string) func(text string) []string {
	spellings := map[string][]value.Reference{}
	for _, secret := range secrets {
		spellings[secret] = spell("", secret)
	}
	distinct := slices.Sorted(maps.Keys(spellings))
	return func(text string) (found []string) {
		for _, secret := range distinct {
			if holds(text, spellings[secret]) {
				found = append(found, secret)
			}
		}
		return found
	}
}

// HoldsAny reports whether RedactAny would change the text.
func HoldsAny(text string, secrets []string) bool { return RedactAny(text, secrets) != text }
