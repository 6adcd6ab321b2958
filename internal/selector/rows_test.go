package selector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

// randomCondition has no path such as ../span[1], after which the library loses its place.
func randomCondition(r *rand.Rand) string {
	path := oneOf(r, "preceding-sibling::div", "following-sibling::*[1]", "../span", "..", "//section[@id]/preceding-sibling::div",
		"ancestor::div[contains(., 'u')]", "following-sibling::*/span[@id]", "preceding-sibling::*/div", "../@class", "preceding::span", "span")
	return oneOf(r, "position()!=1", "position() != last()", "position()!=2", "position()>1", "position() < 3", "not(position()=last())",
		"position()*2>last()", "last()=2", "(position()-1) mod 3=0", "@id", ".='t'", path, "not("+path+")", "count("+path+")>1",
		"position()=count("+path+")+1", ". = "+path, path+" != concat('t', '')", "contains("+path+", 't')", "string-length("+path+")=1", "("+path+")")
}

func TestPredicatesAgreeWithTheXPathLibrary(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		predicate := randomCondition(r)
		for range r.IntN(3) {
			predicate += oneOf(r, " and ", " and ", " or ") + randomCondition(r)
		}
		if r.IntN(5) == 0 {
			predicate = oneOf(r, "count(../div)", "count(//span[@id]/preceding-sibling::div)+1", "last() div 2", "count(*)", "last()-count(../span)")
		}
		source := oneOf(r, "./*", "./div", "../*", "following-sibling::*", "preceding-sibling::div", "ancestor::*") + "[" + predicate + "]"
		e, err := compileLibraryExpr(source)
		if err != nil || planUnion(source) == nil {
			t.Fatalf("%s is not planned: %v", source, err)
		}
		expectRefs(t, source, row, e.nodes(row.tree, row.ref))
	})
}

func TestFormulasAgreeWithTheXPathLibrary(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		source := oneOf(r, "count(preceding-sibling::div)+1", "count(preceding::span) - count(../*)", "concat(../@class, '-', following-sibling::*[1])",
			"concat(count(following-sibling::*/span), preceding-sibling::*)", "boolean(preceding-sibling::*/div[@id] or ../none)", "substring-after(.., 't')",
			"translate((../span)[1], 't', ../@id)", "starts-with(., ../*[1])", "count(ancestor::*[span]) = 1")
		e, err := compileLibraryExpr(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := newFormula(e).value(row.tree, focus{ref: row.ref}), e.value(row.tree, row.ref); got != want {
			t.Fatalf("%s gives %v, want %v", source, got, want)
		}
	})
}

func TestAFormulaTakesThePagesTextAsText(t *testing.T) {
	for _, text := range []string{`it's`, `"a"`, `') or ('"`, `é\`} {
		row, _, _ := chain(t, "p").First(page("<h1>" + text + "</h1><p>"))
		n, _, err := chain(t, "concat(//h1, '!')").First(row)
		if err != nil || n.value != text+"!" {
			t.Errorf("%s gives %v, %v", text, n.value, err)
		}
	}
}

func TestEachArgumentStartsFromTheRow(t *testing.T) {
	row, _, _ := chain(t, "tr").First(page("<table><tr><td><a>x</a><a>y</a><td>z"))
	if n, _, err := chain(t, "concat(td/a[2], '-', td[2])").First(row); err != nil || n.value != "y-z" {
		t.Errorf("got %v, %v", n.value, err)
	}
}

func TestRememberedAncestorsAgreeWithGoquery(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		source := oneOf(r, "*", "div") + oneOf(r, ":has(#i)", ":haschild(span)", ":matches(tu)", ":not(:has(span))", ":NTH-CHILD(2N)", ":not(:nth-child(-n+2))") +
			oneOf(r, " ", " > ", " + ") + oneOf(r, "span", ".k", "div:has(.k) *")
		var want []ref
		for _, n := range goquery.NewDocumentFromNode(row.node).Find(source).Nodes {
			want = append(want, ref{node: n})
		}
		expectRefs(t, source, row, row.tree.sorted(want))
	})
}

// BenchmarkRowFilters reports the time for one row, which should not grow with the table.
func BenchmarkRowFilters(b *testing.B) {
	for _, pair := range [][2]string{
		{"body:has(p) tr", "td"}, {`table:contains("v") tr`, "td"}, {"table:matches(v) tr", "td"}, {"table:not(:has(i)) > tr", "td"},
		{"tr:not(:nth-child(-n+2))", "td"}, {"tr:has(~ tr i)", "td"}, {"//tr[position()!=1]", "td"}, {"//tr[position()>1 and td]", "td"},
		{"//tr[position()!=last()]", "td"}, {"//tr[not(position()=2) or th]", "td"}, {"(//tr)[position()*2>last()]", "td"},
		{"//tr[ancestor::table[contains(., 'v')]]", "td"}, {"//tr[td and not(following-sibling::tr/th)]", "td"},
		{"//tr[td[1] != preceding-sibling::tr[1]/td[2]]", "td"}, {"//tr[count(preceding-sibling::tr) > 1]", "td"},
		{"tr", "count(preceding-sibling::tr)"}, {"tr", "count(preceding-sibling::tr)+1"}, {"tr", "count(preceding::tr)"},
		{"tr", "./td[count(//th[.='b']/preceding-sibling::th)+1]"}, {"tr", "concat(//p, td)"},
		{"tr", "./td[position()=count(ancestor::table//th[.='b']/preceding-sibling::*)+1]"}, {"tr", "following-sibling::tr[position()<3 and td]"},
	} {
		for _, size := range []int{2000, 20000} {
			b.Run(fmt.Sprintf("%s %s/%d", pair[0], pair[1], size), func(b *testing.B) {
				text := "<table><tr><th>a<th>b" + strings.Repeat("<tr><td>v<td>w\n", size) + "</table><p>end"
				each, field := chain(b, pair[0]), chain(b, pair[1])
				for b.Loop() {
					rows, _ := each.All(page(text))
					for _, row := range rows {
						_, _, _ = field.First(row)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/row")
			})
		}
	}
}
