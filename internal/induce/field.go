package induce

import (
	"strings"

	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// Field has the keys of a spec's field that can be learnt. Those that are empty are left out.
type Field struct {
	// Select is a chain, most often of one selector.
	Select []string
	Remove []string
	All    bool
	Regex  string
	// Expr is "url", with no Select, for a value that is a part of the page's address.
	Expr   string
	Type   schema.Type
	Format string
	Locale string
	// Else has only Select, Remove, Regex and Else. It takes the other keys from this field.
	Else *Field

	// kept is the field whose other keys apply, if only its selector was learnt.
	kept *schema.Field
}

// Spec is the field as it would be loaded from a spec.
func (f Field) Spec() schema.Field {
	spec := schema.Field{All: f.All, Regex: specText(f.Regex), Type: f.Type, Locale: specText(f.Locale), Remove: selectors(f.Remove)}
	spec.Expr.Text = specText(f.Expr)
	if f.Format != "" {
		spec.Format = []schema.Text{specText(f.Format)}
	}
	if f.Else != nil {
		spec.Else = new(f.Else.Spec())
	}
	if f.kept != nil {
		spec = *f.kept
	}
	spec.Select = selectors(f.Select)
	return spec
}

func specText(text string) schema.Text {
	if text == "" {
		return schema.Text{}
	}
	return schema.Text{Value: text, Pos: schema.Pos{Line: 1}}
}

func selectors(sources []string) []schema.Selector {
	return xslices.Map(sources, func(source string) schema.Selector { return schema.Selector{Text: specText(source)} })
}

// String shows the field on one line, for messages. It is not quoted as YAML.
func (f Field) String() string {
	text := strings.Join(f.Select, ", ")
	if len(f.Select) > 1 {
		text = "[" + text + "]"
	}
	var keys []string
	add := func(key, value string) {
		if value != "" {
			keys = append(keys, key+": "+value)
		}
	}
	add("select", text)
	add("expr", f.Expr)
	add("remove", strings.Join(f.Remove, ", "))
	if f.All {
		add("all", "true")
	}
	add("regex", f.Regex)
	add("type", string(f.Type))
	add("format", f.Format)
	add("locale", f.Locale)
	if f.Else != nil {
		add("else", f.Else.String())
	}
	if len(keys) == 1 && f.Expr == "" {
		return text
	}
	return "{" + strings.Join(keys, ", ") + "}"
}
