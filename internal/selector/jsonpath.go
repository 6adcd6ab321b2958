package selector

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"crawlrun/internal/value"
)

// ErrNotJSON is wrapped by the error for text that JSONPath cannot read.
var ErrNotJSON = errors.New("not JSON")

var jsonpCall = regexp.MustCompile(`^(?:/\*\*/\s*)?(?:[\w$. =']+&&\s*)?[\w$.]+\s*\(`)

// parseJSON also reads JSONP.
func parseJSON(data []byte) (any, error) {
	text := bytes.TrimRight(bytes.TrimSpace(data), "; \t\r\n")
	if bytes.HasSuffix(text, []byte(")")) {
		if call := jsonpCall.Find(text); call != nil {
			text = text[len(call) : len(text)-1]
		}
	}
	value, err := value.ParseJSON(text)
	switch {
	case err == nil:
		return value, nil
	case bytes.HasPrefix(text, []byte("<")):
		return nil, fmt.Errorf("the text is HTML or XML, %w", ErrNotJSON)
	}
	return nil, fmt.Errorf("the text is %w: %w", ErrNotJSON, err)
}

// jsonPath walks the library's parsed query itself, because the library visits
// an object's members in random order.
type jsonPath struct {
	segments []*spec.Segment
	// readsRoot says that a filter may refer to $.
	readsRoot bool
}

var jsonPathPosition = regexp.MustCompile(` at position (\d+)`)

func compileJSONPath(source string) (*Selector, *Error) {
	source = strings.TrimRight(source, " \t\r\n")
	if err := checkBrackets(source, true); err != nil {
		err.Message = "bad JSONPath: " + err.Message
		return nil, err
	}
	parsed, err := jsonpath.Parse(source)
	if err == nil {
		return &Selector{finder: &jsonPath{parsed.Query().Segments(), strings.Count(source, "$") > 1}, JSON: true}, nil
	}
	mistake := &Error{Message: strings.TrimPrefix(err.Error(), "jsonpath: ")}
	if m := jsonPathPosition.FindStringSubmatch(mistake.Message); m != nil {
		mistake.Offset, mistake.Message = min(max(0, number(m[1])-1), len(source)), strings.Replace(mistake.Message, m[0], "", 1)
	}
	switch {
	case !strings.HasPrefix(source, "$"):
		mistake.Message = `it must start with "$", as in $.items[0].name`
	case strings.HasSuffix(source, ".length()"):
		mistake.Message = "a path cannot end in a function; select the list, and add `expr: len(value)`"
	case strings.Contains(mistake.Message, "comparison operator"):
		mistake.Message += "; write ==, !=, <, <=, > or >="
	case !strings.Contains(source, "?"):
		mistake.Message += `; write an index as [0], and a name with other characters than letters, digits and _ as ['the-name']`
	}
	mistake.Message = "bad JSONPath: " + mistake.Message
	return nil, mistake
}

func (p *jsonPath) find(from Node, first bool) ([]Node, error) {
	root, ok, err := p.root(from)
	if !ok {
		return nil, err
	}
	w := jsonWalk{from: from, first: first}
	if p.readsRoot {
		w.root = forFilter(root)
	}
	w.walk(p.segments, root)
	return w.found, nil
}

// root is the JSON that a node holds, which may be written inside a JSON string.
func (p *jsonPath) root(from Node) (root any, ok bool, err error) {
	src := &from.doc.page
	switch from.kind {
	case wholePage:
	case inJSON:
		if text, ok := from.value.(string); ok && len(p.segments) > 0 && strings.ContainsAny(text, "{[") {
			if inner, err := from.doc.jsonOf(from.doc.embed(text)); err == nil {
				return inner, true, nil
			}
		}
		return from.value, true, nil
	default:
		text, err := from.Source()
		if strings.TrimSpace(text) == "" {
			return nil, false, err
		}
		src = from.doc.embed(text)
	}
	root, err = from.doc.jsonOf(src)
	return root, err == nil, err
}

type jsonWalk struct {
	from  Node
	root  any
	first bool
	found []Node
}

// walk applies the segments to each value, and reports whether the search should go on.
func (w *jsonWalk) walk(segments []*spec.Segment, values ...any) bool {
	for _, v := range values {
		if len(segments) == 0 {
			if w.found = append(w.found, w.from.with(inJSON, v)); w.first {
				return false
			}
			continue
		}
		for _, s := range segments[0].Selectors() {
			if !w.apply(s, segments[1:], v) {
				return false
			}
		}
		if segments[0].IsDescendant() && !w.walk(segments, members(v)...) {
			return false
		}
	}
	return true
}

func (w *jsonWalk) apply(s spec.Selector, rest []*spec.Segment, v any) bool {
	switch s := s.(type) {
	case spec.Name:
		object, _ := v.(map[string]any)
		member, ok := object[string(s)]
		return !ok || w.walk(rest, member)
	case spec.WildcardSelector:
		return w.walk(rest, members(v)...)
	case *spec.FilterSelector:
		return !slices.ContainsFunc(members(v), func(member any) bool { return s.Eval(forFilter(member), w.root) && !w.walk(rest, member) })
	}
	return w.walk(rest, s.Select(v, nil)...)
}

// members lists an array's elements, or an object's values in the order of their keys.
func members(value any) []any {
	object, ok := value.(map[string]any)
	if !ok {
		list, _ := value.([]any)
		return list
	}
	list := make([]any, 0, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		list = append(list, object[key])
	}
	return list
}

// forFilter copies a value with the number types that the library compares.
// Two int64s are the one pair that it tests for equality without rounding.
func forFilter(val any) any {
	switch v := val.(type) {
	case int:
		return int64(v)
	case value.Decimal:
		return json.Number(v.String())
	case []any:
		list := make([]any, len(v))
		for i, member := range v {
			list[i] = forFilter(member)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			object[key] = forFilter(member)
		}
		return object
	}
	return val
}
