package selector

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"crawlrun/internal/suggest"
	"crawlrun/internal/tabular"
	"crawlrun/internal/value"
)

// conversion reads a match in another format.
type conversion struct {
	work string
	read func(Node) ([]Node, error)
}

var formats = map[string]struct {
	read   func(Node) ([]Node, error)
	isJSON bool
}{
	"article": {Node.article, false},
	"csv":     {Node.asCSV, true},
	"html":    {Node.asHTML, false},
	"jsonl":   {Node.asJSONLines, true},
	"xlsx":    {func(n Node) ([]Node, error) { return n.asSheet("") }, true},
	"xml":     {Node.asXML, false},
}

func compileAs(source string) (*Selector, *Error) {
	source = strings.TrimSpace(source)
	c := &conversion{work: "as=" + source}
	if sheet, ok := strings.CutPrefix(source, "xlsx:"); ok {
		c.read = func(n Node) ([]Node, error) { return n.asSheet(strings.TrimSpace(sheet)) }
		return &Selector{finder: c, JSON: true}, nil
	}
	format, ok := formats[source]
	if !ok {
		return nil, &Error{Message: fmt.Sprintf("%q is no format; %s", source, suggest.Hint(source, slices.Sorted(maps.Keys(formats))))}
	}
	c.read = format.read
	return &Selector{finder: c, JSON: format.isJSON}, nil
}

func (c *conversion) find(from Node, first bool) ([]Node, error) {
	if !from.Exists() {
		return nil, nil
	}
	return findOnce(c.work, from, first, func() ([]Node, error) { return c.read(from) })
}

// data is the text that a match holds.
func (n Node) data() ([]byte, error) {
	if n.kind == wholePage {
		return n.doc.page.data.get(n.doc.decode)
	}
	text, err := n.Source()
	return []byte(text), err
}

// markupData is data, but for an element with elements in it, their markup.
func (n Node) markupData() ([]byte, error) {
	if n.kind != inTree || !n.isElement() || hasOnlyText(n.node) {
		return n.data()
	}
	text, err := n.tree.innerHTML(n.node)
	return []byte(text), err
}

func (n Node) jsonMatch(list value.JSON, err error) ([]Node, error) {
	if err != nil {
		return nil, err
	}
	return []Node{n.jsonNode(list)}, nil
}

func (n Node) rootMatch(t *tree, err error) ([]Node, error) {
	if err != nil {
		return nil, err
	}
	return n.matches(t, []ref{{node: t.root}}), nil
}

func (n Node) asCSV() ([]Node, error) {
	data, err := n.data()
	if err != nil {
		return nil, err
	}
	// A block page would otherwise be read as a table of one column.
	if root, _, declared := rootElement(data); declared || isHTMLElement(atom.Lookup([]byte(root))) || root == "html" {
		return nil, errors.New("the text is HTML or XML, not CSV")
	}
	return n.jsonMatch(tabular.TableAsJSON(tabular.NewLines("CSV line", bytes.NewReader(data))))
}

func (n Node) asJSONLines() ([]Node, error) {
	data, err := n.data()
	if err != nil {
		return nil, err
	}
	list, err := tabular.LinesAsJSON(tabular.NewLines("line", bytes.NewReader(data)))
	if err != nil {
		err = fmt.Errorf("the text is %w Lines: %w", ErrNotJSON, err)
	}
	return n.jsonMatch(list, err)
}

func (n Node) asSheet(name string) ([]Node, error) {
	if n.kind != wholePage || n.doc.Origin == nil {
		return nil, errors.New("as=xlsx reads a whole response, so it must be the first step, and outside any `each`")
	}
	data, err := n.doc.Origin.Bytes()
	if err != nil {
		return nil, err
	}
	if data, err = tabular.SheetAsCSV(data, name); err != nil {
		return nil, fmt.Errorf("the workbook cannot be read: %w", err)
	}
	return n.jsonMatch(tabular.TableAsJSON(tabular.NewLines("row", bytes.NewReader(data))))
}

func (n Node) asHTML() ([]Node, error) {
	data, err := n.markupData()
	if err != nil {
		return nil, err
	}
	if root, _, _ := rootElement(data); isTablePart(atom.Lookup([]byte(root))) {
		return n.rootMatch(parseHTML(n.doc.arena.ParseFragment, data))
	}
	return n.rootMatch(parseHTML(n.doc.arena.Parse, data))
}

func (n Node) asXML() ([]Node, error) {
	data, err := n.markupData()
	if err != nil {
		return nil, err
	}
	return n.rootMatch(parseXML(&n.doc.arena, string(data)))
}
