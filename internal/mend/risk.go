package mend

import (
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
)

// pageWords finds the words of the page that a selector goes by.
var pageWords = regexp.MustCompile(`^label=(.*)|:contains\("(.*?)"\)|[).]="(.*?)"`)

// risk is what a selector costs for being unlike the old one in ways that a few tests cannot check. One that goes
// by words which are not the field's label may be going by a value, and then fails in silence on some pages.
// A generated class is better than that: it holds on every page until it fails on all.
func (s *search) risk(steps []string, p induce.Place) (cost int) {
	if s.strayWords(steps, p) != "" {
		cost += 85
	}
	if isPositional(steps) {
		cost += 45
	}
	old := sources(s.field.src.Select)
	if tag := lastHeading.FindStringSubmatch(strings.Join(old, " ")); tag != nil && !strings.Contains(strings.Join(steps, " "), tag[1]) {
		// Other copies of a heading, as in a breadcrumb, are cut short if it is long.
		cost += 70
	}
	if len(old) > 0 && strings.HasSuffix(old[len(old)-1], "::text") && !strings.HasSuffix(steps[len(steps)-1], "::text") {
		// The old one left out something beside the value, which the tests' pages may lack.
		cost += 15
	}
	return cost
}

// strayWords gives words that a selector goes by, if they are neither the field's name nor the place's label.
// If the field's old label is still there, another that stands before the value belongs to something else.
func (s *search) strayWords(steps []string, p induce.Place) string {
	for _, words := range wordsOf(steps) {
		if own := len(induce.Words(words)) <= 3 && s.hints.areIn(words); !own && (p.Element == nil || !isLabelOf(p, words) || s.hasOldLabel()) {
			return words
		}
	}
	return ""
}

func wordsOf(steps []string) (words []string) {
	for _, step := range steps {
		if m := pageWords.FindStringSubmatch(step); m != nil {
			words = append(words, strings.Trim(m[1]+m[2]+m[3], ": "))
		}
	}
	return words
}

// spellsValue reports whether a selector has one of the row's values in it, as when a title is taken for a label.
func (r *row) spellsValue(steps []string) bool {
	words := " " + strings.Join(induce.Words(strings.Join(steps, " ")), " ") + " "
	for name, v := range r.want {
		if text, ok := v.(string); ok && !strings.EqualFold(name, text) &&
			(slices.Contains(wordsOf(steps), text) || strength(v) >= strong && strings.Contains(words, " "+strings.Join(induce.Words(text), " ")+" ")) {
			return true
		}
	}
	return false
}

// isLabelOf reports whether some words stand before a place as a label does: with a colon, or as a term or a header.
func isLabelOf(p induce.Place, words string) bool {
	if strings.HasPrefix(p.Text, words+":") {
		return true
	}
	const tallest = 4
	for up, e := 0, p.Element; up < tallest && e.Parent != nil; up, e = up+1, e.Parent {
		if text := textStart(e); strings.HasPrefix(text, words+":") && len(text) < len(words)+len(p.Text)+40 {
			return true
		}
		for before := e.PrevSibling; before != nil; before = before.PrevSibling {
			text := textStart(before)
			if strings.HasSuffix(text, words+":") || text == words && slices.Contains([]string{"dt", "th", "td", "label"}, before.Data) {
				return true
			}
			if text != "" && !money.MatchString(text) {
				return false
			}
		}
	}
	return false
}
