package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/eval"
)

// errReported stands for a mistake that is already in the diagnostics.
var errReported = errors.New("the spec has a mistake here")

// evaluate works out text over vars and env. It reports every error but an
// unset variable, which matters only to some callers.
func (l *loader) evaluate(t Text) (any, error) {
	if slices.ContainsFunc(l.brokenVars, func(name string) bool { return strings.Contains(t.Value, "vars."+name) }) {
		l.mistakes++
		return nil, errReported
	}
	return l.run(t)
}

func (l *loader) varText(t Text) any {
	if !hasPlaceholder(t.Value) {
		return t.Value
	}
	value, _ := l.evaluate(t)
	return value
}

// evaluateText is evaluate for a key that takes one value.
func (l *loader) evaluateText(t Text) (string, error) {
	value, err := l.evaluate(t)
	switch value.(type) {
	case []any, map[string]any, eval.Object:
		l.errorf(t.Pos, "one value is needed here, but %s gives several; pick one of them", quote(t.Value))
		return "", errReported
	}
	return eval.Text(value), err
}

func isUnset(err error) bool {
	_, ok := errors.AsType[*eval.UnsetError](err)
	return ok
}

func (l *loader) decodeSetting(n *node, s *Setting, at site) bool {
	t := l.uncut(n, false, openPlaceholder)
	*s = Setting{Pos: t.Pos, value: t.Value}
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
func (l *loader) fill(t Text, at site) (string, bool) {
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

// spread gives the list that a placeholder stands for, else n itself.
func (l *loader) spread(n *node) *node {
	if n.kind != yaml.ScalarNode || !hasPlaceholder(n.text.Value) || openPlaceholder(n.text.Value) {
		return n
	}
	value, _ := l.evaluate(n.text)
	values, ok := value.([]any)
	if !ok {
		return n
	}
	list := &node{kind: yaml.SequenceNode, text: n.text}
	for _, v := range values {
		item := &node{kind: yaml.ScalarNode, text: n.text, filled: true}
		item.text.Value = eval.Text(v)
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

func (l *loader) run(t Text) (any, error) {
	l.errorf(t.Pos, "placeholders in settings are not supported yet; write the value itself")
	return nil, errReported
}
