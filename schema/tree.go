package schema

import (
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// node is YAML with its aliases and merges resolved. An alias shares its
// anchor's node, so nodes are never changed once built.
type node struct {
	kind yaml.Kind
	// text has the place of every node, and the value of a scalar.
	text Text
	// plain is set on a scalar with no quotes, and on a list in brackets.
	plain bool
	// filled is set on text that a placeholder gave, which is never evaluated.
	filled bool
	items  []*node
	pairs  []pair
}

type pair struct {
	key   Text
	value *node
}

const tooDeep = "the spec is nested more than %d levels deep; flatten it"

// weight is how much a node holds once its aliases are written out.
type weight struct{ values, bytes, depth int }

// treeBuilder makes the nodes of one file.
type treeBuilder struct {
	*loader
	src *source
	// anchors has nil for a node that is still being built.
	anchors map[*yaml.Node]*anchor
	total   weight
	// stopped is set once a limit is passed.
	stopped bool
}

type anchor struct {
	node *node
	weight
}

// parseYAML returns nil if the text is not YAML, or is past a limit.
func (l *loader) parseYAML(name string, raw []byte) *node {
	src := newSource(name, raw, l.diags)
	if src == nil {
		return nil
	}
	dec := yaml.NewDecoder(strings.NewReader(string(src.text)))
	var root *yaml.Node
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			pos, message := explainSyntax(src, dec, err)
			l.errorf(pos, "%s", message)
			return nil
		}
		if top := doc.Content[0]; top.Kind == yaml.ScalarNode && top.Value == "" {
			continue
		}
		if root != nil {
			l.errorf(src.pos(src.offset(doc.Line, doc.Column)), "a second YAML document begins here, but a file holds one spec; remove the ---, or move the rest to its own file")
			return nil
		}
		root = doc.Content[0]
	}
	if root == nil {
		l.errorf(src.pos(0), `the file is empty; "crawlrun init NAME" writes a spec to start from`)
		return nil
	}
	b := &treeBuilder{loader: l, src: src, anchors: map[*yaml.Node]*anchor{}}
	if n, _ := b.build(root, 1); !b.stopped {
		return n
	}
	return nil
}

func (b *treeBuilder) stop(pos Pos, format string, args ...any) {
	if !b.stopped {
		b.errorf(pos, format, args...)
	}
	b.stopped = true
}

// build also returns the number of levels in the node.
func (b *treeBuilder) build(y *yaml.Node, depth int) (n *node, levels int) {
	start := b.src.offset(y.Line, y.Column)
	n = &node{kind: y.Kind, text: Text{Pos: b.src.pos(start)}, plain: y.Style&yaml.FlowStyle != 0}
	if y.Kind == yaml.AliasNode {
		return b.alias(y, n, depth)
	}
	if depth > maxNesting {
		b.stop(n.text.Pos, tooDeep, maxNesting)
	}
	if b.stopped || b.checkBraces(y, n, start) {
		return n, 0
	}
	before := b.total
	if y.Anchor != "" {
		b.anchors[y] = nil
	}
	b.total.values++
	b.total.bytes += len(y.Value)
	children := make([]*node, len(y.Content))
	for i, child := range y.Content {
		var below int
		children[i], below = b.build(child, depth+1)
		levels = max(levels, below)
	}
	switch {
	case b.stopped:
	case y.Kind == yaml.ScalarNode:
		b.scalar(y, n, start)
	case y.Kind == yaml.SequenceNode:
		n.items = children
	default:
		n.pairs = b.pairs(children)
	}
	b.checkTag(y, n, start)
	if y.Anchor != "" {
		b.anchors[y] = &anchor{n, weight{b.total.values - before.values, b.total.bytes - before.bytes, levels + 1}}
	}
	return n, levels + 1
}

func (b *treeBuilder) alias(y *yaml.Node, n *node, depth int) (*node, int) {
	a := b.anchors[y.Alias]
	if a == nil {
		b.stop(n.text.Pos, "*%s is inside the value that it stands for; an alias cannot hold itself", y.Value)
		return n, 0
	}
	b.total.values += a.values
	b.total.bytes += a.bytes
	b.aliased.values += a.values
	b.aliased.bytes += a.bytes
	if b.aliased.values > maxAliasValues || b.aliased.bytes > maxAliasBytes {
		b.stop(n.text.Pos, "aliases repeat more than %d values or %d MB of text; use fewer of them", maxAliasValues, maxAliasBytes>>20)
	}
	if depth+a.depth-1 > maxNesting {
		b.stop(n.text.Pos, "with *%s "+tooDeep, y.Value, maxNesting)
	}
	return a.node, a.depth
}

func (b *treeBuilder) scalar(y *yaml.Node, n *node, start int) {
	s := b.src
	for c := s.at(start); y.Value != "" && (c == '&' || c == '!'); c = s.at(start) {
		start = s.skip(s.until(start, " \t\n"), " \t\n")
		for s.at(start) == '#' {
			start = s.skip(s.until(start, "\n"), " \t\n")
		}
	}
	o := &origin{src: s, value: y.Value, start: start}
	if y.Style&^yaml.TaggedStyle != 0 {
		o.style = s.at(start)
	}
	n.text.Value, n.text.origin = y.Value, o
	n.plain = y.Style == 0
	b.checkEmpty(n)
	b.checkEscapes(n)
}

// pairs makes a map from keys and values in turn. A map's own keys win over
// those that << brings in, and an earlier merge wins over a later one.
func (b *treeBuilder) pairs(children []*node) []pair {
	var pairs []pair
	index := map[string]int{}
	own := map[string]Pos{}
	for i := 0; i < len(children); i += 2 {
		k, value := children[i], children[i+1]
		name := k.text.Value
		first, repeated := own[name]
		switch {
		case k.kind != yaml.ScalarNode:
			b.errorf(k.text.Pos, "a key must be a name, but this is %s; put it in quotes", k.describe())
		case k.plain && strings.IndexFunc(name, isFalseSpace) == 0:
			b.stop(k.text.Pos, falseSpace, []rune(name)[0])
		case b.checkColon(k, value):
		case name == "<<" && k.plain:
			for _, p := range b.merged(value) {
				if _, known := index[p.key.Value]; !known {
					index[p.key.Value] = len(pairs)
					pairs = append(pairs, p)
				}
			}
		case repeated:
			b.errorf(k.text.Pos, "the key %s is already on line %d; keep one of the two", quote(name), first.Line)
		default:
			own[name] = k.text.Pos
			if at, known := index[name]; known {
				pairs[at] = pair{k.text, value}
			} else {
				index[name] = len(pairs)
				pairs = append(pairs, pair{k.text, value})
			}
		}
	}
	return pairs
}

func (b *treeBuilder) merged(value *node) []pair {
	var pairs []pair
	for _, m := range value.asList() {
		if m.kind != yaml.MappingNode {
			b.errorf(m.text.Pos, "<< merges maps, but this is %s; give it an alias of a map, as in <<: *defaults", m.describe())
		}
		pairs = append(pairs, m.pairs...)
	}
	return pairs
}

// asList takes anything but a list as a list of one.
func (n *node) asList() []*node {
	if n.kind == yaml.SequenceNode {
		return n.items
	}
	return []*node{n}
}

func (n *node) isNull() bool {
	switch n.text.Value {
	case "", "~", "null", "Null", "NULL":
		return n.kind == yaml.ScalarNode && n.plain
	}
	return false
}

func (n *node) describe() string {
	switch {
	case n.kind == yaml.MappingNode:
		return "a map"
	case n.kind == yaml.SequenceNode:
		return "a list"
	case n.isNull():
		return "empty"
	}
	return quote(n.text.Value)
}
