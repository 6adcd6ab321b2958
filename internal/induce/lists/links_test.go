package lists

import "testing"

func TestLinks(t *testing.T) {
	popular := `<div class="box"><h2>Popular</h2><ul>` + repeat(50, 57, `<li><a href="/item/#">Pan #</a>`) + `</ul></div>`
	rich := `<li class="hit"><a href="/item/#"><img src="#.png"></a><h3><a href="/item/#">Kettle #</a></h3><a href="/maker/#">Maker</a><a href="/item/#/reviews">Reviews</a>`
	for _, c := range []struct{ name, page, example, want string }{
		{"on the list", menu + popular + repeat(1, 5, card), "/item/3", `.card a[href*="/item/"]`},
		{"not on the list", menu + popular + repeat(1, 5, card), "/item/700", `.card a[href*="/item/"]`},
		{"only in the popular box", menu + popular + repeat(1, 5, card), "/item/52", `.card a[href*="/item/"]`},
		{"other links in each row", menu + "<ul>" + repeat(1, 5, rich) + "</ul>", "/item/3", `h3 a[href*="/item/"]`},
		{"names and no numbers", menu + "<main>" + repeat(1, 5, `<article><h2><a href="/a-kettle-of-#">Kettle</a></h2><p>It boils.</p></article>`) + "</main>", "/the-best-pan", "h2 a"},
		{"a column", `<table id="stock">` + repeat(1, 5, `<tr><td><a href="/show?maker=#">Maker</a><td><a href="/show?item=#">Kettle</a>`) + "</table>", "/show?item=8", `a[href*="/show?item="]`},
		{"JSON", `{"self":"/list","items":[` + repeat(1, 5, `{"photo":"/img/#.png","url":"/item/#"},`) + `]}`, "/item/8", "$.items[*].url"},
		{"a feed", `<?xml version="1.0"?><rss><channel><link>https://shop.example/</link>` + repeat(1, 5, `<item><link>https://shop.example/item/#</link></item>`) + `</channel></rss>`, "/item/8", "item link"},
	} {
		found := Links(pageAt("/list", c.page), "https://shop.example"+c.example)
		if len(found) == 0 || found[0].Select[0] != c.want || len(found[0].URLs) != 5 {
			t.Errorf("%s: got %v, want %s", c.name, found, c.want)
		}
	}
	if found := Links(pageAt("/list", menu+repeat(1, 5, card)), "https://shop.example/maker/3"); len(found) > 0 {
		t.Errorf("links to pages of another kind: %v", found)
	}
}
