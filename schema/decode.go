package schema

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

// keyContext says where a value is written, for messages: under which declared key, and
// after which name. The name is the key's own, or in a Map one that the user chose.
type keyContext struct {
	key  *key
	name string
	pos  Pos
	// listed is set for an entry of a list.
	listed bool
}

// subject names the value in a message.
func (at keyContext) subject() string {
	switch {
	case at.key == nil:
		return "the spec"
	case at.listed:
		return "this entry of " + quote(at.name)
	}
	return quote(at.name)
}

// example shows the declared key with a value.
func (at keyContext) example() string { return at.key.name + ": " + at.key.example }

// decodeKey reads one top-level key ahead of the others.
func (l *loader) decodeKey(root *node, name string, v reflect.Value) {
	for _, p := range root.pairs {
		if p.key.Value == name {
			l.decode(p.value, v, keyContext{key: objectOf(specType).key(name), name: name, pos: p.key.Pos})
		}
	}
}

// decode sets v from n. It is false if it left v as it was, because of a
// mistake that it has reported.
func (l *loader) decode(n *node, v reflect.Value, at keyContext) bool {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		return l.decodePointer(n, v, at)
	case t == reflect.TypeFor[Node]():
		v.Set(reflect.ValueOf(l.userValue(n, at.key.is == isVerbatim)))
		return true
	case n.isNull() && (t != reflect.TypeFor[Template]() || !isMap(at.key.field.Type)):
		l.errorf(at.pos, "%s has no value; remove it, or give it one, as in %s", at.subject(), at.example())
		return false
	case isMap(t):
		return l.decodeMap(n, v, at)
	case t.Kind() == reflect.Slice:
		return l.decodeList(n, v, at)
	case objectOf(t) != nil:
		return l.decodeObject(n, v, at)
	case t == reflect.TypeFor[Span]():
		return l.decodeSpan(n, v.Addr().Interface().(*Span), at)
	case t == reflect.TypeFor[Changes]():
		return l.decodeChanges(n, v.Addr().Interface().(*Changes), at)
	case n.kind != yaml.ScalarNode:
		return l.mismatch(n, at, "one value")
	}
	return l.decodeScalar(n, v, at)
}

func (l *loader) mismatch(n *node, at keyContext, want string) bool {
	fix := "write it as in " + at.example()
	if tightColon.MatchString(n.text.Value) {
		fix = colonFix(n.text.Value)
	}
	l.errorf(n.text.Pos, "%s takes %s, but this is %s; %s", at.subject(), want, n.describe(), fix)
	return false
}

func (l *loader) decodePointer(n *node, v reflect.Value, at keyContext) bool {
	if at.key.def != "" && n.text.Value == at.key.def {
		return true
	}
	p := reflect.New(v.Type().Elem())
	setDefaults(p.Elem())
	switch target := p.Interface().(type) {
	case *Retry:
		*target = l.spec.Retry
	case *Node:
		if at.key.is == isVerbatim && n.kind != yaml.MappingNode && !isText(n) {
			return l.mismatch(n, at, "a map, or an expression that gives one")
		}
	}
	if !l.decode(n, p.Elem(), at) {
		return false
	}
	v.Set(p)
	return true
}

func (l *loader) decodeMap(n *node, v reflect.Value, at keyContext) bool {
	if n.kind != yaml.MappingNode {
		return l.mismatch(n, at, "a map")
	}
	if at.key.required && len(n.pairs) == 0 {
		return l.empty(n, at)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.pairs), len(n.pairs)))
	for i, p := range n.pairs {
		// An entry with a mistake keeps its name, which others may refer to.
		name, value := v.Index(i).Field(0), v.Index(i).Field(1)
		name.Set(reflect.ValueOf(p.key))
		setDefaults(value)
		if !l.decode(p.value, value, keyContext{key: at.key, name: p.key.Value, pos: p.key.Pos}) {
			setPos(value, p.key.Pos)
			l.explained[p.key.Pos] = true
		}
	}
	return true
}

func (l *loader) decodeList(n *node, v reflect.Value, at keyContext) bool {
	isChain := v.Type() == reflect.TypeFor[Chain]()
	if isChain {
		l.checkBrackets(n)
	}
	if at.key.is == isArgv && n.kind != yaml.SequenceNode {
		return l.mismatch(n, at, "a list of a program and its arguments")
	}
	items := n.asList()
	if isSetting(v.Type().Elem()) && at.key.is != isLiteral {
		items = l.spread(n).asList()
	}
	if len(items) == 0 && (at.key.required || isChain) {
		return l.empty(n, at)
	}
	list := reflect.MakeSlice(v.Type(), 0, len(items))
	for _, item := range items {
		if n.kind == yaml.SequenceNode {
			at.pos, at.listed = item.text.Pos, true
		}
		elem := reflect.New(v.Type().Elem()).Elem()
		setDefaults(elem)
		if l.decode(item, elem, at) {
			list = reflect.Append(list, elem)
		}
	}
	v.Set(list)
	return list.Len() == len(items)
}

func (l *loader) empty(n *node, at keyContext) bool {
	l.errorf(n.text.Pos, "%s is empty; give it an entry, as in %s", at.subject(), at.example())
	return false
}

// userValue reads a free-form value, such as a JSON body.
func (l *loader) userValue(n *node, verbatim bool) Node {
	out := Node{Text: n.text}
	switch n.kind {
	case yaml.SequenceNode:
		out.Kind = NodeList
		for _, item := range n.items {
			out.List = append(out.List, l.userValue(item, verbatim))
		}
	case yaml.MappingNode:
		out.Kind = NodeMap
		for _, p := range n.pairs {
			out.Map = append(out.Map, Entry[Node]{p.key, l.userValue(p.value, verbatim)})
		}
	default:
		if verbatim && n.isNull() && n.text.Value != "" {
			l.diags.Warnf(n.text.Pos, `this is sent as the text %[1]s; write "%[1]s" if that is meant, "" for an empty value, or [] to leave the name out`, n.text.Value)
		}
		if value, ok := literal(n); ok && !verbatim {
			out.Kind, out.Literal = NodeLiteral, value
		} else {
			out.Text = l.uncut(n, false, openPlaceholder)
		}
	}
	return out
}

// isText reports whether n is a scalar that stands for its own text.
func isText(n *node) bool {
	_, isLiteral := literal(n)
	return n.kind == yaml.ScalarNode && !isLiteral
}

func hasPlaceholder(s string) bool { return strings.Contains(s, "${{") }
