package lists

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
)

// marks lists the selectors that say of a link that it is the next one.
func (p pagerFinder) marks(link *html.Node) (marks []induce.Name) {
	add := func(cost int, format string, args ...any) {
		marks = append(marks, induce.Name{CSS: fmt.Sprintf(format, args...), Cost: cost})
	}
	switch rel := strings.ToLower(attribute(link, "rel")); {
	case !slices.Contains(strings.Fields(rel), "next"):
	case link.Data != "a":
		// A head's link is easily left behind in a redesign, but seldom wrong.
		add(byRel+5, "link[rel=next]")
	case rel == "next":
		add(byRel, "a[rel=next]")
	default:
		add(byRel, "a[rel~=next]")
	}
	text := p.text(link)
	if link.Data != "a" || len(text) > 60 || otherWay.MatchString(text) && !nextWords.MatchString(wording(text)) {
		return marks
	}
	holders := []*html.Node{link}
	if len(children(link.Parent)) == 1 {
		holders = append(holders, link.Parent)
	}
	for e := range link.Descendants() {
		if isElement(e) {
			holders = append(holders, e)
		}
	}
	for _, e := range holders {
		form := "a:has(%s)"
		switch e {
		case link:
			form = "a%s"
		case link.Parent:
			form = "%s a"
		}
		for _, a := range e.Attr {
			switch {
			case a.Key == "class" || a.Key == "id":
				for name := range strings.FieldsSeq(a.Val) {
					if cost, ok := nameCost(name); ok && plainName.MatchString(name) {
						add(cost, form, map[string]string{"class": ".", "id": "#"}[a.Key]+name)
					}
				}
			case a.Key != "href" && a.Key != "rel" && a.Key != "src" && plainName.MatchString(a.Key):
				if cost, ok := nameCost(a.Val); nextWords.MatchString(wording(a.Val)) || ok && cost == byClass && strings.HasPrefix(a.Key, "data-") && plainName.MatchString(a.Val) {
					if words, _, hasNumber := strings.Cut(digits.ReplaceAllString(a.Val, "\n"), "\n"); !hasNumber {
						add(byLabel, form, induce.CSSAttribute(a.Key, "=", a.Val))
					} else if words != "" {
						add(byLabel, form, induce.CSSAttribute(a.Key, "^=", words))
					}
				}
			}
		}
	}
	if words := wording(text); nextWords.MatchString(words) {
		add(byWords, "a:contains(%s)", induce.CSSString(words))
	} else if cost, ok := arrows[strings.ReplaceAll(text, " ", "")]; ok {
		add(cost, "a:contains(%s)", induce.CSSString(text))
		add(cost+5, "a:contains(%s):not(:contains(%s))", induce.CSSString(text), induce.CSSString(text+text))
		add(cost+6, `a:contains(%s):not(:contains("|"))`, induce.CSSString(text))
		add(cost+7, `a:contains(%s):not(:contains(%s), :contains("|"))`, induce.CSSString(text), induce.CSSString(text+text))
	}
	return marks
}

var plainName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// wording is a text without the arrows and numbers at its ends.
func wording(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}
