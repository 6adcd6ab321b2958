package mend

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// An old value often stays on its page after it has changed. This file tells such a place from the field's own.

// whyStale says why a match is not to be trusted for the field's value, or gives "".
func (s *search) whyStale(r *row, n selector.Node, v any) string {
	e := n.HTML()
	if key, ok := n.Key().(string); ok && isQuantity(v) && !s.mayBePast && pastWords.MatchString(strings.Join(induce.Words(key), " ")) {
		return "named as a former price"
	}
	if !isShown(e) {
		return ""
	}
	text, _ := n.Text()
	isAmount := isQuantity(v) && money.MatchString(text)
	switch {
	case !s.mayBePast && (induce.IsStruck(e) || s.hasStruck(r, e, v)):
		return "struck out"
	case !s.mayBePast && isAmount && pastWords.MatchString(caption(e)+" "+wordsBefore(text)):
		return "marked as a former price"
	case !s.mayBeApart && isQuantity(v) && (r.isApart(e) && !induce.IsStruck(e) || isInTeaser(e, r.at.Row.HTML(), r)):
		return "in a box about something else"
	case !s.mayBePast && isAmount && s.isUndercut(r, e, v):
		return "beside a lower amount, which may be the new price"
	}
	return ""
}

func wordsBefore(text string) string {
	if at := number.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return ""
}

// hasStruck reports whether the value that an element gives is that of a part of it which is struck out.
func (s *search) hasStruck(r *row, e *html.Node, v any) bool {
	const most = 30
	seen := 0
	for d := range e.Descendants() {
		if seen++; seen > most {
			break
		}
		if d.Type == html.ElementNode && induce.IsStruck(d) {
			text, _ := r.at.Row.At(d).Text()
			if isQuantity(v) && size(text) == size(v) || text == value.Text(v) {
				return true
			}
		}
	}
	return false
}

var presentWords = regexp.MustCompile(`(?i)^\W*(now|sale|only|our|today|special|jetzt|nur|)\W*(price)?\W*$`)

// isUndercut reports whether a bare and lower amount stands next to this one. A style sheet that the page does not
// hold may strike this one out. A field of the spec that reads the lower one shows that both were there before.
func (s *search) isUndercut(r *row, e *html.Node, v any) bool {
	const tallest, longest = 3, 60
	holder := e
	for up := 0; up < tallest && holder.Parent != nil && holder != r.at.Row.HTML(); up++ {
		if text, _ := r.at.Row.At(holder.Parent).Text(); len(text) > longest || holder.Data == "td" {
			break
		}
		holder = holder.Parent
	}
	own, _ := r.at.Row.At(e).Text()
	for d := range holder.Descendants() {
		if d.Type != html.TextNode || !strings.ContainsAny(d.Data, "0123456789") || induce.Holds(e, d) && len(number.FindAllString(own, 2)) < 2 {
			continue
		}
		text := strings.TrimSpace(d.Data)
		if amount := size(text); amount < size(v) && 4*amount > size(v) && currency.FindString(text) == currency.FindString(own) && money.MatchString(text) &&
			presentWords.MatchString(wordsBefore(text)) && presentWords.MatchString(caption(d)) && !perUnit.MatchString(text) && !induce.IsStruck(d.Parent) && !r.expects(amount) {
			return true
		}
	}
	return false
}

var (
	currency = regexp.MustCompile(`\p{Sc}`)
	// perUnit is an amount with more after it, as in "$1.30/kg" or "$5 off".
	perUnit = regexp.MustCompile(`\d.*(/|\pL{2})`)
)

// expects reports whether an amount is among the row's expected values.
func (r *row) expects(amount float64) bool {
	for _, v := range r.want {
		if isQuantity(v) && size(v) == amount {
			return true
		}
	}
	return false
}

// isAnothers reports whether a value is what the test expects of another field.
func (s *search) isAnothers(r *row, v any) bool {
	return strength(v) >= strong-1 && slices.ContainsFunc(s.fields, func(f *field) bool {
		return f != s.field && f.selects() && r.want[f.name] != nil && (same(r.want[f.name], v) || value.Text(r.want[f.name]) == value.Text(v))
	})
}
