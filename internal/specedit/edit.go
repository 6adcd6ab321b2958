package specedit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Path leads to a value, by keys and by the indexes that Index makes. It is written for the long form of the
// spec, and also leads through the short ones: a lone value is a list of one, and where a map is
// expected, a text or a list is its `select` (in `start`, its `url`).
type Path []string

// indexMark cannot be in a key, since YAML forbids it.
const indexMark = "\x00"

// Index is the step of a Path to a member of a list.
func Index(i int) string { return indexMark + strconv.Itoa(i) }

func indexOf(step string) (i int, ok bool) {
	digits, ok := strings.CutPrefix(step, indexMark)
	i, _ = strconv.Atoi(digits)
	return i, ok
}

// To gives a longer path, and leaves p as it is.
func (p Path) To(steps ...string) Path { return slices.Concat(p, steps) }

func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		if i, ok := indexOf(step); ok {
			fmt.Fprintf(&b, "[%d]", i)
		} else {
			b.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

func (p Path) shortKey() string {
	if p[0] == "start" {
		return "url"
	}
	return "select"
}

// Set replaces the value at a path, or adds it as the last key of its map. Maps that are missing on the
// way are added, and a short form grows if it has to. Of a map that is replaced, the keys that stay keep their places.
func (d *Doc) Set(path Path, v Value) error {
	return d.edit(path, func(old *yaml.Node) (*yaml.Node, error) {
		if file, n := d.inherited(path); n != nil && n.Kind == yaml.MappingNode && v.node.Kind == yaml.MappingNode {
			return nil, errInherited(path, file)
		}
		return inOrderOf(old, v.node), nil
	})
}

// Rewrite is Set, but a map in braces takes the order of the new keys.
func (d *Doc) Rewrite(path Path, v Value) error {
	if old := lookup(d.root, path); old == nil || isBlock(old) {
		return d.Set(path, v)
	}
	return d.edit(path, func(*yaml.Node) (*yaml.Node, error) { return v.node, nil })
}

// Append adds a value to the end of the list at a path, which need not be there yet.
func (d *Doc) Append(path Path, v Value) error {
	return d.edit(path, func(old *yaml.Node) (*yaml.Node, error) {
		if err := d.checkOwn(path, old); err != nil {
			return nil, err
		}
		if old != nil && old.Kind == yaml.SequenceNode && len(old.Content) > 0 {
			return with(old, append(slices.Clone(old.Content), v.node)), nil
		}
		return &yaml.Node{Kind: yaml.SequenceNode, Content: append(asList(old), v.node)}, nil
	})
}

// Remove takes a key or a member of a list out, if it is there.
func (d *Doc) Remove(path Path) error {
	if file, n := d.inherited(path); n != nil {
		return fmt.Errorf("cannot remove %s: %w", path, errInherited(path, file))
	}
	if lookup(d.root, path) == nil {
		return nil
	}
	return d.edit(path, func(*yaml.Node) (*yaml.Node, error) { return nil, nil })
}

// A change gives the new value for the old. Either is nil if there is none.
type change func(old *yaml.Node) (*yaml.Node, error)

func (d *Doc) edit(path Path, do change) error {
	root, err := d.rebuild(d.root, path, 0, do)
	if err != nil {
		return fmt.Errorf("cannot change %s in %s: %w", path, d.path, err)
	}
	next, err := parse(d.patched(root))
	if err != nil || !same(next.root, root) {
		return fmt.Errorf("cannot change %s in %s, because of how the YAML around it is laid out; write that part with one key on each line", path, d.path)
	}
	d.source = next
	return nil
}

// rebuild gives a copy of n, which lies at path[:depth], with the change made. The copy shares what did not change.
func (d *Doc) rebuild(n *yaml.Node, path Path, depth int, do change) (changed *yaml.Node, err error) {
	if depth == len(path) {
		changed, err = do(n)
	} else if err = d.checkOwn(path[:depth], n); err == nil {
		changed, err = d.rebuildInside(n, path, depth, do)
	}
	if err == nil && n != nil && (changed == nil || !same(n, changed)) {
		err = d.checkUnshared(n, depth == len(path))
	}
	return changed, err
}

func (d *Doc) rebuildInside(n *yaml.Node, path Path, depth int, do change) (*yaml.Node, error) {
	step := path[depth]
	if i, ok := indexOf(step); ok {
		list := asList(n)
		if i >= len(list) {
			return nil, fmt.Errorf("there is no %s", path[:depth+1])
		}
		member, err := d.rebuild(list[i], path, depth+1, do)
		if err != nil || n.Kind != yaml.SequenceNode {
			return member, err
		}
		if list[i] = member; member == nil {
			list = slices.Delete(list, i, i+1)
		}
		return with(n, list), nil
	}
	switch {
	case n == nil || isEmpty(n):
		n = &yaml.Node{Kind: yaml.MappingNode}
	case n.Kind != yaml.MappingNode && step == path.shortKey():
		return d.rebuild(n, path, depth+1, do)
	case n.Kind != yaml.MappingNode:
		if file, under := d.inherited(path[:depth]); under != nil && under.Kind == yaml.MappingNode {
			return nil, errInherited(path[:depth], file) // as a map, it would take on the base's keys
		}
		long := Map(Pair{path.shortKey(), Value{n}})
		if isBlock(n) {
			long = long.Block()
		}
		n = long.node
	}
	at, pairs := keyIndex(n, step), slices.Clone(n.Content)
	if at < 0 {
		at, pairs = len(pairs), append(pairs, Text(step).node, nil)
	}
	own := pairs[at+1]
	value, err := d.rebuild(own, path, depth+1, do)
	// A new value may hide one from <<, but a part of one would lose the rest.
	if err == nil && merged(n, step) != nil && (value == nil || own == nil && (depth+1 < len(path) || value.Kind == yaml.SequenceNode && isBlock(value))) {
		err = fmt.Errorf("%s comes from the << in the map on line %d; write it out there", step, n.Line)
	}
	if pairs[at+1] = value; value == nil {
		pairs = slices.Delete(pairs, at, at+2)
	}
	return with(n, pairs), err
}

// with gives a list or map that is written as n is, and has other members.
func with(n *yaml.Node, content []*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: n.Kind, Style: n.Style, Content: content}
}

// inOrderOf puts the keys that a map shares with the one it replaces first, in their old order.
func inOrderOf(old, n *yaml.Node) *yaml.Node {
	if old == nil || old.Kind != yaml.MappingNode || n.Kind != yaml.MappingNode {
		return n
	}
	var kept, added []*yaml.Node
	for pair := range slices.Chunk(old.Content, 2) {
		if at := keyIndex(n, pair[0].Value); at >= 0 {
			kept = append(kept, pair[0], inOrderOf(pair[1], n.Content[at+1]))
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if keyIndex(old, pair[0].Value) < 0 {
			added = append(added, pair...)
		}
	}
	return with(old, append(kept, added...))
}
