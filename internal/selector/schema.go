package selector

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/linkeddata"
	"crawlrun/internal/value"
)

// schemaTypes finds the things of some types in JSON-LD and microdata.
type schemaTypes struct {
	types []string
	// work and firstWork name its results in a document's cache.
	work, firstWork string
}

var schemaType = regexp.MustCompile(`^\s*(?:https?://schema\.org/)?(\w+)\s*$`)

func compileSchema(source string) (*Selector, *Error) {
	s := &schemaTypes{work: "schema=" + source, firstWork: "first schema=" + source}
	for part := range strings.SplitSeq(source, ",") {
		m := schemaType.FindStringSubmatch(part)
		if m == nil {
			return nil, &Error{Message: "write a type, or several with commas between them; a property is the next step of a chain, as in [schema=Product, $.name]"}
		}
		s.types = append(s.types, m[1])
	}
	return &Selector{finder: s, JSON: true}, nil
}

// structuredData is all that a page, or a part of it, describes.
type structuredData struct {
	linkeddata.Graph
	broken []brokenBlock
}

// brokenBlock is JSON-LD that cannot be read. before has the blocks ahead of it.
type brokenBlock struct {
	text   string
	err    error
	before []value.JSON
}

func (s *schemaTypes) find(from Node, first bool) ([]Node, error) {
	work := s.work
	if first {
		work = s.firstWork
	}
	return findOnce(work, from, first, func() ([]Node, error) {
		data, err := derive(&from.doc.structured, "", from, from.structuredData)
		if err == nil {
			err = s.checkBroken(data.broken, first)
		}
		if err != nil {
			return nil, err
		}
		list, err := data.JSON(atMostOne(data.Find(s.types), first))
		if err != nil {
			return nil, err
		}
		return slices.Collect(from.jsonNode(list).Members()), nil
	})
}

// checkBroken refuses to pass over a block that names a wanted type, unless an earlier block has the one match that is wanted.
func (s *schemaTypes) checkBroken(blocks []brokenBlock, first bool) error {
	for _, b := range blocks {
		text := strings.ToLower(b.text)
		if !slices.ContainsFunc(s.types, func(name string) bool { return strings.Contains(text, strings.ToLower(name)+`"`) }) {
			continue
		}
		var earlier linkeddata.Graph
		for _, block := range b.before {
			earlier.AddJSON(block)
		}
		if first && len(earlier.Find(s.types)) > 0 {
			return nil
		}
		return lostBlock{fmt.Errorf("a block of JSON-LD that may hold a match is %w: %w", ErrNotJSON, b.err)}
	}
	return nil
}

func (n Node) structuredData() (*structuredData, error) {
	data := &structuredData{}
	if block, ok := n.asJSON(); ok {
		data.AddJSON(block)
		return data, nil
	}
	t, at, err := n.treeStart(!isCodeElement(n))
	if t == nil {
		return data, err
	}
	var blocks []value.JSON
	for e := at.node; e != nil; e = nextUnder(e, at.node) {
		if e.DataAtom != atom.Script || e.FirstChild == nil {
			continue
		}
		if kind := attribute(e, "type"); !strings.Contains(strings.ToLower(kind), "ld+json") {
			continue
		}
		text := e.FirstChild.Data
		block, err := readLinkedBlock(text)
		if err == nil {
			data.AddJSON(block)
			blocks = append(blocks, block)
		} else if !errors.Is(err, value.ErrNoJSON) {
			n.doc.embed(text).brokenJSON = true
			data.broken = append(data.broken, brokenBlock{text, err, blocks})
		}
	}
	return data, readMicrodata(&data.Graph, n.treeNode(t, at))
}

func isCodeElement(n Node) bool { return n.kind == inTree && isCode(n.node) }

// asJSON gives a match that is, or whose text is, a JSON object or list.
func (n Node) asJSON() (value.JSON, bool) {
	if n.kind == inTree && n.isElement() {
		return value.JSON{}, false
	}
	if n.kind == wholePage {
		if data, _ := n.doc.page.data.get(n.doc.decode); beginsWithTag(data) {
			return value.JSON{}, false
		}
	}
	root, ok, _ := (&jsonPath{}).root(n)
	return root, ok && (root.IsObject() || root.IsList())
}

// readLinkedBlock also reads what templates make of JSON-LD: objects with no list around them, and escaped quotes.
func readLinkedBlock(text string) (value.JSON, error) {
	block, err := value.ReadJSON([]byte(text))
	if err == nil || errors.Is(err, value.ErrNoJSON) {
		return block, err
	}
	if strings.Contains(text, "&quot;@type&quot;") {
		text = html.UnescapeString(text)
	}
	if list, listErr := value.ReadJSON([]byte("[" + text + "\n]")); listErr == nil {
		return list, nil
	}
	return block, err
}
