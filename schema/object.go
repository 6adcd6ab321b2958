package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
)

// ignoredPrefix begins the keys that only hold anchors.
const ignoredPrefix = "x-"

// setDefaults fills in the declared defaults, if v is an object.
func setDefaults(v reflect.Value) {
	o := objectOf(v.Type())
	if o == nil {
		return
	}
	for _, k := range o.keys {
		field := v.FieldByIndex(k.field.Index)
		if k.def != "" && field.Kind() != reflect.Pointer {
			field.Set(declaredValue(k.def, field.Type()))
		}
		setDefaults(field)
	}
}

func setPos(v reflect.Value, pos Pos) {
	if objectOf(v.Type()) == nil {
		return
	}
	if field := v.FieldByName("Pos"); field.IsValid() {
		field.Set(reflect.ValueOf(pos))
	}
}

// longForm expands a short form into a map: h1 becomes {select: h1}.
func (o *object) longForm(n *node) *node {
	k := o.shortKey()
	if k == nil || n.kind == yaml.MappingNode {
		return n
	}
	place := Text{Pos: n.text.Pos}
	return &node{kind: yaml.MappingNode, text: place, pairs: []pair{{Text{Value: k.name, Pos: place.Pos}, n}}}
}

func (l *loader) decodeObject(n *node, v reflect.Value, at keyContext) bool {
	o := objectOf(v.Type())
	setPos(v, n.text.Pos)
	if render, ok := v.Addr().Interface().(*Render); ok && n.kind == yaml.ScalarNode {
		var on bool
		ok = l.decode(n, reflect.ValueOf(&on).Elem(), at)
		render.Off = !on
		return ok
	}
	if n = o.longForm(n); n.kind != yaml.MappingNode {
		return l.mismatch(n, at, "a map")
	}
	given, sound := l.match(n, o, at)
	sound = l.checkChoices(o, given, at, sound) && sound
	// Keys are read in the order of their declaration, which puts the spec's
	// retry before the parsers that inherit it.
	for _, k := range o.keys {
		if p, ok := given[k.name]; ok {
			before := l.mistakes
			set := l.decode(p.value, v.FieldByIndex(k.field.Index), keyContext{key: k, name: k.name, pos: p.key.Pos})
			sound = sound && (set || l.mistakes == before)
		}
	}
	if !sound {
		l.badObjects = append(l.badObjects, n.text.Pos, at.pos)
	}
	return true
}

// match finds the declared key of each pair. A misspelt key is read as the one
// that was meant, so that it is not also reported as missing.
func (l *loader) match(n *node, o *object, at keyContext) (given map[string]pair, allKnown bool) {
	given, allKnown = map[string]pair{}, true
	for _, p := range n.pairs {
		name := p.key.Value
		if o.key(name) != nil {
			given[name] = p
			continue
		}
		if strings.HasPrefix(name, ignoredPrefix) {
			continue
		}
		where := "in " + quote(at.name)
		if at.key == nil {
			where = "at the top level"
		}
		meant, fix := o.advise(name)
		l.errorf(p.key.Pos, "unknown key %s %s; %s", quote(name), where, fix)
		if _, taken := given[meant]; meant == "" || taken {
			allKnown = false
		} else {
			given[meant] = p
		}
	}
	return given, allKnown
}

// foreignKeys are the names that Scrapy, feapder and requests have for keys.
var foreignKeys = map[string]string{
	"start_urls": "start", "allowed_domains": "allow", "pipelines": "sinks",
	"callback": "parse", "meta": "with", "cb_kwargs": "with",
	"params": "query", "data": "form", "formdata": "form", "proxies": "proxy",
	"css": "select", "xpath": "select", "re": "regex",
}

// advise says what to do about an unknown key, and which key was meant, if any.
func (o *object) advise(name string) (meant, fix string) {
	if own := foreignKeys[name]; o.key(own) != nil {
		return own, fmt.Sprintf("here it is called %q", own)
	}
	if (name == "attr" || name == "attribute") && o.key("select") != nil {
		return "", "put the attribute in the selector, as in img::attr(src)"
	}
	var under, elsewhere []string
	for _, k := range o.keys {
		inner, steps := unwrap(k.field.Type)
		if child := objectOf(inner); child != nil && child.key(name) != nil {
			if child.key(name).required && child.key(name).one == "" {
				under = nil // a required key is reported as missing in its own place
			}
			under = append(under, k.name+steps)
		}
	}
	for _, other := range objects() {
		if other.key(name) != nil {
			elsewhere = append(elsewhere, other.path)
		}
	}
	near, isNear := suggest.Nearest(name, keyNames(o.keys))
	switch {
	case len(under) == 1 && !strings.ContainsAny(under[0], "[<") || len(under) > 0 && !isNear:
		return "", "it belongs under " + suggest.Either(under)
	case isNear:
		return near, fmt.Sprintf("did you mean %q?", near)
	case slices.Contains(elsewhere, ""):
		return "", "it belongs at the top level" + strings.TrimSuffix(", or under "+suggest.Either(elsewhere[1:]), ", or under ")
	case len(elsewhere) > 0:
		return "", "it belongs under " + suggest.Either(elsewhere)
	}
	return "", "the keys here are " + strings.Join(keyNames(o.keys), ", ")
}

// checkChoices applies the rules on which keys go together. What is missing is
// not reported beside an unknown key, which may be the same mistake.
func (l *loader) checkChoices(o *object, given map[string]pair, at keyContext, allKnown bool) bool {
	has := func(name string) bool { _, ok := given[name]; return ok }
	before := l.mistakes
	for _, set := range o.choices {
		names := keyNames(set)
		present := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !has(name) })
		slices.SortFunc(present, func(a, b string) int { return given[a].key.Pos.compare(given[b].key.Pos) })
		for _, name := range present[min(1, len(present)):] {
			l.errorf(given[name].key.Pos, "%q cannot go with %q; keep one of %s", name, present[0], suggest.Either(names))
		}
		if len(present) == 0 && set[0].required && allKnown {
			l.mistakes++
			l.diags.Errorf(at.pos, "%s needs %s; add it, as in %s", at.subject(), suggest.Either(quoteAll(names)), keyContext{key: set[0]}.example())
		}
	}
	for _, k := range o.keys {
		if has(k.name) && len(k.needs) > 0 && !slices.ContainsFunc(k.needs, has) && allKnown {
			l.errorf(given[k.name].key.Pos, "%q works only with %s; add that, or remove %q", k.name, suggest.Either(quoteAll(k.needs)), k.name)
		}
	}
	return l.mistakes == before
}
