package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
	"crawlrun/internal/xslices"
)

const referenceHead = `# Spec reference

<!-- Generated from the declarations in schema/. To rewrite it: go test ./schema -update -->

Every key of a spec. ´crawlrun schema´ prints the same as a JSON Schema, for editors.

%s

## Values

| Type | Written as |
|---|---|
| text | any scalar. Placeholders may read only ´vars´ and ´env´, and are filled in at load |
| template | text whose ´${{ }}´ placeholders are filled in during the crawl |
| expression | expr-lang, with no ´${{ }}´ around it |
| selector | CSS, XPath or JSONPath, told apart by how it begins, or forced by ´css=´, ´xpath=´, ´json=´ or ´regex=´; or ´schema=´, ´js=´, ´column=´, ´label=´ or ´as=´. See [selectors](language.md#selectors) |
| selector chain | a selector, or a list of selectors, each of which searches what the previous one matched |
| value | any YAML; its strings are templates. Numbers are exact and are written as in JSON, so ´007´, ´0x1F´, ´no´ and ´2024-01-02´ are text |
| integer | a whole number, 0 or more |
| boolean | ´true´ or ´false´ |
| duration | ´500ms´, ´30s´, ´5m´, ´6h´, ´7d´ or ´1h30m´ |
| size | bytes, or ´512KB´, ´10MB´ or ´1GB´, in steps of 1024 |
| rate | ´10/s´, ´30/m´, ´500/h´ or ´1/5s´ |
| scope | ´none´, ´run´, ´forever´ or a duration |

- A selector, integer, boolean, duration, size, rate or scope may hold placeholders that read ´vars´ and ´env´, as text may: ´concurrency: ${{ vars.width }}´.
  If the result is empty, the key counts as left out.
- A list of one may be written as its only entry.
- Paths are relative to the file that holds them.
- Keys that begin with ´x-´ are ignored in any map that this page describes, but not among names that you choose, such as field names. Use them to hold YAML anchors; aliases and ´<<´ merges work anywhere.
- A key with no value, a repeated key, a YAML tag other than ´!!str´, and a value that a ´#´ comment cuts short are errors.

## Limits

| What | At most |
|---|---|
| one file | %d MB |
| nesting | %d levels |
| what YAML aliases expand to | %d values, and %d MB of text |
| files read through ´extends´ | %d |
| vars | %d |
| what placeholders in vars and settings read and produce, in total | %d MB of text |
`

// reference gives docs/reference.md, which a test compares and rewrites.
func reference() []byte {
	var b strings.Builder
	sections := referenceOrder(objectOf(specType), nil)
	contents := xslices.Map(sections, (*object).link)
	fmt.Fprintf(&b, strings.ReplaceAll(referenceHead, "´", "`"), strings.Join(contents, " · "),
		maxFileSize>>20, maxNesting, maxAliasValues, maxAliasBytes>>20, maxExtended, maxVars, maxFilledBytes>>20)
	for _, o := range sections {
		o.writeSection(&b)
	}
	return []byte(b.String())
}

// referenceOrder puts each object after the first that holds it, and the keys
// that requests share after the first request.
func referenceOrder(o *object, list []*object) []*object {
	if slices.ContainsFunc(list, func(listed *object) bool { return listed.typ == o.typ }) {
		return list
	}
	list = append(list, o)
	for _, k := range o.keys {
		if inner, _ := unwrap(k.field.Type); k.owner != o.typ {
			list = referenceOrder(declare(k.owner, ""), list)
		} else if child := objectOf(inner); child != nil {
			list = referenceOrder(child, list)
		}
	}
	return list
}

func (o *object) link() string {
	return fmt.Sprintf("[%s](#%s)", o.typ.Name(), strings.ToLower(o.typ.Name()))
}

func (o *object) writeSection(b *strings.Builder) {
	fmt.Fprintf(b, "\n## %s\n\n", o.typ.Name())
	var notes []string
	if o.path != "" {
		notes = append(notes, "As in `"+o.path+"`.")
	}
	if k := o.shortKey(); k != nil {
		notes = append(notes, "A value that is not a map is short for its `"+k.name+"`.")
	}
	if k := o.find(func(k *key) bool { return k.owner != o.typ }); k != nil {
		notes = append(notes, "It also takes the keys of "+declare(k.owner, "").link()+".")
	}
	for _, set := range o.choices {
		if len(set) > 1 && set[0].owner == o.typ {
			notes = append(notes, choice(set))
		}
	}
	if len(notes) > 0 {
		b.WriteString(strings.Join(notes, " ") + "\n\n")
	}
	b.WriteString("| Key | Type | Default | Meaning |\n|---|---|---|---|\n")
	var examples strings.Builder
	for _, k := range o.keys {
		if k.owner == o.typ {
			fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", k.name, typeName(k.field.Type, k), k.defaultText(), o.meaning(k))
			examples.WriteString(k.exampleBlock())
		}
	}
	fmt.Fprintf(b, "\nAn example of each key (not all of them can be used together):\n\n```yaml\n%s```\n", examples.String())
}

var typeNames = map[reflect.Type]string{
	reflect.TypeFor[Template](): "template",
	reflect.TypeFor[Expr]():     "expression",
	reflect.TypeFor[Selector](): "selector",
	reflect.TypeFor[Chain]():    "selector chain",
	reflect.TypeFor[Node]():     "value",
	reflect.TypeFor[Span]():     "duration, or a list of two",
	reflect.TypeFor[Changes]():  "boolean, or list of text",
}

func typeName(t reflect.Type, k *key) string {
	switch o := objectOf(t); {
	case typeNames[t] != "":
		return typeNames[t]
	case units[t].name != "":
		return units[t].name
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem(), k)
	case isMap(t):
		return "map of " + typeName(mapValueType(t), k)
	case t.Kind() == reflect.Slice:
		return "list of " + typeName(t.Elem(), k)
	case t == reflect.TypeFor[Render]():
		return "boolean or " + o.link()
	case o != nil:
		return o.link()
	case len(k.enum) > 0:
		return suggest.Either(codeWords(k.enum))
	}
	return "text"
}

// exampleBlock is the key with its example, in block style.
func (k *key) exampleBlock() string {
	var doc yaml.Node
	must(0, yaml.Unmarshal([]byte(k.name+": "+k.example), &doc))
	toBlock(&doc)
	var b strings.Builder
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	must(0, enc.Encode(&doc))
	return b.String()
}

// toBlock leaves brackets only around lists of bare words, and quotes only
// where block style needs them.
func toBlock(n *yaml.Node) {
	words := n.Kind == yaml.SequenceNode
	for _, child := range n.Content {
		words = words && child.Kind == yaml.ScalarNode && child.Style == 0
		toBlock(child)
	}
	if !words {
		n.Style = 0
	}
}
