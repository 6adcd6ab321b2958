package testsite

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Design is a set of changes to the markup of a page. None of them changes a value.
type Design int

// The changes, which may be combined.
const (
	// Cards turns tables and definition lists into nested divs. A row's cells are labelled by their headers.
	Cards Design = 1 << iota
	// Reordered reverses the facts of a page, and the columns of a table. Lists keep their order.
	Reordered
	// Wrapped puts new elements around blocks, and around texts.
	Wrapped
	// Renamed gives each class and id another name, which says nothing of the old one.
	Renamed
	// Generated gives them names such as a build tool makes.
	Generated
)

// Apply redesigns any page.
func (d Design) Apply(page string) string {
	if d == 0 {
		return page
	}
	doc, _ := goquery.NewDocumentFromReader(strings.NewReader(page)) // a string can always be read
	for i, change := range []func(*goquery.Selection){toCards, reorder, wrap, rename(plainName), rename(generatedName)} {
		if d&(1<<i) != 0 {
			change(doc.Find("body"))
		}
	}
	page, _ = doc.Html() // and written
	return page
}

func toCards(body *goquery.Selection) {
	for _, table := range body.Find("thead").Parent().EachIter() {
		headers := table.ChildrenFiltered("thead").Remove().Find("th")
		for _, row := range table.ChildrenFiltered("tbody").Children().EachIter() {
			for i, cell := range row.Children().EachIter() {
				cell.WrapInnerHtml(`<span class="card-value"></span>`)
				cell.PrependHtml(`<span class="card-label">` + html.EscapeString(headers.Eq(i).Text()) + ":</span> ")
			}
		}
	}
	classes := map[string]string{
		"table": "cards", "thead": "card-head", "tbody": "card-deck", "tfoot": "card-foot", "tr": "card", "th": "card-label", "td": "card-part",
		"dl": "cards", "dt": "card-label", "dd": "card-part",
	}
	for _, e := range body.Find("table, thead, tbody, tfoot, tr, th, td, dl, dt, dd").EachIter() {
		n := e.SetAttr("class", classes[goquery.NodeName(e)]).Get(0)
		n.Data, n.DataAtom = "div", atom.Div
	}
}

func reorder(body *goquery.Selection) {
	for _, e := range body.Find("*").EachIter() {
		children := e.Children()
		switch {
		case e.Is("dl") && children.Length() == 2*e.ChildrenFiltered("dt").Length():
			reverse(e.Get(0), children.Nodes, 2)
		case e.Is("tr") && e.Closest("table").ChildrenFiltered("thead").Length() > 0,
			e.Is("tbody") && children.Length() == children.Has("th").Length(),
			e.Is("article, section, div") && children.Length() == children.Filter("div, p, h1, h2, h3, dl, ul, ol, table, section").Length() && !isList(children):
			reverse(e.Get(0), children.Nodes, 1)
		}
	}
}

// isList reports whether most of the elements are of one kind.
func isList(elements *goquery.Selection) bool {
	kinds := map[string]bool{}
	for _, e := range elements.EachIter() {
		kinds[goquery.NodeName(e)+"."+e.AttrOr("class", "")] = true
	}
	return 2*len(kinds) <= elements.Length()
}

// reverse turns round the order of the groups of so many children.
func reverse(parent *html.Node, children []*html.Node, group int) {
	for _, part := range slices.Backward(slices.Collect(slices.Chunk(children, group))) {
		for _, child := range part {
			parent.RemoveChild(child)
			parent.AppendChild(child)
		}
	}
}

func wrap(body *goquery.Selection) {
	blocks := body.Find("h1, h2, h3, p, ul, ol, table, dl, dd, article, section, div")
	body.Find("h1, td, dd, li").Not(":has(div, p, ul, ol, table)").WrapInnerHtml(`<span class="inner"></span>`)
	blocks.WrapHtml(`<div class="wrapper"></div>`)
}

func rename(name func(hash uint32) string) func(*goquery.Selection) {
	return func(body *goquery.Selection) {
		for _, e := range body.Find("[class], [id]").Nodes {
			for i, attr := range e.Attr {
				if attr.Key == "class" || attr.Key == "id" {
					names := strings.Fields(attr.Val)
					for j, old := range names {
						names[j] = name(crc32.ChecksumIEEE([]byte(old)))
					}
					e.Attr[i].Val = strings.Join(names, " ")
				}
			}
		}
	}
}

var nameParts = strings.Fields(`amber birch cedar delta ember fern grove heath iris jade kelp larch maple north olive pearl
	quill reed slate thorn umber vale willow yarrow aspen brook cliff dune elm flint glen holly`)

func plainName(hash uint32) string {
	return nameParts[hash%32] + "-" + nameParts[hash/32%32] + "-" + nameParts[hash/1024%32]
}

func generatedName(hash uint32) string { return fmt.Sprintf("css-1%06x", hash>>8) }
