package schema

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

// Changes is written as true, false or a list of fields.
type Changes struct {
	Pos Pos
	On  bool
	// Fields is empty for all of them.
	Fields []Text
}

func (l *loader) decodeChanges(n *node, c *Changes, at keyContext) bool {
	if n.kind == yaml.MappingNode {
		return l.mismatch(n, at, "true, or a list of fields")
	}
	var fields []Text
	if !l.decodeList(n, reflect.ValueOf(&fields).Elem(), at) {
		return false
	}
	switch {
	case len(fields) == 0:
		return l.empty(n, at)
	case n.kind == yaml.ScalarNode && len(fields) == 1 && units[reflect.TypeFor[bool]()].pattern.MatchString(fields[0].Value):
		*c = Changes{Pos: at.pos, On: strings.EqualFold(fields[0].Value, "true")}
	default:
		*c = Changes{Pos: at.pos, On: true, Fields: fields}
	}
	return true
}
