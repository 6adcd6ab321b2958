package eval

import (
	"regexp"
	"slices"
)

const anyRead = `(pageno\b|now\(\)|(vars|env|task|parent|page|item|session|run|batch)\.([\pL_][\pL\pN_]*))`

var (
	bareRead    = regexp.MustCompile(`^` + anyRead + `(?:$| *[+*] *\S| [-/] | \?\? |\.[A-Z]\w*\()`)
	foreignRead = regexp.MustCompile(`(?:\$ ?)?\{\{ *` + anyRead + `[^{}]*\}\}|\$\{ *` + anyRead + `[^{}]*\}`)
)

// Resembles reports whether text that is not taken for an expression looks like
// one that could stand here.
func (n *Names) Resembles(text string) bool {
	m := bareRead.FindStringSubmatch(text)
	switch {
	case m == nil:
		return false
	case m[1] == "pageno":
		return n.Has&NamePageNo != 0
	case m[1] == "now()":
		return n.Has&NameNow != 0
	}
	name := roots[m[2]].name
	if n.Has&name == 0 {
		return false
	}
	members, known := n.members(name)
	return !known || slices.Contains(members, m[3])
}

// ForeignPlaceholder finds one that is written as in Jinja or JavaScript.
func (p Part) ForeignPlaceholder() (offset int, text string) {
	if at := foreignRead.FindStringIndex(p.Text); at != nil {
		return p.Offset + at[0], p.Text[at[0]:at[1]]
	}
	return 0, ""
}
