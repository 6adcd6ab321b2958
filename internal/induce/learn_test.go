package induce

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// pageOf gives a page at https://shop.example/item/7041.
func pageOf(body string) *Page {
	return NewPage(&web.Response{URL: "https://shop.example/item/7041", Status: 200, Header: http.Header{}, Body: []byte(body)}, "utf-8")
}

// ask takes pages and their typed values in turn.
func ask(name string, pagesAndValues ...string) Question {
	q := Question{Name: name}
	for pair := range slices.Chunk(pagesAndValues, 2) {
		q.Examples = append(q.Examples, Example{pageOf(pair[0]).Whole(), Typed(pair[1])})
	}
	return q
}

func best(a Answer) string {
	if len(a.Candidates) == 0 {
		return "nothing"
	}
	return a.Candidates[0].String()
}

const bookPage = `<title>Tides | Harbour Books</title><meta property="og:title" content="Tides">
<nav><ol class="breadcrumb"><li><a href="/">Home</a><li>Tides</ol> <a href="/p/3">3</a></nav>
<aside class="related"><div class="card"><span class="price">$12.50</span><b>3</b></div></aside>
<div class="product css-1x2y3z" id="post-88123"><h1>Tides</h1>
<p class="byline">by <a href="/author/9">Ann Lee</a> on 3 March 2021</p>
<p class="price mt-2">$12.50</p><p class="stock in-stock">In stock (3 available)</p>
<p class="stars Four"></p><img class="cover" src="/img/tides.jpg">
<table><tr><th>ISBN<td>9780312605391<tr><th>Shelf<td>007<tr><th>Edition<td>3<tr><th>Size<td>20 x 31 cm</table>
<ul class="tags"><li>sea<li>moon</ul></div>`

func TestLearn(t *testing.T) {
	for _, c := range []struct {
		want string
		q    Question
	}{
		{`h1`, ask("title", bookPage, "Tides")},
		{`h1`, ask("x", bookPage, " Tides ")},
		{`{select: p.price, type: decimal}`, ask("price", bookPage, "12.50")},
		{`{select: p.price, type: decimal}`, ask("x", bookPage, "12.5")},
		{`p.price`, ask("price", bookPage, "$12.50")},
		{`{select: .stock, type: int}`, ask("stock", bookPage, "3")},
		{`{select: label=Edition, type: int}`, ask("edition", bookPage, "3")},
		{`.byline a`, ask("writer", bookPage, "Ann Lee")},
		{`{select: .byline, type: date, format: loose}`, ask("published", bookPage, "2021-03-03")},
		{`label=ISBN`, ask("x", bookPage, "9780312605391")},
		{`label=Shelf`, ask("x", bookPage, "007")},
		{`{select: label=Size, regex: x (\d[\d.,]*), type: int}`, ask("x", bookPage, "31")},
		{`{select: .cover, type: url}`, ask("image", bookPage, "https://shop.example/img/tides.jpg")},
		{`.cover::attr(src)`, ask("image", bookPage, "/img/tides.jpg")},
		{`{select: .stock, regex: ^(.+?)(?: \(|$)}`, ask("availability", bookPage, "In stock")},
		{`{select: .stars::attr(class), regex: stars (.+)}`, ask("rating", bookPage, "Four")},
		{`{expr: url, regex: item/(\d+), type: int}`, ask("id", bookPage, "7041")},

		// Conversions.
		{`{select: .p, type: decimal, locale: de}`, ask("x", `<b class=p>1.299,50 €</b>`, "1299.50")},
		{`{select: .amount, type: decimal}`, ask("x", `<b class=amount>$12</b>`, "12")},
		{`{select: .views, type: int}`, ask("x", `<b class=views>3.4k views</b>`, "3400")},
		{`{select: .day, type: date, locale: en-GB}`, ask("x", `<b class=day>04/03/2021</b>`, "2021-03-04")},
		{`{select: .day, type: date, locale: sv}`, ask("x", `<html lang=sv><b class=day>4 maj 2021</b>`, "2021-05-04")},
		{`{select: .day, type: date, format: %m/%d/%y}`, ask("x", `<b class=day>3/24/21</b>`, "2021-03-24")},
		{`{select: time::attr(datetime), type: datetime}`, ask("x", `<time datetime="2021-03-04T10:00:00+01:00">today</time>`, "2021-03-04T09:00:00Z")},
		{`{select: .cook, type: duration}`, ask("x", `<b class=cook>1 h 30 min</b>`, "5400")},
		{`{select: label=Vegan, type: bool}`, ask("vegan", `<p>Vegan: yes</p>`, "true")},
		{`.zip`, ask("zip", `<b class=zip>94103</b>`, "94103")},
		{`.code`, ask("x", `<b class=code>12</b>`, "12", `<b class=code>012</b>`, "012")},
		{`{select: .stock, regex: (\d[\d.,]*) left, type: int}`, ask("x", `<b class=stock>3 left</b>`, "3", `<b class=stock>Sold out</b>`, "")},

		{`{select: title, regex: ^(\d[\d.,]*), type: int}`, ask("year", `<title>2010 Ford Ka Reviews</title>`, "2010")},
		{`{select: label=Rated, regex: ^N/A$|(.+)}`, ask("x", `<p>Rated: PG`, "PG", `<p>Rated: N/A`, "")},
		{`label=Site`, ask("x", `<p>Site: <a href="https://a.example/">https://a.example/</a>`, "https://a.example/", `<p>Site: https://b.example`, "https://b.example")},
		{`{select: .map::attr(data-to), type: url}`, ask("x", `<p class=map data-to="https://a.example/">a</p>`, "https://a.example/")},
		{`{select: .contact, regex: \d+(?:-\d+){2,}}`, ask("x", `<p class=contact>Ann<br>1 Quay St<br>555-010-0199<br>Open late`, "555-010-0199")},

		// Data.
		{`{select: [schema=Product, $.offers.price], type: decimal}`, ask("price",
			`<script type="application/ld+json">{"@type":"Product","offers":{"@type":"Offer","price":"12.50"}}</script><b class=price>$12.50</b>`, "12.50")},
		{`[schema=Book, $.name]`, ask("title", `<div itemscope itemtype="https://schema.org/Book"><h1 itemprop=name>Tides</h1></div>`, "Tides")},
		{`meta[name=author]::attr(content)`, ask("x", `<meta name=x content=y><meta name=author content="Ann Lee">`, "Ann Lee")},
		{`[js=state, $.item.sku]`, ask("sku", `<p>x</p><script>window.state = {item: {n: 1, sku: "K-9"}};</script>`, "K-9")},
		{`js=sku`, ask("sku", `<p>x</p><script>var a = 1, sku = 'K-9';</script>`, "K-9")},
		{`[#data, $.item.sku]`, ask("sku", `<p>x</p><script id=data type="application/json">{"item": {"sku": "K-9"}}</script>`, "K-9")},
		{`[[data-item]::attr(data-item), $.sku]`, ask("sku", `<div>x</div><div data-item='{"sku": "K-9"}'>x</div>`, "K-9")},
		{`$.item.name`, ask("title", `{"related": [{"name": "Tides"}], "item": {"name": "Tides"}}`, "Tides")},
		{`$.facts[?@.name=='Colour'].value`, ask("x", `{"facts": [{"name": "Size", "value": "L"}, {"name": "Colour", "value": "red"}]}`, "red")},
		{`$.facts[?@.k=='Colour'].v`, ask("colour", `{"facts": [{"k": "Size", "v": "L"}, {"k": "Colour", "v": "red"}]}`, "red")},
		{`$.byId.*.name`, ask("x", `{"byId": {"88123": {"name": "Tides"}}}`, "Tides")},
		{`dc|creator`, ask("x", `<?xml version="1.0"?><book xmlns:dc="d"><title>Tides</title><dc:creator>Ann Lee</dc:creator></book>`, "Ann Lee")},

		// Names that will not last.
		{`[class*=Item_maker__]`, ask("x", `<p class="css-9a8b7c">a</p><p class="css-1x2y3z Item_maker__3xYz1">Acme</p>`, "Acme")},
		{`[id^=maker-]`, ask("x", `<p>a</p><p id="maker-88123">Acme</p>`, "Acme")},
		{`[id$=_lblMaker]`, ask("x", `<p>a</p><p id="ctl00_Main_lblMaker">Acme</p>`, "Acme")},
		{`.genre`, ask("x", `<p>a</p><p class="drama active genre">Drama</p>`, "Drama")},
		{`.banner`, ask("x", `<p>a</p><p id="otterHead" class="banner">Leeds Otter</p>`, "Leeds Otter")},
		{`h1 + p`, ask("x", `<p>a</p><h1>Knots for Beginners</h1><p class="bZkfAO">Ann Lee</p>`, "Ann Lee")},

		// Layouts.
		{`label=Maker`, ask("x", `<div><b>Size:</b> L<br><b>Maker:</b> Acme<br></div>`, "Acme")},
		{`label=Maker`, ask("x", `<p>Size: L | Maker: Acme</p>`, "Acme")},
		{`label=Depth`, ask("x", `<table><tr><th>Name<th>Depth<tr><td>Pier<td>deep</table>`, "deep")},
		{`li:contains("Height:")`, ask("height", `<ul><li>Born: 1980<li>Height: 6-7</ul>`, "Height: 6-7")},
		{`li:contains("mpg")`, ask("x", `<ul><li>red<li>27 mpg<li>a</ul>`, "27 mpg", `<ul><li>red<li>4 doors<li>31 mpg</ul>`, "31 mpg")},
		{`li:contains("Posted")`, ask("posted", `<ul><li>a<li>Posted Mar 3<li>b</ul>`, "Posted Mar 3", `<ul><li>a<li>Posted Apr 9<li>b</ul>`, "Posted Apr 9")},
		{`{select: [data-id]::attr(data-id), type: int}`, ask("id", `<div data-id=7><h1>Yellow bin no. 7</h1></div>`, "7")},
		{`td:has(> img[alt=Maker]) + td`, ask("x", `<table><tr><td>a<td>b<tr><td><img alt=Maker><td>Acme`, "Acme", `<table><tr><td><img alt=Maker><td>Bolt`, "Bolt")},
		{`{select: .note, regex: leaves (\d+(?:[.,]\d+)*), type: int}`, ask("x", `<p class=note>Ferry 12 leaves 3.`, "3", `<p class=note>Ferry 9 leaves 1,200, or so`, "1200")},
		{`[.icon-phone, following-sibling::text()[1]]`, ask("x", `<p><i class=icon-mail></i> none <i class=icon-phone></i> 555 0100`, "555 0100")},
		{`li:nth-of-type(2)`, ask("x", `<ul><li><li>2010 Ford Ka<li>a</ul>`, "2010 Ford Ka", `<ul><li><li>2011 Ford Fiesta<li>b</ul>`, "2011 Ford Fiesta")},
		{`h1::text`, ask("x", `<h1>Tides <span>(2021)</span></h1>`, "Tides")},
		{`{select: .price, remove: del, type: decimal}`, ask("price", `<p class=price>$5.00</p>`, "5.00", `<p class=price><del>$9.00</del> <b>$7.00</b></p>`, "7.00")},
		{`{select: .offer, else: .regular}`, ask("x", `<b>a</b><b class=regular>£5</b>`, "£5", `<i class=regular>£9</i> <u class=offer>£7</u>`, "£7")},
		{`{select: [label=Author, a], else: label=Author}`, ask("x", `<p>Author: <a href="/a">Ann Lee</a></p>`, "Ann Lee")},
		{`{select: title, regex: ^(.+) \|}`, ask("x", `<title>Tides | Harbour Books</title>`, "Tides")},
	} {
		if got := best(Learn(c.q)); got != c.want {
			t.Errorf("%s=%v: learnt %s, want %s", c.q.Name, c.q.Examples[0].Want, got, c.want)
		}
	}
}

func TestLearnFromExpectations(t *testing.T) {
	price, _ := value.ParseDecimal("12.5")
	for _, c := range []struct {
		page string
		want any
		keep *schema.Field
		best string
	}{
		{bookPage, price, nil, `{select: p.price, type: decimal}`},
		{bookPage, []any{"sea", "moon"}, nil, `{select: .tags li, all: true}`},
		{`{"tags": ["sea", "moon"]}`, []any{"sea", "moon"}, nil, `{select: $.tags[*], all: true}`},
		{bookPage, 20, new(Field{Regex: `(\d+) x`, Type: schema.Int}.Spec()), `label=Size`},
		{bookPage, "TIDES", new(Field{Expr: "upper(value)"}.Spec()), `h1`},
	} {
		if got := best(Learn(Question{Examples: []Example{{pageOf(c.page).Whole(), c.want}}, Keep: c.keep})); got != c.best {
			t.Errorf("%v: learnt %s, want %s", c.want, got, c.best)
		}
	}
}

func TestLearnInRows(t *testing.T) {
	for _, c := range []struct{ page, each, value, want string }{
		{`<table><tr><th>Name<th>Bottom<tr><td>Pier<td>sand<tr><td>Quay<td>mud</table>`, "tr:has(td)", "sand", "column=Bottom"},
		{`<div class=card><h3><a href=/1>Tides</a></h3></div><div class=card><h3>Knots</h3></div>`, ".card", "Tides", "h3"},
		{`<li data-sku=K-9>Tides<li data-sku=K-8>Knots`, "li", "K-9", "::attr(data-sku)"},
		{`<li><b>Tides</b> <time>2 March 2021</time>`, "li", "2021-03-02", "{select: time, type: date}"},
		{`<li>Tides<li>Knots`, "li", "Tides", "."},
		{`<li><a href=/1>Tides</a> new`, "li", "https://shop.example/1", "{select: a, type: url}"},
		{`[{"name": "Tides"}]`, "$[*]", "Tides", "$.name"},
	} {
		page := pageOf(c.page)
		row := page.Row(page.Whole().Select(c.each)[0])
		if got := best(Learn(Question{Examples: []Example{{row, Typed(c.value)}}})); got != c.want {
			t.Errorf("%s: learnt %s, want %s", c.page, got, c.want)
		}
	}
}

func TestValueThatIsNowhere(t *testing.T) {
	a := Learn(ask("x", bookPage, "Tides", bookPage, "Anne Lee"))
	if len(a.Candidates) > 0 || len(a.Absent) != 1 || a.Absent[0] != 1 || pageOf(bookPage).Whole().Nearest("Anne Lee")[0] != "Ann Lee" {
		t.Errorf("got %+v", a)
	}
}

func TestExamplesThatDisagree(t *testing.T) {
	a := Learn(ask("x", bookPage, "Tides", bookPage, "Tides", bookPage, "Ann Lee"))
	if len(a.Candidates) > 0 || a.Closest.String() != "h1" || !slices.Equal(a.Misses, []int{2}) {
		t.Errorf("got %+v", a)
	}
}

func TestAnyEntryOfAList(t *testing.T) {
	by := func(names ...string) string {
		return "<p class=by><a href=/>" + strings.Join(names, "</a>, <a href=/>") + "</a>"
	}
	for _, q := range []Question{
		ask("x", by("Ann", "Bo"), "Bo", by("Cy"), "Cy", by("Di", "Ed", "Flo"), "Ed"),
		ask("x", by("Ann", "Bo"), "Bo", by("Cy", "Gil"), "Cy", by("Di", "Ed", "Flo"), "Ed"),
	} {
		a := Learn(q)
		chosen := a.Closest
		if chosen == nil {
			chosen = &a.Candidates[0]
		}
		if got, _ := pageOf(by("Hal")).Whole().Read(chosen.Field); got != "Hal" {
			t.Errorf("%s gives %v for a list of one", chosen, got)
		}
	}
	if got := best(Learn(ask("x", by("Ann", "Bo", "Cy"), "Bo", by("Di", "Ed", "Flo"), "Ed"))); got != ".by a:nth-of-type(2)" {
		t.Errorf("the second entry is learnt as %s", got)
	}
}

func TestMistypedExampleIsNotMadeToFit(t *testing.T) {
	a := Learn(ask("price", `<h1>Knots</h1><p class=price>$12.50</p>`, "12.50", `<h1>Tides</h1><p class=price>$7.00</p> Thanks`, "Tides"))
	if len(a.Candidates) > 0 || a.Closest == nil {
		t.Errorf("got %+v", a)
	}
}

// A value that also stands in many labelled places by chance must not keep the search from the one that fits.
func TestValueThatIsEverywhere(t *testing.T) {
	page := func(value, others string) string {
		return strings.Repeat("<p><b>Near:</b> <i class=town>"+others+"</i>", 2000) + "<div id=home><b>a</b><u>" + value + "</u></div>"
	}
	if got := best(Learn(ask("x", page("Oslo", "Oslo"), "Oslo", page("Bergen", "Oslo"), "Bergen"))); got != "#home u" {
		t.Errorf("learnt %s", got)
	}
}

func TestOpenChoice(t *testing.T) {
	const page = `<p class=seller>Acme</p><p class=maker>Acme</p>`
	if a := Learn(ask("x", page, "Acme")); len(a.Rivals) != 1 {
		t.Errorf("one example leaves the rivals %v", a.Rivals)
	}
	if a := Learn(ask("x", page, "Acme", strings.Replace(page, "Acme", "Bolt", 1), "Acme")); best(a) != ".maker" || len(a.Rivals) > 0 {
		t.Errorf("two examples give %s, and the rivals %v", best(a), a.Rivals)
	}
}
