package selector

import "golang.org/x/net/html"

// Region is the parts of a page that lie in some matches.
type Region map[*html.Node]bool

// RegionOf gives the region of the matches that are elements.
func RegionOf(matches []Node) Region {
	r := make(Region, len(matches))
	for _, n := range matches {
		if n.kind == inTree && n.isElement() {
			r[n.node] = true
		}
		if n.kind != inTree {
			continue
		}
		if of, ok := n.tree.standIns[n.node]; ok {
			for _, e := range of.nodes() {
				r[e] = true
			}
		}
	}
	return r
}

// Holds reports whether n is one of the region's elements, or lies inside one.
func (r Region) Holds(n Node) bool {
	for e := n.node; e != nil; e = e.Parent {
		if r[e] {
			return true
		}
	}
	return false
}
