package selector

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkKinds reads a page of the usual size and one ten times larger, parsing included.
func BenchmarkKinds(b *testing.B) {
	const prose = `<p>Berth %d was <b>dredged</b> in spring, and <a href="/boats">larger boats</a> now call there, on most days of the week.</p>`
	const row = `<tr><td rowspan=2>Day %d<td>1<td>morning<tr><td colspan=2>closed for the afternoon`
	for _, c := range []struct{ name, before, each, after, selector string }{
		{"parse", "<main>", prose, "", "main"},
		{"json-ld", `<script type="application/ld+json">[{"@id": "b", "name": "Gull"},`, `{"@type": "Product", "sku": %d, "brand": {"@id": "b"}, "offers": {"price": 1}},`, "]</script>", "schema=Product >> $.brand.name"},
		{"microdata", "", `<p itemscope itemtype="https://schema.org/Product"><b itemprop=sku>%d</b></p>`, "", "schema=Product >> $.sku"},
		{"js", "<script>var rows = [", `{id: %d, name: 'Berth', open: !0, tags: ["a", "b"], draw: function () { return 1 }},`, "]</script>", "js=rows >> $[*].id"},
		{"column", "<table><tr><th>Day<th>Room<th>When", row, "", "tr >> column=When"},
		{"label", "<p>", `<b>Weight %d:</b> Weight unknown, to be measured <b>Weight:</b> 7 kg<br>`, "", "label=Weight"},
		{"lines", "<p>", `Meeting %d of the harbour board <a href="/agenda">agenda</a><br>`, "", "p::lines"},
		{"markdown", "<main>", prose, "", "main::markdown"},
		{"markdown-table", "<table><tr><th>Day<th>Room<th>When", row, "", "table::markdown"},
		{"markdown-list", "<ol>", `<li>Meeting %d of the <i>harbour</i> board<ul><li><code>agenda</code></ul>`, "", "ol::markdown"},
		{"markdown-inline", "<p>", `<b>Meeting %d</b><b> of the</b> <span><span>harbour_board</span></span><br>`, "", "p::markdown"},
		{"article", "<main>", prose, "", "as=article"},
		{"article-blocks", "<main>", "<div>" + prose + "text<br><br>more</div>", "", "as=article"},
		{"csv", "id,name,depth,note\n", "%d,\"North, outer\",12.5,moored on the east side of the channel\n", "", "as=csv >> $[*].id"},
		{"jsonl", "", `{"id": %d, "name": "North, outer", "depth": 12.5, "tags": ["a", "b"]}` + "\n", "", "as=jsonl >> $[*].id"},
	} {
		for _, size := range []int{50_000, 500_000} {
			text, steps := c.before+repeat(size/len(c.each), c.each)+c.after, chain(b, c.selector)
			b.Run(fmt.Sprintf("%s/%dKB", c.name, size/1000), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					root := page(strings.Clone(text))
					if found, err := steps.All(root); len(found) == 0 {
						b.Fatal("no match", err)
					}
					root.doc.Close()
				}
			})
		}
	}
}
