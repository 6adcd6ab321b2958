package induce

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// A datum is a value in JSON, with the way to it.
type datum struct {
	node   selector.Node
	parent *datum
	// index is its place in the parent, if that is a list, and else -1.
	index int
	// The outermost datum has the selectors that give the JSON, or the place whose text it is, or neither if the scope is JSON.
	source Route
	block  *Place
}

const (
	maxData    = 100_000
	maxSources = 24
)

var (
	schemaType = regexp.MustCompile(`@type\W{1,12}(?:https?:\W+schema\.org\W+)?(\w+)`)
	// assignment is a name and what a script sets it to, as far as its first character.
	assignment = regexp.MustCompile(`([A-Za-z_$][\w$]*)["']?\]?\s*([=:])\s*([{\["'\d]|JSON\.parse)`)
)

// dataPlaces lists the values in all the JSON of a scope, given the places of its markup.
func (s Scope) dataPlaces(markup []Place) (places []Place) {
	top := s.Node.HTML()
	if top == nil {
		if _, ok := s.Node.JSON(); ok {
			return appendData(nil, &datum{node: s.Node}, 0)
		}
		text, _ := s.Node.Text()
		return []Place{{Node: s.Node, Text: text, datum: &datum{node: s.Node}}}
	}
	var types, variables []string
	var blocks []Place
	for e := range top.Descendants() {
		if kind := attribute(e, "itemtype"); kind != "" {
			types = append(types, kind[strings.LastIndex(kind, "/")+1:])
		}
		if e.DataAtom != atom.Script || e.FirstChild == nil {
			continue
		}
		switch code, kind := e.FirstChild.Data, strings.ToLower(attribute(e, "type")); {
		case strings.Contains(kind, "ld+json"):
			for _, m := range schemaType.FindAllStringSubmatch(code, 8*maxSources) {
				types = append(types, m[1])
			}
		case strings.Contains(kind, "json"):
			blocks = append(blocks, Place{Node: s.Node.At(e), Element: e})
		default:
			variables = append(variables, objectsAssignedIn(code)...)
		}
	}
	for _, p := range markup {
		if p.attribute != "" && strings.HasPrefix(strings.TrimLeft(p.Text, "["), `{"`) {
			blocks = append(blocks, p)
		}
	}
	for i, kind := range firstDistinct(types, maxSources) {
		places = s.appendSource(places, Route{Select: []string{"schema=" + kind}, Cost: costSchema + min(i, 1)*costNested})
	}
	for _, block := range blocks[:min(len(blocks), maxSources)] {
		if root := s.Page.Row(block.Node).Select("$"); len(root) > 0 {
			places = appendData(places, &datum{node: root[0], block: &block}, costBlock+block.Cost)
		}
	}
	for _, name := range firstDistinct(variables, maxVariables) {
		places = s.appendSource(places, Route{Select: []string{"js=" + name}, Cost: costScript})
	}
	return places
}

// maxVariables is low, since each js= reads all the scripts of a page.
const maxVariables = 8

// objectsAssignedIn lists the variables that code sets to what looks like data: an object with quoted names.
func objectsAssignedIn(code string) (names []string) {
	for at := 0; len(names) < maxVariables; {
		i := strings.IndexByte(code[at:], '=')
		if i < 0 {
			break
		}
		at += i + 1
		if rest := strings.TrimLeft(code[at:min(len(code), at+200)], " \t\r\n[{"); strings.HasPrefix(rest, "JSON.parse") ||
			strings.HasPrefix(rest, `"`) && strings.Contains(code[at:min(len(code), at+200)-len(rest)], "{") {
			names = append(names, assignedBefore(code, min(len(code), at+200)-len(rest)+len("JSON.parse"), at)...)
		}
	}
	return names
}

// assignedBefore gives the name whose = or : ends at a byte of code, if any. end is where to stop reading.
func assignedBefore(code string, end, at int) []string {
	from := max(0, at-80)
	for _, m := range assignment.FindAllStringSubmatchIndex(code[from:min(end, len(code))], -1) {
		if from+m[5] == at {
			return []string{code[from+m[2] : from+m[3]]}
		}
	}
	return nil
}

// scriptPlaces lists what scripts assign to the names that stand just before a text. Such names are too many to list ahead.
func (s Scope) scriptPlaces(text string) (places []Place) {
	const reach, mostHits = 600, 3
	top := s.Node.HTML()
	if top == nil {
		return nil
	}
	var variables, keys []string
	hits := 0
	for e := range top.Descendants() {
		if e.DataAtom != atom.Script || e.FirstChild == nil || strings.Contains(attribute(e, "type"), "json") {
			continue
		}
		code := e.FirstChild.Data
		for _, at := range occurrences(code, text, mostHits-hits) {
			hits++
			before := assignment.FindAllStringSubmatch(code[max(0, at-reach):at+1], -1)
			for i, m := range slices.Backward(before) {
				if m[2] == "=" {
					variables = append(variables, m[1])
					break
				}
				if i == len(before)-1 {
					keys = append(keys, m[1])
				}
			}
		}
	}
	for _, name := range firstDistinct(append(variables, keys...), maxVariables) {
		source := Route{Select: []string{"js=" + name}, Cost: costScript}
		if !slices.Contains(variables, name) {
			source.Cost += costNested
		}
		// A minifier's names change with each build.
		if len(name) > 2 {
			places = s.appendSource(places, source)
		}
	}
	return places
}

func (s Scope) appendSource(places []Place, source Route) []Place {
	const mostMatches = 3
	found := s.Select(source.Select...)
	for _, root := range found[:min(len(found), mostMatches)] {
		places = appendData(places, &datum{node: root, source: source}, source.Cost)
	}
	return places
}

func appendData(places []Place, d *datum, cost int) []Place {
	data, _ := d.node.JSON()
	if !data.IsObject() && !data.IsList() {
		if text := value.Text(data.Value()); text != "" && len(text) <= maxText {
			places = append(places, Place{Node: d.node, Text: text, Cost: cost, datum: d})
		}
		return places
	}
	i := 0
	for member := range d.node.Members() {
		child := &datum{node: member, parent: d, index: -1}
		if data.IsList() {
			child.index, i = i, i+1
		}
		if len(places) >= maxData {
			break
		}
		if key := child.key(); hasWordOf(otherRecordWords, key) || strings.HasPrefix(key, "@") {
			places = appendData(places, child, max(cost, costAside))
		} else {
			places = appendData(places, child, cost)
		}
	}
	return places
}

func (d *datum) key() string {
	key, _ := d.node.Key().(string)
	return key
}

func firstDistinct(list []string, most int) (kept []string) {
	for _, text := range list {
		if len(kept) < most && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}
