package specedit

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// This file finds values that are written in one place and used in another: by an alias, a merge or `extends`.

// checkOwn refuses to edit inside a value that is written elsewhere. A base's map is no obstacle, since maps merge.
func (d *Doc) checkOwn(path Path, n *yaml.Node) error {
	if n != nil && n.Kind == yaml.AliasNode {
		return fmt.Errorf("%s is the alias *%s, on line %d; write its value out there", path, n.Value, n.Line)
	}
	if file, under := d.inherited(path); n == nil && under != nil && under.Kind != yaml.MappingNode {
		return errInherited(path, file)
	}
	return nil
}

// checkUnshared refuses to change a node that an alias stands for. With whole, the nodes inside it count too.
func (d *Doc) checkUnshared(n *yaml.Node, whole bool) error {
	if n.Anchor != "" {
		if alias := aliasOf(n, d.root); alias != nil {
			return fmt.Errorf("the value with the anchor &%s, on line %d, is also used on line %d; write it out in one of the two", n.Anchor, n.Line, alias.Line)
		}
	}
	for _, child := range n.Content {
		if !whole {
			break
		}
		if err := d.checkUnshared(child, true); err != nil {
			return err
		}
	}
	return nil
}

func aliasOf(anchor, in *yaml.Node) *yaml.Node {
	if in.Alias == anchor {
		return in
	}
	for _, child := range in.Content {
		if alias := aliasOf(anchor, child); alias != nil {
			return alias
		}
	}
	return nil
}

func errInherited(path Path, file string) error {
	return fmt.Errorf("%s comes from %s, through `extends`; change it there, or move it to this spec", path, file)
}

// inherited finds what a base has at a path. Lists do not merge, so a path into a list of this file's own finds nothing.
func (d *Doc) inherited(path Path) (file string, n *yaml.Node) {
	for i := range path {
		_, isIndex := indexOf(path[i])
		if own := lookup(d.root, path[:i]); own != nil && (isIndex || own.Kind != yaml.MappingNode) {
			return "", nil
		}
	}
	for _, b := range d.bases {
		if n := lookup(b.root, path); n != nil {
			return b.path, n
		}
	}
	return "", nil
}

// lookup gives the value at a path, through aliases and merges, or nil.
func lookup(n *yaml.Node, path Path) *yaml.Node {
	for _, step := range path {
		switch i, isIndex := indexOf(step); {
		case isIndex && i < len(asList(n)):
			n = asList(n)[i]
		case !isIndex && n.Kind == yaml.MappingNode:
			n = member(n, step)
		case step != path.shortKey():
			n = nil
		}
		if n = resolve(n); n == nil {
			return nil
		}
	}
	return n
}

func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Alias != nil {
		return n.Alias
	}
	return n
}

func member(m *yaml.Node, key string) *yaml.Node {
	if at := keyIndex(m, key); at >= 0 {
		return m.Content[at+1]
	}
	return merged(m, key)
}

// merged gives the value that << brings into a map for a key, or nil.
func merged(m *yaml.Node, key string) *yaml.Node {
	at := keyIndex(m, "<<")
	if at < 0 {
		return nil
	}
	for _, from := range asList(m.Content[at+1]) {
		// An anchor that is still open would lead in a circle.
		if to := resolve(from); to.Kind == yaml.MappingNode && (to == from || aliasOf(to, to) == nil) {
			if n := member(to, key); n != nil {
				return n
			}
		}
	}
	return nil
}

// keyIndex gives the index of a map's own key in its Content, or -1.
func keyIndex(m *yaml.Node, key string) int {
	for i := 0; i+1 < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// asList takes anything but a list as a list of one. The result is the caller's to change.
func asList(n *yaml.Node) []*yaml.Node {
	switch {
	case n == nil || isEmpty(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return slices.Clone(n.Content)
	}
	return []*yaml.Node{n}
}
