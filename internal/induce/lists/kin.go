// Package lists finds what a list page needs besides its fields: the rows for `each`, the pager for `next`,
// and the links for `follow`.
//
// Each finder first decides which elements are meant, by their likeness to an example (kin.go). Only then
// does it look for a selector that matches those and no others (matching.go). A selector that is returned
// has been run on the page. The same page always gives the same answers, in the same order.
package lists

import (
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

var (
	// stateClass tells one row from the next, and says nothing of what they are.
	stateClass = regexp.MustCompile(`(?i)(^|[-_]|row|item)(odd|even|alt|alternate|first|last|active|current|selected|featured|highlight(ed)?|dark|light)(row|item)?$`)
	advertName = regexp.MustCompile(`(?i)(^|[-_ ])(ads?|advert\w*|sponsor\w*|promo|promoted|banner)($|[-_ ])`)
	digits     = regexp.MustCompile(`\d+`)
)

func attribute(e *html.Node, name string) string { return htmlquery.SelectAttr(e, name) }

func isElement(n *html.Node) bool { return n != nil && n.Type == html.ElementNode }

func children(e *html.Node) (elements []*html.Node) {
	for child := range e.ChildNodes() {
		if isElement(child) {
			elements = append(elements, child)
		}
	}
	return elements
}

// pathTo lists the elements from just under top down to e.
func pathTo(top, e *html.Node) (path []*html.Node) {
	for ; e != top && isElement(e); e = e.Parent {
		path = append(path, e)
	}
	slices.Reverse(path)
	return path
}

func isAdvert(e *html.Node) bool {
	return advertName.MatchString(attribute(e, "class") + " " + attribute(e, "id"))
}

// A survey compares the elements of one scope, and remembers what it has worked out about each.
type survey struct {
	induce.Scope
	top    *html.Node
	kinds  map[*html.Node][]string
	shapes map[*html.Node]map[string]bool
}

func newSurvey(scope induce.Scope) *survey {
	return &survey{scope, scope.Node.HTML(), map[*html.Node][]string{}, map[*html.Node]map[string]bool{}}
}

func (s *survey) text(e *html.Node) string {
	text, _ := s.Node.At(e).Text() // a node of a tree has no error
	return text
}

// kind lists the classes that say what an element is. Numbers are left out, so row1 and row2 are one kind.
func (s *survey) kind(e *html.Node) []string {
	kind, known := s.kinds[e]
	if !known {
		for class := range strings.FieldsSeq(attribute(e, "class")) {
			switch {
			case stateClass.MatchString(class):
			case induce.IsGenerated(class):
				kind = append(kind, class)
			default:
				kind = append(kind, digits.ReplaceAllString(class, ""))
			}
		}
		s.kinds[e] = kind
	}
	return kind
}

// sameKind reports whether two elements have one tag, and share a class or have none.
func (s *survey) sameKind(a, b *html.Node) bool {
	if a.Data != b.Data {
		return false
	}
	x, y := s.kind(a), s.kind(b)
	return len(x)+len(y) == 0 || slices.ContainsFunc(x, func(class string) bool { return slices.Contains(y, class) })
}

// shape is the set of the kinds of element under e.
func (s *survey) shape(e *html.Node) map[string]bool {
	shape := s.shapes[e]
	if shape == nil {
		shape = map[string]bool{}
		for d := range e.Descendants() {
			if isElement(d) && !selector.IsInvisible(d) {
				shape[d.Data+"."+strings.Join(s.kind(d), ".")] = true
			}
		}
		s.shapes[e] = shape
	}
	return shape
}

// sameShape reports whether most of what is in either element is also in the other.
func (s *survey) sameShape(a, b *html.Node) bool {
	x, y, shared := s.shape(a), s.shape(b), 0
	for kind := range x {
		if y[kind] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= max(len(x), len(y))
}

// alike reports whether other plays the part that e does. Siblings may differ in class, as a featured row does,
// but not at many levels of a page, or its main column would be like its sidebar.
func (s *survey) alike(e, other *html.Node, isRow bool) bool {
	switch {
	case e == other:
		return true
	case e.Data != other.Data, isAdvert(other) && !isAdvert(e):
		return false
	case e.Data == "table" && s.headers(e) != s.headers(other):
		return false
	}
	return s.sameKind(e, other) || isRow && s.sameShape(e, other)
}

// headers is the text of a table's first row, if that has only headers.
func (s *survey) headers(table *html.Node) string {
	for e := range table.Descendants() {
		if e.Data == "tr" && isElement(e) {
			if cells := children(e); len(cells) > 1 && !slices.ContainsFunc(cells, func(c *html.Node) bool { return c.Data != "th" }) {
				return s.text(e)
			}
			break
		}
	}
	return ""
}

// kin lists e and the elements that are like it, under parents that are alike too, in the order of the page.
// Those in a box that is further from the page's content than e is, such as one of popular entries, are left out.
func (s *survey) kin(e *html.Node) []*html.Node {
	kin := s.along(s.top, pathTo(s.top, e), true)
	own, byParent := induce.SurroundingsCost(e.Parent, s.top), map[*html.Node]bool{}
	return slices.DeleteFunc(kin, func(other *html.Node) bool {
		isApart, known := byParent[other.Parent]
		if !known {
			isApart = induce.SurroundingsCost(other.Parent, s.top) > own
			byParent[other.Parent] = isApart
		}
		return isApart
	})
}

// along lists the elements that are reached from top by steps like those of a path.
func (s *survey) along(top *html.Node, path []*html.Node, endsInRow bool) []*html.Node {
	level := []*html.Node{top}
	for i, step := range path {
		var next []*html.Node
		for _, parent := range level {
			for child := range parent.ChildNodes() {
				if isElement(child) && s.alike(step, child, endsInRow && i == len(path)-1) {
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return level
}

// counterpart finds the element of another row that stands where e does in its own, or nil.
func (s *survey) counterpart(row, e, other *html.Node) *html.Node {
	path := pathTo(row, e)
	if len(path) > 0 && row.Data == "tr" {
		// Cells are told apart by their column, and a row that lacks columns is a heading or an advert.
		cells, others := children(row), children(other)
		if len(others) < len(cells)-1 || len(others) == 1 && len(cells) > 1 {
			return nil
		}
		if len(others) == len(cells) {
			if other = others[slices.Index(cells, path[0])]; other.Data != path[0].Data {
				return nil
			}
			path = path[1:]
		}
	}
	if found := s.along(other, path, false); len(found) > 0 {
		return found[0]
	}
	// A row may wrap a value in one more element, as for a price that is reduced.
	for d := range other.Descendants() {
		if isElement(d) && s.sameKind(e, d) && (len(s.kind(e)) > 0 || len(path) > 0 && s.sameShape(row, other)) {
			return d
		}
	}
	return nil
}
