package eval

import (
	"strings"

	"crawlrun/internal/value"
)

const opener, closer = "${{", "}}"

// Template is text with placeholders.
type Template struct{ Parts []Part }

// Part is literal text or, if Expr is set, a placeholder.
type Part struct {
	Text string
	Expr *Expr
	// Raw says that the placeholder is wrapped in raw().
	Raw bool
	// Offset is where the part begins in the source.
	Offset int
}

// CompileTemplate compiles text, or gives the mistakes in all its placeholders.
func CompileTemplate(source string, names Names) (*Template, []*Error) {
	t := new(Template)
	var errs []*Error
	for at := 0; at < len(source); {
		text, rest, found := strings.Cut(source[at:], opener)
		if text != "" {
			t.Parts = append(t.Parts, Part{Text: text, Offset: at})
		}
		if at += len(text); !found {
			break
		}
		end := placeholderEnd(rest)
		if end < 0 {
			return nil, append(errs, errorAt(at, `this ${{ is not closed; end it with }}, or write ${{ "${{" }} for the characters themselves`))
		}
		e, wrong := compileExpr(rest[:end], at+len(opener), names)
		errs = append(errs, wrong...)
		t.Parts = append(t.Parts, Part{Expr: e, Raw: e != nil && e.raw, Offset: at})
		at += len(opener) + end + len(closer)
	}
	if errs != nil {
		return nil, errs
	}
	return t, nil
}

// placeholderEnd finds the }} that lies outside quotes and braces. Failing that
// it takes the first, so that the expression's own mistake is reported.
func placeholderEnd(s string) int {
	var quote byte
	depth := 0
	for i := 0; i < min(len(s), maxSource+len(closer)); i++ {
		switch c := s[i]; {
		case c == '\\' && quote != 0 && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(s[i:], closer):
			return i
		}
	}
	return strings.Index(s, closer)
}

// Whole is the expression of a template that is one placeholder, else nil. The
// line end that a YAML block adds does not count.
func (t *Template) Whole() *Expr {
	if len(t.Parts) == 1 || len(t.Parts) == 2 && t.Parts[1].Text == "\n" {
		return t.Parts[0].Expr
	}
	return nil
}

// Eval gives the value of a lone placeholder, with its type, and else text.
func (t *Template) Eval(s *Scope) (any, error) {
	if e := t.Whole(); e != nil {
		return e.Eval(s)
	}
	return t.Render(s)
}

// Render gives text, in which null is nothing. So is a nil Template.
func (t *Template) Render(s *Scope) (string, error) {
	if t == nil {
		return "", nil
	}
	var out strings.Builder
	for _, p := range t.Parts {
		if p.Expr == nil {
			out.WriteString(p.Text)
			continue
		}
		v, err := p.Expr.Eval(s)
		if err != nil {
			return "", err
		}
		out.WriteString(value.Text(v))
	}
	return out.String(), nil
}

// Reads lists each use of a name.
func (t *Template) Reads() (reads []Read) {
	if t != nil {
		for _, p := range t.Parts {
			reads = append(reads, p.Expr.Reads()...)
		}
	}
	return reads
}

// Uses is the set of names that the template reads.
func (t *Template) Uses() Name { return uses(t.Reads()) }
