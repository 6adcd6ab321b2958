package induce

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crawlrun/internal/xslices"
)

// Words splits a name or a text into its words, in lower case: "salePrice_2" gives sale, price and 2.
func Words(text string) (list []string) {
	start, before := -1, ' '
	for i, r := range text + " " {
		if start >= 0 && (!isAlnum(r) || unicode.IsDigit(r) != unicode.IsDigit(before) || unicode.IsUpper(r) && unicode.IsLower(before)) {
			list, start = append(list, strings.ToLower(text[start:i])), -1
		}
		if before = r; start < 0 && isAlnum(r) {
			start = i
		}
	}
	return list
}

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

func hasWordOf(set map[string]bool, text string) bool {
	return slices.ContainsFunc(Words(text), func(word string) bool { return set[word] })
}

// clues are what a question says about the names and labels that may be trusted.
type clues struct {
	hint hint
	own  ownTexts
	// others are the values of other fields.
	others ownTexts
	// proven says that the examples have different values, so that words which fit them all are the template's.
	proven bool
	// shared is a unit, or a word of the field's name, that those different values all have.
	shared string
}

// unit is a currency's sign before a number, or a word in lower case after one. One with a capital may be a name, as in "2010 Ford".
var unit = regexp.MustCompile(`(\p{Sc}) ?\d|\d ?(\p{Ll}{2,})\b`)

// sharedWord gives the first unit that is in every text, or else the first such word that the field's name has.
func sharedWord(texts []string, name hint) string {
	words := xslices.Map(unit.FindAllStringSubmatch(texts[0], 4), func(m []string) string { return m[1] + m[2] })
	for _, word := range strings.FieldsFunc(texts[0], func(r rune) bool { return !unicode.IsLetter(r) }) {
		if name.bonus(word) > 0 {
			words = append(words, word)
		}
	}
	for _, word := range words {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(text, word) }) {
			return word
		}
	}
	return ""
}

// echoesValue reports whether a name has a word of the one value that all the examples have, as #celticsHeader has of "Boston Celtics".
func (c clues) echoesValue(name string) bool {
	const shortest, longestValue = 4, 4
	return !c.proven && len(c.own) > 0 && len(c.own[0]) <= longestValue && c.hint.bonus(name) == 0 &&
		slices.ContainsFunc(Words(name), func(word string) bool { return len(word) >= shortest && slices.Contains(c.own[0], word) })
}

// A hint is the words of a field's name.
type hint []string

// endsIn reports whether the name's last word, which says what the field is, is in a set. The 13 of isbn_13 is no word.
func (h hint) endsIn(set map[string]bool) bool {
	for _, word := range slices.Backward(h) {
		if !unicode.IsDigit(rune(word[0])) {
			return set[word]
		}
	}
	return false
}

// bonus is what a text earns by having a word of the name, or one with the same stem.
func (h hint) bonus(text string) int {
	const stem = 4
	if len(h) == 0 {
		return 0
	}
	for _, word := range Words(text) {
		for _, own := range h {
			if own == word && len(own) > 1 && !fillerWords[own] || len(own) >= stem && len(word) >= stem && (strings.Contains(word, own) || strings.HasPrefix(own, word)) {
				return bonusHint
			}
		}
	}
	return 0
}

var (
	fillerWords  = wordSet("of in on at by to is the per")
	headingWords = wordSet("title name headline heading")
)

// ownTexts are those that belong to one record, each as its words: the wanted value and the page's heading.
type ownTexts [][]string

// in reports whether a name or label spells one of them out.
func (own ownTexts) in(text string) bool {
	const shortest = 4
	have := Words(text)
	joined := strings.Join(have, "")
	return slices.ContainsFunc(own, func(banned []string) bool {
		whole := strings.Join(banned, "")
		return len(whole) >= shortest && strings.Contains(joined, whole) || len(banned) == 1 && slices.Contains(have, whole)
	})
}
