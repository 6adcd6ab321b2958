package mend

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/schema"
)

var (
	// commonWords are in selectors of every kind of field.
	commonWords = strings.Fields(`div span attr text nth child type first last contains has not class following sibling preceding
		label column schema css xpath json the and item value data main content html markdown normalize space tbody table inner href src`)
	counting = regexp.MustCompile(`:(nth|first|last|only)-`)
	// stepping is a position too, unless it is a step from a label.
	stepping = regexp.MustCompile(`\[-?\d+\]|last\(\)|position\(\)|[\w\])]\s*[+~]\s*[\w.]`)
)

func isCounting(steps []string) bool { return slices.ContainsFunc(steps, counting.MatchString) }

func isPositional(steps []string) bool {
	return isCounting(steps) || slices.ContainsFunc(steps, stepping.MatchString) && !pageWords.MatchString(steps[0])
}

// hints are the words by which a page may name a field: those of its name, and of the end of its old selector.
type hints []string

func hintsOf(name string, old schema.Chain) (h hints) {
	words := induce.Words(name)
	for _, step := range sources(old) {
		if parts := strings.Fields(step); !strings.ContainsAny(step, `="'`) && len(parts) > 1 && strings.ContainsAny(parts[len(parts)-1], ".#") {
			// The rest names the record, or a part of the layout.
			step = parts[len(parts)-1]
		}
		words = append(words, induce.Words(step)...)
	}
	for _, word := range words {
		if (len(word) > 2 || word == "id") && !slices.Contains(commonWords, word) {
			h = append(h, strings.TrimSuffix(word, "s"))
		}
	}
	return h
}

func (h hints) areIn(text string) bool {
	return slices.ContainsFunc(induce.Words(text), func(word string) bool { return slices.Contains(h, strings.TrimSuffix(word, "s")) })
}

// name reports whether an element's markup or caption has one of the words.
func (h hints) name(e *html.Node) bool {
	if e == nil {
		return false
	}
	for holder := e; holder.Parent != nil && (holder == e || len(textStart(holder)) < min(len(textStart(e))+20, longestStart)); holder = holder.Parent {
		for _, a := range holder.Attr {
			if (a.Key == "class" || a.Key == "id" || a.Key == "itemprop" || a.Key == "property" || a.Key == "name" || strings.HasPrefix(a.Key, "data-test")) && h.areIn(a.Val) {
				return true
			}
		}
	}
	return h.areIn(caption(e))
}
