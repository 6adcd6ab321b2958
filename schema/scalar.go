package schema

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
)

var number = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

// literal gives the null, bool or exact number that a scalar stands for. These
// are written as in JSON; 007, 0x1F, no and 2024-01-02 are all text.
func literal(n *node) (val any, ok bool) {
	s := n.text.Value
	switch {
	case n.kind != yaml.ScalarNode || !n.plain:
		return nil, false
	case n.isNull():
		return nil, true
	case units[reflect.TypeFor[bool]()].pattern.MatchString(s):
		return strings.EqualFold(s, "true"), true
	case !number.MatchString(s):
		return nil, false
	}
	if i, err := strconv.Atoi(s); err == nil {
		return i, true
	}
	d, err := value.ParseDecimal(s)
	return d, err == nil
}

// isSetting reports whether placeholders in a value of this type are filled in
// at load.
func isSetting(t reflect.Type) bool {
	return t != reflect.TypeFor[Expr]() && t != reflect.TypeFor[Template]() && objectOf(t) == nil
}

func (l *loader) decodeScalar(n *node, v reflect.Value, at keyContext) bool {
	switch target := v.Addr().Interface().(type) {
	case *Expr:
		target.Text = l.uncut(n, false, openBracket)
		return true
	case *Template:
		target.Text = l.uncut(n, false, openPlaceholder)
		return true
	case *Setting:
		return l.decodeSetting(n, target, at)
	}
	_, isSelector := v.Interface().(Selector)
	text := l.uncut(n, isSelector || at.key.is == isRegex, openPlaceholder)
	filled := hasPlaceholder(text.Value) && !n.filled && at.key.is != isLiteral
	if filled && isSelector && l.readsCrawl(text) {
		l.errorf(text.Pos, "a selector's placeholders are filled in at load, from vars and env; for a value of the crawl, write `expr: ...` in a field, or `url: ...` in a follow")
		return false
	}
	if filled {
		var ok bool
		if text.Value, ok = l.fill(text, at); !ok {
			return false
		}
	}
	if u, ok := units[v.Type()]; ok {
		if u.bare && !filled && !n.plain && u.pattern.MatchString(text.Value) {
			l.errorf(text.Pos, "%s takes %s, but quotes make this text; write %s", at.subject(), u.want, clip(text.Value))
			return false
		}
		return l.decodeUnit(text, u, v, at)
	}
	return l.decodeText(text, v, at)
}

func (l *loader) decodeText(text Text, v reflect.Value, at keyContext) bool {
	switch enum := at.key.enum; {
	case len(enum) > 0 && !slices.Contains(enum, text.Value):
		fix := "use " + suggest.Either(enum)
		if near, ok := suggest.Nearest(text.Value, enum); ok {
			fix = fmt.Sprintf("did you mean %q? The values are %s", near, strings.Join(enum, ", "))
		}
		l.errorf(text.Pos, "%s cannot be %s; %s", at.subject(), show(text), fix)
		return false
	case text.Value == "":
		return l.blank(text, at)
	}
	switch target := v.Addr().Interface().(type) {
	case *Text:
		*target = text
	case *Selector:
		l.checkSpaces(text)
		target.Text = text
	default:
		v.SetString(text.Value)
	}
	return true
}

func (l *loader) blank(text Text, at keyContext) bool {
	l.errorf(text.Pos, "%s is empty; give it a value, as in %s", at.subject(), at.example())
	return false
}

func (l *loader) decodeUnit(text Text, u unit, v reflect.Value, at keyContext) bool {
	if !u.pattern.MatchString(text.Value) {
		l.errorf(text.Pos, "%s cannot be %s; give %s", at.subject(), show(text), u.want)
		return false
	}
	parsed, ok := u.parse(text.Value)
	value, k := reflect.ValueOf(parsed), at.key
	switch {
	case !ok:
		l.errorf(text.Pos, "%s is out of range for %s; give a value such as %s", show(text), at.subject(), k.example)
	case k.min != "" && value.Int() < declaredValue(k.min, v.Type()).Int():
		l.errorf(text.Pos, "%s cannot be %s; give at least %s", at.subject(), show(text), k.min)
	case k.max != "" && value.Int() > declaredValue(k.max, v.Type()).Int():
		l.errorf(text.Pos, "%s cannot be %s; give at most %s", at.subject(), show(text), k.max)
	default:
		v.Set(value)
		return true
	}
	return false
}

func (l *loader) decodeSpan(n *node, span *Span, at keyContext) bool {
	ends := l.spread(n).asList()
	if len(ends) != 1 && len(ends) != 2 {
		return l.mismatch(n, at, "one duration, or the shortest and the longest")
	}
	var s Span
	if !l.decode(ends[0], reflect.ValueOf(&s.Min).Elem(), at) || !l.decode(ends[len(ends)-1], reflect.ValueOf(&s.Max).Elem(), at) {
		return false
	}
	if s.Min > s.Max {
		l.errorf(n.text.Pos, "the range of %s runs backwards; put the shorter duration first", at.subject())
		return false
	}
	*span = s
	return true
}
