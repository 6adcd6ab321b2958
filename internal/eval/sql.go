package eval

import (
	"regexp"
	"strings"

	"crawlrun/internal/value"
)

// SQL is a statement whose placeholders are bound, never written into it.
type SQL struct{ template *Template }

// CompileSQL compiles a statement. Only vars can go into its text, with raw().
func CompileSQL(source string, names Names) (*SQL, []*Error) {
	t, errs := CompileTemplate(source, names)
	if t == nil {
		return nil, errs
	}
	// The database is not known yet. The reading that closes every quote is the one that was meant.
	for _, r := range []reading{{backslash: true, postgres: true}, {postgres: true}, {backslash: true}, {}} {
		var closed bool
		if errs, closed = misplaced(t, r); closed {
			break
		}
	}
	if errs != nil {
		return nil, errs
	}
	return &SQL{t}, nil
}

// reading is a way to find the quotes and comments of a statement.
type reading struct {
	// backslash escapes inside quotes, as in MySQL.
	backslash bool
	// postgres has dollar quotes, and the operators #>, #>> and #- where MySQL would begin a comment.
	postgres bool
}

var (
	// sqlWord may hold a $ that begins no quote.
	sqlWord     = regexp.MustCompile(`^[\pL_][\pL\w$]*`)
	dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\w]*)?\$`)
)

func misplaced(t *Template, r reading) (errs []*Error, closed bool) {
	until := ""
	for _, p := range t.Parts {
		switch {
		case p.Expr == nil:
			until = scanSQL(p.Text, until, r)
		case p.Raw && p.Expr.Uses()&^NameVars != 0:
			errs = append(errs, errorAt(p.Offset, "in SQL, raw() may read only vars; leave it out, and the value is bound safely"))
		case p.Raw:
		case until == "\n" || until == "*/":
			errs = append(errs, errorAt(p.Offset, "a placeholder in an SQL comment cannot be bound; remove it"))
		case until == "`":
			errs = append(errs, errorAt(p.Offset, "a name in SQL cannot be bound; take it from vars, as in ${{ raw(vars.table) }}"))
		case until != "":
			errs = append(errs, errorAt(p.Offset, `a placeholder is bound as a value, so it cannot stand inside SQL quotes; remove them, and join any text inside it, as in ${{ "%%" + vars.word + "%%" }}`))
		}
	}
	return errs, until == "" || until == "\n"
}

// scanSQL returns what would end the quote or comment that is open after text.
func scanSQL(text, until string, r reading) string {
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case r.backslash && rest[0] == '\\' && (until == "'" || until == `"`):
			i++
		case until != "":
			if strings.HasPrefix(rest, until) {
				i, until = i+len(until)-1, ""
			}
		case rest[0] == '\'' || rest[0] == '"' || rest[0] == '`':
			until = rest[:1]
		case sqlWord.MatchString(rest):
			i += len(sqlWord.FindString(rest)) - 1
		case r.postgres && dollarQuote.MatchString(rest):
			until = dollarQuote.FindString(rest)
			i += len(until) - 1
		case r.postgres && (strings.HasPrefix(rest, "#>") || strings.HasPrefix(rest, "#-")):
		case rest[0] == '#' || strings.HasPrefix(rest, "--"):
			until = "\n"
		case strings.HasPrefix(rest, "/*"):
			i, until = i+1, "*/"
		}
	}
	return until
}

// Bind gives the statement with a ? for each value, and the values. A list
// gives one for each element, as `in (...)` needs. All other text goes through
// verbatim, which keeps a ? in it from being taken for a value. A nil SQL is empty.
func (q *SQL) Bind(s *Scope, verbatim func(string) string) (query string, args []any, err error) {
	if q == nil {
		return "", nil, nil
	}
	var out strings.Builder
	for _, p := range q.template.Parts {
		if p.Expr == nil {
			out.WriteString(verbatim(p.Text))
			continue
		}
		v, err := p.Expr.Eval(s)
		switch list, isList := v.([]any); {
		case err != nil:
			return "", nil, err
		case p.Raw:
			out.WriteString(verbatim(value.Text(v)))
		case !isList:
			out.WriteString("?")
			args = append(args, v)
		case len(list) == 0:
			return "", nil, p.Expr.Errorf("the list is empty, which SQL has no way to write")
		default:
			out.WriteString("?" + strings.Repeat(", ?", len(list)-1))
			args = append(args, list...)
		}
	}
	return out.String(), args, nil
}
