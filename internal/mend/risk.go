package mend

import (
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
)

// pageWords finds the words of the page that a selector goes by.
var pageWords = regexp.MustCompile(`^label=(.*)|:contains\("(.*?)"\)|\(\)="(.*?)"`)

// risk is what a selector costs for being unlike the old one in ways that a few tests cannot check. One that goes
// by words which are not the field's label may be going by a value, and then fails in silence on some pages.
// A generated class is better than that: it holds on every page until it fails on all.
func (s *search) risk(steps []string, p induce.Place) (cost int) {
	for _, step := range steps {
		m := pageWords.FindStringSubmatch(step)
		if m == nil {
			continue
		}
		words := strings.Trim(m[1]+m[2]+m[3], ": ")
		if own := len(induce.Words(words)) <= 3 && s.hints.areIn(words); !own && (p.Element == nil || !isLabelOf(p, words)) {
			cost += 70
		}
	}
	old := sources(s.field.src.Select)
	if isPositional(steps) && !pageWords.MatchString(steps[0]) {
		cost += 30
	}
	if tag := lastHeading.FindStringSubmatch(strings.Join(old, " ")); tag != nil && !strings.Contains(strings.Join(steps, " "), tag[1]) {
		// Other copies of a heading, as in a breadcrumb, are cut short if it is long.
		cost += 30
	}
	if len(old) > 0 && strings.HasSuffix(old[len(old)-1], "::text") && !strings.HasSuffix(steps[len(steps)-1], "::text") {
		// The old one left out something beside the value, which the tests' pages may lack.
		cost += 15
	}
	return cost
}

// spellsValue reports whether a selector has one of the row's values in it, as when a title is taken for a label.
func (r *row) spellsValue(steps []string) bool {
	words := " " + strings.Join(induce.Words(strings.Join(steps, " ")), " ") + " "
	for name, v := range r.want {
		if text, ok := v.(string); ok && strength(v) >= strong && !strings.EqualFold(name, text) && strings.Contains(words, " "+strings.Join(induce.Words(text), " ")+" ") {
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
