package induce

import (
	"slices"

	"golang.org/x/net/html"

	"crawlrun/internal/selector"
)

// removals names the children of a match that a field might leave out, such as an old price or a note's mark.
func removals(match selector.Node) (names []Name) {
	const most = 3
	e := match.HTML()
	if e == nil || e.Type != html.ElementNode {
		return nil
	}
	for child := range e.ChildNodes() {
		if child.Type != html.ElementNode || !showsText(child) || isOnlyContent(child) {
			continue
		}
		if name := Names(child)[0]; !slices.Contains(names, name) {
			if names = append(names, name); len(names) > most {
				return nil
			}
		}
	}
	return names
}

// without gives a match less what a selector finds in it.
func (s Scope) without(match selector.Node, css string) (selector.Node, bool) {
	removal, err := selector.CompileRemoval(css)
	if err != nil {
		return match, false
	}
	edited, err := compile([]string{"."}).Edited(nil, []*selector.Selector{removal})
	if err != nil {
		return match, false
	}
	rest, ok, _ := edited.First(match)
	return rest, ok
}
