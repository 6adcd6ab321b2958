package selector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// randomMarkup has some elements with enough children to be indexed.
func randomMarkup(r *rand.Rand, depth int) string {
	var b strings.Builder
	count := r.IntN(4)
	if depth == 2 && r.IntN(3) == 0 {
		count = nearby + 5
	}
	for range count {
		tag := oneOf(r, "div", "span", "section")
		fmt.Fprintf(&b, "<%s%s>%s", tag, oneOf(r, "", ` class="k"`, ` class="k" id="i"`), oneOf(r, "", "t", "u"))
		if depth > 0 && (count < nearby || r.IntN(8) == 0) {
			b.WriteString(randomMarkup(r, depth-1))
		}
		fmt.Fprintf(&b, "</%s>%s", tag, oneOf(r, "", "v"))
	}
	return b.String()
}

func forRandomRows(t *testing.T, try func(r *rand.Rand, row Node)) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		rows, err := chain(t, "*").All(page("<body>" + randomMarkup(r, 3)))
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			try(r, rows[r.IntN(len(rows))])
		}
	}
}

func expectRefs(t *testing.T, source string, row Node, want []ref) {
	t.Helper()
	c := chain(t, source)
	all, err := c.All(row)
	first, ok, _ := c.First(row)
	if err != nil || !slices.EqualFunc(all, want, func(n Node, r ref) bool { return n.ref == r }) || ok != (len(want) > 0) || ok && first.ref != want[0] {
		t.Fatalf("%s from <%s>: %d matches, want %d (%v)", source, row.node.Data, len(all), len(want), err)
	}
}

// The library is given one step from one node at a time, and the order comes from a plain walk.
func TestPathsAgreeWithTheXPathLibrary(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		source, want := ".", []ref{row.ref}
		for range 1 + r.IntN(3) {
			axis := oneOf(r, "child", "child", "descendant", "descendant-or-self", "self", "parent", "ancestor", "ancestor-or-self", "following-sibling", "preceding-sibling", "following", "preceding")
			step := axis + "::" + oneOf(r, "*", "div", "span", "text()") + oneOf(r, "", "", "[@class]", "[not(@id)]", "[.='t']", "[contains(., 'u')]") +
				oneOf(r, "", "", "[1]", "[2]", "[last()]", "[position()>1]", "[position()<last()]", "[position() mod 2 = 0]", "[1][@id]")
			if strings.HasPrefix(axis, "descendant") && strings.Contains(step, "][") {
				// The library counts filtered descendants depth by depth.
				continue
			}
			e, err := compileLibraryExpr(step)
			if err != nil {
				t.Fatal(err)
			}
			found := map[ref]bool{}
			for _, from := range want {
				for _, to := range e.nodes(row.tree, from) {
					found[to] = true
				}
			}
			source, want = source+"/"+step, nil
			for n := range row.tree.root.Descendants() {
				if found[ref{node: n}] {
					want = append(want, ref{node: n})
				}
			}
		}
		expectRefs(t, source, row, want)
	})
}

func TestCSSAgreesWithGoquery(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		compound := func() string {
			return oneOf(r, "*", "div", "span") + oneOf(r, "", "", ".k", "#i", ":nth-child(odd)", ":nth-last-of-type(2n)", ":nth-child(-n + 2)", ":has(span)", ":not(.k)")
		}
		source := compound()
		for range r.IntN(3) {
			source += oneOf(r, " ", " > ", "+", " ~ ", ", ") + compound()
		}
		var want []ref
		for _, n := range goquery.NewDocumentFromNode(row.node).Find(source).Nodes {
			want = append(want, ref{node: n})
		}
		expectRefs(t, source, row, row.tree.sorted(want))
	})
}

func TestCompareFollowsTheDocument(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		nodes := slices.Collect(row.tree.root.Descendants())
		i, j := r.IntN(len(nodes)), r.IntN(len(nodes))
		if got := row.tree.compare(ref{node: nodes[i]}, ref{node: nodes[j]}); got < 0 != (i < j) || got == 0 != (i == j) {
			t.Fatalf("nodes %d and %d compare as %d", i, j, got)
		}
	})
}

func TestFirstMatchStopsThere(t *testing.T) {
	for _, source := range []string{"p", "p::text", "div p::attr(id)", "//p"} {
		root := page(`<div><p id=a>one</p><span></span></div>`)
		span, _, _ := chain(t, "span").First(root)
		// A child with no parent makes any walk that goes past the span panic.
		span.node.FirstChild = &html.Node{Type: html.TextNode}
		if _, ok, err := chain(t, source).First(root); !ok || err != nil {
			t.Errorf("%s: %v, %v", source, ok, err)
		}
		if _, err := chain(t, source).All(root); err == nil {
			t.Errorf("%s: a whole walk did not reach the span", source)
		}
	}
}

// BenchmarkRows reports the time for one row, which should not grow with the table.
func BenchmarkRows(b *testing.B) {
	for _, pair := range [][2]string{
		{"tr", "td:nth-child(2)"}, {"tr:nth-child(n+2)", "+ tr td"}, {".head ~ tr", "~ tr.none"}, {"//tr/td[2]", ".."},
		{"//tr[position()>1 and position()<last()]", "./td[1] | ./td[2]"}, {"//tr", "following-sibling::tr[1]/td[2]"},
		{"//tr[following-sibling::tr]", "preceding-sibling::tr[@class='head'][1]"}, {"tr", "count(preceding-sibling::tr)"},
		{"tr", "normalize-space(preceding-sibling::tr[1])"}, {"tr", "//tfoot"}, {"tr", "../tr[last()]/td"}, {"tr", "following::td[1]"},
		{"tr", "preceding::title[1]"}, {"tr", "following::tfoot[1]"},
	} {
		for _, size := range []int{5000, 50000} {
			b.Run(fmt.Sprintf("%s %s/%d", pair[0], pair[1], size), func(b *testing.B) {
				text := "<table><tr class=head><th>h" + strings.Repeat("<tr><td>a<td>b\n", size)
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
