package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/value"
)

// digest hashes the values of vars, and the chosen top-level keys as they are
// written. Placeholders are left unfilled, so processes whose environments
// differ agree. Stores keep digests: what goes into one must not change.
func digest(root *node, vars map[string]any, chosen func(key string) bool) string {
	part := &node{kind: yaml.MappingNode}
	for _, p := range root.pairs {
		if name := p.key.Value; name != "vars" && name != "extends" && chosen(name) {
			part.pairs = append(part.pairs, p)
		}
	}
	h := sha256.New()
	h.Write(value.AppendValue(nil, vars))
	writeCanonical(h, part, specType, false)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// outline hashes the keys that say where rows come from and go, with vars as they are written.
func outline(root *node) string {
	part := only(root, "vars", "start", "tasks", "database", "sinks")
	h := sha256.New()
	writeCanonical(h, part, specType, false)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// fieldsDigest is the digest of the parsers that have items, with only their items and page.
func fieldsDigest(root *node) string {
	part := only(root, "parsers")
	for i, all := range part.pairs {
		parsers := &node{kind: yaml.MappingNode}
		for _, p := range all.value.pairs {
			if len(only(p.value, "items").pairs) > 0 {
				parsers.pairs = append(parsers.pairs, pair{p.key, only(p.value, "items", "page")})
			}
		}
		part.pairs[i].value = parsers
	}
	return digest(part, nil, func(string) bool { return true })
}

// only gives a copy of a map that has no keys but these.
func only(n *node, keys ...string) *node {
	return &node{kind: yaml.MappingNode, pairs: slices.DeleteFunc(slices.Clone(n.pairs), func(p pair) bool { return !slices.Contains(keys, p.key.Value) })}
}

// writeCanonical writes the same bytes for every spelling of a value: short or
// long form, any quotes, and declared keys in any order.
func writeCanonical(w io.Writer, n *node, t reflect.Type, verbatim bool) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	o := objectOf(t)
	if o != nil {
		n = o.longForm(n)
	}
	switch {
	case t.Kind() == reflect.Slice && !isMap(t):
		writeList(w, n.asList(), t.Elem(), verbatim)
	case n.kind == yaml.SequenceNode:
		writeList(w, n.items, reflect.TypeFor[Node](), verbatim)
	case n.kind == yaml.ScalarNode:
		typed := t == reflect.TypeFor[Node]() && !verbatim && !isText(n)
		fmt.Fprintf(w, "%t%q", typed, n.text.Value)
	case o != nil:
		fmt.Fprint(w, "{")
		for _, p := range slices.SortedFunc(slices.Values(n.pairs), func(a, b pair) int { return strings.Compare(a.key.Value, b.key.Value) }) {
			if k := o.key(p.key.Value); k != nil {
				fmt.Fprintf(w, "%q", k.name)
				writeCanonical(w, p.value, k.field.Type, k.is == isVerbatim)
			}
		}
		fmt.Fprint(w, "}")
	default:
		inner := reflect.TypeFor[Node]()
		if isMap(t) {
			inner = mapValueType(t)
		}
		fmt.Fprint(w, "{")
		for _, p := range n.pairs {
			fmt.Fprintf(w, "%q", p.key.Value)
			writeCanonical(w, p.value, inner, verbatim)
		}
		fmt.Fprint(w, "}")
	}
}

func writeList(w io.Writer, items []*node, t reflect.Type, verbatim bool) {
	fmt.Fprint(w, "[")
	for _, item := range items {
		writeCanonical(w, item, t, verbatim)
	}
	fmt.Fprint(w, "]")
}

// digestLists sets each Next.Digest.
func (s *Spec) digestLists(root *node) {
	for _, all := range only(root, "parsers").pairs {
		for _, p := range all.value.pairs {
			parser, _ := s.Parsers.Get(p.key.Value)
			if parser.Next == nil || !parser.Next.UntilSeen {
				continue
			}
			var text strings.Builder
			writeCanonical(&text, p.value, reflect.TypeFor[Parser](), false)
			named := maps.Clone(s.Globals.Vars)
			maps.DeleteFunc(named, func(name string, _ any) bool { return !strings.Contains(text.String(), "vars."+name) })
			sum := sha256.Sum256(value.AppendValue([]byte(text.String()), named))
			parser.Next.Digest = string(sum[:16])
		}
	}
}
