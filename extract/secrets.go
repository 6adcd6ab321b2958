package extract

import (
	"maps"
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// secrets tracks which of a parser's fields are computed from env. The queue
// masks a secret by finding its exact text, so it would miss one that a field
// has transformed. Such fields may therefore not be used in a request.
type secrets struct {
	// tainted has those fields, and with no Member, their owners (item or page).
	tainted map[eval.Read]bool
	// read says that what is being compiled has read one of them.
	read bool
}

func (s *secrets) note(owner eval.Name, f *field) {
	if f.uses&eval.NameEnv != 0 {
		s.tainted[eval.Read{Name: owner, Member: f.name}], s.tainted[eval.Read{Name: owner}] = true, true
	}
}

func (s *secrets) forget(owners eval.Name) {
	maps.DeleteFunc(s.tainted, func(r eval.Read, _ bool) bool { return r.Name&owners != 0 })
}

// noteRead counts the read of a field that is made from env as a read of env.
func (c *compiler) noteRead(r eval.Read) {
	c.parent.note(r)
	if c.uses |= r.Name; c.secrets.tainted[eval.Read{Name: r.Name, Member: r.Member}] {
		c.uses |= eval.NameEnv
		c.secrets.read = true
	}
}

// queuedRoute compiles a request that will wait in the queue.
func (c *compiler) queuedRoute(pos schema.Pos, compile func() route) route {
	c.secrets.read = false
	r := compile()
	if c.secrets.read {
		c.diags.Errorf(pos, "this request reads a field that is made from env, which would put a secret in the queue; write the field's expression in the request itself")
	}
	return r
}

// keepOutOfQueue refuses env in a key whose values are stored with requests.
func (c *compiler) keepOutOfQueue(pos schema.Pos, key string, uses eval.Name) {
	if uses&eval.NameEnv != 0 {
		c.diags.Errorf(pos, "values of `%s` wait in the queue, so they cannot be made from env; read env in the request or field that needs it, or use vars if it is no secret", key)
	}
}

// cleanURLs takes secrets out of the web addresses that a page is about to store. A field that reads env
// itself is left as the spec made it.
func (p *Program) cleanURLs(ps *parser, result *Result, more []string) {
	set := p.spec.Secrets()
	if len(set.StoredMask())+len(more) == 0 {
		return
	}
	clean := func(text string) string { return set.CleanURL(text, more) }
	for _, made := range result.Items {
		for i, f := range made.Fields {
			if !ps.readsEnv(made.Name, f.Name) {
				made.Fields[i].Value = mapTexts(f.Value, clean)
			}
		}
	}
	for i, f := range result.Update {
		result.Update[i].Value = mapTexts(f.Value, clean)
	}
}

func (ps *parser) readsEnv(itemName, fieldName string) bool {
	return slices.ContainsFunc(ps.items, func(it *item) bool {
		i := it.index(fieldName)
		return it.name.Value == itemName && i >= 0 && it.fields[i].uses&eval.NameEnv != 0
	})
}

// mapTexts copies a value, with each text in it changed.
func mapTexts(v any, change func(string) string) any {
	switch v := v.(type) {
	case string:
		return change(v)
	case []any:
		out := slices.Clone(v)
		for i, element := range v {
			out[i] = mapTexts(element, change)
		}
		return out
	case value.Object:
		out := slices.Clone(v)
		for i, f := range v {
			out[i].Value = mapTexts(f.Value, change)
		}
		return out
	case map[string]any:
		out := maps.Clone(v)
		for name, member := range v {
			out[name] = mapTexts(member, change)
		}
		return out
	}
	return v
}
