// Package suggest finds what a user probably meant by a misspelt name, and
// words the choices.
package suggest

import (
	"fmt"
	"strings"
)

const (
	// maxListed keeps a message readable when there are many legal values.
	maxListed = 24
	// maxWord bounds the quadratic cost of comparing two words.
	maxWord = 100
)

// Either joins words as in "a, b or c".
func Either(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// Nearest returns the candidate that word is most likely a slip for. Letter
// case is ignored, and of equally near candidates the first wins.
func Nearest(word string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	if len(typed) > maxWord {
		return "", false
	}
	best, limit, found := "", min((len(typed)+1)/3, 3), false
	for _, c := range candidates {
		want := []rune(strings.ToLower(c))
		if max(len(want)-len(typed), len(typed)-len(want)) > limit {
			continue
		}
		if d := distance(typed, want); d <= limit {
			best, limit, found = c, d-1, true
		}
	}
	return best, found
}

// Hint is the end of a message about an unknown word: the nearest candidate,
// or else the legal ones.
func Hint(word string, candidates []string) string {
	if near, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch n := len(candidates); {
	case n == 0:
		return "there is none to choose from"
	case n == 1:
		return fmt.Sprintf("the only one is %q", candidates[0])
	case n > maxListed:
		return fmt.Sprintf("use one of %s and %d more", strings.Join(candidates[:maxListed], ", "), n-maxListed)
	}
	return "use one of " + strings.Join(candidates, ", ")
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
