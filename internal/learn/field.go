package learn

import (
	"cmp"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/specedit"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// WriteField makes the field at a path the learnt one. Of the old field, which may be nil, it changes
// only the keys that can be learnt and that differ. Others stay, such as `default` and `required`.
func WriteField(doc *specedit.Doc, path specedit.Path, old *schema.Field, f induce.Field) error {
	if old == nil {
		return doc.Set(path, fieldValue(f))
	}
	was := Learnable(*old)
	before, after := keysOf(was), keysOf(f)
	var err error
	for _, key := range before {
		if !slices.ContainsFunc(after, func(p specedit.Pair) bool { return p.Key == key.Key }) {
			err = cmp.Or(err, doc.Remove(path.To(key.Key)))
		}
	}
	for _, key := range after {
		if !slices.ContainsFunc(before, func(p specedit.Pair) bool { return p.Key == key.Key && p.Value.Equal(key.Value) }) {
			err = cmp.Or(err, doc.Set(path.To(key.Key), key.Value))
		}
	}
	return err
}

// fieldValue gives the short form if the field has only a selector.
func fieldValue(f induce.Field) specedit.Value {
	keys := keysOf(f)
	if len(keys) == 1 && len(f.Select) > 0 {
		return keys[0].Value
	}
	return specedit.Map(keys...)
}

func keysOf(f induce.Field) []specedit.Pair {
	keys := slices.Concat(textKey("select", f.Select...), textKey("remove", f.Remove...))
	if f.All {
		keys = append(keys, pair("all", specedit.Word("true")))
	}
	keys = slices.Concat(keys, textKey("expr", f.Expr), textKey("regex", f.Regex), textKey("type", string(f.Type)), textKey("format", f.Format), textKey("locale", f.Locale))
	if f.Else != nil {
		keys = append(keys, pair("else", fieldValue(*f.Else)))
	}
	return keys
}

func pair(key string, v specedit.Value) specedit.Pair { return specedit.Pair{Key: key, Value: v} }

// Learnable gives the keys of a spec's field that can be learnt.
func Learnable(f schema.Field) induce.Field {
	keys := induce.Field{Select: sources(f.Select), Remove: sources(f.Remove), All: f.All, Expr: f.Expr.Value, Regex: f.Regex.Value, Type: f.Type, Locale: f.Locale.Value}
	if len(f.Format) > 0 {
		keys.Format = f.Format[0].Value
	}
	if f.Else != nil {
		keys.Else = new(Learnable(*f.Else))
	}
	return keys
}

func sources(chain []schema.Selector) []string {
	return xslices.Map(chain, func(s schema.Selector) string { return s.Value })
}

// textKey gives a key with its texts, or nothing if there are none.
func textKey(key string, texts ...string) []specedit.Pair {
	if len(texts) == 0 || texts[0] == "" {
		return nil
	}
	return []specedit.Pair{pair(key, specedit.Texts(texts...))}
}
