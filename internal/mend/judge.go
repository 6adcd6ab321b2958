package mend

import (
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// A candidate is a version of the field, and how it fares in the rows.
type candidate struct {
	src schema.Field
	// choice is the one whose selector is new: 0 for the field's own, 1 for its `else`, and so on.
	choice int
	// isRelearnt says that it has another regex or format too.
	isRelearnt bool
	cost       int

	same []*row
	// changed has the rows whose expected value is no longer there, and contested those where it stands elsewhere.
	changed, contested []change
	// missing has the rows where it finds nothing, though the expected value is there.
	missing []*row
	// isWrong says that it fails a page, or reads what cannot be the field's value.
	isWrong bool
	// isNamed says that the page calls what it reads by one of the field's words. isApart says that it is in a menu or the like.
	isNamed, isApart bool
	// leansOnOrder says that its selector also matches other texts, after the one that is read.
	leansOnOrder bool
	// mayBeWholeList says that the field has `all`, and its one match is an element around the member. That would join several.
	mayBeWholeList bool
	// node is what it reads in the first row that it is right in, or else in any.
	node *selector.Node
}

func (c *candidate) isComplete() bool { return !c.isWrong && len(c.contested)+len(c.missing) == 0 }

// losesValues reports whether it finds nothing in a row that had a value.
func (c *candidate) losesValues() bool {
	return slices.ContainsFunc(c.changed, func(ch change) bool { return isNone(ch.got) })
}

// judge tries a version of the field on every row. Unless thorough, it stops at the first that shows it to be wrong.
func (s *search) judge(c *candidate, thorough bool) *candidate {
	compiled, ok := s.compile(c.src)
	if c.isWrong = !ok; !ok {
		return c
	}
	for _, r := range s.goal.rows {
		got, err := r.page.ReadAt(compiled, r.at)
		nodes := r.page.Matches(compiled, r.at)
		want, fits := s.goal.want(r), err == nil && s.goal.fits(r, got)
		c.leansOnOrder = c.leansOnOrder || !c.src.All && differ(nodes)
		switch {
		case err != nil, len(nodes) > 0 && !isNone(got) && (!thorough || !fits) && s.whyStale(r, nodes[0], firstOf(got)) != "":
			c.isWrong = true
		case fits:
			if c.same = append(c.same, r); len(nodes) > 0 && !isNone(got) && (c.node == nil || len(c.same) == 1) {
				s.noteMatch(c, r, nodes[0])
			}
		case len(nodes) == 0 || isNone(got):
			if len(s.placesIn(r)) > 0 {
				c.missing = append(c.missing, r)
			} else {
				c.changed = append(c.changed, change{r, want, got})
			}
		case s.goal.isStored && (isNone(want) || !mayHaveBecome(want, got) || s.isAnothers(r, got)):
			c.isWrong = true
			c.changed = append(c.changed, change{r, want, got})
		case strength(want) >= strong && len(s.placesIn(r)) > 0:
			c.contested = append(c.contested, change{r, want, got})
		default:
			if c.changed = append(c.changed, change{r, want, got}); c.node == nil {
				s.noteMatch(c, r, nodes[0])
			}
		}
		if c.isWrong && !thorough {
			break
		}
	}
	c.isWrong = c.isWrong || s.isConstant(c)
	if c.node != nil && c.node.HTML() != nil && s.hasOnlyLoneMembers() {
		c.mayBeWholeList = htmlquery.FindOne(c.node.HTML(), "./*[normalize-space() = normalize-space(..)]") != nil
	}
	return c
}

// hasOnlyLoneMembers reports whether the field is a list, and no test expects more than one value of it.
func (s *search) hasOnlyLoneMembers() bool {
	return s.field.src.All && all(s.goal.rows, func(r *row) bool {
		list, _ := s.goal.want(r).([]any)
		return len(list) < 2
	})
}

// differ reports whether the second match has a text that the first lacks.
func differ(matches []selector.Node) bool {
	if len(matches) < 2 {
		return false
	}
	first, _ := matches[0].Text()
	second, _ := matches[1].Text()
	return !strings.Contains(first, second)
}

func (s *search) noteMatch(c *candidate, r *row, n selector.Node) {
	key, _ := n.Key().(string)
	steps := sources(choiceAt(c.src, c.choice).Select)
	c.node, c.isApart = &n, !s.mayBeApart && !s.mayBePast && r.isApart(n.HTML())
	c.isNamed = s.hints.name(n.HTML()) || s.hints.areIn(key) || len(steps) > 0 && s.hints.areIn(lastName.FindString(steps[len(steps)-1]))
}

// lastName is the part of a selector that names the match itself.
var lastName = regexp.MustCompile(`^(label|column)=.*|\S+$`)

// isConstant reports whether a candidate gives one value in rows that expect several, as a page's boilerplate does.
func (s *search) isConstant(c *candidate) bool {
	gots, wants := map[string]bool{}, map[string]bool{}
	for _, ch := range slices.Concat(c.changed, c.contested) {
		if !isNone(ch.got) {
			gots[keyOf(ch.got)], wants[keyOf(ch.want)] = true, true
		}
	}
	for _, r := range c.same {
		gots[keyOf(s.goal.want(r))], wants[keyOf(s.goal.want(r))] = true, true
	}
	return len(gots) == 1 && len(wants) > 1 && (len(wants) > 2 || !c.isNamed)
}

var literalWords = regexp.MustCompile(`(?:^|[^\\\pL])\pL{2,}`)

// hasWords reports whether the field's regex has words of its own, which a number that is there by chance would lack.
func (s *search) hasWords(c *candidate) bool {
	return literalWords.MatchString(strings.ReplaceAll(choiceAt(c.src, c.choice).Regex.Value, "(?P", ""))
}

// isProven reports whether it is beyond chance that a candidate gives the expected values.
func (s *search) isProven(c *candidate) bool {
	total, distinct := 0, map[string]bool{}
	for _, r := range c.same {
		if want := s.goal.want(r); !s.wantsNone(r) && !distinct[keyOf(want)] {
			distinct[keyOf(want)], total = true, total+max(strength(want), 1)
		}
	}
	isNamed := c.isNamed || s.hasWords(c) && !c.isRelearnt
	switch {
	case len(distinct) == 0 || c.node == nil:
		return false
	case isNamed:
		return true
	case (c.isApart || c.losesValues()) && len(distinct) < 2:
		return false
	case len(c.changed) > len(c.same) && (isPositional(sources(choiceAt(c.src, c.choice).Select)) && len(c.same) < 2 || total < strong):
		return false
	}
	return total >= strong || s.isLoneWord(c) || len(distinct) >= 2 && len(c.changed) == 0 && s.isAmongNeighbours(c) || s.isOnlyOneOfItsKind(c)
}

// isLoneWord reports whether a short value is a word, such as "New", that its page has only once. Chance gives numbers more often.
func (s *search) isLoneWord(c *candidate) bool {
	return slices.ContainsFunc(c.same, func(r *row) bool {
		word, _ := s.goal.want(r).(string)
		return s.goal.isStored && s.readers[c.choice] != nil && len(c.changed) == 0 && strength(word) == strong-1 && !number.MatchString(word) && len(innermost(s.readers[c.choice].index(r)[keyOf(word)])) == 1
	})
}

func (s *search) isAmongNeighbours(c *candidate) bool {
	const near = 4
	return c.node.IsJSON() || len(c.same[0].anchors) > 0 && c.same[0].distance(c.node.HTML(), s.field) <= near
}

// isOnlyOneOfItsKind reports whether no other place near the field's neighbours could hold a short value, were that changed.
func (s *search) isOnlyOneOfItsKind(c *candidate) bool {
	r := c.same[0]
	if !s.goal.isStored || !s.isAmongNeighbours(c) || c.node.IsJSON() || !isShown(c.node.HTML()) {
		return false
	}
	reach := r.distance(c.node.HTML(), s.field) + 1
	return !slices.ContainsFunc(s.lookalikes(r), func(p lookalike) bool {
		return r.distance(p.Element, s.field) <= reach && !induce.Holds(p.Element, c.node.HTML()) && !induce.Holds(c.node.HTML(), p.Element)
	})
}

// choicesOf lists those of a field and its `else`s that have a selector, by their depth.
func choicesOf(src schema.Field) (choices []int) {
	for i, f := 0, &src; f != nil; i, f = i+1, f.Else {
		if len(f.Select) > 0 {
			choices = append(choices, i)
		}
	}
	return choices
}

func choiceAt(src schema.Field, choice int) schema.Field {
	for range choice {
		src = *src.Else
	}
	return src
}

// withSelector gives a field in which one choice has another selector. The choice after the last is a new `else`.
func withSelector(src schema.Field, choice int, steps []string) schema.Field {
	switch {
	case choice == 0:
		src.Select = chainOf(steps)
	case src.Else == nil:
		src.Else = &schema.Field{Select: chainOf(steps), Regex: src.Regex, Expr: src.Expr}
	default:
		src.Else = new(withSelector(*src.Else, choice-1, steps))
	}
	return src
}
