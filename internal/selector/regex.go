package selector

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Pattern is a regular expression that picks a part of a text.
type Pattern struct {
	*regexp.Regexp
	// groups are those that may be picked. Group 0 is the whole match.
	groups []int
	// namesCR says that the pattern deals with carriage returns itself.
	namesCR bool
}

var (
	lookAround     = regexp.MustCompile(`^\(\?<?[=!]`)
	carriageReturn = regexp.MustCompile(`\r|\\r|\\x0[dD]|\\x\{0*[dD]\}|\\015`)
	backReference  = regexp.MustCompile(`^\\[1-9]`)
)

// CompilePattern reads a regular expression. Its error is an *Error.
func CompilePattern(source string) (*Pattern, error) {
	re, err := regexp.Compile(source)
	if err == nil {
		p := &Pattern{Regexp: re, groups: []int{0}, namesCR: carriageReturn.MatchString(source)}
		if parsed, err := syntax.Parse(source, syntax.Perl); err == nil && re.NumSubexp() > 0 {
			p.groups = leadingGroups(parsed)
		}
		return p, nil
	}
	mistake, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return nil, &Error{Message: "bad regex: " + err.Error()}
	}
	offset := max(0, strings.Index(source, mistake.Expr))
	message := fmt.Sprintf("%s in `%s`", mistake.Code, mistake.Expr)
	switch rest := source[offset:]; {
	case lookAround.MatchString(rest):
		message = `look-around is not supported; match the text around it too, and put the part that you want in a capture group, as in 'price: (\d+)'`
	case backReference.MatchString(rest):
		message = "back-references are not supported; spell out the alternatives"
	case strings.HasPrefix(rest, `\u`):
		message = `write a character's code as \x{4e00}, or a script as \p{Han}`
	case strings.HasPrefix(rest, `\Z`):
		message = `write the end of the text as $ or \z`
	case mistake.Code == syntax.ErrMissingRepeatArgument:
		message = fmt.Sprintf(`%s has nothing before it to repeat; write .* for any text, or \%[1]s for the character itself`, mistake.Expr)
	case mistake.Code == syntax.ErrMissingParen, mistake.Code == syntax.ErrUnexpectedParen, mistake.Code == syntax.ErrMissingBracket:
		message += "; pair it up, or put a backslash before it to match the character itself"
	}
	return nil, &Error{offset, "bad regex: " + message}
}

// leadingGroups numbers the first group, or if that is in one of several alternatives, the first of each.
func leadingGroups(re *syntax.Regexp) (groups []int) {
	if re.Op == syntax.OpCapture {
		return []int{re.Cap}
	}
	for _, sub := range re.Sub {
		if groups = append(groups, leadingGroups(sub)...); len(groups) > 0 && re.Op != syntax.OpAlternate {
			break
		}
	}
	return groups
}

// Pick returns the first group of the first match, or the whole match if there is no group.
func (p *Pattern) Pick(text string) (string, bool) {
	text = p.withPlainLineEnds(text)
	return p.picked(text, p.FindStringSubmatchIndex(text))
}

// withPlainLineEnds keeps "." from taking the \r of a \r\n, and lets "$" match before it.
func (p *Pattern) withPlainLineEnds(text string) string {
	if p.namesCR {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// picked copies the part, so that a few bytes do not keep a whole page alive.
func (p *Pattern) picked(text string, match []int) (string, bool) {
	for _, group := range p.groups {
		if match != nil && match[2*group] >= 0 {
			return strings.Clone(text[match[2*group]:match[2*group+1]]), true
		}
	}
	return "", false
}

func compileRegex(source string) (*Selector, *Error) {
	p, err := CompilePattern(source)
	if mistake, ok := errors.AsType[*Error](err); ok {
		return nil, mistake
	}
	return &Selector{finder: p, Regex: true}, nil
}

// find reads the source of a whole page, and the text of anything else.
func (p *Pattern) find(from Node, first bool) ([]Node, error) {
	read := from.Text
	if from.kind == wholePage {
		read = from.Source
	}
	text, err := read()
	if err != nil {
		return nil, err
	}
	text = p.withPlainLineEnds(text)
	limit := -1
	if first {
		limit = 1
	}
	var found []Node
	for _, match := range p.FindAllStringSubmatchIndex(text, limit) {
		if part, ok := p.picked(text, match); ok {
			found = append(found, from.computed(part))
		}
	}
	return found, nil
}
