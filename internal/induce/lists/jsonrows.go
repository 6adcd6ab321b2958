package lists

import (
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

// jsonCost makes rows in a page's scripts a second choice to those that it shows.
const jsonCost = 60

// walk visits each value under a JSON node, with a path that also leads to its counterparts in other rows.
// inRow says that the value is itself one of many. visit returns whether to go into it.
func walk(n selector.Node, path string, visit func(n selector.Node, path string, inRow bool) bool) {
	if isLeaf(n) {
		return
	}
	many := isCollection(n)
	for member := range n.Members() {
		step := "[*]"
		if name, ok := member.Key().(string); ok && !many {
			step = induce.JSONMember(name)
		}
		if visit(member, path+step, many) {
			walk(member, path+step, visit)
		}
	}
}

func isLeaf(n selector.Node) bool {
	j, ok := n.JSON()
	return !ok || !j.IsList() && !j.IsObject()
}

// isCollection reports whether a node is a list, or an object that keeps records under their ids.
func isCollection(n selector.Node) bool {
	j, _ := n.JSON()
	if !j.IsObject() {
		return j.IsList()
	}
	count, firstKey := 0, ""
	for _, member := range j.Properties() {
		if !member.IsObject() {
			return false
		}
		key := ""
		for key = range member.Properties() {
			break
		}
		if count++; key == "" || count > 1 && key != firstKey {
			return false
		}
		firstKey = key
	}
	return count > 1
}

func leafText(n selector.Node) string {
	text, _ := n.Text() // a JSON value has no error
	return text
}

// jsonRows finds the innermost collections in which one member has the values.
func jsonRows(scope induce.Scope, places [][]induce.Place, fewest int) (found []List) {
	// valuesOf lists the values that a text stands for.
	valuesOf, inJSON := map[string][]int{}, map[int]bool{}
	var sources [][]string
	if _, ok := scope.Node.JSON(); ok {
		sources = [][]string{nil}
	}
	for i, options := range places {
		for _, p := range options {
			if !p.Node.IsJSON() || slices.Contains(valuesOf[leafText(p.Node)], i) {
				continue
			}
			valuesOf[leafText(p.Node)], inJSON[i] = append(valuesOf[leafText(p.Node)], i), true
			for _, route := range scope.Routes(p) {
				last := len(route.Select) - 1
				if steps := route.Select[:last]; last > 0 && strings.HasPrefix(route.Select[last], "$") &&
					!slices.ContainsFunc(sources, func(s []string) bool { return slices.Equal(s, steps) }) {
					sources = append(sources, steps)
				}
			}
		}
	}
	if len(inJSON) == 0 {
		return nil
	}
	hasAll := func(row selector.Node) bool {
		has := map[int]bool{}
		note := func(n selector.Node, _ string, _ bool) bool {
			if isLeaf(n) {
				for _, i := range valuesOf[leafText(n)] {
					has[i] = true
				}
			}
			return true
		}
		note(row, "", false)
		walk(row, "", note)
		return len(has) == len(inJSON)
	}
	for _, steps := range sources[:min(len(sources), maxRecords)] {
		for _, each := range pathsToRows(scope, steps, hasAll) {
			list := List{Each: each, Rows: Select(scope, each, ""), Cost: lackCost*(len(places)-len(inJSON)) + jsonCost*min(len(steps), 1)}
			if list.Example = slices.IndexFunc(list.Rows, hasAll); list.Example >= 0 && len(list.Rows) >= fewest {
				list.Cost += 5 * max(0, 12-len(list.Rows))
				if isLeaf(list.Rows[0]) {
					// More often one of a row's tags than a row.
					list.Cost += jsonCost
				}
				found = append(found, list)
			}
		}
	}
	return found
}

// pathsToRows lists the chains to the members of collections that have all the values, the innermost first.
func pathsToRows(scope induce.Scope, steps []string, hasAll func(selector.Node) bool) (chains [][]string) {
	roots := scope.Select(steps...)
	if len(steps) == 0 {
		roots = []selector.Node{scope.Node}
	} else {
		chains = append(chains, steps)
	}
	seen := map[string]bool{}
	for _, root := range roots {
		walk(root, "$", func(n selector.Node, path string, inRow bool) bool {
			if inRow && !hasAll(n) {
				return false
			}
			if inRow && !seen[path] {
				seen[path], chains = true, append(chains, append(slices.Clone(steps), path))
			}
			return true
		})
	}
	slices.Reverse(chains)
	return chains
}
