package selector

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Pattern is a regular expression that picks a part of a text.
type Pattern struct{ *regexp.Regexp }

var (
	lookAround    = regexp.MustCompile(`^\(\?<?[=!]`)
	backReference = regexp.MustCompile(`^\\[1-9]`)
)

// CompilePattern reads a regular expression. Its error is an *Error.
func CompilePattern(source string) (*Pattern, error) {
	re, err := regexp.Compile(source)
	if err == nil {
		return &Pattern{re}, nil
	}
	var mistake *syntax.Error
	if !errors.As(err, &mistake) {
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

// Pick returns group 1 of the first match, or the whole match if there is no group.
func (p *Pattern) Pick(text string) (string, bool) {
	return picked(text, p.FindStringSubmatchIndex(text))
}

// picked copies the part, so that a few bytes do not keep a whole page alive.
func picked(text string, match []int) (string, bool) {
	if len(match) > 2 {
		match = match[2:]
	}
	if match == nil || match[0] < 0 {
		return "", false
	}
	return strings.Clone(text[match[0]:match[1]]), true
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
	limit := -1
	if first {
		limit = 1
	}
	var found []Node
	for _, match := range p.FindAllStringSubmatchIndex(text, limit) {
		if part, ok := picked(text, match); ok {
			found = append(found, from.with(computed, part))
		}
	}
	return found, nil
}
