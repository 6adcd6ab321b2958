package lists

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crawlrun/internal/induce"
	"crawlrun/internal/web"
)

func pageAt(url, body string) *induce.Page {
	return induce.NewPage(&web.Response{URL: "https://shop.example" + url, Status: 200, Header: http.Header{}, Body: []byte(body)}, "utf-8")
}

// repeat gives a text for each number of a range, with the number in the place of #.
func repeat(from, to int, text string) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

const (
	menu = `<nav><ul><li><a href="/about">About</a><li><a href="/help">Help</a><li><a href="/item/900">Gift card</a></ul></nav>`
	card = `<div class="card"><h3><a href="/item/#">Kettle #</a></h3><span class="price">$#.50</span></div>`
)

func TestRows(t *testing.T) {
	for _, c := range []struct {
		name, page, each, until string
		rows                    int
	}{
		{"cards", menu + `<div class="grid">` + repeat(1, 6, card) + `</div>`, ".card", "", 6},
		{"cards in cells of a layout", `<ol class="row">` + repeat(1, 6, `<li class="col-md-3">`+card) + `</ol>`, ".card", "", 6},
		{"a popular box of the same cards", `<aside>` + repeat(3, 4, card) + `</aside><div id="results">` + repeat(1, 6, card) + `</div>`, "#results .card", "", 6},
		{"groups", repeat(1, 2, `<section><h2>Aisle</h2>`+strings.ReplaceAll(card, "#", "1#")+strings.ReplaceAll(card, "#", "2#")+`</section>`) + `<section><h2>More</h2>` + repeat(3, 4, card) + `</section>`, ".card", "", 6},
		{"a group of one", `<section><h2>A</h2>` + repeat(3, 3, card) + `</section><section><h2>B</h2>` + repeat(4, 7, card) + `</section>`, ".card", "", 5},
		{"a featured row", `<div class="grid">` + repeat(1, 2, card) + strings.Replace(repeat(3, 3, card), "card", "card featured", 1) + repeat(4, 5, card) + `</div>`, ".card", "", 5},
		{"adverts", `<div class="grid">` + repeat(1, 3, card) + `<div class="card sponsored"><h3><a href="//ads.example">Buy</a></h3><span class="price">$1</span></div>` + repeat(4, 5, card) + `</div>`, ".card:not(.sponsored)", "", 5},
		{"adverts with no name", menu + `<ul id="hits">` + repeat(1, 3, `<li><b class="name">Kettle #</b> <i>$#.50</i>`) + `<li><img src="x.png">` + repeat(4, 5, `<li><b class="name">Kettle #</b> <i>$#.50</i>`) + `</ul>`, "#hits li:has(.name)", "", 5},
		{"a table", `<table class="stock"><thead><tr><th>Name<th>Price</thead>` + repeat(1, 5, `<tr><td>Kettle #<td>$#.50`) + `</table>`, ".stock tbody tr", "", 5},
		{"a header among the rows", `<table id="stock"><tr><th>Name<th>Price` + repeat(1, 5, `<tr><td>Kettle #<td>$#.50`) + `<tr><td colspan=2>Prices include tax</table>`, "#stock tr:has(td + td)", "", 5},
		{"a header of plain cells", `<table id="stock"><tr><td>Name<td>Price` + repeat(1, 5, `<tr><td>Kettle #<td>$#.50`) + `</table>`, "#stock tr:not(:first-child)", "", 5},
		{"odd and even", `<table id="stock">` + repeat(1, 3, `<tr class="odd"><td>Kettle #<td>$#.50<tr class="even"><td>Pan #<td>$#.99`) + `</table>`, "#stock tr", "", 6},
		{"dt and dd", `<dl class="stock">` + repeat(1, 4, `<dt>Kettle #<dd>$#.50`) + `</dl>`, ".stock dt", "dt", 4},
		{"headings and paragraphs", `<main>` + repeat(1, 4, `<h3>Kettle #</h3><p>Fine.</p><p class="price">$#.50</p>`) + `</main>`, "main h3", "h3", 4},
		{"a JSON list", `{"total":9,"data":{"items":[` + repeat(1, 3, `{"name":"Kettle #","offer":{"price":#.5}},`) + `]}}`, "$.data.items[*]", "", 3},
		{"JSON in groups", `{"aisles":[{"items":[` + repeat(1, 3, `{"name":"Kettle #","price":#.5},`) + `]},{"items":[{"name":"Pan","price":9}]}]}`, "$.aisles[*].items[*]", "", 4},
		{"JSON by id", `{"items":{` + repeat(1, 3, `"k#":{"name":"Kettle #","price":#.5},`) + `}}`, "$.items[*]", "", 3},
		{"JSON in a script", `<p>Loading<script>window.stock = {"items":[` + repeat(1, 3, `{"name":"Kettle #","price":#.5},`) + `]}</script>`, "js=stock, $.items[*]", "", 3},
		{"a feed", `<?xml version="1.0"?><rss><channel><title>Shop</title>` + repeat(1, 4, `<item><title>Kettle #</title><price>#.50</price></item>`) + `</channel></rss>`, "item", "", 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := Rows(pageAt("/list", c.page), induce.Typed("Kettle 3"), induce.Typed("3.50"))
			if len(found) == 0 {
				t.Fatal("no list")
			}
			list := found[0]
			if each := strings.Join(list.Each, ", "); each != c.each || list.Until != c.until || len(list.Rows) != c.rows {
				t.Errorf("each %q, until %q, %d rows; want %q, %q, %d", each, list.Until, len(list.Rows), c.each, c.until, c.rows)
			}
			if text, _ := list.Rows[list.Example].Text(); !strings.Contains(text, "Kettle 3") {
				t.Errorf("the example's row is %q", text)
			}
		})
	}
}

func TestRowsFromOneValue(t *testing.T) {
	for page, want := range map[string]string{
		`<table id="stock">` + repeat(1, 5, `<tr><td>Kettle #<td>$#.50`) + `</table>`:                                        "#stock tr",
		menu + `<ul class="names">` + repeat(1, 5, `<li>Kettle #`) + `</ul>`:                                                 ".names li",
		repeat(1, 5, `<div class="hit"><p>Kettle #</p><p>Steel</p><q>It boils a litre of water in three minutes.</q></div>`): ".hit",
		menu + repeat(1, 5, card): ".card",
	} {
		if found := Rows(pageAt("/list", page), induce.Typed("Kettle 3")); len(found) == 0 || found[0].Each[0] != want || len(found[0].Rows) != 5 {
			t.Errorf("got %v, want %s", found, want)
		}
	}
}

func TestALoneRecordIsNoList(t *testing.T) {
	if found := Rows(pageAt("/item/3", menu+repeat(3, 3, card)), induce.Typed("Kettle 3"), induce.Typed("3.50")); len(found) > 0 {
		t.Errorf("got %v", found[0].Each)
	}
}
