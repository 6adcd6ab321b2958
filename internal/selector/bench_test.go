package selector

import (
	"fmt"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// BenchmarkQuadratic is the reason that this package steps through trees itself.
// From the small page to the large, the libraries' time for one row grows
// with the page, and ours hardly does.
func BenchmarkQuadratic(b *testing.B) {
	table := func(rows int) string { return "<table><tr class=head><th>h" + strings.Repeat("<tr><td>a<td>b\n", rows) }
	for _, source := range []string{"//tr[position()>1]", "//tr/td[2]", "//td | //th", "tr:nth-child(odd)", ".head ~ tr"} {
		for _, rows := range []int{500, 4000} {
			compareWithLibrary(b, table(rows), "html", source, rows)
		}
	}
	for _, field := range []string{
		"following-sibling::tr[1]", "preceding-sibling::tr[@class='head']", "count(following-sibling::tr)",
		"following::td[1]", "preceding::th[1]", "../tr[1]", "ancestor::table//tfoot",
	} {
		for _, rows := range []int{50, 400} {
			compareWithLibrary(b, table(rows), "tr", field, rows)
		}
	}
	// Here the rows are nested, and cascadia tries every combination of ancestors.
	for _, rows := range []int{25, 200} {
		compareWithLibrary(b, strings.Repeat("<div>", rows)+"<b>", "html", ".none div div b", rows)
	}
}

// BenchmarkLinear has ordinary selectors, on which neither side is quadratic.
func BenchmarkLinear(b *testing.B) {
	const rows = 500
	text := "<table>" + strings.Repeat(`<tr class=row><td><a href=/b>A <b>book</b></a><td class=price>12`, rows) + "</table><h1>Title</h1>"
	for _, c := range []struct{ each, field string }{
		{"html", "h1"}, {"html", ".row a"}, {"tr", "td.price"},
		{"html", "//h1"}, {"html", "//tr[@class='row']/td/a/@href"}, {"tr", "./td[2]"}, {"tr", "@class"},
	} {
		compareWithLibrary(b, text, c.each, c.field, rows)
	}
}

// compareWithLibrary times finding every match of field in each match of each.
func compareWithLibrary(b *testing.B, text, each, field string, rows int) {
	starts, err := chain(b, each).All(page(text))
	if err != nil {
		b.Fatal(err)
	}
	ours, library := chain(b, field), libraryFinder(field)
	run := func(name string, find func(Node)) {
		b.Run(fmt.Sprintf("%s/%d/%s", field, rows, name), func(b *testing.B) {
			for b.Loop() {
				t := starts[0].tree
				t.positions, t.indexes, t.tails = nil, nil, nil
				for _, start := range starts {
					find(start)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
	run("ours", func(n Node) { _, _ = ours.All(n) })
	run("library", func(n Node) { library(n.node) })
}

func libraryFinder(source string) func(*html.Node) {
	if !xpathStart.MatchString(source) {
		matcher := cascadia.MustCompile(source)
		return func(n *html.Node) { goquery.NewDocumentFromNode(n).FindMatcher(matcher) }
	}
	expr := xpath.MustCompile(source)
	if strings.HasPrefix(source, "count(") {
		return func(n *html.Node) { expr.Evaluate(htmlquery.CreateXPathNavigator(n)) }
	}
	return func(n *html.Node) { htmlquery.QuerySelectorAll(n, expr) }
}
