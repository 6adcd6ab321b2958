package eval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// patternFunction works on a text. More is the arguments after the pattern.
type patternFunction func(p *selector.Pattern, text string, more []any) (any, error)

// withPattern binds a function whose second argument is a pattern. One that is
// known at load is checked then, and any other is compiled when it changes.
func withPattern(fn patternFunction) binder {
	return func(c *compilation, args []ast.Node) func([]any) (any, error) {
		var last atomic.Pointer[compiledPattern]
		if source, ok := c.constant(args[1]); ok {
			p, err := compilePattern(source)
			if err != nil {
				c.errorf(args[1], "%v", err)
				return nil
			}
			last.Store(p)
			if len(args) > 2 {
				c.checkConstant(args[2], func(v any) error { _, err := parseReplacement(p.Pattern, v); return err })
			}
		}
		return func(args []any) (_ any, err error) {
			p := last.Load()
			if source, _ := args[1].(string); p == nil || p.source != source || source == "" {
				if p, err = compilePattern(args[1]); err != nil {
					return nil, err
				}
				last.Store(p)
			}
			if args[0] == nil {
				return nil, nil
			}
			text, err := textArgument(args[0])
			if err != nil {
				return nil, err
			}
			return fn(p.Pattern, text, args[2:])
		}
	}
}

type compiledPattern struct {
	*selector.Pattern
	source string
}

func compilePattern(v any) (*compiledPattern, error) {
	source, ok := v.(string)
	switch {
	case !ok:
		return nil, needs("a pattern, as text", v)
	case strings.Contains(source, "\b"):
		return nil, errors.New("between quotes, \\b is a backspace; " + backtickAdvice)
	}
	// The copy keeps the pattern from holding on to the page that it came from.
	source = strings.Clone(source)
	p, err := selector.CompilePattern(source)
	return &compiledPattern{p, source}, err
}

const backtickAdvice = "put a pattern between backticks, as in `\\d+`, or double each backslash"

// regexFind picks as a field's regex does.
func regexFind(p *selector.Pattern, text string, _ []any) (any, error) {
	if part, ok := p.Pick(text); ok {
		return part, nil
	}
	return nil, nil
}

// regexGroups gives an object of the named groups, or a list if none has a name.
func regexGroups(p *selector.Pattern, text string, _ []any) (any, error) {
	if p.NumSubexp() == 0 {
		return nil, errors.New("the pattern has no group; put each part that you want in (?P<name>...)")
	}
	match := p.FindStringSubmatchIndex(text)
	if match == nil {
		return nil, nil
	}
	list, named := make([]any, p.NumSubexp()), map[string]any{}
	for i, name := range p.SubexpNames()[1:] {
		if start, end := match[2*i+2], match[2*i+3]; start >= 0 {
			list[i] = strings.Clone(text[start:end])
		}
		// Alternatives may share a name.
		if name != "" && named[name] == nil {
			named[name] = list[i]
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	return list, nil
}

func regexReplace(p *selector.Pattern, text string, more []any) (any, error) {
	template, err := parseReplacement(p, more[0])
	if err != nil {
		return nil, err
	}
	var out []byte
	done := 0
	for _, match := range p.FindAllStringSubmatchIndex(text, -1) {
		if out = p.ExpandString(append(out, text[done:match[0]]...), template, text, match); len(out) > maxText {
			return nil, errLongText
		}
		done = match[1]
	}
	return string(out) + text[done:], nil
}

// parseReplacement checks the groups that a replacement names, and writes it
// for Expand, which would read "$1st" as a group "1st", and give nothing for it.
func parseReplacement(p *selector.Pattern, v any) (string, error) {
	if kindOf(v) == kindOther {
		return "", needs("a replacement, as text", v)
	}
	rest := value.Text(v)
	var out strings.Builder
	for {
		at := strings.IndexAny(rest, `$\`)
		if at < 0 {
			return out.String() + rest, nil
		}
		out.WriteString(rest[:at])
		mark, after := rest[at], rest[at+1:]
		name, size := groupName(after)
		number, notNumber := strconv.Atoi(name)
		switch {
		case mark == '\\' && size > 0 && after[0] != '{' && notNumber == nil && number <= p.NumSubexp():
			return "", fmt.Errorf(`write a group as $%d, not \%[1]d`, number)
		case mark == '\\':
			out.WriteByte(mark)
			size = 0
		case size == 0:
			out.WriteString("$$")
			after = strings.TrimPrefix(after, "$")
		case notNumber == nil && number <= p.NumSubexp(), slices.Contains(p.SubexpNames(), name):
			out.WriteString("${" + name + "}")
		default:
			return "", errors.New("the replacement names a group that the pattern lacks; write a dollar sign as $$, and a name before other letters as ${name}")
		}
		rest = after[size:]
	}
}

// groupName reads the digits, the name, or either in braces, that a text begins with.
func groupName(text string) (name string, size int) {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if inner, braced := strings.CutPrefix(text, "{"); braced {
		size = len(inner) - len(strings.TrimLeft(inner, digits+letters))
		if size == 0 || !strings.HasPrefix(inner[size:], "}") {
			return "", 0
		}
		return inner[:size], size + 2
	}
	if size = len(text) - len(strings.TrimLeft(text, digits)); size == 0 {
		size = len(text) - len(strings.TrimLeft(text, digits+letters))
	}
	return text[:size], size
}
