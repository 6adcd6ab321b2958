package learn

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"crawlrun/internal/induce"
)

// respell takes the page's spelling of each value that differs from it only in what a keyboard cannot type, or an eye cannot see.
func (l *lesson) respell(p *page) {
	l.Values = slices.Clone(l.Values)
	for i, v := range l.Values {
		l.Values[i].Texts = slices.Clone(v.Texts)
		for j, text := range v.Texts {
			if p.has(induce.Typed(text)) {
				continue
			}
			places, typed := p.sample.Whole().Places(), asTyped(text)
			if at := slices.IndexFunc(places, func(p induce.Place) bool { return len(p.Text) <= 4*len(text) && asTyped(p.Text) == typed }); at >= 0 {
				l.Values[i].Texts[j] = places[at].Text
				l.report.say("note", "%s: the page spells it %s", v.Name, strconv.Quote(places[at].Text))
			}
		}
	}
}

var plainSigns = strings.NewReplacer("‘", "'", "’", "'", "′", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "‐", "-", "−", "-")

// asTyped gives a text with plain quotes and dashes, composed accents, and no invisible characters.
func asTyped(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, plainSigns.Replace(norm.NFKC.String(text)))), " ")
}
