package eval

import "crawlrun/internal/value"

// Tree is a value of the user's own shape, with templates for its strings. It
// is a Template, a List, a Map or else its Literal.
type Tree struct {
	Template *Template
	List     []*Tree
	Map      []Branch
	Literal  any
}

// Branch is one key of a Tree.
type Branch struct {
	Name string
	Tree *Tree
}

// Eval fills in the tree. A nil Tree is null.
func (t *Tree) Eval(s *Scope) (_ any, err error) {
	switch {
	case t == nil:
		return nil, nil
	case t.Template != nil:
		return t.Template.Eval(s)
	case t.List != nil:
		list := make([]any, len(t.List))
		for i, element := range t.List {
			if list[i], err = element.evalPlain(s); err != nil {
				return nil, err
			}
		}
		return list, nil
	case t.Map != nil:
		m := make(map[string]any, len(t.Map))
		for _, b := range t.Map {
			if m[b.Name], err = b.Tree.evalPlain(s); err != nil {
				return nil, err
			}
		}
		return m, nil
	}
	return t.Literal, nil
}

func (t *Tree) evalPlain(s *Scope) (any, error) {
	v, err := t.Eval(s)
	return value.Plain(v), err
}

// reads lists each use of a name. An offset is into the string that holds it.
func (t *Tree) reads() []Read {
	if t == nil {
		return nil
	}
	reads := t.Template.Reads()
	for _, element := range t.List {
		reads = append(reads, element.reads()...)
	}
	for _, b := range t.Map {
		reads = append(reads, b.Tree.reads()...)
	}
	return reads
}

// Uses is the set of names that the tree reads.
func (t *Tree) Uses() Name { return uses(t.reads()) }
