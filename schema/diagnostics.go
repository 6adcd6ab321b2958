package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"crawlrun/internal/xslices"
)

// Pos is a place in a spec file. Line and Col count characters, from 1.
type Pos struct {
	File      string
	Line, Col int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

func (p Pos) compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Col, q.Col))
}

// Diagnostic is one mistake or warning. Its message ends with the fix.
type Diagnostic struct {
	Pos     Pos
	Message string
	Warning bool
}

// Diagnostics gathers all that is wrong with a spec, so that one pass reports it.
type Diagnostics struct {
	List []Diagnostic
	// columns are the task columns read by all that has been compiled.
	columns []Text
	// badExprs counts the mistakes in expressions.
	badExprs int

	sources map[string]*source
	// explained holds the places that the loader could not read. Later errors
	// at those places are only consequences, and are not reported.
	explained map[Pos]bool
}

// Errorf adds a mistake.
func (d *Diagnostics) Errorf(pos Pos, format string, args ...any) {
	d.add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Doubtf is Errorf if the mistake is certain to give a wrong result, and else Warnf.
func (d *Diagnostics) Doubtf(certain bool, pos Pos, format string, args ...any) {
	if certain {
		d.Errorf(pos, format, args...)
	} else {
		d.Warnf(pos, format, args...)
	}
}

// Warnf adds something that is legal but is probably not what was meant.
func (d *Diagnostics) Warnf(pos Pos, format string, args ...any) {
	d.add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (d *Diagnostics) add(x Diagnostic) {
	if !d.explained[x.Pos] {
		d.List = append(d.List, x)
	}
}

// Failed reports whether there is a mistake, not only warnings.
func (d *Diagnostics) Failed() bool {
	return slices.ContainsFunc(d.List, func(x Diagnostic) bool { return !x.Warning })
}

// yamlQuote writes text as a YAML scalar that means just that text.
func yamlQuote(s string) string {
	if strings.ContainsAny(s, `"\`) {
		return singleQuote(s)
	}
	return `"` + clip(s) + `"`
}

func singleQuote(s string) string {
	return "'" + strings.ReplaceAll(clip(s), "'", "''") + "'"
}

// quote shows a user's text in a message.
func quote(s string) string { return strconv.Quote(clip(s)) }

func clip(s string) string {
	if len(s) <= maxShown {
		return s
	}
	end := maxShown
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "..."
}

func quoteAll(words []string) []string { return enclose(`"`, words) }

func enclose(mark string, words []string) []string {
	return xslices.Map(words, func(w string) string { return mark + w + mark })
}

func codeWords(words []string) []string { return enclose("`", words) }
