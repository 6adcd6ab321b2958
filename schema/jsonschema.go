package schema

import (
	"html"
	"maps"
	"reflect"
	"strings"

	"crawlrun/internal/suggest"
	"crawlrun/internal/xslices"
)

// rule is one JSON Schema.
type rule map[string]any

// JSONSchema describes the spec language in draft 7, which editors know best.
//
// Each object has two definitions: "Name" gives the types of its keys, and "Name.whole"
// says which keys are required. A file with extends may inherit required keys, so the
// second does not apply to it, except inside lists, which never merge.
func JSONSchema() []byte {
	definitions := rule{"placeholder": rule{"type": "string", "pattern": `\$\{\{`}}
	for _, o := range objects() {
		if o.typ != specType {
			definitions[o.typ.Name()] = o.shape()
		}
		if whole := o.whole(); whole != nil {
			definitions[o.typ.Name()+".whole"] = whole
		}
	}
	root := objectOf(specType).shape()
	maps.Copy(root, rule{
		"$schema":     "http://json-schema.org/draft-07/schema#",
		"title":       "crawlrun spec",
		"description": "A crawl: where it starts, what it takes from each page, and where the items go.",
		"definitions": definitions,
		"if":          rule{"required": []string{"extends"}},
		"else":        wholeOf(specType),
	})
	return indentedJSON(root)
}

func ref(name string) rule { return rule{"$ref": "#/definitions/" + name} }

func anyOf(rules ...rule) rule {
	var flat []rule
	for _, r := range rules {
		if inner, ok := r["anyOf"].([]rule); ok && len(r) == 1 {
			flat = append(flat, inner...)
		} else {
			flat = append(flat, r)
		}
	}
	return rule{"anyOf": flat}
}

func (o *object) shape() rule {
	properties, dependencies := rule{}, rule{}
	for _, k := range o.keys {
		properties[k.name] = o.property(k)
	}
	for _, set := range o.choices {
		for i, k := range set[1:] {
			message := "Keep one of " + suggest.Either(keyNames(set)) + "."
			dependencies[k.name] = rule{"not": oneRequired(keyNames(set[:i+1])), "errorMessage": message}
		}
	}
	shape := rule{
		"type":                 "object",
		"properties":           properties,
		"patternProperties":    rule{"^" + ignoredPrefix: rule{"description": "Ignored: a place for YAML anchors."}},
		"additionalProperties": false,
	}
	if len(dependencies) > 0 {
		shape["dependencies"] = dependencies
	}
	return shape
}

func oneRequired(names []string) rule {
	rules := xslices.Map(names, func(name string) rule { return rule{"required": []string{name}} })
	if len(rules) == 1 {
		return rules[0]
	}
	return anyOf(rules...)
}

// whole returns the rule for the required keys in and under the object, or nil if there are none.
func (o *object) whole() rule {
	var all []rule
	for _, set := range o.choices {
		if set[0].required {
			all = append(all, oneRequired(keyNames(set)))
		}
	}
	for _, k := range o.keys {
		if len(k.needs) > 0 {
			all = append(all, rule{"dependencies": rule{k.name: oneRequired(k.needs)}})
		}
		if k.required && isMap(k.field.Type) {
			all = append(all, rule{"properties": rule{k.name: rule{"minProperties": 1}}})
		}
		if inner, _ := unwrap(k.field.Type); inner == o.typ {
			continue // only a Field holds its own kind, and it requires nothing
		}
		if under := wholeOf(k.field.Type); under != nil {
			all = append(all, rule{"properties": rule{k.name: under}})
		}
	}
	if all == nil {
		return nil
	}
	// A short form is no object, and so meets every one of these.
	return rule{"allOf": all}
}

func wholeOf(t reflect.Type) rule {
	switch o := objectOf(t); {
	case t.Kind() == reflect.Pointer:
		return wholeOf(t.Elem())
	case isMap(t):
		if under := wholeOf(mapValueType(t)); under != nil {
			return rule{"additionalProperties": under}
		}
	case o != nil && o.whole() != nil:
		return ref(t.Name() + ".whole")
	}
	return nil
}

func (o *object) property(k *key) rule {
	p := valueRule(k.field.Type, k)
	if _, isRef := p["$ref"]; isRef {
		p = rule{"allOf": []rule{p}} // draft 7 ignores whatever is beside a $ref
	}
	text := strings.TrimSpace(o.meaning(k) + " " + choice(o.choiceOf(k)))
	if d := k.defaultText(); d != "" {
		text += " Default: " + d + "."
	}
	p["description"] = html.UnescapeString(strings.ReplaceAll(text, "`", ""))
	p["markdownDescription"] = text
	p["examples"] = []any{yamlValue(k.example)}
	if k.def != "" {
		p["default"] = yamlValue(k.def)
	}
	return p
}

func valueRule(t reflect.Type, k *key) rule {
	switch o := objectOf(t); {
	case t.Kind() == reflect.Pointer:
		return valueRule(t.Elem(), k)
	case isMap(t):
		return rule{"type": "object", "additionalProperties": valueRule(mapValueType(t), k)}
	case t.Kind() == reflect.Slice:
		return listRule(t, k)
	case t == reflect.TypeFor[Render]():
		return anyOf(ref(t.Name()), valueRule(reflect.TypeFor[bool](), k))
	case t == reflect.TypeFor[Changes]():
		field := valueRule(reflect.TypeFor[Text](), k)
		return anyOf(rule{"type": "boolean"}, rule{"type": "array", "items": field, "minItems": 1}, field)
	case o != nil && o.shortKey() != nil:
		return anyOf(ref(t.Name()), valueRule(o.shortKey().field.Type, o.shortKey()))
	case o != nil:
		return ref(t.Name())
	case t == reflect.TypeFor[Span]():
		end := valueRule(durationType, k)
		return anyOf(end, rule{"type": "array", "items": end, "minItems": 1, "maxItems": 2})
	}
	return scalarRule(t, k)
}

func listRule(t reflect.Type, k *key) rule {
	one := valueRule(t.Elem(), k)
	item := one
	if whole := wholeOf(t.Elem()); whole != nil {
		item = rule{"allOf": []rule{one, whole}}
	}
	list := rule{"type": "array", "items": item}
	if k.required || t == reflect.TypeFor[Chain]() {
		list["minItems"] = 1
	}
	if k.is == isArgv {
		return list
	}
	if o := objectOf(t.Elem()); o != nil && o.shortKey() != nil {
		// A list here is a list of entries, never the short form of one.
		item = rule{"allOf": []rule{item}, "not": rule{"type": "array"}}
	}
	return anyOf(list, item)
}

func scalarRule(t reflect.Type, k *key) rule {
	if u, ok := units[t]; ok {
		return anyOf(append(unitRules(u, t, k), ref("placeholder"))...)
	}
	switch inMap := isMap(k.field.Type); {
	case t == reflect.TypeFor[Node]() && k.is == isVerbatim && !inMap:
		return rule{"type": []string{"object", "string"}}
	case t == reflect.TypeFor[Node]():
		return rule{}
	case t == reflect.TypeFor[Template]() && inMap:
		return rule{"type": []string{"string", "number", "boolean", "null"}}
	case t == reflect.TypeFor[Expr]():
		return rule{"type": []string{"string", "number", "boolean"}}
	case t == reflect.TypeFor[Template]():
		return rule{"type": []string{"string", "number"}}
	case len(k.enum) > 0:
		return anyOf(rule{"enum": k.enum}, ref("placeholder"))
	}
	return rule{"type": []string{"string", "number"}, "minLength": 1}
}

func unitRules(u unit, t reflect.Type, k *key) []rule {
	integer := rule{"type": "integer", "minimum": 0}
	for keyword, bound := range map[string]string{"minimum": k.min, "maximum": k.max} {
		if bound != "" {
			integer[keyword] = yamlValue(bound)
		}
	}
	text := rule{"type": "string", "pattern": u.pattern.String(), "patternErrorMessage": "Give " + u.want + "."}
	zero := func(pattern string) rule { return rule{"pattern": pattern} }
	const noAmount = `^[^1-9]*$`
	if k.min != "" {
		text["not"] = zero(noAmount)
	}
	switch t {
	case reflect.TypeFor[int]():
		return []rule{integer}
	case reflect.TypeFor[bool]():
		return []rule{{"type": "boolean"}}
	case reflect.TypeFor[Size]():
		return []rule{text, integer}
	case reflect.TypeFor[Rate]():
		text["not"] = zero(`^[0.]+/|/0[^1-9]*$`)
	case reflect.TypeFor[Scope]():
		text["not"] = zero(`^0[^1-9]*$`)
		return []rule{{"enum": scopeWords}, text}
	case durationType:
		if k.min == "" {
			return []rule{text, {"const": 0}}
		}
	}
	return []rule{text}
}
