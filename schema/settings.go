package schema

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

// errReported stands for a mistake that is already in the diagnostics.
var errReported = errors.New("the spec has a mistake here")

// evaluate fills in the placeholders of t, which may read the given names. It reports every error but an
// unset variable, which matters only to some callers.
func (l *loader) evaluate(t Text, names eval.Names) (any, error) {
	template, errs := eval.CompileTemplate(t.Value, names)
	for _, err := range errs {
		l.errorf(t.At(err.Offset), "%v", err.Err)
	}
	if template == nil || !l.canRead(t, template.Reads()) {
		l.mistakes++
		return nil, errReported
	}
	val, err := template.Eval(&eval.Scope{})
	if unset, ok := errors.AsType[*secret.UnsetError](err); ok {
		return nil, unset
	}
	if err != nil {
		message := err.Error()
		if template.Uses()&eval.NameEnv != 0 {
			// The failure may show a part of a value, which Redact would not know.
			message = "this cannot be worked out from the values in the environment; check them, or the expression"
		}
		l.errorf(t.Pos, "%s", message)
		return nil, errReported
	}
	if !l.spend(t, len(value.Text(val))) {
		return nil, errReported
	}
	return val, nil
}

// canRead is false if a var has a mistake of its own, or if copying it again would pass the size limit.
func (l *loader) canRead(t Text, reads []eval.Read) bool {
	for _, r := range reads {
		if r.Name != eval.NameVars {
			continue
		}
		size, sound := l.varSizes[r.Member]
		if !sound || !l.spend(t, size) {
			return false
		}
	}
	return true
}

// spend counts bytes towards the size limit, so that vars made of vars cannot grow exponentially.
func (l *loader) spend(t Text, bytes int) bool {
	if l.filled > maxFilledBytes {
		l.mistakes++
		return false
	}
	if l.filled += bytes; l.filled > maxFilledBytes {
		l.errorf(t.Pos, "placeholders give more than %d MB of text in vars and settings; keep large data in a file, and name it in start.file", maxFilledBytes>>20)
	}
	return l.filled <= maxFilledBytes
}

func (l *loader) settingNames() eval.Names {
	return eval.Names{Globals: l.spec.Globals, Has: eval.Settings}
}

// readsCrawl reports whether text reads what is known only during a crawl.
func (l *loader) readsCrawl(t Text) bool {
	template, _ := eval.CompileTemplate(t.Value, eval.Names{Globals: l.spec.Globals, Has: ^eval.Name(0), Open: ^eval.Name(0)})
	return template != nil && template.Uses()&^eval.Settings != 0
}

// evaluateText is evaluate for a key that takes one value.
func (l *loader) evaluateText(t Text) (string, error) {
	val, err := l.evaluate(t, l.settingNames())
	switch val.(type) {
	case []any, map[string]any, value.Object:
		l.errorf(t.Pos, "one value is needed here, but %s gives several; pick one of them", quote(t.Value))
		return "", errReported
	}
	return value.Text(val), err
}

func isUnset(err error) bool {
	_, ok := errors.AsType[*secret.UnsetError](err)
	return ok
}

func (l *loader) decodeSetting(n *node, s *Setting, at keyContext) bool {
	t := l.uncut(n, false, openPlaceholder)
	*s = Setting{Pos: t.Pos, value: t.Value, written: t.Value}
	if t.Value == "" {
		return l.blank(t, at)
	}
	if n.filled || !hasPlaceholder(t.Value) {
		return true
	}
	value, err := l.evaluateText(t)
	if s.value = value; err != nil {
		s.err = fmt.Errorf("%s: %w", t.Pos, err)
	}
	if errors.Is(err, errReported) {
		l.explained[t.Pos] = true
	}
	return s.IsSet() || at.key.required && l.blank(t, at)
}

// fill gives the text of a key whose value is needed at load. It is false if
// the key is to be left out: after a mistake, or if the text comes out empty.
func (l *loader) fill(t Text, at keyContext) (string, bool) {
	value, err := l.evaluateText(t)
	switch k := at.key; {
	case !isUnset(err):
		return value, err == nil && (value != "" || k.required)
	case !l.opts.Offline:
		l.errorf(t.Pos, "%v", err)
		return "", false
	case k.def != "" || k.implied != "":
		return "", false
	default:
		standIn, _, _ := strings.Cut(k.example, ",")
		return strings.Trim(standIn, "[]"), true
	}
}

// spread returns the list that n evaluates to, if n is a placeholder for a list, and otherwise n.
func (l *loader) spread(n *node) *node {
	if n.kind != yaml.ScalarNode || !hasPlaceholder(n.text.Value) || openPlaceholder(n.text.Value) {
		return n
	}
	val, _ := l.evaluate(n.text, l.settingNames())
	values, ok := val.([]any)
	if !ok {
		return n
	}
	list := &node{kind: yaml.SequenceNode, text: n.text}
	for _, v := range values {
		item := &node{kind: yaml.ScalarNode, text: n.text, filled: true}
		item.text.Value = value.Text(v)
		list.items = append(list.items, item)
	}
	return list
}

// show quotes a value for a message, unless it may have come from env.
func show(t Text) string {
	if o := t.origin; o != nil && o.value != t.Value && strings.Contains(o.value, "env") {
		return "what " + quote(o.value) + " gives"
	}
	return quote(t.Value)
}
