package selector

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/linkeddata"
)

func fails(t *testing.T, source, selector, want string) {
	t.Helper()
	_, err := chain(t, selector).All(page(source))
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: error %v; want one with %q", selector, err, want)
	}
}

func linked(blocks ...string) (markup string) {
	for _, block := range blocks {
		markup += `<script type="application/ld+json">` + block + `</script>`
	}
	return markup
}

func TestSchemaInJSONLD(t *testing.T) {
	check(t, linked(
		`{"@type": "WebSite", broken`,
		`[{"@type": "ItemList", "itemListElement": [{"item": {"@type": "http://schema.org/Product", "@id": "#p", "name": "Oar", "offers": {"price": 1}}}]}]`,
		`{"@graph": [{"@type": ["Thing", "Product"], "@id": "#p", "name": {"@value": "Sail"}, "brand": {"@id": "#b"}, "offers": [{"price": 2}, {"price": 3}]},
		  {"@id": "#b", "@type": "Brand", "schema:name": "Gull", "makes": {"@id": "#b"}}]}`,
		`{"@id": "#p", "@type": "Product", "name": "Oar", "rating": 4}, {"@type": "Event", "name": "Regatta"}`,
	), map[string]string{
		"schema=Product >> $.name":                         "Oar|Sail",
		"schema=product >> $.brand.name":                   "Gull",
		"schema=Product >> $.rating":                       "4",
		"schema=Product >> $.offers.price":                 "1|2|3",
		"schema=Product >> $.offers[*].price":              "1|2|3",
		"schema=Product >> $.offers[0].price":              "1|2",
		"schema=Product >> $.offers[?@.price<3].price":     "1|2",
		"schema=Product >> $..price":                       "1|2|3",
		"schema=Brand >> $.makes.*":                        "#b",
		"schema=Event, https://schema.org/Brand >> $.name": "Gull|Regatta",
		"schema=Recipe":                                    "",
	})
	check(t, `{"@type": "Event", "name": "Fair"}`, map[string]string{"schema=Event >> $.name": "Fair"})
	fails(t, linked(`{"@type": "Product", "name": "24" oar"}`), "schema=Product", "JSON-LD that may hold a match")
}

func TestSchemaInMicrodata(t *testing.T) {
	check(t, linked(`{"@type": "Recipe", "name": "Stew"}`)+`
<div itemscope itemtype="https://schema.org/Recipe"><b itemprop=name>Stew</b></div>
<div itemscope itemtype="https://schema.org/Recipe" itemref=late><a itemprop="name url" href=/soup>Soup</a>
<p itemprop=author itemscope itemtype="https://schema.org/Person"><i itemprop=name>Ann</i></p>
<i itemprop=recipeIngredient>leek</i><i itemprop=recipeIngredient>salt</i><time itemprop=cookTime datetime=PT5M>soon</time></div>
<span id=late itemprop=recipeYield content=4>four</span>`, map[string]string{
		"schema=Recipe >> $.name":                "Stew|Soup",
		"schema=Recipe >> $.url":                 "/soup",
		"schema=Recipe >> $.author.name":         "Ann",
		"schema=Recipe >> $.recipeIngredient[*]": "leek|salt",
		"schema=Recipe >> $.cookTime":            "PT5M",
		"schema=Recipe >> $.recipeYield":         "4",
		"p >> schema=Person >> $['@type']":       "Person",
	})
}

func TestSchemaBoundsReferences(t *testing.T) {
	all := strings.TrimSuffix(repeat(60, `"p%[1]d": {"@id": "%[1]d"},`), ",")
	dense := linked("[" + repeat(60, `{"@type": "A", "@id": "%d", `+all+`},`) + "]")
	fails(t, dense, "schema=A", "expands too far")
	if _, err := chain(t, "schema=A").All(page(dense)); !errors.Is(err, linkeddata.ErrTooLarge) {
		t.Error(err)
	}
	variants := linked(`{"@type": "ProductGroup", "@id": "g", "name": "G", "hasVariant": [` + repeat(3000, `{"@type": "Product", "sku": %d, "isVariantOf": {"@id": "g"}},`) + `]}`)
	check(t, variants, map[string]string{"schema=Product >> $.isVariantOf.name": strings.Repeat("G|", 2999) + "G"})
}

func repeat(count int, format string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

const scripted = `<script>// a = 1
var s = "a = 2", re = /["']a = 3/, half = 4 / 2, a = [], other = {a: 5}; other.a = 6; if (a == 7) {}
</script><script>
window["a"] = [8, -0x10, 1_000, .5, , 'x' + "y", ` + "`t\"`" + `]
app.state = app.state || {n: 1, f: function () { return {x: [1, 2]} }, d: new Date(1, 2), 7: !1, m() {}, ...rest}
const parsed = JSON.parse('{"q": "it\'s \\"so\\" \u00e9"}'), coded = JSON.parse(decodeURIComponent("%5B1%5D"));
sum = 1 + 2; mapped = [1].map(f); draw({points: [[1, 2]]});
</script><a onclick="id = 9; go()">`

func TestJS(t *testing.T) {
	check(t, scripted, map[string]string{
		"js=a":                      `[8,-16,1000,0.5,null,"xy","t\""]`,
		"js=other.a":                "6",
		"js=window.app.state":       `{"7":false,"d":null,"f":null,"n":1}`,
		"js=state >> $.n":           "1",
		"js=parsed >> $.q":          `it's "so" é`,
		"js=coded":                  "[1]",
		"js=points":                 "[[1,2]]",
		"js=sum":                    "",
		"js=mapped":                 "",
		"script >> js=s":            "a = 2",
		"a::attr(onclick) >> js=id": "9",
	})
	check(t, `var rows = ["<b>x</b>"];`, map[string]string{"js=rows >> $[0] >> b": "x"})
	fails(t, `<script>a = [{b: 1}, </script>`, "js=a", "never closed")
	fails(t, "a = "+strings.Repeat("[", 300)+strings.Repeat("]", 300), "js=a", "nest more than")
}

const spanned = `<table><tr><th colspan=4>Fares
<tr><th rowspan=2>Route [1]<th colspan=2>2026<th>2027
<tr><th>Adult<th>Child ▲<th>Adult
<tr><td rowspan=2>North<td>1<td>2<td rowspan=2>3
<tr><td colspan=2>free
<tr><th colspan=4>Winter
<tr><th>South<td>4<td>5</table>`

func TestColumn(t *testing.T) {
	check(t, spanned, map[string]string{
		"tr >> column=route":             "North|South",
		"tr >> column=Child":             "2|free|5",
		"column=2026 > Adult":            "1|free|4",
		"tr >> column=2027 Adult":        "3",
		"tr:last-child >> column=2026":   "4|5",
		"tr:nth-child(5) >> column=2027": "3",
	})
	fails(t, spanned, "tr >> column=Adult", "column=2026 > Adult or column=2027 > Adult")
	fails(t, spanned, "tr >> column=Chlid", `no header "Chlid"`)
	check(t, `<table><tr><td colspan=2>Title<tr><td><b>Name</b><td>Age<tr><td>Ann<td>3<tr><td>Name<td>Age<tr><td>Bo<td>4</table>
<table><tr><td><th>Size<tr><th>S<td>8</table>`, map[string]string{"column=Age": "3|4", "column=Size": "8"})
	check(t, `<table><tr><td>Name<td>Name<tr><td>Ann<td>Bo<tr><th>Total<th>2</table>`, map[string]string{"column=Name": "Ann|Bo"})
	rows, _ := chain(t, "tr").All(page(spanned))
	for i, row := range rows {
		if got, want := chain(t, "column=Child").IsHeaderRow(row), i < 3 || i == 5; got != want {
			t.Errorf("row %d: header is %v", i, got)
		}
	}
}

func TestLabel(t *testing.T) {
	for markup, want := range map[string]string{
		`<dl><dt>Net weight<dd>9<dt>Weight<dd>7<dd>8<dt>Beam<dd>2</dl>`:                 "7|8",
		`<table><tr><td><b>WEIGHT</b><td>:<td>7</table>`:                                "7",
		`<table><tr><th>Weight<td><tr><th>Beam<td>2</table>`:                            "",
		`<table><tr><th>Beam<th>Weight<tr><td>2<td>7</table>`:                           "7",
		`<p><b>Weight</b>: 7 <i>kg</i> <b>Beam</b>: 2`:                                  "7 kg",
		`<p><b>Flag:</b> Malta <b>Weight:</b> 7<br>more`:                                "7",
		`<p><b>Weight:</b><br><b>Beam:</b> 2`:                                           "",
		`<p><b>Weight:</b></p><p>Beam: 2</p>`:                                           "",
		`<p>Weight: <b>7</b> | Beam: <b>2</b>`:                                          "7",
		`<p><b>Weight:</b><br>7`:                                                        "7",
		`<p>Beam: 2<br>Weight: 7<br>Flag: Malta`:                                        "7",
		`<li>Weight：<a>7</a>`:                                                           "7",
		`<li><span>Weight</span> <span>7</span>`:                                        "7",
		`<div><div><span>Weight:</span> <a></a></div> <div>7</div></div>`:               "7",
		`<div><div>Weight</div><div></div></div><div><div>Beam</div><div>2</div></div>`: "",
		`<div><h4>Wei<i>ght</i></h4> 7 kg <p>more</div>`:                                "7 kg",
		`<h3>Weight</h3><p>Heavy</p><dl><dt>Weight<dd>7</dl>`:                           "7",
		`<ul><li><a>Weight</a><li><a>Beam</a></ul>`:                                     "",
		`<p>Shipping <b>weight</b> is 9`:                                                "",
	} {
		t.Run(markup, func(t *testing.T) { check(t, markup, map[string]string{"label=Weight": want}) })
	}
	check(t, `<p><b>Title:</b><br>Tides: A Guide<br><b>By:</b> Ann`, map[string]string{"label=Title": "Tides: A Guide"})
	check(t, `<p><b>By:</b> <a href=/a>Ann</a>, <a href=/b>Bo</a>`, map[string]string{"label=By >> a::attr(href)": "/a|/b"})
}

func TestLines(t *testing.T) {
	check(t, `<p></p><p>one <b>two<br>three</b><br> <br><a href=/a>four<br></a>five <a href=/b>six</a></p><div>a<div>b</div><pre>c
d</pre></div>`, map[string]string{
		"p::lines":                  "one two|three|four|five six",
		"p::lines >> b":             "two|three",
		"p::lines >> a::attr(href)": "/a|/b",
		"div::lines":                "a|b|c|d",
	})
	check(t, `<rss><item><description>a&lt;br>b</description></item></rss>`, map[string]string{"description::lines": "a|b"})
}

type site struct{}

func (site) Bytes() ([]byte, error)                       { return nil, nil }
func (site) Absolute(link string, _ Node) (string, error) { return "http://site.test" + link, nil }

func TestMarkdown(t *testing.T) {
	root := page(`<main><h2>Tides <a href="#t">¶</a></h2><script>x</script><p>See <a href=/t>the *table*</a> <img src="data:," data-src=/i.png alt=I>
<pre><code class=language-go>a  &lt; b</code></pre><ul><li>one</ul>
<table><tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td>3</table></main>`)
	root.doc.Origin = site{}
	before, _ := chain(t, "main::html").All(root)
	got, err := chain(t, "main::markdown").All(root)
	want := "## Tides\n\nSee [the \\*table\\*](http://site.test/t) ![I](http://site.test/i.png)\n\n```go\na  < b\n```\n\n- one\n\n| A | B |\n|---|---|\n| 1 | 2 |\n|  | 3 |"
	if err != nil || texts(t, got) != want {
		t.Errorf("got %q, %v", texts(t, got), err)
	}
	if _, err := chain(t, "as=article").All(root); err != nil {
		t.Error(err)
	}
	if after, _ := chain(t, "main::html").All(root); texts(t, after) != texts(t, before) {
		t.Errorf("the page's tree has changed to %s", texts(t, after))
	}
}

func TestArticle(t *testing.T) {
	story := strings.Repeat("The harbour was dredged in spring, and larger boats now call. ", 6)
	check(t, `<nav><a href=/>Home</a></nav><div class=post><p>`+story+`<p>`+story+`<a href=/more>More</a></div><footer>Legal</footer>`, map[string]string{
		"as=article":                  story + story + "More",
		"as=article >> a::attr(href)": "/more",
	})
	check(t, `<body> </body>`, map[string]string{"as=article": ""})
}

func TestFormats(t *testing.T) {
	const want = `[{"a":"1,5","b":"x"},{"a":"2","b":""}]`
	for _, text := range []string{
		"a,b\r\n\"1,5\",x\r\n2,\r\n", "a;b\n1,5;x\n2;", "a\tb\n1,5\tx\n\n2", "sep=|\na|b\n1,5|x\n2|", "Report;\n;\na;b\n1,5;x\na;b\n2;\n;", "Report\n\na,b\n\"1,5\",x\n2,",
	} {
		t.Run(text, func(t *testing.T) { check(t, text, map[string]string{"as=csv": want}) })
	}
	check(t, "url\nhttp://a/\nhttp://b/?x=1,2\n", map[string]string{"as=csv >> $[*].url": "http://a/|http://b/?x=1,2"})
	check(t, "Title\na,b,c,d\n1,2\n3,4,5\n", map[string]string{"as=csv >> $[*].b": "2|4"})
	check(t, ",a,a\n1,2,3", map[string]string{"as=csv": `[{"a":"2","a_3":"3","column_1":"1"}]`})
	check(t, "", map[string]string{"as=csv": "[]", "as=jsonl": "[]"})
	check(t, "{\"n\": 1}\r\n\n[2] // two\n", map[string]string{"as=jsonl": `[{"n":1},[2]]`})
	check(t, `{"x": "<link>a</link>", "t": "n\n1"}`, map[string]string{"$.x >> as=xml >> link": "a", "$.x >> as=html >> link": "", "$.t >> as=csv >> $[0].n": "1"})
	check(t, `<p><!-- <tr><td>x</td></tr> -->`, map[string]string{"//comment() >> as=html >> td": "x"})
	fails(t, "a,b\n1,2\n3,4,5\n", "as=csv", "line:3: the row has 3 cells")
	fails(t, "a,b\n1,\"2\n", "as=csv", "never closed")
	fails(t, "\"d\"d\tj\tj", "as=csv", "text follows the closing quote")
	fails(t, "\"d,j", "as=csv", "never closed")
	fails(t, "<!doctype html><p>Blocked", "as=csv", "not CSV")
	fails(t, "{}\n{\"n\":", "as=jsonl", "line:2")
}

func TestMistakesInKinds(t *testing.T) {
	for source, want := range map[string]string{
		"as=cvs": `"csv"`, "schema=Product.name": "next step", "js=a[0]": "next step", "label=:": "label's words", "a::lines, b": "::lines must be on every",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}

// fuzzKinds runs selectors without Find, which would recover from a panic.
func fuzzKinds(f *testing.F, sources ...string) {
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range sources {
			found, _ := chain(t, source)[0].finder.find(page(text), false)
			texts(t, found)
		}
	})
}

func FuzzJS(f *testing.F) {
	f.Add(scripted)
	f.Add("a = b = {c: [1, `x${y}`, /]/], 'd': JSON.parse(atob('W10='))}; x.a ??= -1")
	fuzzKinds(f, "js=a", "js=x.a")
}

func FuzzCSV(f *testing.F) {
	f.Add("Title\nsep=;\na;b\n\"1\"\"\n\";2\n")
	f.Add("{\"a\": 1}\n[2]")
	fuzzKinds(f, "as=csv", "as=jsonl")
}

func FuzzPageKinds(f *testing.F) {
	f.Add(spanned)
	f.Add(`<p><b>a:</b> x<br>a: <a href=x>y</a><dl><dt>a<dd>z</dl><i id=q itemscope itemtype=A itemref=q><u itemprop=a itemscope itemref=q>`)
	f.Add(linked(`{"@type":"A","@id":"a","b":[{"@id":"a"},{"@value":1}]}`))
	fuzzKinds(f, "column=Child", "label=a", "schema=A", "::lines", "::markdown")
}
