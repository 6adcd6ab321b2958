package selector

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"crawlrun/internal/jsliteral"
	"crawlrun/internal/xslices"
)

// jsName finds the literals that scripts give to a name.
type jsName struct {
	name jsliteral.Name
	work string
}

func compileJS(source string) (*Selector, *Error) {
	name, ok := jsliteral.ParseName(source)
	if !ok {
		return nil, &Error{Message: "write the name that the script assigns to, as in js=products or js=window.app.state; a path inside the value is the next step of a chain"}
	}
	return &Selector{finder: &jsName{name, "js=" + source}, JSON: true}, nil
}

func (j *jsName) find(from Node, first bool) ([]Node, error) {
	return findOnce(j.work, from, first, func() ([]Node, error) {
		scripts, err := from.scripts()
		if err != nil {
			return nil, err
		}
		literals, err := j.name.Find(scripts)
		if err != nil {
			return nil, lostBlock{fmt.Errorf("the value that a script assigns is %w: %w", ErrNotJSON, err)}
		}
		return xslices.Map(literals, from.jsonNode), nil
	})
}

func beginsWithTag(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data, " \t\r\n\ufeff"), []byte("<"))
}

// scripts gives the code of the scripts in a page or element. Any other match is itself code, as a .js file or an onclick is.
func (n Node) scripts() (scripts []string, _ error) {
	switch {
	case n.kind == wholePage:
		data, err := n.doc.page.data.get(n.doc.decode)
		isPage := beginsWithTag(data) || !strings.Contains(n.doc.MediaType, "script") && bytes.Contains(data, []byte("</script>"))
		if !isPage {
			return []string{string(data)}, err
		}
	case n.kind != inTree || !n.isElement() && n.node != n.tree.root:
		text, err := n.Source()
		if !beginsWithTag([]byte(text)) {
			return []string{text}, err
		}
	}
	t, at, err := n.treeStart(!isCodeElement(n))
	if t == nil {
		return nil, err
	}
	for e := at.node; e != nil; e = nextUnder(e, at.node) {
		if tagOf(e) != atom.Script || e.FirstChild == nil {
			continue
		}
		kind := attribute(e, "type")
		// Consent tools and optimisers give code many other types, so only data and templates are left out.
		if e == at.node || !slices.ContainsFunc([]string{"json", "template", "html"}, func(word string) bool { return strings.Contains(kind, word) }) {
			scripts = append(scripts, e.FirstChild.Data)
		}
	}
	return scripts, nil
}
