// Package recipe says what the Colly crawler follows and reads on a site.
//
// Selectors and patterns are compiled once, so that reading a record costs no
// more than code written for that one site.
package recipe

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
)

// Recipe is a crawl of list pages that link to detail pages.
type Recipe struct {
	// Language is that of the selectors: "xpath", or empty for CSS. With "json" there are none, and the pages are the benchmark's API.
	Language string
	// Broad lets links lead to other hosts, and obeys their robots.txt.
	Broad bool
	// Start is the path of the first list page.
	Start string
	// Lists and Details select a list page's links. With no Details, the records are on the lists.
	Lists, Details string
	// Record selects the element of a detail page that Fields are read from.
	Record string
	Fields []Field
}

// Field is one value of a record. It is null if nothing is found.
type Field struct {
	Name string
	// Select is empty for the record's own element.
	Select string
	// Attr is empty for the element's text.
	Attr string
	// Regex keeps its first group.
	Regex string
	// Number drops a dollar sign and commas, and keeps every digit.
	Number bool
	// All gives a list of every match.
	All bool
}

// Element is a record that XPath selects from, such as a colly.XMLElement.
type Element interface {
	Attr(name string) string
	ChildText(xpath string) string
	ChildTexts(xpath string) []string
}

// Reader reads the fields of records. It is safe for concurrent use.
type Reader []compiled

type compiled struct {
	Field
	matcher cascadia.Selector
	pattern *regexp.Regexp
}

// Reader compiles the recipe's fields.
func (r Recipe) Reader() (Reader, error) {
	reader := make(Reader, len(r.Fields))
	for i, f := range r.Fields {
		if err := reader[i].compile(f, r.Language); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return reader, nil
}

func (c *compiled) compile(f Field, language string) (err error) {
	c.Field = f
	if f.Select != "" && language == "" {
		if c.matcher, err = cascadia.Compile(f.Select); err != nil {
			return err
		}
	}
	if f.Regex != "" {
		c.pattern, err = regexp.Compile(f.Regex)
	}
	return err
}

// Read returns a record's values by name.
func (r Reader) Read(record *goquery.Selection) map[string]any {
	row := make(map[string]any, len(r))
	for _, f := range r {
		found := f.find(record)
		if !f.All {
			row[f.Name] = f.value(found)
			continue
		}
		values := make([]any, found.Length())
		for i, match := range found.EachIter() {
			values[i] = f.value(match)
		}
		row[f.Name] = values
	}
	return row
}

// ReadXPath is Read for a recipe in XPath.
func (r Reader) ReadXPath(record Element) map[string]any {
	row := make(map[string]any, len(r))
	for _, f := range r {
		switch {
		case f.All:
			row[f.Name] = record.ChildTexts(f.Select)
		case f.Attr != "":
			row[f.Name] = f.convert(record.Attr(f.Attr))
		default:
			row[f.Name] = f.convert(record.ChildText(f.Select))
		}
	}
	return row
}

func (c compiled) find(record *goquery.Selection) *goquery.Selection {
	switch {
	case c.matcher == nil:
		return record
	case c.All:
		return record.FindMatcher(c.matcher)
	}
	// Find would go on through the page after the first match.
	var first goquery.Selection
	if node := cascadia.Query(record.Get(0), c.matcher); node != nil {
		first.Nodes = append(first.Nodes, node)
	}
	return &first
}

var bareDigits = strings.NewReplacer("$", "", ",", "")

func (c compiled) value(found *goquery.Selection) any {
	if c.Attr != "" {
		return c.convert(found.AttrOr(c.Attr, ""))
	}
	return c.convert(strings.Join(strings.Fields(found.Text()), " "))
}

func (c compiled) convert(text string) any {
	if c.pattern != nil {
		groups := c.pattern.FindStringSubmatch(text)
		if len(groups) < 2 {
			return nil
		}
		text = groups[1]
	}
	switch {
	case text == "":
		return nil
	case c.Number:
		return json.Number(bareDigits.Replace(text))
	}
	return text
}
