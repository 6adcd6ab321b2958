package induce

import (
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// maxPaths bounds the JSONPaths to one value, of which each list on the way makes several.
const maxPaths = 12

// dataRoutes joins each way to a datum's JSON with each path to it. The cost of the source is in that of the place.
func (r *router) dataRoutes(d *datum) (routes []Route) {
	root := d
	for root.parent != nil {
		root = root.parent
	}
	sources := []Route{{Select: root.source.Select}}
	if root.block != nil {
		sources = cheapest(r.markupRoutes(*root.block), 4)
	}
	paths := r.pathsTo(d)
	if key := d.key(); key != "" && d.parent != nil && d.parent != root {
		paths = append(paths, Name{CSS: "$.." + strings.TrimPrefix(JSONMember(key), "."), Cost: costAnyKey})
	}
	key := d.key()
	if d.parent != nil && (d.index >= 0 || r.hint.bonus(key) == 0) {
		key = d.parent.key()
	}
	bonus := max(r.hint.bonus(key), r.hint.bonus(strings.Join(root.source.Select, "")))
	if r.hint.endsIn(headingWords) && headingWords[d.key()] && d.parent == root {
		bonus = bonusHint
	}
	for _, source := range sources {
		for _, path := range paths {
			steps := append(slices.Clone(source.Select), path.CSS)
			if d == root && len(steps) > 1 {
				steps = source.Select
			} else if d == root {
				steps = []string{"."}
			}
			routes = append(routes, Route{Select: steps, Cost: source.Cost + path.Cost - max(bonus, r.hint.bonus(path.text))})
		}
	}
	return routes
}

// pathsTo gives JSONPaths, each as a Name whose text is the label that it filters by.
func (r *router) pathsTo(d *datum) (paths []Name) {
	if d.parent == nil {
		return []Name{{CSS: "$"}}
	}
	steps := r.stepsTo(d)
	for _, before := range r.pathsTo(d.parent) {
		for _, step := range steps {
			paths = append(paths, Name{before.CSS + step.CSS, before.Cost + step.Cost, before.text + " " + step.text})
		}
	}
	slices.SortStableFunc(paths, func(a, b Name) int { return a.Cost - b.Cost })
	return paths[:min(len(paths), maxPaths)]
}

// captionKeys are the members that most often say which of a list's objects this is.
var captionKeys = wordSet("name label key type kind role title code rel @type propertyID")

func (r *router) stepsTo(d *datum) []Name {
	data, _ := d.node.JSON()
	if d.index < 0 {
		if key := d.key(); IsGenerated(key) || r.own.in(key) {
			return []Name{{CSS: ".*", Cost: costFirst}, {CSS: JSONMember(key), Cost: costGenerated}}
		}
		return []Name{{CSS: JSONMember(d.key()), Cost: costMember}}
	}
	steps := []Name{{CSS: "[*]", Cost: costFirst + costMember}, {CSS: "[0]", Cost: costFirst}}
	if d.index > 0 {
		steps[1] = Name{CSS: fmt.Sprintf("[%d]", d.index), Cost: costPosition + costFirst}
		steps = append(steps, Name{CSS: "[-1]", Cost: costPosition})
	}
	if !data.IsObject() {
		return steps
	}
	for node := range d.node.Members() {
		key, _ := node.Key().(string)
		member, _ := node.JSON()
		if !member.IsString() {
			continue
		}
		text := value.Text(member.Value())
		isHinted, cost := r.hint.bonus(text) > 0, costFilter
		if !isCaption(text) || r.own.in(text) || !captionKeys[key] && !isHinted && !r.proven {
			continue
		}
		if !isHinted && (d.index == 0 && !r.proven || !captionKeys[key]) {
			// The name may be the record's, as that of a first author is.
			cost += costSeveral
		}
		steps = append(steps, Name{fmt.Sprintf("[?@%s==%s]", JSONMember(key), jsonString(text)), cost, text})
	}
	return steps
}
