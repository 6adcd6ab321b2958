package selector

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"crawlrun/internal/value"
)

// jsonPath is a query that the library has parsed. It is walked here, because the
// library needs a page as maps, which are slow to build and have no order.
type jsonPath struct {
	segments []jsonSegment
	// names has every step of a path such as $.a.b, and is nil for any other.
	names []string
}

type jsonSegment struct {
	descendant bool
	selectors  []jsonSelector
}

// jsonSelector is one of the library's. For a filter, passes is set.
type jsonSelector struct {
	spec.Selector
	passes condition
	// dotted says that a wildcard may have been written .* and not [*].
	dotted bool
}

// name reports whether the segment selects just one name, and which.
func (s jsonSegment) name() (string, bool) {
	name, ok := s.selectors[0].Selector.(spec.Name)
	return string(name), ok && len(s.selectors) == 1
}

var jsonPathPosition = regexp.MustCompile(` at position (\d+)`)

func compileJSONPath(source string) (*Selector, *Error) {
	source = strings.TrimRight(source, " \t\r\n")
	if err := checkBrackets(source, true); err != nil {
		err.Message = "bad JSONPath: " + err.Message
		return nil, err
	}
	p, err := planJSONPath(source)
	if err == nil {
		return &Selector{finder: p, JSON: true}, nil
	}
	mistake := &Error{Message: strings.TrimPrefix(err.Error(), "jsonpath: ")}
	if m := jsonPathPosition.FindStringSubmatch(mistake.Message); m != nil {
		mistake.Offset, mistake.Message = min(max(0, number(m[1])-1), len(source)), strings.Replace(mistake.Message, m[0], "", 1)
	}
	switch {
	case !strings.HasPrefix(source, "$"):
		mistake.Message = `it must start with "$", as in $.items[0].name`
	case strings.HasSuffix(source, ".length()"):
		mistake.Message = "a path cannot end in a function; select the list, and add `expr: len(value)`"
	case strings.Contains(mistake.Message, "comparison operator"):
		mistake.Message += "; write ==, !=, <, <=, > or >="
	case !strings.Contains(source, "?"):
		mistake.Message += `; write an index as [0], and a name with other characters than letters, digits and _ as ['the-name']`
	}
	mistake.Message = "bad JSONPath: " + mistake.Message
	return nil, mistake
}

var (
	jsonPathWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\pL\w.]+`)
	longInteger  = regexp.MustCompile(`^[1-9]\d{18,}$`)
)

var errBadFilter = errors.New("the filter cannot be read; a ! must come before a path, a function or a bracket")

func planJSONPath(source string) (_ *jsonPath, err error) {
	// The library lets a few wrong filters through, such as ?!1, and planning one panics.
	defer func() {
		if recover() != nil {
			err = errBadFilter
		}
	}()
	// The library refuses an integer past 64 bits, so it is shown a fraction of the same length.
	parsed, err := jsonpath.Parse(jsonPathWord.ReplaceAllStringFunc(source, func(word string) string {
		if longInteger.MatchString(word) {
			return "0." + word[2:]
		}
		return word
	}))
	if err != nil {
		return nil, err
	}
	p, filters := &jsonPath{}, filterSources(source)
	for _, parsed := range parsed.Query().Segments() {
		segment := jsonSegment{descendant: parsed.IsDescendant()}
		for _, s := range parsed.Selectors() {
			_, isWildcard := s.(spec.WildcardSelector)
			planned := jsonSelector{Selector: s, dotted: isWildcard && strings.Contains(source, ".*")}
			if _, isFilter := s.(*spec.FilterSelector); isFilter {
				planned.passes, filters = planCondition(filters[0]), filters[1:]
			}
			segment.selectors = append(segment.selectors, planned)
		}
		if name, ok := segment.name(); ok && !segment.descendant {
			p.names = append(p.names, name)
		}
		p.segments = append(p.segments, segment)
	}
	if len(p.names) < len(p.segments) {
		p.names = nil
	}
	return p, nil
}

// filterSources lists what follows the ? of each filter, leaving out those inside another.
func filterSources(source string) (filters []string) {
	for i := range outside(source, true) {
		if source[i] != '[' {
			continue
		}
		selectors, _, _ := cutBracket(source[i:], true)
		for _, s := range splitOutside(selectors, ',', true) {
			if filter, ok := strings.CutPrefix(s, "?"); ok {
				filters = append(filters, filter)
			}
		}
	}
	return filters
}

func (p *jsonPath) find(from Node, first bool) ([]Node, error) {
	root, ok, err := p.root(from)
	if !ok {
		return nil, err
	}
	w := jsonWalk{root: root, first: first}
	w.walk(p.segments, root)
	found := make([]Node, len(w.found))
	for i, match := range w.found {
		n := &found[i]
		n.doc, n.kind, n.json = from.doc, inJSON, match
	}
	return found, nil
}

// byNames is the shortcut for a path that has names.
func (p *jsonPath) byNames(at *Node) (found, applies bool) {
	if p.names == nil || at.kind != inJSON || !at.json.IsObject() {
		return false, false
	}
	member := at.json
	for _, name := range p.names {
		if member, found = member.Member(name); !found {
			return false, !at.json.IsLinkedData()
		}
	}
	at.json = member
	return true, true
}

type jsonWalk struct {
	root  value.JSON
	first bool
	found []value.JSON
	// constants holds what filters have worked out from $.
	constants map[*byte]any
}

// all runs a query inside a filter.
func (w *jsonWalk) all(p *jsonPath, from value.JSON) []value.JSON {
	outer, first := w.found, w.first
	w.found, w.first = nil, false
	w.walk(p.segments, from)
	inner := w.found
	w.found, w.first = outer, first
	return inner
}

// walk applies the segments to a value, and reports whether the search should go on.
func (w *jsonWalk) walk(segments []jsonSegment, at value.JSON) bool {
	if len(segments) == 0 {
		w.found = append(w.found, at)
		return !w.first
	}
	for _, s := range segments[0].selectors {
		if at.IsLinkedData() && !segments[0].descendant {
			if !w.applyLinked(s, segments[1:], at) {
				return false
			}
		} else if !w.apply(s, segments[1:], at) {
			return false
		}
	}
	if segments[0].descendant {
		for member := range at.Members() {
			if !w.walk(segments, member) {
				return false
			}
		}
	}
	return true
}

func (w *jsonWalk) apply(s jsonSelector, rest []jsonSegment, at value.JSON) bool {
	switch s := s.Selector.(type) {
	case spec.Name:
		member, ok := at.Member(string(s))
		return !ok || w.walk(rest, member)
	case spec.Index:
		element, ok := at.Index(int(s))
		return !ok || w.walk(rest, element)
	case spec.SliceSelector:
		return !at.IsList() || w.slice(s, rest, slices.Collect(at.Members()))
	}
	if s.passes == nil && len(rest) == 0 && !w.first {
		w.found = slices.Grow(w.found, at.Len())
	}
	for member := range at.Members() {
		if (s.passes == nil || s.passes(w, member)) && !w.walk(rest, member) {
			return false
		}
	}
	return true
}

func (w *jsonWalk) slice(s spec.SliceSelector, rest []jsonSegment, list []value.JSON) bool {
	i, end := s.Bounds(len(list))
	if s.Step() < 0 {
		i, end = end, i
	}
	for ; s.Step() > 0 && i < end || s.Step() < 0 && i > end; i += s.Step() {
		if !w.walk(rest, list[i]) {
			return false
		}
	}
	return true
}
