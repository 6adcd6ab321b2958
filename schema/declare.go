package schema

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"crawlrun/internal/xslices"
)

// key is one declared key: a struct field, and what its tags say.
type key struct {
	name  string
	field reflect.StructField
	// owner is the struct that declares the key, which may be an embedded one.
	owner reflect.Type
	// example is YAML. def is the default as a user would write it; a pointer
	// stays nil for it. implied describes a default that is worked out elsewhere.
	example, def, implied string
	enum                  []string
	// min and max are written like the value. No number is ever negative.
	min, max string
	// one names a group of keys of which at most one may be given.
	one string
	// required asks for the key or, in a group, for one of the group. A
	// required list or map may not be empty.
	required bool
	// needs lists keys of which one must be given beside this one.
	needs []string
	// short marks the key of the short form: `title: h1` means `title: {select: h1}`.
	short bool
	is    trait
}

// trait is something about a key's value that its Go type does not say.
type trait string

const (
	isLiteral  trait = "literal"  // placeholders are not filled in
	isVerbatim trait = "verbatim" // scalars keep their source text
	isRegex    trait = "regex"    // a # in it is no comment
	isArgv     trait = "argv"     // one string is not a list of one
)

// object is a struct of declared keys.
type object struct {
	typ  reflect.Type
	keys []*key
	// choices divides the keys into sets of which at most one key may be given.
	// A key outside any group is a set of its own.
	choices [][]*key
	// path says where the object is first found in a spec, as in "tasks.batch".
	path string
}

var specType = reflect.TypeFor[Spec]()

// objects lists the Spec and every object under it, outermost first.
var objects = sync.OnceValue(func() []*object {
	list := []*object{declare(specType, "")}
	for i := 0; i < len(list); i++ {
		for _, k := range list[i].keys {
			t, steps := unwrap(k.field.Type)
			known := slices.ContainsFunc(list, func(o *object) bool { return o.typ == t })
			if !known && hasKeys(t) {
				list = append(list, declare(t, strings.TrimPrefix(list[i].path+"."+k.name+steps, ".")))
			}
		}
	}
	return list
})

// objectOf is nil for a type that has no declared keys.
func objectOf(t reflect.Type) *object {
	for _, o := range objects() {
		if o.typ == t {
			return o
		}
	}
	return nil
}

func hasKeys(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && len(declare(t, "").keys) > 0
}

func declare(t reflect.Type, path string) *object {
	o := &object{typ: t, path: path}
	for _, f := range reflect.VisibleFields(t) {
		tag := f.Tag.Get
		if tag("key") == "" {
			continue
		}
		owner := t
		if len(f.Index) > 1 {
			owner = t.Field(f.Index[0]).Type
		}
		o.keys = append(o.keys, &key{
			name: tag("key"), field: f, owner: owner,
			example: tag("example"), def: tag("default"), implied: tag("implied"),
			enum: strings.Fields(tag("enum")), min: tag("min"), max: tag("max"),
			one: tag("one"), required: tag("required") != "", needs: strings.Fields(tag("needs")),
			short: tag("short") != "", is: trait(tag("is")),
		})
	}
	o.choices = choicesOf(o.keys)
	return o
}

func (o *object) key(name string) *key {
	return o.find(func(k *key) bool { return k.name == name })
}

func (o *object) shortKey() *key {
	return o.find(func(k *key) bool { return k.short })
}

func (o *object) find(match func(*key) bool) *key {
	if i := slices.IndexFunc(o.keys, match); i >= 0 {
		return o.keys[i]
	}
	return nil
}

func choicesOf(keys []*key) [][]*key {
	var sets [][]*key
	for _, k := range keys {
		i := slices.IndexFunc(sets, func(set []*key) bool { return k.one != "" && set[0].one == k.one })
		if i < 0 {
			sets = append(sets, []*key{k})
		} else {
			sets[i] = append(sets[i], k)
		}
	}
	return sets
}

func keyNames(keys []*key) []string {
	return xslices.Map(keys, func(k *key) string { return k.name })
}

// unwrap finds the type inside any pointers, lists and Maps, and the steps of
// a path that lead to it.
func unwrap(t reflect.Type) (inner reflect.Type, steps string) {
	for {
		switch {
		case t.Kind() == reflect.Pointer:
			t = t.Elem()
		case isMap(t):
			t, steps = mapValueType(t), steps+".<name>"
		case t.Kind() == reflect.Slice:
			t, steps = t.Elem(), steps+"[]"
		default:
			return t, steps
		}
	}
}

// isMap reports whether t is a Map, whose keys the user chooses.
func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Implements(reflect.TypeFor[interface{ userKeyed() }]())
}

func mapValueType(t reflect.Type) reflect.Type { return t.Elem().Field(1).Type }
