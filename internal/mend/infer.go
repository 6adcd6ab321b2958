package mend

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
)

// inferOrGiveUp is for a field whose expected values led to no selector. By now its neighbours have been mended.
func (s *search) inferOrGiveUp() {
	f, now := s.field, s.judge(&candidate{src: s.field.src}, true)
	differing := slices.Concat(now.contested, now.changed)
	isAlive := !now.isWrong && len(now.missing) == 0 && (len(now.same) > 0 && now.node != nil || all(differing, func(c change) bool { return !isNone(c.got) }))
	switch {
	case len(now.same) == len(s.goal.rows), isAlive && !s.goal.isStored:
		return
	case isAlive:
		f.left = &Finding{Changed, f.pos, f.key, append([]string{"its selector still finds a value of the right kind, so it is left as it is"}, showChanges(differing)...)}
	default:
		if c, why := s.infer(); c != nil {
			s.write([]*candidate{c}, Inferred, append([]string{"no page has its expected value any more; " + why}, showChanges(c.changed)...))
			return
		}
		f.left = &Finding{Broken, f.pos, f.key, []string{s.whyNot(now)}}
	}
	if s.doubt != "" {
		f.left.Lines = append(f.left.Lines, s.doubt)
	}
}

func (s *search) whyNot(now *candidate) string {
	for _, r := range s.goal.rows {
		want := fmt.Sprintf("test %q expects %s", r.page.test.Name, show(s.goal.want(r)))
		switch {
		case slices.Contains(now.same, r) || s.wantsNone(r) || len(s.placesIn(r)) > 0:
		case !s.goal.isStored:
			return want + " of a field that is made from this one, and nothing on the page gives that"
		case s.stale[r] != "":
			return fmt.Sprintf("%s, which is now only %s, and nothing shows which value has taken its place", want, s.stale[r])
		default:
			return want + ", which the field cannot read anywhere on the page, and nothing shows which value has taken its place"
		}
	}
	return "the expected values are on their pages, but no selector can be trusted to give them all"
}

// A lookalike is a place whose value may be what the expected one has become.
type lookalike struct {
	induce.Place
	value any
}

// lookalikes lists the innermost places of a row whose values are of the field's kind, and are no other field's.
func (s *search) lookalikes(r *row) (found []lookalike) {
	reader, want := s.readers[0], s.goal.want(r)
	if reader == nil || s.field.src.All {
		return nil
	}
	index := reader.index(r)
	for _, key := range slices.Sorted(maps.Keys(index)) {
		v := reader.valueAt(r, index[key][0])
		if !mayHaveBecome(want, v) || s.isAnothers(r, v) {
			continue
		}
		for _, p := range innermost(index[key]) {
			if p.Node.IsJSON() || isShown(p.Element) && isText(p) && !s.isTaken(r, p.Element) {
				found = append(found, lookalike{p, v})
			}
		}
	}
	return found
}

// innermost leaves out the places that hold another.
func innermost(places []induce.Place) []induce.Place {
	isOuter := map[*html.Node]bool{}
	for _, p := range places {
		for e := p.Element; e != nil && e.Parent != nil && !isOuter[e.Parent]; e = e.Parent {
			isOuter[e.Parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(places), func(p induce.Place) bool { return isOuter[p.Element] })
}

// isText reports whether a place is its element's text, and not an attribute.
func isText(p induce.Place) bool {
	text, _ := p.Node.At(p.Element).Text()
	return p.Text != "" && strings.Contains(text, p.Text)
}

// isTaken reports whether another field reads an element.
func (s *search) isTaken(r *row, e *html.Node) bool {
	for f, anchor := range r.anchors {
		if f != s.field && (anchor == e || induce.Holds(e, anchor)) {
			return true
		}
	}
	return false
}

// infer finds a field whose values have all changed. It takes a place only if that is the one likely place in
// each row, and the row's other fields show that the page is still about the same thing.
func (s *search) infer() (_ *candidate, why string) {
	rows := slices.DeleteFunc(slices.Clone(s.goal.rows), s.wantsNone)
	if !s.goal.isStored || len(rows) == 0 || s.doubt != "" && isQuantity(s.goal.want(rows[0])) && strength(s.goal.want(rows[0])) >= strong {
		return nil, ""
	}
	rows = rows[:min(len(rows), 2*maxSourceRows)]
	var likely []lookalike
	for _, r := range rows {
		p, reason := s.likeliest(r, len(rows))
		if reason == "" {
			return nil, ""
		}
		likely, why = append(likely, p), reason
	}
	for _, way := range s.routesTo(rows[0], likely[0].Place, s.readers[0]) {
		c := s.judge(&candidate{src: withSelector(s.field.src, 0, way.Select), cost: way.Cost}, false)
		compiled, _ := s.compile(c.src)
		agrees := true
		for i, r := range rows {
			if agrees = agrees && c.isComplete(); agrees {
				v, _ := r.page.ReadAt(compiled, r.at)
				agrees = same(likely[i].value, v)
			}
		}
		if agrees {
			return c, why
		}
	}
	return nil, ""
}

// likeliest gives the one place of a row that has taken the value's part, and says why. rows is how many will have to agree.
func (s *search) likeliest(r *row, rows int) (_ lookalike, why string) {
	want := s.goal.want(r)
	isKnown := slices.ContainsFunc(s.fields, func(f *field) bool {
		return f != s.field && f.selects() && strength(r.want[f.name]) >= strong && same(r.want[f.name], r.at.Item[f.index].Value)
	})
	if !isKnown {
		return lookalike{}, ""
	}
	var named, worded, besideOld, amounts []lookalike
	for _, p := range s.lookalikes(r) {
		key, _ := p.Node.Key().(string)
		isNamed := s.hints.areIn(key) || s.hints.name(p.Element) && !s.hints.areIn(p.Text) || isQuantity(want) && s.hints.areIn(p.Text) && len(p.Text) < 40
		isAmount := isQuantity(want) && money.MatchString(p.Text) && !p.Node.IsJSON()
		hasWords := s.hasWords(&candidate{src: s.field.src})
		if !isNamed && !isAmount && !hasWords || s.whyStale(r, p.Node, p.value) != "" || r.isApart(p.Element) {
			continue
		}
		if isNamed {
			named = append(named, p)
		}
		if hasWords {
			worded = append(worded, p)
		}
		if isAmount {
			if amounts = append(amounts, p); s.isBesideOld(r, p) {
				besideOld = append(besideOld, p)
			}
		}
	}
	isOne := func(places []lookalike) bool {
		return len(places) > 0 && all(places, func(p lookalike) bool { return same(places[0].value, p.value) })
	}
	nearest := func(places []lookalike) lookalike {
		return slices.MinFunc(places, func(a, b lookalike) int {
			return a.Cost + 3*r.distance(a.Element, s.field) - b.Cost - 3*r.distance(b.Element, s.field)
		})
	}
	switch {
	case isOne(besideOld):
		return nearest(besideOld), "this one stands beside the old price"
	case isOne(named):
		return nearest(named), "this is the only one of its kind that the page calls by the field's name"
	case isOne(worded):
		return nearest(worded), "this is the only text that fits the field's regex"
	case isOne(amounts) && isWithin(2, size(want), size(amounts[0].value)) && (rows > 1 || presentWords.MatchString(caption(amounts[0].Element)+wordsBefore(amounts[0].Text))):
		return nearest(amounts), "this is the only such amount beside the other fields"
	}
	return lookalike{}, ""
}

// isBesideOld reports whether the expected amount stands next to a place, as one that is past.
func (s *search) isBesideOld(r *row, p lookalike) bool {
	const near = 2
	return presentWords.MatchString(wordsBefore(p.Text)) && slices.ContainsFunc(s.readers[0].index(r)[keyOf(s.goal.want(r))], func(old induce.Place) bool {
		return isShown(old.Element) && induce.IsStruck(old.Element) && stepsUp(p.Element, old.Element) <= near && stepsUp(old.Element, p.Element) <= near
	})
}
